"""Finding the comparisons among stored runs, so that a list can show each as one entry."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

from gda_core.runs.store import RunSummary

_REPEATS = ("fold", "seed")
_PROTOCOL = (
    *("split", "split_column", "split_rule", "split_seed", "fold_count"),
    *("label_share", "rare", "held_in", "epochs"),
)
"""The settings that all the runs of one comparison have in common."""


@dataclass(frozen=True)
class RunGroup:
    """Runs on the same data and backbone, each repeated over folds or seeds. Newest first."""

    runs: Sequence[RunSummary]

    @property
    def id(self) -> str:
        return self.runs[-1].id

    @property
    def created(self) -> str:
        return self.runs[0].created

    @property
    def methods(self) -> list[str]:
        return list(dict.fromkeys(run.method for run in reversed(self.runs)))

    @property
    def settings(self) -> dict[str, Any]:
        """The changed settings that all of its runs share."""
        first = self.runs[0].settings.items()
        return {n: v for n, v in first if all(run.settings.get(n) == v for run in self.runs)}

    def count(self, setting: str) -> int:
        """How many folds, or how many seeds."""
        return len({run.settings.get(setting) for run in self.runs})


def group_runs(runs: Sequence[RunSummary]) -> list[RunSummary | RunGroup]:
    """Keep the order. A run that no other repeats on another fold or seed stays on its own."""
    repeats = defaultdict(set)
    for run in runs:
        repeats[_trial(run)].add(tuple(run.settings.get(name) for name in _REPEATS))
    members: dict[Hashable, list[RunSummary]] = defaultdict(list)
    for run in runs:
        members[_protocol(run) if len(repeats[_trial(run)]) > 1 else run.id].append(run)
    return [RunGroup(group) if len(group) > 1 else group[0] for group in members.values()]


def _protocol(run: RunSummary) -> Hashable:
    return run.entry, run.shared, run.backbone, *(run.settings.get(name) for name in _PROTOCOL)


def _trial(run: RunSummary) -> Hashable:
    settings = sorted((n, repr(v)) for n, v in run.settings.items() if n not in _REPEATS)
    return _protocol(run), run.method, *settings
