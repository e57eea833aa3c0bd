"""A list of runs, computed in groups that share their training. The store is its memory."""

import threading
import time
from collections.abc import Hashable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

from gda_core.data.entries import entry_of
from gda_core.data.splits import make_split
from gda_core.errors import GdaError, StoreError
from gda_core.files import NewerFormat
from gda_core.jobs.pool import Job
from gda_core.jobs.sweeps.executors import Executor, Task
from gda_core.jobs.sweeps.outcomes import Outcome, forget_failure, record_failure, recorded_failure
from gda_core.methods.graph.base import Once
from gda_core.progress import Progress, Step, silent
from gda_core.runs.prepared import stored_graphs
from gda_core.runs.spec import RunSpec
from gda_core.runs.store import Store
from gda_core.runs.suitability import check

POLL_SECONDS = 0.1


class Sweep:
    """`run` waits for the end. An app calls `start`, and then asks for outcomes as they come."""

    def __init__(self, store: Store, specs: Iterable[RunSpec]) -> None:
        self.store = store
        self._ids = {spec: spec.id for spec in specs}
        self._outcomes: dict[RunSpec, Outcome] = {}
        self._problems: dict[RunSpec, str] = {}
        """Those that the store does not record: damage, and what it had no room to write."""
        self._tasks: list[tuple[Task, Sequence[RunSpec]]] = []
        self._lock = threading.Lock()  # Two browser tabs may watch one sweep.
        for data in {entry_of(spec.data): spec.data for spec in self._ids}.values():
            store.note_use(data, (run for spec, run in self._ids.items() if spec.data == data))

    def __len__(self) -> int:
        return len(self._ids)

    @property
    def specs(self) -> list[RunSpec]:
        return list(self._ids)

    def missing(self) -> list[RunSpec]:
        """The runs that are not in the store, failed ones included."""
        return [spec for spec, run in self._ids.items() if not self.store.has(run)]

    def outcome(self, spec: RunSpec) -> Outcome | None:
        run = self._ids[spec]
        if spec not in self._outcomes and self.store.has(run):
            try:
                self._outcomes[spec] = Outcome.read(self.store, run)
            except NewerFormat as error:
                self._problems[spec] = str(error)
            except StoreError as error:
                self._problems[spec] = f"{error} Delete run {run} to compute it again."
        return self._outcomes.get(spec)

    def failure(self, spec: RunSpec) -> str:
        """Why the run has no outcome; nothing if it has one, or has not been tried."""
        if self.outcome(spec) is not None:
            return ""
        reason = self._problems.get(spec) or recorded_failure(self.store, self._ids[spec])
        return self.store.without_paths(reason)

    def check_caps(self) -> None:
        """Raise if the missing runs are more than the store's user may ask for."""
        caps, missing = self.store.caps, self.missing()
        caps.check_count(len(grouped(missing)), caps.trainings, "trainings")
        caps.check({group: None for spec in missing for group in spec.groups})

    def check(self) -> None:
        """Raise if any pairing of method, backbone and data cannot work."""
        missing = self.missing()
        for data, split in dict.fromkeys((spec.data, spec.split) for spec in missing):
            make_split(stored_graphs(self.store, data.fingerprint), split)
        for spec in {_pairing(spec): spec for spec in missing}.values():
            graphs = stored_graphs(self.store, spec.data.fingerprint)
            try:
                check(graphs, spec)
            except GdaError as error:
                raise type(error)(f"{spec.title}: {error}") from error

    def start(self, executor: Executor, progress: Progress = silent) -> None:
        """Check the missing runs and hand them over. Those that failed before are tried again."""
        if self.active:
            return
        self.check_caps()
        self.check()
        self._problems.clear()
        missing = self.missing()
        for spec in missing:
            with suppress(OSError):  # The first run will say that the store cannot be written.
                forget_failure(self.store, self._ids[spec])
        waiting = len(missing)
        for group in grouped(missing):
            progress(self._step(waiting))
            task = executor.submit(self.store, group)
            with self._lock:
                self._tasks.append((task, group))
            waiting -= len(group)

    def run(self, executor: Executor, progress: Progress = silent) -> None:
        self.store.tidy()
        try:
            self.start(executor, progress)
            while self.active:
                progress(self._step())
                time.sleep(POLL_SECONDS)
        finally:
            self.cancel()

    @property
    def active(self) -> bool:
        return self._under_way() > 0

    @property
    def place(self) -> int | None:
        """Where its next group stands in a pool's queue, while none of them is running."""
        jobs = [task for task, _ in self._tasks if isinstance(task, Job) and task.active]
        return jobs[0].place if jobs and all(job.state == "queued" for job in jobs) else None

    def cancel(self) -> None:
        """Stop what is under way. Finished runs stay in the store."""
        for task, _ in reversed(self._tasks):  # The queued ones first, or a worker would take one.
            task.cancel()

    def _step(self, waiting: int = 0) -> Step:
        return Step(
            f"Running {len(self):,} runs", len(self) - waiting - self._under_way(), len(self)
        )

    def _under_way(self) -> int:
        """The number of runs in unfinished groups. A lost group's runs are recorded as failed."""
        with self._lock:
            remaining = []
            for task, group in self._tasks:
                if task.active:
                    remaining.append((task, group))
                elif task.error:
                    for spec in group:
                        self._record_loss(spec, task.error)
            self._tasks = remaining
        return sum(len(group) for _, group in remaining)

    def _record_loss(self, spec: RunSpec, reason: str) -> None:
        if not self.store.has(run := self._ids[spec]):
            try:
                record_failure(self.store, run, reason)
            except StoreError:
                self._problems[spec] = reason


def grouped(specs: Iterable[RunSpec]) -> list[list[RunSpec]]:
    """Runs that share an encoder, or an augmented set that is made once, go to one worker."""
    groups: dict[Hashable, list[RunSpec]] = {}
    for spec in specs:
        key = (spec.data_key, spec.method) if isinstance(spec.method, Once) else spec.encoder
        groups.setdefault(key, []).append(spec)
    return list(groups.values())


def _pairing(spec: RunSpec) -> Hashable:
    """What decides whether a run can work: not its fold, its seed or its corruption's budget."""
    damage = replace(spec.corruption, corrupt=float(spec.corruption.corrupt > 0))
    data = spec.data, replace(spec.split, fold=0), damage, spec.training.features
    return data, spec.architecture.backbone, spec.architecture.depth, spec.method, spec.refit
