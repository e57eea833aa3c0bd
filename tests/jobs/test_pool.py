import subprocess
import sys
import time

import psutil
import pytest

import gda_core as gda
from gda_core.jobs.pool import Pool
from gda_core.jobs.training import Training
from gda_core.runs.store import Store
from tests.graphs import easy_set
from tests.jobs import tasks
from tests.stored_runs import assert_same_results

pytestmark = pytest.mark.slow


@pytest.fixture
def pool():
    with Pool(1) as started:
        yield started


def submit(pool, store, task, key=None, urgent=True, **arguments):
    return pool.submit(task, store, arguments, key=key or task.__name__, title="", urgent=urgent)


def ended(job):
    assert job.finished.wait(120)
    return job


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_asking_twice_gives_one_job_and_cancelling_keeps_the_worker_warm(pool, store):
    job = submit(pool, store, tasks.counting, steps=100_000)
    assert submit(pool, store, tasks.counting, steps=1) is job is pool.find(store, "counting")
    until(lambda: job.step.done >= 3)
    assert job.seconds_left > 100
    job.cancel()
    assert ended(job).state == "cancelled"
    assert ended(submit(pool, store, tasks.process_id)).result == job.curves["pid"][0]


def test_a_task_that_never_reports_is_killed_on_cancel(pool, store):
    job = submit(pool, store, tasks.deaf)
    until(lambda: job.curves)
    job.cancel()
    assert ended(job).state == "cancelled"
    assert not psutil.pid_exists(job.curves["pid"][0])


def test_a_single_run_goes_ahead_of_a_sweep_and_a_waiting_job_can_be_cancelled(pool, store):
    running = submit(pool, store, tasks.counting, steps=100_000)
    until(lambda: running.curves)
    later = submit(pool, store, tasks.counting, "later", urgent=False, steps=100_000)
    dropped, first = submit(pool, store, tasks.dying), submit(pool, store, tasks.process_id)
    dropped.cancel()
    running.cancel()
    assert (ended(first).state, dropped.state, later.active) == ("done", "cancelled", True)


@pytest.mark.parametrize(
    ("task", "arguments", "error"),
    [
        (tasks.failing, {"ours": True}, "the reason"),
        (tasks.failing, {"ours": False}, "Unexpected ZeroDivisionError: the reason"),
        (tasks.dying, {}, "The worker process ended with status 7"),
    ],
)
def test_a_failure_leaves_its_reason_and_the_pool_goes_on(pool, store, task, arguments, error):
    job = ended(submit(pool, store, task, **arguments))
    assert job.state == "failed"
    assert job.error.startswith(error)
    assert ended(submit(pool, store, tasks.process_id, key=job.key)).state == "done"


def test_workers_end_when_their_parent_is_killed(store):
    script = (
        "import time\n"
        "from gda_core.jobs.pool import Pool, Store\n"
        "from tests.jobs import tasks\n"
        "job = Pool(1).submit(tasks.deaf, Store.default(), {}, key='', title='')\n"
        "while not job.curves: time.sleep(0.01)\n"
        "print(job.curves['pid'][0], flush=True); time.sleep(120)"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as parent:
        worker = psutil.Process(int(parent.stdout.readline()))
        parent.kill()

    def gone():
        try:
            return worker.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    until(gone)


def test_a_worker_gives_this_process_s_result_while_another_seed_trains(store, tmp_path):
    here = gda.run(easy_set(), epochs=20, batch_size=16)
    other = Store(tmp_path / "other")
    other.data.put(easy_set())
    with Pool(2) as pool:
        rival = Training(here.spec.updated({"seed": 1})).submit(pool, other)
        job = ended(Training(here.spec).submit(pool, other))
        assert ended(rival).state == "done"
    assert job.curves == here.history.curves
    assert_same_results(gda.open_run(job.result, other), here)
