"""Background jobs, run by a bounded number of warm worker processes.

Workers are started as `python -m`, and talk in lines of JSON; results travel through the store.
`multiprocessing` would run `app.py` again in each child, and threads would share torch's random
generator and UMAP's compiler.
"""

import json
import os
import queue
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from gda_core.experiments.store import Store
from gda_core.progress import Step

State = Literal["queued", "running", "done", "failed", "cancelled"]

GRACE_SECONDS = 2.0
"""How long a cancelled task has to stop by itself before its worker is killed."""


@dataclass(eq=False)
class Job:
    """One task and what it has reported so far. Other threads only read it, or cancel it."""

    key: str
    title: str
    task: str
    """`module:function`. The function takes a store, a progress callback and `arguments`."""
    store: Store
    arguments: Mapping[str, Any]
    state: State = "queued"
    step: Step = field(default_factory=lambda: Step("Waiting for a worker"))
    curves: dict[str, list[float]] = field(default_factory=dict)
    """Every value that the steps carried, in order."""
    result: Any = None
    error: str = ""
    finished: threading.Event = field(default_factory=threading.Event)
    _cancelled_at: float | None = None
    _stage_start: tuple[float, float] = (0.0, 0.0)

    @property
    def active(self) -> bool:
        return self.state in ("queued", "running")

    @property
    def fraction(self) -> float:
        step = self.step
        return min(step.done / step.total, 1.0) if step.total else 0.0

    @property
    def seconds_left(self) -> float | None:
        """For the current stage, at its pace so far."""
        step, (since, done_then) = self.step, self._stage_start
        if not step.total or step.done <= done_then:
            return None
        return (time.monotonic() - since) / (step.done - done_then) * (step.total - step.done)

    def cancel(self) -> None:
        if self._cancelled_at is None:
            self._cancelled_at = time.monotonic()
        if self.state == "queued":
            self._finish("cancelled")

    def _report(self, step: Step) -> None:
        if step.stage != self.step.stage or step.done < self.step.done:
            self._stage_start = (time.monotonic(), step.done)
        self.step = step
        for name, value in step.values.items():
            self.curves.setdefault(name, []).append(value)

    def _finish(self, state: State, error: str = "", result: Any = None) -> None:
        self.error, self.result, self.state = error, result, state
        self.finished.set()


class Pool:
    """Runs jobs in order of priority, then of arrival. Workers end when this process does."""

    def __init__(self, workers: int, warm_up: Callable[[], None] | None = None) -> None:
        self._warm_up = "" if warm_up is None else task_name(warm_up)
        self._jobs: dict[tuple[Store, str], Job] = {}
        self._queue: queue.PriorityQueue[tuple[int, int, Job | None]] = queue.PriorityQueue()
        self._lock = threading.Lock()
        self._arrivals = 0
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
    ) -> Job:
        """Queue a module-level function, unless a job with this key is already under way.

        Jobs that are not `urgent`, such as a sweep's, let a single run go ahead of them.
        """
        with self._lock:
            if (job := self._jobs.get((store, key))) is not None and job.active:
                return job
            job = self._jobs[store, key] = Job(key, title, task_name(task), store, arguments)
            self._put(0 if urgent else 1, job)
            busy = sum(job.active for job in self._jobs.values())
        self.start(busy)
        return job

    def find(self, store: Store, key: str) -> Job | None:
        """The latest job with this key."""
        return self._jobs.get((store, key))

    def jobs(self, store: Store) -> list[Job]:
        with self._lock:
            return [job for job in self._jobs.values() if job.store == store]

    def close(self) -> None:
        """Cancel what is under way and end the workers."""
        with self._lock:
            for job in self._jobs.values():
                job.cancel()
            threads, self._threads = self._threads, []
            for _ in threads:
                self._put(2, None)
        for thread in threads:
            thread.join()

    def __enter__(self) -> "Pool":
        return self

    def __exit__(self, *details: object) -> None:
        self.close()

    def _put(self, priority: int, job: Job | None) -> None:
        self._arrivals += 1
        self._queue.put((priority, self._arrivals, job))

    def _serve(self) -> None:
        worker = _Worker(self._warm_up)
        while (job := self._queue.get()[2]) is not None:
            if job.state == "queued":
                worker = worker if worker.alive else _Worker(self._warm_up)
                worker.run(job)
        worker.stop()


class _Worker:
    def __init__(self, warm_up: str) -> None:
        # The child must find the same code as this process, installed or not.
        paths = [str(Path(__file__).parents[2]), os.environ.get("PYTHONPATH", "")]
        threads = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "gda_core.experiments.worker", warm_up],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            encoding="utf-8",
            env=os.environ | threads | {"PYTHONPATH": os.pathsep.join(filter(None, paths))},
        )
        self.messages: queue.Queue[dict[str, Any] | None] = queue.Queue()
        threading.Thread(target=self._listen, daemon=True).start()

    @property
    def alive(self) -> bool:
        return self.process.poll() is None

    def run(self, job: Job) -> None:
        job.state, job.step = "running", Step("Starting a worker")
        self._send({"task": job.task, "store": str(job.store.root), "arguments": job.arguments})
        told = False
        while True:
            if job._cancelled_at is not None:
                if not told:
                    told = True
                    self._send({"cancel": True})
                if time.monotonic() > job._cancelled_at + GRACE_SECONDS:
                    self.stop()
                    return job._finish("cancelled")
            try:
                message = self.messages.get(timeout=0.05)
            except queue.Empty:
                continue
            if message is None:
                return job._finish(
                    "failed",
                    f"The worker process ended with status {self.process.wait()}. The system may "
                    "have stopped it for lack of memory. Try again, with a smaller batch or width.",
                )
            if "state" in message:
                return job._finish(**message)
            job._report(Step(**message))

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()

    def _send(self, message: Mapping[str, Any]) -> None:
        try:
            print(json.dumps(message), file=self.process.stdin, flush=True)
        except OSError:  # It has died, which `_listen` reports.
            return

    def _listen(self) -> None:
        for line in self.process.stdout or ():
            if line.startswith("{") and line.endswith("}\n"):
                self.messages.put(json.loads(line))
        self.messages.put(None)


def task_name(function: Callable[..., Any]) -> str:
    return f"{function.__module__}:{function.__name__}"


def usable_cores() -> int:
    affinity = getattr(os, "sched_getaffinity", None)
    return len(affinity(0)) if affinity else os.cpu_count() or 1
