"""A run as a background job."""

from typing import Any

from gda_core.jobs.pool import Job, Pool
from gda_core.progress import Progress
from gda_core.runs.runner import execute
from gda_core.runs.spec import RunSpec
from gda_core.runs.store import Store


def submit_run(pool: Pool, store: Store, spec: RunSpec) -> Job:
    """The job's key is the run's id, so asking twice gives one job."""
    return pool.submit(run_task, store, {"spec": spec.to_dict()}, key=spec.id, title=spec.title)


def run_task(store: Store, progress: Progress, spec: dict[str, Any]) -> str:
    return execute(RunSpec.from_dict(spec), store, progress).id
