"""What a visitor's store shares, hides, refuses and forgets."""

import gzip
import io
import os
import time
import zipfile

import pytest

import gda_core as gda
from gda_core.classroom.limits import CAPS
from gda_core.classroom.visitors import expire
from gda_core.data.examples import example
from gda_core.errors import BadData, BadSetting, StoreError
from gda_core.jobs.sweeps.executors import Local
from gda_core.jobs.sweeps.sweep import Sweep
from gda_core.methods.registry import METHODS
from gda_core.runs.api import draft
from gda_core.runs.command_line import command
from gda_core.runs.uploads import keep_upload
from tests.graphs import easy_set
from tests.sweeping import base_spec

ACIDS = [("acids.csv", example("smiles").data)]


def ids(store):
    return {run.id for run in store.runs()[0]}


def age(path, hours):
    os.utime(path, (time.time() - 3600 * hours,) * 2)


def test_the_lecturers_runs_are_found_on_built_in_data_only_and_cannot_be_deleted(store, ann, bob):
    shared, own = (gda.run(data, "none", epochs=2) for data in ("MUTAG", easy_set()))
    assert gda.run("MUTAG", "none", epochs=2, store=ann).cached
    assert not ann.root.exists()
    assert ids(ann) == {shared.id}
    assert not ann.has(own.id)
    assert not ann.data.has(own.spec.data.fingerprint)
    assert ann.data.listing() == []
    fingerprint = shared.spec.data.fingerprint
    assert ann.data.get(fingerprint) is bob.data.get(fingerprint)
    with pytest.raises(StoreError, match="whole class"):
        ann.delete(shared.id)

    saved = gda.save(gda.tune(shared, k=2), ann)
    assert (ids(ann), ids(bob)) == ({shared.id, saved}, {shared.id})
    ann.delete(saved)
    assert ids(store) == {shared.id, own.id}
    assert store.encoder_folder(shared.id).is_dir()


def test_two_who_upload_one_file_each_have_their_own(store, ann, bob):
    hers = gda.run(keep_upload(ann, ACIDS), "none", epochs=1, store=ann)
    his = gda.run(keep_upload(bob, ACIDS), "none", epochs=1, store=bob)
    assert (hers.id, his.cached) == (his.id, False)
    ann.delete(hers.id)
    assert ids(bob) == {his.id}
    assert [path.name for path in store.root.iterdir()] == ["visitors"]
    assert ann.data.get(hers.spec.data.fingerprint).origin == {"source": "./acids.csv"}
    assert ann.without_paths(command(hers.spec)).startswith("gda run acids.csv --method")


def test_no_file_is_read_but_the_visitors_own_uploads(ann, bob, tmp_path):
    (elsewhere := tmp_path / "marks.csv").write_bytes(ACIDS[0][1])
    hers = keep_upload(ann, ACIDS)
    for source, options in [(elsewhere, {}), (hers, {}), ("MUTAG", {"labels_file": elsewhere})]:
        with pytest.raises(BadData, match="reads no file from its server"):
            gda.load(source, store=bob, **options)


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("Could not write {own}/runs/x.json: full.", "Could not write x.json: full."),
        ("There is no run in {common}.", "There is no run in store."),
        ("(It was read from /srv/data/DD.zip.)", "(It was read from DD.zip.)"),
        (r"'C:\Users\me\set.csv' is empty", "'set.csv' is empty"),
        ("Fetch https://a.example/b/c.zip", "Fetch https://a.example/b/c.zip"),
        ("C(/C=C/C)O and/or 1 / 2", "C(/C=C/C)O and/or 1 / 2"),
    ],
)
def test_messages_lose_their_folders(tmp_path, ann, message, shown):
    visitor = ann.of(gda.Store(tmp_path / "my store"), "secret")
    text = message.format(own=visitor.root, common=visitor.common.root)
    assert visitor.without_paths(text) == shown


def test_uploads_and_data_are_capped(ann, cap):
    cap(upload_bytes=2000, unpacked_bytes=5000, stored_bytes=2500, graphs=10)
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.csv", b"0" * 5001)
    with zipfile.ZipFile(nested := io.BytesIO(), "w") as archive:
        archive.writestr("a.csv.gz", gzip.compress(b"0" * 5001))
    with pytest.raises(BadData, match="takes up to"):
        keep_upload(ann, [("a.csv", b"0" * 1001), ("b.csv", b"1" * 1000)])
    for content in (packed.getvalue(), nested.getvalue(), gzip.compress(b"0" * 5001)):
        with pytest.raises(BadData, match="unpacks to more"):
            keep_upload(ann, [("a", content)])
    keep_upload(ann, [("a.csv", b"0" * 2000)])
    with pytest.raises(StoreError, match="for each visitor"):
        keep_upload(ann, [("b.csv", b"1" * 2000)])
    with pytest.raises(BadData, match="too large for a visitor to fetch"):
        gda.load("CMNIST", store=ann)
    with pytest.raises(BadData, match="60 graphs, and this classroom allows up to 10"):
        ann.data.put(easy_set())


def test_a_sweep_over_the_caps_is_refused_before_any_training(ann, cap):
    cap(trainings=2)
    base = base_spec(ann)
    with pytest.raises(BadSetting, match="3 trainings"):
        Sweep(ann, [base.updated({"fold": fold}) for fold in range(3)]).run(Local())
    with pytest.raises(BadSetting, match="width is 512"):
        Sweep(ann, [base, base.updated({"width": 512})]).run(Local())
    assert ids(ann) == set()


@pytest.mark.parametrize("name", METHODS)
def test_the_caps_admit_every_default_and_every_trial_of_tuning(name):
    spec, method = draft(name, {"depth": 4, "width": 64}, "cpu"), METHODS[name]()
    trials = [method.updated({n: v}) for n, one in method.declared().items() for v in one.search]
    assert CAPS.check([*spec.groups, *trials]) is None


def test_old_uploads_and_absent_visitors_expire(store, ann, bob):
    old, new = (keep_upload(ann, [(name, b"1")]) for name in ("old", "new"))
    keep_upload(bob, ACIDS)
    lecturers = keep_upload(store, ACIDS)
    for folder in (old.parent, lecturers.parent, ann.root, bob.root):
        age(folder, 25)
    ann.touch()
    expire(store)
    assert [path.exists() for path in (old, new, bob.root, lecturers)] == [False, True, False, True]
