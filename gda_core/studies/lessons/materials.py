"""The slow parts of the lessons. Each is computed once, as a job, and kept in the store.

Those that take more than a few seconds are made from generated graphs, and ship in `packaged/`.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, get_args

import numpy as np

from gda_core.files import atomic, digest, read_arrays, write_arrays
from gda_core.jobs.study import CachedStudy
from gda_core.progress import Progress, Step, silent
from gda_core.runs.runner import execute
from gda_core.runs.spec import RunSpec
from gda_core.runs.store import Store
from gda_core.studies.lessons.course import Course, Over
from gda_core.studies.lessons.game import game_arrays, game_study
from gda_core.studies.lessons.network import snapshots
from gda_core.studies.lessons.shifted import (
    KINDS,
    kind_study,
    kinds_arrays,
    rival_specs,
    rivals_arrays,
)
from gda_core.studies.shift import measurements
from gda_core.studies.shift.measurements import ShiftStudy

PACKAGED = Path(__file__).with_name("packaged")

Arrays = dict[str, np.ndarray]


@dataclass(frozen=True)
class Material:
    """Some runs, and any arrays that are worked out from them afterwards."""

    name: str
    title: str
    runs: Callable[[Course], Sequence[RunSpec]]
    derive: Callable[[Course, Progress], Arrays] | None = None
    linked: Callable[[Course], Sequence[RunSpec | ShiftStudy]] | None = None
    """For one whose arrays ship: what its lesson's link into the full tool still needs."""
    revision: int = 2
    """Raise it when its arrays change, so that stored ones are not reused."""

    def ready(self, course: Course) -> bool:
        stored = Preparation(self.name, course).stored
        return self.packaged(course) is not None or stored(course.store) is not None

    def arrays(self, course: Course) -> Arrays:
        path = Preparation(self.name, course).path
        return self.packaged(course) or read_arrays(path(course.store))

    def compute(self, course: Course, progress: Progress = silent) -> None:
        Preparation(self.name, course).compute(course.store, progress)

    def packaged(self, course: Course) -> Arrays | None:
        """The arrays that ship, if they were made as this course would make them today."""
        if self.linked is None:
            return None
        found = _read_packaged(self._file)
        return found if str(found.get("key")) == Preparation(self.name, course).key else None

    def package(self, course: Course, progress: Progress = silent) -> None:
        """Compute its arrays, and write them into the source tree."""
        work = Preparation(self.name, course)
        arrays = work.compute(course.store, progress)
        with atomic(self._file) as scratch:
            write_arrays(scratch, arrays | {"key": np.array(work.key)})
        _read_packaged.cache_clear()

    @property
    def _file(self) -> Path:
        return PACKAGED / f"{self.name}.npz"


@dataclass(frozen=True)
class Preparation(CachedStudy[Arrays]):
    """One material for one course."""

    file = "lesson.npz"

    name: str
    course: Course

    @property
    def key(self) -> str:
        """The runs' ids cover the graphs, all settings and the methods' revisions."""
        material, size = MATERIALS[self.name], asdict(self.course.size)
        runs = [spec.id for spec in material.runs(self.course)]
        return digest("lesson", material.revision, measurements.REVISION, runs, size)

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


@lru_cache(maxsize=8)
def _read_packaged(path: Path) -> Arrays:
    return read_arrays(path) if path.exists() else {}


def _one_of(progress: Progress, done: int, total: int, step: Step) -> None:
    progress(Step("Runs", done + (step.done / step.total if step.total else 0), total))


def _kinds(course: Course) -> list[ShiftStudy]:
    return [kind_study(course, kind) for kind in KINDS]


def _repeats(over: Over) -> Material:
    return Material(
        over,
        f"The comparison over {over}",
        lambda course: course.plan(over, course.size.repeats).specs(),
    )


NETWORK = Material("network", "The lessons' network", lambda course: [course.spec], snapshots)
MOTIF = Material(
    "motif",
    "A deeper network on Motif graphs",
    lambda course: [course.on_motif.spec],
    lambda course, progress: snapshots(course.on_motif, progress),
    linked=lambda course: [course.on_motif.spec],
)
SHIFTS = Material(
    "shifts",
    "A network under each kind of shift",
    lambda course: [study.spec for study in _kinds(course)],
    kinds_arrays,
    linked=lambda course: [work for study in _kinds(course) for work in (study.spec, study)],
)
RIVALS = Material(
    "rivals",
    "DropEdge against plain training",
    rival_specs,
    rivals_arrays,
    linked=lambda course: rival_specs(course)[:: course.size.repeats],
)
GAME = Material(
    "game",
    "AIA's game",
    lambda course: [game_study(course).spec],
    game_arrays,
    linked=lambda course: [game_study(course).spec],
    revision=3,
)
REPEATS: dict[Over, Material] = {over: _repeats(over) for over in get_args(Over)}
MATERIALS = {one.name: one for one in (NETWORK, MOTIF, SHIFTS, RIVALS, GAME, *REPEATS.values())}
