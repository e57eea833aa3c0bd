"""A store that is full, read-only, cut short, contended or newer, and a loss that turns NaN.

The plainest cases, for one run, are in tests/runs/test_runs.py.
"""

import json
import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pytest

import gda_core as gda
from gda_core.errors import StoreError
from gda_core.files import NewerFormat
from gda_core.jobs.sweeps.executors import Local
from gda_core.jobs.sweeps.sweep import Sweep
from gda_core.runs import run_files
from gda_core.runs.prepared import stored_graphs
from tests.graphs import easy_set
from tests.pages import open_page, press, text_of
from tests.stored_runs import assert_same_results
from tests.sweeping import base_spec

resource = pytest.importorskip("resource", reason="needs POSIX limits and permissions")
NOBODY = 65534


def contents(store):
    return {path: path.read_bytes() for path in store.root.rglob("*") if path.is_file()}


@contextmanager
def room_for(size):
    """The system cuts every write off at this size, as a disk that fills up does."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@contextmanager
def read_only(store):
    """Permissions do not bind root, so root acts on files as nobody meanwhile."""
    folders, user = [store.root, *filter(Path.is_dir, store.root.rglob("*"))], os.geteuid()
    for folder in folders:
        folder.chmod(0o555)
    os.seteuid(user or NOBODY)
    try:
        yield
    finally:
        os.seteuid(user)
        for folder in folders:
            folder.chmod(0o755)


@pytest.fixture
def open_store(monkeypatch):
    """The default store, in a place that any user can reach."""
    with tempfile.TemporaryDirectory() as folder:
        monkeypatch.setenv("GDA_HOME", folder)
        yield gda.Store.default()


@dataclass(frozen=True)
class Reporting(Local):
    """As a worker would: the error of a group comes back as text."""

    def submit(self, store, group):
        with pytest.raises(StoreError) as failed:
            super().submit(store, group)
        return replace(Local().submit(store, []), error=str(failed.value))


def test_a_full_disk_leaves_no_half_run_and_the_run_succeeds_once_there_is_room(store):
    first = gda.run(easy_set(), epochs=1)
    before = contents(store)
    with room_for(2000), pytest.raises(StoreError, match=r"Could not write .* disk has room"):
        gda.run(easy_set(), epochs=2)
    assert contents(store) == before
    assert not list(store.root.rglob(".partial-*"))
    assert {gda.run(easy_set(), epochs=2).id, first.id} == {run.id for run in store.runs()[0]}


def test_a_sweep_gives_its_reason_even_without_room_to_record_it(store):
    sweep = Sweep(store, [spec := base_spec(store)])
    with room_for(10):
        sweep.run(Reporting())
    assert "disk has room" in sweep.failure(spec)
    sweep.run(Local())
    assert (sweep.missing(), sweep.failure(spec)) == ([], "")


def test_a_read_only_store_can_be_read_and_refuses_changes_in_words(open_store):
    run = gda.run("MUTAG", epochs=1)
    sweep = Sweep(open_store, [run.spec.updated({"epochs": 2})])
    before = contents(open_store)
    with read_only(open_store):
        assert_same_results(gda.run("MUTAG", epochs=1), run)
        for change in (lambda: gda.run("MUTAG", epochs=2), lambda: sweep.run(Local())):
            with pytest.raises(StoreError, match=r"Permission denied.*folder is writable"):
                change()
        with pytest.raises(StoreError, match="Could not delete"):
            open_store.delete(run.id)
    assert contents(open_store) == before


def test_the_map_still_opens_when_nothing_can_be_written(store):
    run = gda.run("MUTAG", "none", epochs=1)
    (store.root / "maps").touch()
    app = open_page("mixture", run=run.id)
    assert not app.error
    assert "Showing PCA, since UMAP needs the store. Could not write" in text_of(app)
    with room_for(2000):
        assert "disk has room" in press(app, "Save").error[0].value


@pytest.mark.parametrize("file", ["encoders/*/weights.safetensors", "data/sets/*/graphs.npz"])
def test_a_truncated_file_that_runs_share_is_made_again(store, file):
    first = gda.run("MUTAG", epochs=1, k=1)
    (path,) = store.root.glob(file)
    whole = path.stat().st_size
    os.truncate(path, whole // 2)
    stored_graphs.cache_clear()
    assert np.array_equal(gda.run("MUTAG", epochs=1, k=2).embeddings, first.embeddings)
    assert path.stat().st_size == whole


def test_of_two_processes_that_write_one_run_the_first_to_finish_is_kept(store, monkeypatch):
    there = gda.Store(store.root / "there")
    theirs = gda.run(easy_set(), epochs=1, store=there)
    rival = (
        "import shutil, sys, pathlib; from gda_core.files import atomic\n"
        "with atomic(pathlib.Path(sys.argv[2])) as scratch: shutil.copytree(sys.argv[1], scratch)"
    )

    def overtaken(path, record, write=run_files.write_record):
        if path.parents[1].name == "runs":
            folders = [one.run_folder(theirs.id) for one in (there, store)]
            subprocess.run([sys.executable, "-c", rival, *folders], check=True)
        write(path, record)

    monkeypatch.setattr(run_files, "write_record", overtaken)
    ours = gda.run(easy_set(), epochs=1)
    assert [path.name for path in (store.root / "runs").iterdir()] == [ours.id]
    assert gda.open_run(ours.id).created == theirs.created != ours.created
    assert_same_results(gda.open_run(ours.id), ours)


def test_a_store_from_a_later_release_is_refused_and_left_as_it_is(store):
    run = gda.run("MUTAG", epochs=1)
    for path in store.root.rglob("*.json"):
        path.write_text(json.dumps(json.loads(path.read_text()) | {"format": 2}))
    before = contents(store)
    with pytest.raises(NewerFormat, match="Upgrade GDA Explorer"):
        gda.run("MUTAG", epochs=2)
    assert store.runs()[1][run.id].endswith("Upgrade GDA Explorer to open it.")
    assert Sweep(store, [run.spec]).failure(run.spec).endswith("to open it.")
    assert contents(store) == before


def test_a_loss_that_turns_nan_fails_its_run_alone(store):
    sound = easy_set()
    weights = np.full(len(sound.topology.edges), 1e30, np.float32)
    huge = replace(sound, topology=replace(sound.topology, weights=weights))
    specs = [base_spec(store, graphs).updated({"backbone": "gin"}) for graphs in (huge, sound)]
    sweep = Sweep(store, specs)
    sweep.run(Local())
    assert "became nan in epoch 1. Lower the learning rate" in sweep.failure(specs[0])
    assert sweep.missing() == specs[:1]
    assert not store.encoder_folder(specs[0].id).exists()
