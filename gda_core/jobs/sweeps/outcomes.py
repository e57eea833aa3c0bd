"""What a sweep keeps of each run: its scores, or the reason why it failed."""

import traceback
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gda_core.data.task import Task
from gda_core.errors import Cancelled, DeviceLost, GdaError, StoreError
from gda_core.files import atomic, read_record, write_record
from gda_core.progress import Progress, Step
from gda_core.runs.run_files import read_run
from gda_core.runs.runner import execute
from gda_core.runs.spec import RunSpec
from gda_core.runs.store import Store
from gda_core.training.scores import Scores


@dataclass(frozen=True)
class Outcome:
    """A stored run without its arrays, so that thousands fit in memory."""

    task: Task
    metric: str
    validation: Scores
    test: Scores
    trivial: Scores
    """On the test graphs, of always naming the largest class or the mean."""
    training_graphs: int
    seconds: Mapping[str, float]
    hardware: str
    notices: tuple[str, ...]
    """Those of the split."""

    @classmethod
    def read(cls, store: Store, run_id: str) -> "Outcome":
        run = read_run(store.run_folder(run_id))
        return cls(
            task=run.task,
            metric=run.metric,
            validation=run.scores("validation"),
            test=run.scores("test"),
            trivial=run.trivial("test"),
            training_graphs=len(run.split.train),
            seconds=run.seconds,
            hardware=run.hardware,
            notices=run.split.notices,
        )


def run_group(
    store: Store, progress: Progress, specs: Sequence[Mapping[str, Any]], threads: int
) -> None:
    """The task that every kind of worker performs. A failure is recorded, and the rest go on."""

    def report(step: Step) -> None:
        progress(Step(step.stage))

    for spec in map(RunSpec.from_dict, specs):
        try:
            execute(spec, store, report, threads)
        except Cancelled:
            raise
        except GdaError as error:
            record_failure(store, spec.id, str(error))
            if isinstance(error, DeviceLost):
                raise
        except Exception as error:
            traceback.print_exc()
            record_failure(store, spec.id, f"Unexpected {type(error).__name__}: {error}")


def record_failure(store: Store, run_id: str, reason: str) -> None:
    with atomic(_failure_file(store, run_id)) as scratch:
        write_record(scratch, {"reason": reason})


def recorded_failure(store: Store, run_id: str) -> str:
    """Why the last attempt at this run failed, or nothing."""
    try:
        return str(read_record(_failure_file(store, run_id)).get("reason", ""))
    except StoreError:
        return ""


def forget_failure(store: Store, run_id: str) -> None:
    _failure_file(store, run_id).unlink(missing_ok=True)


def _failure_file(store: Store, run_id: str) -> Path:
    return store.shared_folder(run_id) / "failure.json"
