"""The slow parts of the lessons. Each is computed once, as a job, and kept in the store."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from gda_core.files import digest, read_arrays
from gda_core.jobs.study import CachedStudy
from gda_core.progress import Progress, Step, silent
from gda_core.runs.runner import execute
from gda_core.runs.spec import RunSpec
from gda_core.runs.store import Store
from gda_core.studies.lessons.course import Course
from gda_core.studies.lessons.game import game_arrays, game_study
from gda_core.studies.lessons.network import snapshots
from gda_core.studies.lessons.shifted import KINDS, kind_study, kinds_arrays

REVISION = 1
"""Raise it when a material's arrays change, so that stored ones are not reused."""

Arrays = dict[str, np.ndarray]


@dataclass(frozen=True)
class Material:
    """Some runs, and any arrays that are worked out from them afterwards."""

    name: str
    title: str
    runs: Callable[[Course], Sequence[RunSpec]]
    derive: Callable[[Course, Progress], Arrays] | None = None

    def ready(self, course: Course) -> bool:
        return Preparation(self.name, course).stored(course.store) is not None

    def arrays(self, course: Course) -> Arrays:
        return read_arrays(Preparation(self.name, course).path(course.store))

    def compute(self, course: Course, progress: Progress = silent) -> None:
        Preparation(self.name, course).compute(course.store, progress)


@dataclass(frozen=True)
class Preparation(CachedStudy[Arrays]):
    """One material for one course."""

    file = "lesson.npz"

    name: str
    course: Course

    @property
    def key(self) -> str:
        """Two materials of the same runs are one."""
        return digest("lesson", REVISION, [s.id for s in MATERIALS[self.name].runs(self.course)])

    @property
    def title(self) -> str:
        return MATERIALS[self.name].title

    def stored(self, store: Store) -> Arrays | None:
        if self._missing(store):
            return None
        return super().stored(store) if MATERIALS[self.name].derive else {}

    def measure(self, store: Store, progress: Progress) -> Arrays:
        specs, derive = self._missing(store), MATERIALS[self.name].derive
        for done, spec in enumerate(specs):
            part = partial(_one_of, progress, done, len(specs)) if len(specs) > 1 else progress
            execute(spec, store, part)
        return derive(self.course, progress) if derive else {}

    def result(self, content: Mapping[str, Any]) -> Arrays:
        return dict(content)

    def _missing(self, store: Store) -> list[RunSpec]:
        return [spec for spec in MATERIALS[self.name].runs(self.course) if not store.has(spec.id)]


def _one_of(progress: Progress, done: int, total: int, step: Step) -> None:
    progress(Step("Runs", done + (step.done / step.total if step.total else 0), total))


def _repeats(course: Course) -> list[RunSpec]:
    count = course.size.repeats
    both = [*course.plan("folds", count).specs(), *course.plan("seeds", count).specs()]
    return list(dict.fromkeys(both))


NETWORK = Material("network", "The lessons' network", lambda course: [course.spec], snapshots)
MOTIF = Material(
    "motif",
    "A deeper network on Motif graphs",
    lambda course: [course.on_motif.spec],
    lambda course, progress: snapshots(course.on_motif, progress),
)
REPEATS = Material("repeats", "The comparison over folds and seeds", _repeats)
SHIFTS = Material(
    "shifts",
    "A network under each kind of shift",
    lambda course: [kind_study(course, kind).spec for kind in KINDS],
    kinds_arrays,
)
GAME = Material(
    "game",
    "AIA at each price of transport",
    lambda course: [game_study(course, gamma).spec for gamma in course.size.gammas],
    game_arrays,
)
MATERIALS = {material.name: material for material in (NETWORK, MOTIF, SHIFTS, GAME, REPEATS)}
