import json
import math

import numpy as np
import pandas as pd
import pytest
from rdkit import Chem
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor
from sklearn.kernel_ridge import KernelRidge

import gda_core as gda
from gda_core.cli import main
from gda_core.progress import silent
from gda_core.studies.fit import api, learners
from gda_core.studies.fit.judging import Folds
from gda_core.studies.predict import predictions
from gda_core.studies.predict.causes import causes
from gda_core.studies.predict.descriptors import QUICK_DESCRIPTORS, describe
from gda_core.studies.predict.ensemble import Calibration
from gda_core.studies.predict.members import Seen, Trees
from tests.assays import NITRILE, assay, loaded, table
from tests.graphs import easy_set, encoded

QUICK = {"minutes": 0.1, "folds": 3}
PARTS = {"split": "column", "split_column": "part"}
TEST = table().query("part == 'test'")


@pytest.fixture(scope="module", autouse=True)
def no_deadline():
    """The sizes follow from the minutes. A slow machine must not cut the search short."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(api, "_FOR_THE_CANDIDATES", math.inf)
        yield


@pytest.fixture(scope="module")
def number():
    return gda.fit(assay("solubility"), **QUICK, **PARTS)


@pytest.fixture(scope="module")
def classes():
    return gda.fit(assay("active"), **QUICK, **PARTS)


def test_the_intervals_hold_nine_in_ten_graphs_like_the_training_ones():
    model = gda.fit(loaded(table().drop(TEST.index), "solubility"), split="random", **QUICK)
    found = gda.predict(model, TEST["smiles"]).assign(truth=TEST["solubility"].to_numpy())
    assert 0.85 <= found.eval("low <= truth <= high").mean() <= 0.95


def test_the_estimate_is_the_named_test_parts_score(number):
    found, truth = gda.predict(number, TEST["smiles"]), TEST["solubility"].to_numpy()
    rmse = np.sqrt(np.mean((found["prediction"] - truth) ** 2))
    assert number.search["estimate"] == pytest.approx(rmse, rel=1e-4)
    assert rmse < 0.5 * truth.std()
    assert not set(number.known.names) & set(TEST["name"])


def test_test_labels_steer_nothing(number):
    rows = table()
    rows.loc[TEST.index, "solubility"] = TEST["solubility"].to_numpy()[::-1] * 3
    other = gda.fit(loaded(rows, "solubility"), **QUICK, **PARTS)
    assert other.search["candidates"] == number.search["candidates"]
    assert gda.predict(other, "CCO").equals(gda.predict(number, "CCO"))
    assert other.search["estimate"] > 3 * number.search["estimate"]


def test_it_says_what_won_and_whether_augmentation_helped(number):
    search = number.search
    scores = [one["score"] for one in search["candidates"]]
    assert scores == sorted(scores)
    assert search["candidates"][0]["name"] in search["sentences"][0]
    assert [one["method"] for one in search["augmentation"]] == ["GMM-GDA", "M-Mixup"]
    assert search["sentences"][-1].startswith("Augmentation")


def test_a_choice_among_noise_is_not_flattered():
    """The winner's own score is too good. The estimate's choice never saw the fold it scores."""
    rng, best, honest = np.random.default_rng(0), [], []
    for _ in range(20):
        folds = Folds(np.arange(60) % 5, np.eye(2)[rng.integers(2, size=60)], "accuracy")
        guesses = {str(at): rng.dirichlet([1, 1], 60) for at in range(10)}
        best.append(folds.estimate(guesses[folds.best(guesses)]).mean)
        honest += [folds.scores(guesses[folds.best(guesses, fold)])[fold] for fold in range(5)]
    assert np.mean(best) > 0.57
    assert np.mean(honest) == pytest.approx(0.5, abs=0.04)


def test_a_rare_class_is_called_at_a_threshold_that_is_named_and_moves(classes):
    found = gda.predict(classes, TEST["smiles"])
    assert found["prediction"].tolist() == TEST["active"].tolist()
    assert f"above a probability of {classes.call_at}" in found.attrs["notices"][-1]
    assert set(gda.predict(classes, TEST["smiles"], call_at=1)["prediction"]) == {"no"}


def test_a_stranger_is_marked_and_a_known_molecule_is_its_own_neighbour(classes):
    known = table().query("part == 'train'").iloc[0]
    found = gda.predict(classes, [known["smiles"], "FS(F)(F)(F)(F)F"])
    assert found["unusual"].tolist() == ["no", "yes"]
    assert found["nearest"][0].startswith(f"{known['name']} (label {known['active']}, similarity 1")


def test_the_planted_group_drives_the_prediction(classes, store):
    found = predictions(classes, TEST.query("active == 'yes'")["smiles"][:8].tolist(), {}, store)
    for graph, smiles in enumerate(found.graphs.smiles):
        group = Chem.MolFromSmiles(smiles).GetSubstructMatch(Chem.MolFromSmarts(NITRILE))
        assert causes(found, graph).argmax() in group


@pytest.mark.parametrize("winner", ["Extra trees", "Kernel model", "Networks with GMM-GDA"])
def test_any_winner_saves_as_one_file_and_predicts_alike(winner, store, tmp_path, monkeypatch):
    monkeypatch.setattr(Folds, "best", lambda *arguments, **options: winner)
    model = gda.fit(easy_set(), **QUICK)
    gda.export_model(model.run, path := tmp_path / "model.safetensors")
    new = easy_set(20, seed=1)
    found = gda.predict(path, new, store=gda.Store(tmp_path / "elsewhere"))
    assert found.equals(gda.predict(model, new))
    assert (found["prediction"] == ["a", "b"] * 10).mean() >= 0.9


def test_networks_that_run_out_of_time_are_given_up_with_a_notice(store, monkeypatch):
    monkeypatch.setattr(api, "_FOR_THE_CANDIDATES", 0)
    search = gda.fit(easy_set(), **QUICK).search
    assert "did not finish in time" in search["notices"][0]
    assert "not tried" in search["sentences"][-1]


def test_the_commands(store, tmp_path, capsys):
    def call(*words):
        with pytest.raises(SystemExit, match="0"):
            main(list(map(str, words)))
        return capsys.readouterr().out

    table()[::3][["smiles", "solubility"]].to_csv(file := tmp_path / "assay.csv", index=False)
    found = json.loads(call("fit", file, "--minutes", 0.1, "--folds", 3, "--json"))
    assert (found["task"], found["metric"]) == ("number", "rmse")
    assert found["interval"][0] < found["estimate"] < found["interval"][1]
    assert "scaffold" in found["estimated_on"]
    call("predict", found["model"], file, "--out", out := tmp_path / "out.csv")
    assert pd.read_csv(out).eval("low < prediction < high").all()


def test_too_few_graphs_are_refused():
    with pytest.raises(gda.GdaError, match="20 graphs or more"):
        gda.fit(easy_set(12))


@pytest.mark.parametrize("kind", [ExtraTreesClassifier, ExtraTreesRegressor])
def test_trees_predict_as_scikit_learns(kind):
    graphs = encoded(assay("active"))
    seen = Seen(graphs, describe(graphs, QUICK_DESCRIPTORS, silent))
    columns = np.unique(seen.described.counts.indices)
    inputs, labels = Trees.inputs(seen, columns), np.arange(len(seen)) % 3
    forest = kind(10, min_samples_leaf=2, random_state=0).fit(inputs[::2], labels[::2])
    expected = getattr(forest, "predict_proba", forest.predict)(inputs).reshape(len(seen), -1)
    found = Trees.of(forest, columns, expected.shape[1]).predict(seen)
    np.testing.assert_allclose(found, expected, atol=1e-6)


def test_similarity_is_tanimotos_on_counts():
    described = describe(encoded(easy_set(12)), ())
    counts = described.counts[:, np.unique(described.counts.indices)].toarray()
    expected = [[np.minimum(a, b).sum() / np.maximum(a, b).sum() for b in counts] for a in counts]
    np.testing.assert_allclose(described.similarity(described), expected)


def test_leaving_one_out_in_closed_form_equals_refitting():
    points, y = np.split(np.random.default_rng(0).normal(size=(12, 5)), [4], axis=1)
    matrix, others = points @ points.T, ~np.eye(12, dtype=bool)

    def error(ridge, at):
        rest = others[at]
        fitted = KernelRidge(alpha=ridge, kernel="precomputed").fit(matrix[rest][:, rest], y[rest])
        return np.square(fitted.predict(matrix[[at]][:, rest]) - y[at])

    expected = [np.mean([error(ridge, at) for at in range(12)]) for ridge in learners.RIDGES]
    np.testing.assert_allclose(learners.left_out_errors(matrix, y), expected)


def test_calibration_takes_back_overconfidence():
    rng = np.random.default_rng(0)
    truth = rng.uniform(0.15, 0.85, 4000)
    y, sure = np.eye(2)[(rng.random(4000) < truth).astype(int)], truth**2 / (1 - truth) ** 2
    outputs = np.c_[1 / (1 + sure), sure / (1 + sure)]
    calibrated = Calibration.of(outputs, y, np.ones(4000)).applied(outputs)
    assert np.abs(calibrated[:, 1] - truth).max() < 0.04 < np.abs(outputs[:, 1] - truth).mean()


def test_wide_ranging_labels_bring_the_advice_to_take_their_logarithm(tmp_path):
    rows = table()[:60]
    rows[["smiles"]].assign(Ki=10 ** (2 * rows["solubility"])).to_csv(
        path := tmp_path / "ki.csv", index=False
    )
    as_given, of_logs = (gda.fit(gda.load(path, scale=s), **QUICK) for s in ("linear", "log"))
    assert "--scale log" in as_given.cautions[0]
    assert "More labelled" not in as_given.cautions[0]
    found = gda.predict(of_logs, path)
    assert (found["low"] > 0).all()
    assert not [notice for notice in found.attrs["notices"] if "--scale" in notice]


def test_each_step_of_the_search_reports_its_own_progress():
    steps = []
    gda.fit(loaded(table()[:45], "solubility"), progress=steps.append, **QUICK)
    shares = pd.DataFrame([(s.stage, s.done) for s in steps if "of 4)" in s.stage]).groupby(0)[1]
    assert shares.min().tolist() == [0] * 4
    assert shares.max().between(0.66, 1).all()
