"""How much a store's user may ask for. On one's own machine there is no limit."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from gda_core.data.graphset import GraphSet
from gda_core.errors import BadData, BadSetting
from gda_core.settings import Setting, Settings

MB = 1024**2

_ADVICE = "For more, run GDA Explorer on your own machine."


@dataclass(frozen=True)
class Caps:
    host: str = "this machine"
    """Who sets the caps, as a message names it."""
    on_settings: bool = False
    """Whether each setting ends at its own `cap`."""
    graphs: float = math.inf
    nodes: float = math.inf
    upload_bytes: float = math.inf
    unpacked_bytes: float = math.inf
    stored_bytes: float = math.inf
    trainings: float = math.inf
    """Still to do in one sweep."""
    planned_runs: float = math.inf
    """In one comparison, stored ones included."""
    waiting: float = math.inf
    waiting_in_all: float = math.inf
    job_seconds: float = math.inf
    spare_workers: int = 0
    """How many of a pool's workers are left to the others."""

    def highest(self, setting: Setting) -> float:
        return setting.cap if self.on_settings and setting.cap is not None else math.inf

    def check_value(self, setting: Setting, value: Any, prefix: str = "") -> None:
        most = self.highest(setting)
        for one in value if isinstance(value, tuple) else [value]:
            if isinstance(one, int | float) and one > most:
                raise BadSetting(
                    f"{prefix}{setting.name} is {one:g}, and {self.host} allows up to {most:g}. "
                    f"{_ADVICE}"
                )

    def check(self, groups: Iterable[Settings]) -> None:
        for group in groups:
            prefix = f"{group.name}." if hasattr(group, "name") else ""
            for name, setting in group.declared().items():
                self.check_value(setting, getattr(group, name), prefix)

    def check_data(self, graphs: GraphSet) -> None:
        sizes = [(len(graphs), self.graphs, "graphs")]
        sizes.append((graphs.topology.n_nodes, self.nodes, "nodes"))
        for size, most, noun in sizes:
            if size > most:
                raise BadData(
                    f"{graphs.name} has {size:,} {noun}, and {self.host} allows up to "
                    f"{most:,}. {_ADVICE}"
                )

    def check_count(self, count: int, most: float, noun: str) -> None:
        if count > most:
            raise BadSetting(
                f"This takes {count:,} {noun}, and {self.host} allows up to {most:,}. "
                "Choose fewer methods, folds or seeds."
            )
