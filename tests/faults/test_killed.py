"""Workers and their server, killed in mid-training and in mid-write."""

import json
import os
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass

import psutil
import pytest

from gda_core.jobs.pool import Pool
from gda_core.jobs.sweeps.executors import Local
from gda_core.jobs.sweeps.sweep import Sweep
from gda_core.runs.store import ABANDONED_SECONDS, Store
from tests.faults.stalling import stalling_group
from tests.sweeping import base_spec, results

pytestmark = pytest.mark.slow

MOMENTS = ("training", "writing")

# The app's own pool, without the pages. It names its task, so that it need not load torch too.
SERVER = """
import json, sys, time
from gda_core.jobs.pool import Pool, Store
def stalling_group(): ...
stalling_group.__module__ = "tests.faults.stalling"
pool = Pool(2)
jobs = [
    pool.submit(stalling_group, Store.default(), arguments, key=arguments["moment"], title="")
    for arguments in json.loads(sys.argv[1])
]
while all(job.active for job in jobs) and not all(job.curves for job in jobs):
    time.sleep(0.01)
print(*(job.curves["pid"][0] for job in jobs), flush=True)
time.sleep(300)
"""


@dataclass(frozen=True)
class Stalling(Local):
    def submit(self, store, group):
        moment = MOMENTS[group[0].split.fold]
        arguments = {"specs": [spec.to_dict() for spec in group], "moment": moment}
        return self.pool.submit(stalling_group, store, arguments, key=moment, title="")


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def is_gone(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def folds(store, count):
    """Of a GIN, whose folds are trained one by one and so repeat to the last digit."""
    return [base_spec(store).updated({"backbone": "gin", "fold": fold}) for fold in range(count)]


def assert_it_resumes(store, specs, finished):
    """As after a restart: only whole runs show, and the sweep ends as an unbroken one would."""
    readable, damaged = store.runs()
    assert ({run.id for run in readable}, damaged) == ({spec.id for spec in finished}, {})
    (scratch,) = store.root.glob("runs/.partial-*")
    assert (scratch / "arrays.npz").exists()
    store.tidy()
    assert scratch.exists()  # For all that anyone knows, its writer is only slow.

    os.utime(scratch, (time.time() - ABANDONED_SECONDS - 1,) * 2)
    resumed, unbroken = Sweep(store, specs), Sweep(Store(store.root / "unbroken"), specs)
    base_spec(unbroken.store)
    for sweep in (resumed, unbroken):
        sweep.run(Local())
    assert results(resumed) == results(unbroken)
    assert set(map(repr, readable)) <= set(map(repr, store.runs()[0]))
    assert not scratch.exists()


def test_killed_workers_fail_their_runs_with_the_reason_and_the_sweep_resumes(store):
    specs = folds(store, 3)
    Sweep(store, specs[2:]).run(Local())
    with Pool(2) as pool:
        sweep = Sweep(store, specs)
        sweep.start(Stalling(pool))
        until(lambda: all(job.curves for job in pool.jobs(store)))
        for job in pool.jobs(store):
            psutil.Process(job.curves["pid"][0]).kill()
        until(lambda: not sweep.active)
    assert all("The worker process ended" in sweep.failure(spec) for spec in specs[:2])
    assert_it_resumes(store, specs, finished=specs[2:])


def test_a_killed_server_leaves_no_worker_and_loses_no_finished_run(store):
    specs = folds(store, 4)
    work = [
        {"specs": [spec.to_dict() for spec in specs[at::2]], "moment": moment}
        for at, moment in enumerate(MOMENTS)
    ]
    command = [sys.executable, "-c", SERVER, json.dumps(work)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        workers = [psutil.Process(int(pid)) for pid in server.stdout.readline().split()]
        server.kill()
    assert len(workers) == 2
    until(lambda: all(map(is_gone, workers)))
    assert_it_resumes(store, specs, finished=specs[:2])
