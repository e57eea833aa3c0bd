"""Many visitors on one pool."""

import time

import pytest

import gda_core as gda
from gda_core.classroom.visitors import VisitorStore
from gda_core.jobs.pool import Pool
from gda_core.jobs.training import Training
from gda_core.methods.graph.dropedge import DropEdge
from gda_core.studies.bound import Bound
from tests.graphs import easy_set
from tests.jobs import tasks
from tests.sweeping import base_spec

KEY = "0123456789abcdef"


@pytest.fixture(scope="module")
def pool():
    with Pool(2) as started:
        yield started


@pytest.fixture
def idle():
    """A pool without workers, in which everything waits."""
    return Pool(0)


def submit(pool, store, key, task=tasks.counting, urgent=True, **arguments):
    arguments = arguments or {"steps": 100_000}
    return pool.submit(
        task, store, arguments, key=key, title=key, urgent=urgent, owner=store.public
    )


def ended(job):
    assert job.finished.wait(120)
    return job.state


def running(job):
    deadline = time.monotonic() + 120
    while not job.curves:
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return job


def test_a_shared_job_stops_only_when_nobody_wants_it(pool, store, ann, bob):
    hers, his = running(submit(pool, ann, "same")), submit(pool, bob, "same")
    by_link = pool.find(VisitorStore.of(store, "c"), "same")
    assert his.curves is hers.curves is by_link.curves
    assert (his.state, his.others) == ("running", 2)
    hers.cancel()
    by_link.cancel()
    done = his.step.done
    while his.step.done < done + 10:
        assert his.active
        time.sleep(0.01)
    assert pool.find(ann, "same").state == "cancelled"
    his.cancel()
    assert ended(his) == "cancelled"


def test_a_job_is_private_unless_it_is_given_another_owner(pool, store, ann, bob):
    assert ended(submit(pool, ann, KEY, tasks.keeping, name=KEY)) == "done"
    assert bob.shared_folder(KEY) == store.shared_folder(KEY)

    own = KEY[::-1]
    job = pool.submit(tasks.keeping, ann, {"name": own}, key=own, title="")
    assert pool.find(bob, own) is None
    assert ended(job) == "done"
    assert [one.shared_folder(own).exists() for one in (ann, bob, store)] == [True, False, False]


def test_a_sweep_leaves_a_worker_to_the_others(pool, ann, bob):
    sweep = [submit(pool, ann, f"fold {fold}", urgent=False) for fold in range(3)]
    running(sweep[0])
    assert ended(submit(pool, bob, "quick", steps=1)) == "done"
    assert [job.place for job in sweep] == [None, 1, 2]
    for job in reversed(sweep):
        job.cancel()
    assert {ended(job) for job in sweep} == {"cancelled"}


def test_a_job_is_stopped_at_the_time_limit(pool, ann, cap):
    cap(job_seconds=0.2)
    job = submit(pool, ann, "endless")
    assert ended(job) == "failed"
    assert "stopped after 0.2 s" in job.error


def test_a_newcomer_waits_behind_one_job_of_a_long_line(idle, ann, bob):
    line = [submit(idle, ann, str(number)) for number in range(20)]
    his = submit(idle, bob, "his")
    assert (his.place, line[1].place) == (2, 3)
    line[0].cancel()
    assert (line[1].place, his.place) == (1, 2)


def test_the_queue_is_bounded_but_a_job_under_way_can_be_joined(idle, store, ann, bob, cap):
    cap(waiting=2, waiting_in_all=3)
    hers = [submit(idle, ann, str(number)) for number in range(3)]
    assert [job.refused for job in hers] == [False, False, True]
    assert "You have 2 jobs waiting" in hers[2].error
    assert submit(idle, bob, "his").active
    assert "queue is full" in submit(idle, bob, "more").error
    assert submit(idle, bob, "0").others == 1
    assert submit(idle, store, "the lecturer's command line").active


def test_a_study_belongs_to_the_owner_of_its_data_or_its_run(idle, store, ann, bob):
    shared = gda.run("MUTAG", "none", epochs=1)
    own = gda.run(easy_set(), "none", epochs=1, store=ann)
    saved = gda.open_run(gda.save(gda.tune(shared, k=2), ann), ann)
    studies = [Training(run.spec.updated({"seed": 1})) for run in (shared, own)]
    studies += [Bound(run, DropEdge()) for run in (shared, own, saved)]
    joined = [idle.find(bob, study.submit(idle, ann).key) is not None for study in studies]
    assert joined == [True, False, True, False, False]


def test_a_setting_above_its_cap_is_refused_wherever_it_lies(idle, ann):
    job = Training(base_spec(ann).using("gmm").updated({"k": [2, 99]})).submit(idle, ann)
    assert (job.state, job.refused) == ("failed", True)
    assert job.error.startswith("gmm.k is 99, and this classroom allows up to 50.")
