"""Getting ready for a lecture."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from gda_core.errors import GdaError
from gda_core.progress import Progress, Step, silent
from gda_core.runs.datasets import load
from gda_core.runs.runner import execute
from gda_core.runs.spec import RunSpec
from gda_core.runs.store import Store
from gda_core.studies.lessons.course import Course
from gda_core.studies.lessons.materials import MATERIALS
from gda_core.studies.map.projection import MapSettings, warm_umap
from gda_core.studies.map.stored_maps import stored_umap, umap
from gda_core.studies.shift.measurements import ShiftStudy


def prepare_lessons(
    size: str = "full",
    *,
    with_umap: bool = True,
    store: Store | None = None,
    progress: Progress = silent,
) -> dict[str, Any]:
    """Compute all that the lessons and their links need, as `gda prepare --json` reports it.

    What is in the store, or ships with the package, is not computed again.
    """
    store, notices, steps = store or Store.default(), [], []
    try:
        load("MUTAG", store=store, progress=progress)
    except GdaError as error:
        notices.append(f"The lessons do without MUTAG. {error}")
    course = Course.open(store, size)

    def step(title: str, stored: bool, compute: Callable[[Progress], object]) -> None:
        start = time.perf_counter()
        compute(lambda step: progress(replace(step, stage=f"{title}: {step.stage.lower()}")))
        steps.append({"name": title, "cached": stored, "seconds": time.perf_counter() - start})

    for material in MATERIALS.values():
        if material.linked is None or material.packaged(course) is None:
            step(material.title, material.ready(course), partial(material.compute, course))
        else:
            missing = [work for work in material.linked(course) if not _is_stored(work, store)]
            step(material.title, not missing, partial(_compute, missing, store))
    if with_umap:
        mapped = [course.run.embeddings, course.on_motif.run.embeddings]
        stored = all(stored_umap(store, points, MapSettings()) for points in mapped)
        step("The UMAP maps", stored, partial(_maps, store, mapped))
    return {"data": course.data.name, "store": str(store.root), "steps": steps, "notices": notices}


def package_lessons(progress: Progress = silent) -> list[str]:
    """Renew the materials that ship with the package, and name those that were out of date."""
    course = Course.open(Store.default())
    stale = [one for one in MATERIALS.values() if one.linked and one.packaged(course) is None]
    for material in stale:
        material.package(course, progress)
    return [material.name for material in stale]


def _is_stored(work: RunSpec | ShiftStudy, store: Store) -> bool:
    return store.has(work.id) if isinstance(work, RunSpec) else work.stored(store) is not None


def _compute(wanted: list[RunSpec | ShiftStudy], store: Store, progress: Progress) -> None:
    for work in wanted:
        if isinstance(work, RunSpec):
            execute(work, store, progress)
        else:
            work.compute(store, progress)


def _maps(store: Store, mapped: list[np.ndarray], progress: Progress) -> None:
    """A stored map may have outlived UMAP's compiled code, so that is warmed in any case."""
    progress(Step("Compiling, which takes a minute the first time"))
    warm_umap()
    for points in mapped:
        umap(store, points, MapSettings())
