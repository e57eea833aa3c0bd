"""Hyperparameter search: each method's trials, and the choice among them on validation graphs."""

import itertools
import math
import zlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from gda_core.data.corruption import Corruption
from gda_core.data.splits import SplitSettings
from gda_core.errors import BadSetting
from gda_core.jobs.sweeps.outcomes import Outcome
from gda_core.methods.base import NetworkMethod
from gda_core.runs.spec import RunSpec
from gda_core.studies.compare.setting_values import look_up, normalised
from gda_core.training.scores import signed

MOST_TRIALS = 48
TRAINING_SEARCH = {
    "learning_rate": (0.001, 0.003, 0.01, 0.03),
    "dropout": (0.0, 0.25, 0.5),
    "weight_decay": (0.0, 5e-5, 5e-4, 5e-3),
}
"""Searched for every network, so that a method without settings has real trials too."""
HEAD_SEARCH = {"head_epochs": (30, 100, 300)}

Space = Mapping[str, Sequence[Any]]
Point = dict[str, Any]


@dataclass(frozen=True)
class SearchSpace:
    """What tuning may change: the user's own values or, without any, the declared ones."""

    pinned: Collection[str] = ()
    """The settings that the user gave. The declared values of those are not tried."""
    values: Space = field(default_factory=dict)

    def __post_init__(self) -> None:
        for name in self.values.keys() & {*SplitSettings.declared(), *Corruption.declared()}:
            raise BadSetting(
                f"{name} changes the graphs that the methods get, so it cannot be tuned. "
                "Vary it instead."
            )

    def trials(self, spec: RunSpec, count: int) -> tuple[RunSpec, ...]:
        """Up to `count` different trials. Without a count, every combination of the user's values.

        Trial number t has the same training and head settings for all methods, so a method and its
        control are tried on the same encoders, which are trained once.
        """
        if count <= 1 and not self.values:
            return (spec,)
        spaces = self._given(spec) if self.values else self._declared(spec)
        if count <= 1:
            count = math.prod(len(values) for one in spaces.values() for values in one.values())
        if count > MOST_TRIALS:
            raise BadSetting(
                f"These values give {spec.method_title} {count:,} combinations, and the most is "
                f"{MOST_TRIALS}. Give fewer values, or a number of trials to draw from them."
            )
        trials = [] if self.values else [spec]
        for point in _points([_draws(spec, *named) for named in spaces.items()], count):
            if len(trials) == count:
                break
            if (trial := spec.updated(point)) not in trials:
                trials.append(trial)
        return tuple(trials)

    def is_pinned(self, key: str) -> bool:
        method, _, name = key.rpartition(".")
        given = (normalised(one).rpartition(".") for one in self.pinned)
        return any(
            setting == name and (not owner or not method or owner == method)
            for owner, _, setting in given
        )

    def _given(self, spec: RunSpec) -> dict[str, Space]:
        spaces: dict[str, dict[str, Sequence[Any]]] = {"training": {}, "head": {}, "method": {}}
        for key, values in self.values.items():
            if (setting := look_up(spec, key)) is not None:
                part = "method" if setting.of_method else "training"
                spaces["head" if key in HEAD_SEARCH else part][key] = values
        return dict(spaces)

    def _declared(self, spec: RunSpec) -> dict[str, Space]:
        spaces: dict[str, Space] = {
            "training": TRAINING_SEARCH if isinstance(spec.method, NetworkMethod) else {},
            "head": HEAD_SEARCH if spec.accepts("head_epochs") else {},
        }
        for method in spec.methods.values():
            declared = method.declared().items()
            spaces[method.name] = {f"{method.name}.{n}": s.search for n, s in declared if s.search}
        return {
            part: {key: values for key, values in space.items() if not self.is_pinned(key)}
            for part, space in spaces.items()
        }


def best(outcomes: Sequence[Outcome], metric: str) -> int:
    """The trial with the best validation score; among equals, the lowest validation loss."""
    ranks = [
        (-signed(one.validation.value(metric) or 0.0, metric), one.validation.loss)
        for one in outcomes
    ]
    return ranks.index(min(ranks))


def tuned_values(trials: Sequence[RunSpec], winners: Sequence[RunSpec]) -> dict[str, list[Any]]:
    """For each setting in which the trials differ, its value in each of the winners."""

    def values(specs: Sequence[RunSpec], name: str) -> list[Any]:
        return [setting.value for spec in specs if (setting := look_up(spec, name))]

    names = dict.fromkeys(name for trial in trials for name in trial.changed())
    return {name: values(winners, name) for name in names if len({*values(trials, name)}) > 1}


def _draws(spec: RunSpec, name: str, space: Space) -> list[Point]:
    """The space's grid in a seeded order. The values of `spec` itself come last."""
    grid = [dict(zip(space, point, strict=True)) for point in itertools.product(*space.values())]
    order = np.random.default_rng([spec.training.seed, zlib.crc32(name.encode())])
    shuffled = [grid[place] for place in order.permutation(len(grid))]
    return sorted(shuffled, key=lambda point: spec.updated(point) == spec)


def _points(draws: Sequence[Sequence[Point]], count: int) -> Iterator[Point]:
    """All spaces advance together at first. The combinations that this misses follow."""
    turns = range(max(map(len, draws)) * count)
    together = ([draw[turn % len(draw)] for draw in draws] for turn in turns)
    for parts in itertools.chain(together, itertools.product(*draws)):
        yield {name: value for part in parts for name, value in part.items()}
