import shutil

import pytest

from gda_core.errors import BadSetting, Cancelled
from gda_core.jobs.pool import Pool
from gda_core.jobs.sweeps.cost import estimate, quickest
from gda_core.jobs.sweeps.executors import Local
from gda_core.jobs.sweeps.sweep import Sweep, grouped
from gda_core.methods.registry import METHODS
from gda_core.runs import runner
from gda_core.runs.store import Store
from tests.sweeping import Broken, base_spec, results

pytestmark = pytest.mark.slow


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path)


@pytest.fixture
def trained(monkeypatch):
    """The encoders that are trained in this process."""
    seen, train = [], runner._train
    monkeypatch.setattr(runner, "_train", lambda g, s, *rest: seen.append(s) or train(g, s, *rest))
    return seen


def grid(store, methods, folds=2):
    base = base_spec(store)
    return [base.using(m).updated({"fold": fold}) for fold in range(folds) for m in methods]


def test_runs_that_share_an_encoder_or_an_augmented_set_are_grouped(store):
    specs = grid(store, ["none", "gmm", "dropedge", "dropedge+gmm", "g-mixup"], folds=1)
    specs += [specs[-1].updated({"backbone": "gin"}), specs[-1].updated({"fold": 1})]
    specs.append(specs[0].updated({"corrupt": 0.2, "corrupt_target": "test"}))
    places = [[specs.index(spec) for spec in group] for group in grouped(specs)]
    assert places == [[0, 1, 7], [2, 3], [4, 5], [6]]


def test_an_interrupted_sweep_resumes_and_trains_each_encoder_once(store, trained):
    def interrupt(step):
        if step.done:
            raise Cancelled

    specs = grid(store, ["none", "head-refit", "gmm"])
    whole = estimate(store, specs)
    with pytest.raises(Cancelled):
        Sweep(store, specs).run(Local(), interrupt)
    again = Sweep(store, specs)
    assert again.missing() == specs[3:]
    assert estimate(store, again.missing()) == pytest.approx(whole / 2)
    again.run(Local())
    assert again.missing() == []
    assert trained == [specs[0], specs[3]]


def test_default_workers_are_started_only_for_a_long_sweep(store):
    short = Sweep(store, grid(store, ["none"]))
    long = Sweep(store, [spec.updated({"epochs": 10_000, "batch_size": 4}) for spec in short.specs])
    default, asked_for = Local(Pool(2), optional=True), Local(Pool(2))
    assert quickest(default, short).workers == 1
    assert quickest(default, long) is default
    assert quickest(asked_for, short) is asked_for


def test_a_pairing_that_cannot_work_is_refused_before_any_training(store, trained):
    with pytest.raises(BadSetting, match=r"Random forest.*needs molecules"):
        Sweep(store, grid(store, ["none", "forest"])).run(Local())
    assert trained == []


def test_a_failed_run_is_recorded_stops_nothing_and_is_retried(store, monkeypatch):
    monkeypatch.setitem(METHODS, "broken", Broken)
    broken, sound = grid(store, ["broken", "none"], folds=1)
    Sweep(store, [broken, sound]).run(Local())
    later = Sweep(store, [broken, sound])
    assert "out of luck" in later.failure(broken)
    assert later.missing() == [broken]
    monkeypatch.delattr(Broken, "fit")
    later.run(Local())
    assert (later.missing(), later.failure(broken)) == ([], "")


def test_a_damaged_run_is_reported_and_hides_no_other(store):
    damaged, sound = specs = grid(store, ["none"])
    Sweep(store, specs).run(Local())
    (store.run_folder(damaged.id) / "arrays.npz").write_bytes(b"")
    later = Sweep(store, specs)
    assert f"Delete run {damaged.id}" in later.failure(damaged)
    assert later.outcome(sound).test.total == 6


def test_workers_can_be_cancelled_and_give_the_results_of_this_process(store):
    specs = grid(store, ["none", "gmm"])
    here = Sweep(store, specs)
    here.run(Local())
    expected = results(here)
    for shelf in ("runs", "encoders"):
        shutil.rmtree(store.root / shelf)
    with Pool(1) as pool:
        endless = Sweep(store, [spec.updated({"epochs": 10_000}) for spec in specs])
        there = Sweep(store, specs)
        there.run(Local(pool))
        endless.start(Local(pool))
        assert endless.active
        endless.cancel()
        assert all(job.finished.wait(60) for job in pool.jobs(store))
    assert results(there) == expected
    assert not endless.active
    assert len(endless.missing()) == 4
    assert not any(map(endless.failure, endless.specs))
