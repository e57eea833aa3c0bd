"""Background jobs, run by a bounded number of warm worker processes, for users in turn."""

import math
import os
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal

from gda_core.data.entries import NamedData, entry_of
from gda_core.errors import GdaError, StoreError
from gda_core.jobs.turns import Turns
from gda_core.jobs.worker_process import WorkerProcess
from gda_core.progress import Step
from gda_core.runs.removal import discard_results
from gda_core.runs.store import Store
from gda_core.settings import Settings
from gda_core.text import duration

State = Literal["queued", "running", "done", "failed", "cancelled"]

MOST_REMEMBERED = 10_000
"""Jobs that have ended. Their results stay in the store in any case."""
DELETION_CHECK_SECONDS = 0.5


@dataclass(eq=False)
class _Work:
    """What a worker does, once, for all the jobs that ask for it."""

    key: str
    owner: Store
    """The store in which it is computed and kept."""
    request: Mapping[str, Any]
    seconds_allowed: float
    entries: Sequence[str]
    """The data sets that it starts from."""
    jobs: list["Job"] = field(default_factory=list)
    running: bool = False
    unwanted: bool = False
    step: Step = field(default_factory=lambda: Step("Waiting for a worker"))
    curves: dict[str, list[float]] = field(default_factory=dict)
    points: Sequence[Sequence[float]] = ()
    stage_start: tuple[float, float] = (0.0, 0.0)
    deadline: float = math.inf
    next_check: float = 0.0

    def report(self, step: Step) -> None:
        if step.stage != self.step.stage or step.done < self.step.done:
            self.stage_start = (time.monotonic(), step.done)
        self.step, self.points = step, step.points or self.points
        for name, value in step.values.items():
            self.curves.setdefault(name, []).append(value)

    def deleted_entries(self) -> list[str]:
        return [entry for entry in self.entries if self.owner.data.is_deleted(entry)]

    def must_stop(self) -> bool:
        """It asks the disk, since another process may have deleted the data."""
        if time.monotonic() > self.next_check:
            self.next_check = time.monotonic() + DELETION_CHECK_SECONDS
            self.unwanted = bool(self.deleted_entries()) or self.unwanted
        return self.unwanted or time.monotonic() > self.deadline


@dataclass(eq=False)
class Job:
    """One user's request and what is known of it. Other threads only read it, or cancel it."""

    key: str
    title: str
    store: Store
    arguments: Mapping[str, Any]
    _pool: "Pool"
    _work: _Work
    state: State = "queued"
    result: Any = None
    error: str = ""
    refused: bool = False
    """Whether it failed without being tried, for being over the store's caps."""
    finished: threading.Event = field(default_factory=threading.Event)

    @property
    def active(self) -> bool:
        return self.state in ("queued", "running")

    @property
    def entries(self) -> Sequence[str]:
        """The data sets that it starts from."""
        return self._work.entries

    @property
    def step(self) -> Step:
        return self._work.step

    @property
    def curves(self) -> dict[str, list[float]]:
        """Every value that the steps carried, in order."""
        return self._work.curves

    @property
    def points(self) -> Sequence[Sequence[float]]:
        """The latest that a step carried."""
        return self._work.points

    @property
    def fraction(self) -> float:
        step = self.step
        return min(step.done / step.total, 1.0) if step.total else 0.0

    @property
    def seconds_left(self) -> float | None:
        """For the current stage, at its pace so far."""
        step, (since, done_then) = self.step, self._work.stage_start
        if not step.total or step.done <= done_then:
            return None
        return (time.monotonic() - since) / (step.done - done_then) * (step.total - step.done)

    @property
    def place(self) -> int | None:
        """In the queue, from 1; None once it has left it."""
        return self._pool._place(self) if self.state == "queued" else None

    @property
    def others(self) -> int:
        """How many other users wait for the same result."""
        return sum(job is not self for job in list(self._work.jobs))

    def cancel(self) -> None:
        """Give up this request. The work goes on if another user wants it."""
        self._pool._cancel(self)

    def _finish(self, state: State, error: str = "", result: Any = None) -> None:
        self.error, self.result, self.state = error, result, state
        self.finished.set()


