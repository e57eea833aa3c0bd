"""The bound's curves and distances as background jobs. Their run must be in the store."""

from typing import Any

from gda_core.files import digest
from gda_core.jobs.pool import Job, Pool
from gda_core.progress import Progress
from gda_core.runs.run_files import open_run
from gda_core.runs.store import Store
from gda_core.studies.bound.curves import AUGMENTATIONS, Augmentation, Bound, BoundSettings, Curve
from gda_core.studies.bound.distances import GraphMetric
from gda_core.studies.bound.method_distances import Distances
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
    made_by = _method(method, settings)
    bound = Bound(open_run(run, store), made_by, BoundSettings.from_dict(chosen))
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
    made_by = _method(method, settings)
    with computing(1):
        asked = Distances(open_run(run, store), made_by, GraphMetric.from_dict(metric))
        asked.compute(store, progress)


def _arguments(asked: Bound | Distances) -> dict[str, Any]:
    """Settings go as `METHOD.NAME`, by which a classroom knows their caps."""
    name = asked.method.name
    settings = {f"{name}.{setting}": value for setting, value in asked.method.to_dict().items()}
    return {"run": asked.run.id, "method": name, "settings": settings}


def _method(name: str, settings: dict[str, Any]) -> Augmentation:
    own = {setting.removeprefix(f"{name}."): value for setting, value in settings.items()}
    return AUGMENTATIONS[name].from_dict(own)
