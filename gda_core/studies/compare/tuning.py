"""The same number of trials for every method."""

import itertools
import zlib
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from gda_core.errors import BadSetting
from gda_core.jobs.sweeps.outcomes import Outcome
from gda_core.methods.base import NetworkMethod
from gda_core.runs.spec import RunSpec
from gda_core.training.scores import signed

TRAINING_SEARCH = {
    "learning_rate": (0.001, 0.003, 0.01, 0.03),
    "dropout": (0.0, 0.25, 0.5),
    "weight_decay": (0.0, 5e-5, 5e-4, 5e-3),
}
"""Searched for every network, so that a method without settings has real trials too."""
HEAD_SEARCH = {"head_epochs": (30, 100, 300)}

Space = Mapping[str, Sequence[Any]]


def trials(spec: RunSpec, count: int, pinned: Collection[str] = ()) -> tuple[RunSpec, ...]:
    """`spec` and `count` − 1 different variations of it. `pinned` settings stay as they are.

    Trial number t has the same training and head settings for all methods, so a method and its
    control are tried on the same encoders, which are trained once.
    """
    if count <= 1:
        return (spec,)
    named: dict[str, Space] = {
        "training": TRAINING_SEARCH if isinstance(spec.method, NetworkMethod) else {},
        "head": HEAD_SEARCH if spec.accepts("head_epochs") else {},
    }
    for method in spec.methods.values():
        declared = method.declared().items()
        named[method.name] = {f"{method.name}.{n}": s.search for n, s in declared if s.search}
    found = [spec]
    draws = [_draws(spec, name, space, pinned) for name, space in named.items()]
    for turn in range(max(map(len, draws)) * count):
        if len(found) >= count:
            break
        trial = spec.updated({n: v for draw in draws for n, v in draw[turn % len(draw)].items()})
        if trial not in found:
            found.append(trial)
    if len(found) < count:
        raise BadSetting(
            f"{spec.method_title} has only {len(found)} different trials, so it cannot get {count} "
            f"like the others. Tune with at most {len(found)}, fix fewer settings, or leave it out."
        )
    return tuple(found)


def best(outcomes: Sequence[Outcome], metric: str) -> int:
    """The trial with the best validation score; among equals, the lowest validation loss."""
    ranks = [
        (-signed(one.validation.value(metric) or 0.0, metric), one.validation.loss)
        for one in outcomes
    ]
    return ranks.index(min(ranks))


def _draws(spec: RunSpec, name: str, space: Space, pinned: Collection[str]) -> list[dict[str, Any]]:
    """The grid of the free settings in a seeded order. The values of `spec` itself come last."""
    free = {key: values for key, values in space.items() if not _is_pinned(key, pinned)}
    grid = [dict(zip(free, point, strict=True)) for point in itertools.product(*free.values())]
    order = np.random.default_rng([spec.training.seed, zlib.crc32(name.encode())])
    shuffled = [grid[place] for place in order.permutation(len(grid))]
    return sorted(shuffled, key=lambda point: spec.updated(point) == spec)


def _is_pinned(key: str, pinned: Collection[str]) -> bool:
    method, _, name = key.rpartition(".")
    for given in pinned:
        owner, _, setting = given.strip().lower().rpartition(".")
        if setting.replace("-", "_") == name and (not owner or not method or owner == method):
            return True
    return False
