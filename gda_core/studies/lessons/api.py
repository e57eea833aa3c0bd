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
from gda_core.runs.store import Store
from gda_core.studies.lessons.course import Course
from gda_core.studies.lessons.materials import MATERIALS
from gda_core.studies.map.projection import MapSettings, warm_umap
from gda_core.studies.map.stored_maps import stored_umap, umap


def prepare_lessons(
    size: str = "full",
    *,
    with_umap: bool = True,
    store: Store | None = None,
    progress: Progress = silent,
) -> dict[str, Any]:
    """Compute all that the lessons and their links need, as `gda prepare --json` reports it.

    What is in the store is not computed again. Without MUTAG, the lessons use Motif graphs.
    """
    store, notices, steps = store or Store.default(), [], []
    try:
        load("MUTAG", store=store, progress=progress)
    except GdaError as error:
        notices.append(f"The lessons use generated Motif graphs in place of MUTAG. {error}")
    course = Course.open(store, size)

    def step(title: str, stored: bool, compute: Callable[[Progress], object]) -> None:
        start = time.perf_counter()
        compute(lambda step: progress(replace(step, stage=f"{title}: {step.stage.lower()}")))
        steps.append({"name": title, "cached": stored, "seconds": time.perf_counter() - start})

    for material in MATERIALS.values():
        step(material.title, material.ready(course), partial(material.compute, course))
    if with_umap:
        mapped = [course.run.embeddings, course.on_motif.run.embeddings]
        stored = all(stored_umap(store, points, MapSettings()) for points in mapped)
        step("The UMAP maps", stored, partial(_maps, store, mapped))
    return {"data": course.data.name, "store": str(store.root), "steps": steps, "notices": notices}


def _maps(store: Store, mapped: list[np.ndarray], progress: Progress) -> None:
    """A stored map may have outlived UMAP's compiled code, so that is warmed in any case."""
    progress(Step("Compiling, which takes a minute the first time"))
    warm_umap()
    for points in mapped:
        umap(store, points, MapSettings())
