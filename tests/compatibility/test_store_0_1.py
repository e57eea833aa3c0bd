"""A store of release 0.1: one upload under two names, a run on each, a prediction and a search."""

import json
import shutil
from pathlib import Path

import pytest

import gda_core as gda
from gda_core import files

FILES = Path(__file__).with_name("store-0.1")
EXPECTED = json.loads((FILES / "expected.json").read_text("utf-8"))


@pytest.fixture
def old(store):
    shutil.unpack_archive(FILES / "store.zip", store.root)
    return store


@pytest.mark.parametrize("writable", [True, False])
def test_both_names_their_runs_and_the_search_open(old, writable, monkeypatch):
    def refuse(source, target):
        raise OSError("Read-only file system")

    if not writable:
        monkeypatch.setattr(files, "renamed", refuse)
    own = {one["name"]: one["source"] for one in gda.list_datasets() if not one["credit"]}
    assert {name: len(gda.load(source)) for name, source in own.items()} == {
        "first": 24,
        "second": 24,
    }
    assert {run.data: gda.open_run(run.id).id for run in old.runs()[0]} == EXPECTED["runs"]
    (search,), damaged = old.searches()
    assert (search.id, search.data, search.complete) == (EXPECTED["search"], "first", False)
    assert (search.winner, search.estimate) == (EXPECTED["winner"], EXPECTED["estimate"])
    assert not damaged
    assert list(gda.predict(search.id, ["CCCC(=O)O", "CCCN"])["prediction"]) == ["acid", "amine"]


def test_each_name_is_deleted_on_its_own(old):
    assert gda.delete_dataset("second")["runs"] == [EXPECTED["runs"]["second"]]
    assert [path.name for path in old.uploads.glob("*/*")] == ["first.csv"]
    assert gda.load(gda.open_run(EXPECTED["runs"]["first"]).spec.data.fingerprint).name == "first"
    assert gda.delete_dataset("first")["models"] == [EXPECTED["search"]]
    assert [path for path in old.root.rglob("*") if path.is_file()] == []
