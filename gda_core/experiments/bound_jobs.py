"""The bound's curves and distances as background jobs. Their run must be in the store."""

from typing import Any

from gda_core.analysis.distances import GraphMetric
from gda_core.experiments.bound import AUGMENTATIONS, Bound, BoundSettings, Curve
from gda_core.experiments.distances import Distances
from gda_core.experiments.jobs import Job, Pool
from gda_core.experiments.run_files import open_run
from gda_core.experiments.store import Store
from gda_core.files import digest
from gda_core.progress import Progress
from gda_core.training.device import computing


def curve_key(bound: Bound, variable: str) -> str:
    return digest(sorted({one.key for one in bound.along(variable)}))


def submit_curve(pool: Pool, store: Store, bound: Bound, variable: str) -> Job:
    arguments = _arguments(bound) | {"chosen": bound.settings.to_dict(), "variable": variable}
    key, title = curve_key(bound, variable), f"Bound for {bound.method.title}"
    return pool.submit(curve_task, store, arguments, key=key, title=title)


def submit_distances(pool: Pool, store: Store, asked: Distances) -> Job:
    arguments = _arguments(asked) | {"metric": asked.metric.to_dict()}
    title = f"Distances of {asked.method.title}"
    return pool.submit(distances_task, store, arguments, key=asked.key, title=title)


def curve_task(
    store: Store,
    progress: Progress,
    run: str,
    method: str,
    settings: dict[str, Any],
    chosen: dict[str, Any],
    variable: str,
) -> None:
    made_by = AUGMENTATIONS[method].from_dict(settings)
    bound = Bound(open_run(store, run), made_by, BoundSettings.from_dict(chosen))
    with computing(1):
        Curve.compute(bound, variable, store, progress)


def distances_task(
    store: Store,
    progress: Progress,
    run: str,
    method: str,
    settings: dict[str, Any],
    metric: dict[str, Any],
) -> None:
    made_by = AUGMENTATIONS[method].from_dict(settings)
    with computing(1):
        asked = Distances(open_run(store, run), made_by, GraphMetric.from_dict(metric))
        asked.compute(store, progress)


def _arguments(asked: Bound | Distances) -> dict[str, Any]:
    return {"run": asked.run.id, "method": asked.method.name, "settings": asked.method.to_dict()}
