"""What one visitor of a classroom may ask for."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from gda_core.data.graphset import GraphSet
from gda_core.errors import BadData, BadSetting

CLASSROOM = "GDA_CLASSROOM"
"""The environment variable by which `gda app --classroom` tells the server."""
MB = 1024**2

_ADVICE = "For more, run GDA Explorer on your own machine."
_SETTINGS = {
    "epochs": 500,
    "depth": 5,
    "width": 64,
    "batch_size": 512,
    "k": 50,
    "samples": 5,
    "head_epochs": 500,
    "seeds": 10,
    "tune": 8,
    "neighbours": 100,
    "solver_steps": 1000,
    "gan.steps": 2000,
    "forest.trees": 1000,
    "flag.ascents": 5,
    "amount": 2,
    "blends": 100,
    "geomix.rank": 50,
    "geomix.rounds": 200,
    "fgw-mixup.rounds": 40,
    "pairings": 8,
    "matcher_layers": 4,
    "matcher_width": 64,
    "matcher_epochs": 20,
}


@dataclass(frozen=True)
class Caps:
    settings: Mapping[str, float] = field(default_factory=_SETTINGS.copy)
    """The highest values, by a setting's name or, where that is a common word, `METHOD.NAME`."""
    graphs: int = 10_000
    nodes: int = 500_000
    upload_bytes: int = 10 * MB
    unpacked_bytes: int = 30 * MB
    stored_bytes: int = 200 * MB
    trainings: int = 100
    """Still to do in one sweep."""
    planned_runs: int = 2_000
    """In one comparison, stored ones included."""
    waiting: int = 120
    waiting_in_all: int = 4_000
    job_seconds: float = 600
    kept_seconds: float = 24 * 3600

    def highest(self, name: str) -> float | None:
        """The cap of `NAME` or `METHOD.NAME`, if it has one."""
        return self.settings.get(name, self.settings.get(name.rpartition(".")[2]))

    def check(self, values: Mapping[str, Any]) -> None:
        """Raise if a setting is above its cap, however deep in a job's arguments it lies."""
        for name, value in leaves(values):
            most = self.highest(name)
            if most is not None and isinstance(value, int | float) and value > most:
                raise BadSetting(
                    f"{name} is {value:g}, and this classroom allows up to {most:g}. {_ADVICE}"
                )

    def check_data(self, graphs: GraphSet) -> None:
        sizes = [(len(graphs), self.graphs, "graphs")]
        sizes.append((graphs.topology.n_nodes, self.nodes, "nodes"))
        for size, most, noun in sizes:
            if size > most:
                raise BadData(
                    f"{graphs.name} has {size:,} {noun}, and this classroom allows up to "
                    f"{most:,}. {_ADVICE}"
                )

    def check_count(self, count: int, most: int, noun: str) -> None:
        if count > most:
            raise BadSetting(
                f"This takes {count:,} {noun}, and this classroom allows up to {most:,}. "
                "Choose fewer methods, folds or seeds."
            )


def leaves(value: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    """Every plain value inside nested JSON, with the key that stands nearest to it."""
    if isinstance(value, Mapping):
        for key, inner in value.items():
            yield from leaves(inner, str(key))
    elif isinstance(value, list | tuple):
        for inner in value:
            yield from leaves(inner, name)
    else:
        yield name, value
