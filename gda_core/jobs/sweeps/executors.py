"""Where a sweep's groups of runs are computed. The cluster is in `cluster.py`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Protocol

from gda_core.errors import BadSetting
from gda_core.files import digest
from gda_core.jobs.pool import Pool, usable_cores
from gda_core.jobs.sweeps.outcomes import run_group
from gda_core.progress import silent
from gda_core.runs.spec import RunSpec
from gda_core.runs.store import Store
from gda_core.training.device import checked_device, is_exclusive

WORKERS_PER_GPU = 2
"""Small steps leave a card idle between their kernels. Each may fill 40% of its memory."""


class Task(Protocol):
    """One group under way. Once it is not `active`, all that it finished is in the store."""

    @property
    def active(self) -> bool: ...

    @property
    def error(self) -> str:
        """Why the whole group was lost, as when its process died."""

    def cancel(self) -> None: ...


class Executor(Protocol):
    @property
    def workers(self) -> int: ...

    def device(self, name: str) -> str:
        """What the name means where the runs are computed. `auto` may stay open."""

    def submit(self, store: Store, group: Sequence[RunSpec]) -> Task: ...


@dataclass(frozen=True)
class _Finished:
    active: bool = False
    error: str = ""

    def cancel(self) -> None:
        """There is nothing left to stop."""


@dataclass(frozen=True)
class Local:
    """This machine: a pool's workers or, without a pool, this process while the caller waits."""

    pool: Pool | None = None
    threads: int = 1
    optional: bool = False
    """Whether the pool is only a default, which a short sweep may do without."""

    @property
    def workers(self) -> int:
        return self.pool.workers if self.pool else 1

    def device(self, name: str) -> str:
        return checked_device(name)

    def submit(self, store: Store, group: Sequence[RunSpec]) -> Task:
        specs = [spec.to_dict() for spec in group]
        if self.pool is None:
            run_group(store, silent, specs, self.threads)
            return _Finished()
        if self.optional and group[0].device != "cpu":
            self.pool.workers = min(self.pool.workers, gpu_workers())
        return self.pool.submit(
            run_group,
            store,
            {"specs": specs, "threads": self.threads},
            key=f"sweep {digest([spec.id for spec in group])}",
            title=group[0].title,
            urgent=False,
            owner=store.owner_of_data(group[0].data),
            data=[group[0].data],
        )


def gpu_workers() -> int:
    """How many local workers share a GPU."""
    return 1 if is_exclusive() else WORKERS_PER_GPU


@contextmanager
def open_executor(
    workers: int | None = None, scheduler: str | None = None, threads: int = 1
) -> Iterator[Executor]:
    """A Dask scheduler's workers, or else local ones, by default enough for every core."""
    if scheduler is not None:
        if workers is not None:
            raise BadSetting("A scheduler brings its own workers, so leave out their number.")
        from gda_core.jobs.sweeps.cluster import connect

        with connect(scheduler, threads) as cluster:
            yield cluster
        return
    if workers is not None and workers < 1:
        raise BadSetting(f"workers must be at least 1, not {workers}.")
    if (count := workers or max(usable_cores() // threads, 1)) == 1:
        yield Local(None, threads)
        return
    with Pool(count) as pool:
        yield Local(pool, threads, optional=workers is None)
