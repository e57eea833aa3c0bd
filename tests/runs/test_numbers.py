"""Measured values as labels, through the main job."""

import numpy as np
import pytest
from sklearn import metrics

import gda_core as gda
from gda_core.methods.registry import METHODS
from tests.assays import assay, loaded, table
from tests.augmenting import quick
from tests.pages import open_page, text_of

pytestmark = pytest.mark.slow


def trained(method="gmm", **settings):
    return gda.run(assay("solubility"), method, **{"epochs": 60, "backbone": "gin"} | settings)


def test_a_measurement_is_a_number_unless_it_is_cut():
    assert assay("solubility").task.kind == "number"
    np.testing.assert_array_equal(assay("solubility").targets, table()["solubility"])
    assert loaded(table(), "solubility", threshold=-2).task.kind == "classes"
    assert loaded(table().assign(n=np.arange(300) % 4), "n", task="number").task.kind == "number"


def test_the_scores_are_scikit_learns():
    run = trained()
    truth, said = run.targets[run.split.test], run.probabilities[run.split.test, 0]
    expected = {
        "rmse": metrics.root_mean_squared_error(truth, said),
        "mae": metrics.mean_absolute_error(truth, said),
        "r2": metrics.r2_score(truth, said),
    }
    assert {name: run.scores("test").value(name) for name in expected} == pytest.approx(expected)
    assert (run.metric, run.test) == ("rmse", pytest.approx(expected["rmse"]))
    assert expected["r2"] > 0.5


def test_the_unit_changes_nothing():
    rows = table().eval("solubility = 1000 * solubility + 5e4")
    other = gda.run(loaded(rows, "solubility"), epochs=3)
    assert other.test / 1000 == pytest.approx(trained(epochs=3, backbone="gcn").test, rel=0.01)


def test_samples_carry_targets_that_follow_their_embeddings():
    run = gda.tune(trained(), samples=5)
    drawn, train = run.samples, run.embedded("train")
    assert drawn.y.mean() == pytest.approx(train.y.mean(), abs=0.15)
    assert drawn.y.std() == pytest.approx(train.y.std(), rel=0.15)
    assert np.corrcoef(run.trained.head.probabilities(drawn.points)[:, 0], drawn.y)[0, 1] > 0.8


def test_influence_agrees_with_refitting():
    assert gda.influence(trained(), check=True).summary["rank_correlation"] > 0.95


@pytest.mark.parametrize("name", METHODS)
def test_a_method_works_or_is_refused_with_the_reason(name):
    data, settings = loaded(table()[::8], "solubility"), quick(METHODS[name]()).changed()
    if "number" in METHODS[name].tasks:
        assert np.isfinite(gda.run(data, name, epochs=1, **settings).test)
    else:
        with pytest.raises(gda.GdaError, match="these labels are numbers"):
            gda.run(data, name, epochs=1, **settings)


def test_lower_errors_are_the_better_ones_in_a_comparison():
    found = gda.compare(assay("solubility"), ["forest", "gmm"], epochs=1, folds=4)
    record = found.to_dict()
    means = {row["method"]: row["mean"] for row in record["rows"]}
    assert record["best"] == min(means, key=means.get)
    assert means["forest"] < means["none"]


def test_a_log_scale_is_offered_and_predictions_come_back_in_the_files_unit():
    rows = table().eval("ic50 = 10 ** (solubility + 5)")
    assert any("log" in notice for notice in loaded(rows, "ic50").notices)
    data = loaded(rows, "ic50", scale="log")
    np.testing.assert_allclose(data.targets, rows["solubility"] + 5)
    found = gda.predict(gda.run(data, "forest", trees=20), rows["smiles"])
    assert found.eval("0 < low < prediction < high").all()
    assert np.median(found["prediction"] / rows["ic50"]) == pytest.approx(1, abs=0.2)


def test_a_run_survives_its_bundle_and_its_model_file(tmp_path):
    run = trained()
    bundle = gda.export_bundle(run, tmp_path / "run.gda")
    assert gda.import_bundle(bundle, store=gda.Store(tmp_path / "other")).test == run.test
    gda.export_model(run, path := tmp_path / "model.safetensors")
    found = gda.predict(path, assay("solubility"))
    np.testing.assert_allclose(found["prediction"], run.probabilities[:, 0], atol=1e-4)
    assert "RMSE" in gda.save_report(run, tmp_path / "report.html").read_text("utf-8")


@pytest.mark.parametrize(
    "page",
    ["data", "train", "mixture", "influence", "corruption", "compare", "predict", "augmenters"],
)
def test_every_page_of_the_main_job_shows_it(page):
    app = open_page(page, run=trained().id, projection="pca", smiles="CCO")
    assert not app.error
    assert "accuracy" not in text_of(app).lower()
