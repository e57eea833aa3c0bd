"""The slow parts of the lessons. Each is computed once, as a job, and kept in the store."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from gda_core.errors import StoreError
from gda_core.files import atomic, digest, read_arrays, write_arrays
from gda_core.jobs.pool import Job, Pool
from gda_core.progress import Progress, Step, silent
from gda_core.runs.runner import execute
from gda_core.runs.spec import RunSpec
from gda_core.runs.store import Store
from gda_core.studies.lessons.course import Course
from gda_core.studies.lessons.game import game_arrays, game_study
from gda_core.studies.lessons.network import snapshots
from gda_core.studies.lessons.shifted import KINDS, kind_study, kinds_arrays
from gda_core.training.device import computing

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

    def key(self, course: Course) -> str:
        """Two materials of the same runs are one: without MUTAG, `NETWORK` is `MOTIF`."""
        return digest("lesson", REVISION, [spec.id for spec in self.runs(course)])

    def ready(self, course: Course) -> bool:
        stored = all(course.store.has(spec.id) for spec in self.runs(course))
        return stored and self._derived(course)

    def arrays(self, course: Course) -> Arrays:
        return read_arrays(self._path(course))

    def compute(self, course: Course, progress: Progress = silent) -> None:
        """Whatever is missing, in this process. A server calls `submit` instead."""
        specs = [spec for spec in self.runs(course) if not course.store.has(spec.id)]
        for done, spec in enumerate(specs):
            part = partial(_one_of, progress, done, len(specs)) if len(specs) > 1 else progress
            execute(spec, course.store, part)
        if self.derive is not None and not self._derived(course):
            with computing(1):
                arrays = self.derive(course, progress)
            with atomic(self._path(course)) as scratch:
                write_arrays(scratch, arrays)

    def submit(self, pool: Pool, course: Course) -> Job:
        """The job's key is `key`, so a whole class that asks at once gets one job."""
        arguments = {"name": self.name, "size": course.size_name}
        key = self.key(course)
        return pool.submit(material_task, course.store, arguments, key=key, title=self.title)

    def _derived(self, course: Course) -> bool:
        try:
            return self.derive is None or bool(self.arrays(course))
        except StoreError:
            return False

    def _path(self, course: Course) -> Path:
        return course.store.shared_folder(self.key(course)) / "lesson.npz"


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


def material_task(store: Store, progress: Progress, name: str, size: str) -> None:
    MATERIALS[name].compute(Course.open(store, size), progress)
