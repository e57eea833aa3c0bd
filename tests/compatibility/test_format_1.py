"""Files of format 1, made from generated graphs. Never rewrite them: a new format gets its own."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import gda_core as gda
from gda_core.plotting.export import render
from gda_core.studies.map.saved_views import saved_view
from gda_core.studies.shift.snapshots import RunMasks
from tests.pages import open_page

FILES = Path(__file__).with_name("format-1")
EXPECTED = json.loads((FILES / "expected.json").read_text("utf-8"))


@pytest.fixture
def old(store):
    shutil.unpack_archive(FILES / "store.zip", store.root)
    return store


def test_the_store_lists_all_of_its_runs(old):
    runs, damaged = old.runs()
    assert ({run.id for run in runs}, damaged) == (set(EXPECTED), {})


@pytest.mark.parametrize("stored", EXPECTED)
def test_a_run_opens_whole_and_its_network_gives_its_scores_again(old, stored):
    run, expected = gda.open_run(stored), EXPECTED[stored]
    assert (run.spec.method_name, run.test) == (expected["method"], pytest.approx(expected["test"]))
    assert (len(run.samples), len(run.history.curves["train_loss"])) == (expected["samples"], 6)
    assert expected["settings"].items() <= run.spec.changed().items()
    graphs = gda.load(run.spec.data.fingerprint)
    embeddings = run.network().embed(run.recipe.encode(graphs))
    np.testing.assert_allclose(embeddings, run.embeddings, atol=1e-5)
    np.testing.assert_allclose(run.head.probabilities(embeddings)[:3], expected["first"], atol=1e-5)
    assert gda.tune(run, "gmm", k=1).validation is not None
    assert render(gda.figure(run, "map", projection="pca"), "svg")
    if run.spec.method.draws_masks:
        assert RunMasks(run, graphs).of(run.split.test, epoch=0).keys() > {"stable"}


def test_the_app_opens_a_run_with_its_saved_view(old):
    stored = next(run for run, expected in EXPECTED.items() if expected["method"] == "gmm")
    assert saved_view(stored, old).colour == "component"
    assert not open_page("mixture", run=stored).error


def test_the_model_file_predicts_as_it_did(old):
    stored = next(run for run, expected in EXPECTED.items() if expected["method"] == "gmm")
    table = gda.predict(FILES / "model.safetensors", gda.open_run(stored).spec.data.fingerprint)
    np.testing.assert_allclose(table.filter(regex="^p_")[:3], EXPECTED[stored]["first"], atol=1e-4)


def test_the_bundle_opens(store):
    run = gda.import_bundle(FILES / "bundle.gda")
    assert (run.spec.title, len(run.samples)) == ("toy, GCN, GMM-GDA", 24)
    graphs = run.recipe.encode(gda.load(run.spec.data.fingerprint))
    np.testing.assert_allclose(run.network().embed(graphs), run.embeddings, atol=1e-5)