class Pool:
    """Stores take turns, each with its urgent jobs first. Workers end when this process does."""

    def __init__(
        self, workers: int, warm_up: Callable[[], None] | None = None, niceness: int = 0
    ) -> None:
        self._new_worker = partial(WorkerProcess, import_name(warm_up) if warm_up else "", niceness)
        self._jobs: dict[tuple[Store, str], Job] = {}
        self._under_way: dict[tuple[Store, str], _Work] = {}
        self._queue: Turns[Store, _Work] = Turns()
        self._holding: Counter[Store] = Counter()
        self._lock = threading.Condition()
        self._threads: list[threading.Thread] = []
        self.workers = workers

    def start(self, workers: int = 1) -> None:
        """Have that many workers warming up before any job needs them."""
        with self._lock:
            while len(self._threads) < min(workers, self.workers):
                self._threads.append(threading.Thread(target=self._serve, daemon=True))
                self._threads[-1].start()

    def submit(
        self,
        task: Callable[..., Any],
        store: Store,
        arguments: Mapping[str, Any],
        *,
        key: str,
        title: str,
        urgent: bool = True,
        owner: Store | None = None,
        settings: Iterable[Settings] = (),
        data: Iterable[NamedData] = (),
    ) -> Job:
        """Queue `task(store, progress, **arguments)`, unless a job with this key is under way.

        Jobs that are not `urgent`, such as a sweep's, let a single run go ahead of them. The job is
        the asking store's alone, unless another `owner` is named. It comes back as failed if its
        `settings` or the queue are over the store's caps. It is cancelled, and leaves nothing, if
        any of its `data` is deleted.
        """
        owner = owner or store
        roots = [str(root) for root in dict.fromkeys([owner.root, owner.public.root])]
        request = {"task": import_name(task), "arguments": arguments}
        request |= {"store": import_name(type(owner)), "roots": roots}
        refusal = _over_the_caps(store, owner, settings)
        new = _Work(key, owner, request, store.caps.job_seconds, [entry_of(one) for one in data])
        with self._lock:
            if (job := self._jobs.get((store, key))) is not None and job.active:
                return job
            work = self._wanted(owner, key) or new
            job = Job(key, title, store, arguments, self, work)
            self._remember(job)
            if not work.jobs and (refusal := refusal or self._no_room(store)):
                job.refused = True
                job._finish("failed", refusal)
                return job
            self._join(job, urgent)
            self.start(len(self._under_way))
        return job

    def find(self, store: Store, key: str) -> Job | None:
        """The latest job with this key. A user who has none joins everyone's, if it is on."""
        with self._lock:
            if (store, key) not in self._jobs and (work := self._wanted(store.public, key)):
                like = work.jobs[0]
                self._remember(Job(key, like.title, store, like.arguments, self, work))
                self._join(self._jobs[store, key], urgent=True)
            return self._jobs.get((store, key))

    def jobs(self, store: Store) -> list[Job]:
        with self._lock:
            return [job for job in self._jobs.values() if job.store == store]

    def forget_deleted(self, store: Store) -> None:
        """Cancel the jobs on deleted data at once, and forget them: it may be loaded again."""
        for job in reversed(self.jobs(store)):  # The queued ones first, or a worker would take one.
            if job._work.deleted_entries():
                job.cancel()
                with self._lock:
                    self._jobs.pop((store, job.key), None)

    def close(self) -> None:
        """Cancel what is under way and end the workers."""
        with self._lock:
            for job in self._jobs.values():
                job.cancel()
            threads, self._threads = self._threads, []
            self._lock.notify_all()
        for thread in threads:
            thread.join()

    def __enter__(self) -> "Pool":
        return self

    def __exit__(self, *details: object) -> None:
        self.close()

    def _wanted(self, owner: Store, key: str) -> _Work | None:
        work = self._under_way.get((owner, key))
        return None if work is None or work.unwanted else work

    def _remember(self, job: Job) -> None:
        self._jobs.pop((job.store, job.key), None)
        self._jobs[job.store, job.key] = job
        oldest = next(iter(self._jobs.values()))
        if len(self._jobs) > MOST_REMEMBERED and not oldest.active:
            del self._jobs[oldest.store, oldest.key]

    def _join(self, job: Job, urgent: bool) -> None:
        work = self._under_way[job._work.owner, job.key] = job._work
        work.jobs.append(job)
        if work.running:
            job.state = "running"
        else:
            self._queue.add(job.store, work, urgent)
            self._lock.notify_all()

    def _no_room(self, store: Store) -> str:
        if (waiting := self._queue.waiting(store)) >= store.caps.waiting:
            return f"You have {waiting} jobs waiting, which is the limit. Wait, or cancel some."
        if len(self._queue) >= store.caps.waiting_in_all:
            return "The queue is full. Try again in a minute."
        return ""

    def _place(self, job: Job) -> int | None:
        with self._lock:
            return next((at for at, work in enumerate(self._queue, 1) if work is job._work), None)

    def _cancel(self, job: Job) -> None:
        work = job._work
        with self._lock:
            if not job.active:
                return
            if work.running and not job.others:
                work.unwanted = True  # The job ends when its worker has stopped.
                return
            work.jobs.remove(job)
            self._queue.remove(job.store, work)
            if not work.jobs:
                del self._under_way[work.owner, work.key]
            job._finish("cancelled")

    def _may_start(self, store: Store) -> bool:
        return self._holding[store] < max(self.workers - store.caps.spare_workers, 1)

    def _take(self) -> tuple[Store, _Work] | None:
        """Wait for work; None when the pool has closed."""
        with self._lock:
            while threading.current_thread() in self._threads:
                if (taken := self._queue.take(self._may_start)) is not None:
                    store, work = taken
                    self._holding[store] += 1
                    work.running, work.step = True, Step("Starting a worker")
                    work.deadline = time.monotonic() + work.seconds_allowed
                    for job in work.jobs:
                        job.state = "running"
                    return taken
                self._lock.wait()
        return None

    def _end(self, store: Store, work: _Work, outcome: Mapping[str, Any]) -> None:
        if deleted := work.deleted_entries():
            outcome = {"state": "cancelled"}
            with suppress(StoreError):
                discard_results(work.owner, deleted)
        elif outcome["state"] == "cancelled" and not work.unwanted:
            error = (
                f"It was stopped after {duration(work.seconds_allowed)}, the limit for one job in "
                f"{store.caps.host}. Choose fewer epochs, or smaller data."
            )
            outcome = {"state": "failed", "error": error}
        with self._lock:
            self._holding -= Counter([store])
            if self._under_way.get((work.owner, work.key)) is work:
                del self._under_way[work.owner, work.key]
            for job in work.jobs:
                job._finish(**outcome)
            self._lock.notify_all()

    def _serve(self) -> None:
        worker = self._new_worker()
        while (taken := self._take()) is not None:
            store, work = taken
            try:
                worker = worker if worker.alive else self._new_worker()
                outcome = worker.run(work.request, work.report, work.must_stop)
            except OSError as error:  # As after a worker was killed for lack of memory.
                outcome = {"state": "failed", "error": f"No worker could be started: {error}."}
            self._end(store, work, outcome)
        worker.stop()


def _over_the_caps(store: Store, owner: Store, settings: Iterable[Settings]) -> str:
    try:
        store.caps.check(settings)
        owner.check_room()
    except GdaError as error:
        return str(error)
    return ""


def import_name(thing: Any) -> str:
    """The name under which another process finds a class or a function."""
    return f"{thing.__module__}:{thing.__qualname__}"


def usable_cores() -> int:
    affinity = getattr(os, "sched_getaffinity", None)
    return len(affinity(0)) if affinity else os.cpu_count() or 1
