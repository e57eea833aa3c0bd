import json
import math
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import safetensors.numpy
import torch
from rdkit import Chem
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor
from sklearn.kernel_ridge import KernelRidge

import gda_core as gda
from benchmarks.generated import sparse_set
from gda_core.cli import main
from gda_core.data.splits import SplitSettings, cross_validation
from gda_core.data.task import Classification, Regression
from gda_core.errors import StoreError
from gda_core.methods.controls.forest import FittedForest
from gda_core.progress import silent
from gda_core.studies.fit import api, budget, learners
from gda_core.studies.fit import search as searching
from gda_core.studies.fit.held_out import HeldOut
from gda_core.studies.predict import predictions
from gda_core.studies.predict.calibration import calibrate
from gda_core.studies.predict.causes import causes
from gda_core.studies.predict.describer import Describer
from gda_core.studies.predict.descriptors import QUICK_DESCRIPTORS, Descriptors
from gda_core.studies.predict.features import ModelInputs
from gda_core.studies.predict.members import Trees
from tests.assays import NITRILE, assay, loaded, table
from tests.graphs import TWO_CLASSES, easy_set, encoded

pytestmark = pytest.mark.slow

QUICK = {"minutes": 0.1, "folds": 3}
PARTS = {"split": "column", "split_column": "part"}
TEST = table().query("part == 'test'")


@pytest.fixture(scope="module", autouse=True)
def no_deadline():
    """The sizes follow from the minutes. A slow machine must not cut the search short."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(api, "_FOR_THE_MODELS", math.inf)
        yield


@pytest.fixture(scope="module")
def number():
    return gda.fit(assay("solubility"), **QUICK, **PARTS)


@pytest.fixture(scope="module")
def classes():
    return gda.fit(assay("active"), **QUICK, **PARTS)


def test_the_intervals_hold_nine_in_ten_graphs_like_the_training_ones():
    held = []
    for _, new in table().groupby("part"):
        model = gda.fit(loaded(table().drop(new.index), "solubility"), split="random", **QUICK)
        found = gda.predict(model, new["smiles"]).assign(truth=new["solubility"].to_numpy())
        held += found.eval("low <= truth <= high").tolist()
    assert 0.85 <= np.mean(held) <= 0.95


def test_the_estimate_is_the_named_test_parts_score(number):
    found, truth = gda.predict(number, TEST["smiles"]), TEST["solubility"].to_numpy()
    rmse = np.sqrt(np.mean((found["prediction"] - truth) ** 2))
    assert number.search["estimate"] == pytest.approx(rmse, rel=1e-4)
    assert rmse < 0.5 * truth.std()
    assert not set(number.index.names) & set(TEST["name"])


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
    assert search["sentences"][-1].startswith("Augmentation with GMM-GDA and M-Mixup")


def test_a_choice_among_noise_is_not_flattered():
    """The winner's own score is too good. The estimate's choice never saw the fold it scores."""
    rng, best, honest = np.random.default_rng(0), [], []
    for _ in range(20):
        graphs = easy_set(labels=rng.integers(2, size=60))
        splits = cross_validation(graphs, SplitSettings("random", fold_count=5))
        folds = HeldOut(graphs, splits, "accuracy")
        guesses = {str(at): rng.dirichlet([1, 1], 60) for at in range(10)}
        best.append(folds.estimate(guesses[folds.best(guesses)]).mean)
        honest += [
            folds.measure(guesses[folds.best(guesses, fold)]).scores[fold] for fold in range(5)
        ]
    assert np.mean(best) > 0.57
    assert np.mean(honest) == pytest.approx(0.5, abs=0.04)


def test_a_folds_labels_reach_no_model_that_chooses_for_it(store):
    graphs = gda.load(easy_set(36), store=store)
    asked = api.asked_for(graphs, QUICK, "cpu", store)
    small = budget.Budget.of(graphs, asked.settings)
    small = replace(small, trees=10, network=small.network | {"epochs": 2}, nested=True)
    model, search = asked.searched(graphs, silent, math.inf, small)
    assert model.search["nested"]

    y, test = graphs.y.copy(), search.folds.splits[0].test
    y[test] = 1 - y[test]
    flipped = replace(search, folds=replace(search.folds, graphs=replace(graphs, labels=y)))
    ours, theirs = search.nested(), flipped.nested()
    assert len(ours[0]) == 10
    for name, outputs in ours[0].items():
        assert outputs[search.folds.others(0)].any(axis=1).all()
        assert np.array_equal(outputs, theirs[0][name])
        assert not np.array_equal(ours[1][name], theirs[1][name])

    late = replace(search, deadline=0, notices=[])
    assert (late.nested(), late.out_of_time) == (None, 1)


def test_the_choice_is_nested_for_a_few_hundred_graphs_or_with_more_minutes():
    def nested(count, minutes):
        return budget.Budget.of(easy_set(count), budget.FitSettings(minutes=minutes)).nested

    assert [nested(300, 3), nested(1500, 3), nested(1500, 20)] == [True, False, True]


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


def test_a_large_file_is_built_in_chunks_and_gives_the_same_table(classes, tmp_path, monkeypatch):
    smiles = [*TEST["smiles"][:9], "C1CC", "[U]", "", "CCO.[Na+]", "C" * 3001, "CCO", "CCO"]
    pd.DataFrame({"smiles": smiles, "note": "x"}).to_csv(file := tmp_path / "new.csv", index=False)
    monkeypatch.setattr("gda_core.studies.predict.answers.CHUNK", 4)
    chunked = predictions(classes, file, {}, store := gda.Store(tmp_path / "store"), most_built=5)
    whole = predictions(classes, file, {}, store)
    assert chunked.graphs.topology.n_nodes == 14 < whole.graphs.topology.n_nodes
    pd.testing.assert_frame_equal(chunked.table, whole.table, atol=1e-6)
    assert (chunked.notices, chunked.summary()) == (whole.notices, whole.summary())
    assert whole.summary()["problems"] == 3
    assert whole.summary()["unseen_values"]


def test_the_planted_group_drives_the_prediction(classes, store):
    found = predictions(classes, TEST.query("active == 'yes'")["smiles"][:8].tolist(), {}, store)
    for graph, smiles in enumerate(found.graphs.smiles):
        group = Chem.MolFromSmiles(smiles).GetSubstructMatch(Chem.MolFromSmarts(NITRILE))
        assert causes(found, graph).argmax() in group


@pytest.mark.parametrize("winner", ["Extra trees", "Kernel model", "Networks with GMM-GDA"])
def test_any_winner_saves_as_one_file_and_predicts_alike(winner, store, tmp_path, monkeypatch):
    monkeypatch.setattr(HeldOut, "best", lambda *arguments, **options: winner)
    model = gda.fit(easy_set(), **QUICK)
    gda.export_model(model.run, path := tmp_path / "model.safetensors", with_training_data=True)
    new = easy_set(20, seed=1)
    found = gda.predict(path, new, store=gda.Store(tmp_path / "elsewhere"))
    assert found.equals(gda.predict(model, new))
    assert (found["prediction"] == ["a", "b"] * 10).mean() >= 0.9


def test_a_search_that_ran_out_of_time_says_so_and_is_tried_again(store, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(api, "_FOR_THE_MODELS", 0)
        short = gda.fit(easy_set(), **QUICK)
    assert "not finish in time" in short.search["notices"][0]
    assert "not tried" in short.search["sentences"][-1]
    whole = gda.fit(easy_set(), **QUICK)
    assert (short.search["complete"], whole.search["complete"]) == (False, True)
    assert gda.load_model(short.run).search["candidates"] == short.search["candidates"]
    monkeypatch.delattr(api, "Search")
    assert gda.fit(easy_set(), **QUICK).run == whole.run != short.run


def test_it_speaks_only_of_the_augmenter_that_finished(store, monkeypatch):
    def late(self, stage, *arguments, whole=searching.Search._networks):
        self.deadline = 0 if stage == 3 else self.deadline
        whole(self, stage, *arguments)

    monkeypatch.setattr(searching.Search, "_networks", late)
    sentence = gda.fit(easy_set(), **QUICK).search["sentences"][-1]
    assert sentence.startswith("Augmentation with GMM-GDA ")
    assert sentence.endswith("DropEdge was not tested, since its networks did not finish.")


def test_a_full_store_does_not_cost_the_search(store, tmp_path, monkeypatch, capsys):
    def full(*arguments):
        raise StoreError("No space left on device.")

    monkeypatch.setattr(api.BestModel, "_put", full)
    table()[::7][["smiles", "solubility"]].to_csv(file := tmp_path / "assay.csv", index=False)
    out = tmp_path / "model.safetensors"
    with pytest.raises(SystemExit, match="0"):
        main(["fit", str(file), "--minutes", "0.1", "--folds", "3", "--out", str(out)])
    assert "was not stored. No space left" in capsys.readouterr().out
    assert gda.predict(out, "CCO")["prediction"].notna().all()


@pytest.mark.parametrize("label", ["solubility", "active"])
def test_fit_and_compare_give_one_network_the_same_score(store, label):
    graphs = loaded(table()[::5], label)
    search = gda.fit(graphs, **QUICK).search
    settings = search["network"] | {"head": "converged"}
    comparison = gda.compare(graphs, "gmm,m-mixup", device="cpu", workers=1, **settings)
    assert comparison.metric == search["metric"]
    ours = {one["name"]: (one["score"], one["interval"]) for one in search["candidates"]}
    names = [
        "Networks",
        *(f"Networks with {what}" for what in ("a head refit", "GMM-GDA", "M-Mixup")),
    ]
    for row, name in zip(comparison.rows, names, strict=True):
        assert (row.mean, list(comparison.interval_of_mean(row.measured))) == ours[name]
    for row, tried in zip(comparison.rows[2:], search["augmentation"], strict=True):
        assert list(row.finding.interval) == tried["interval_95"]


def test_stereoisomers_are_not_the_same_molecule():
    pairs = ["OC(=O)/C=C\\C(=O)O", "OC(=O)/C=C/C(=O)O", "C[C@H](N)C(=O)O", "C[C@@H](N)C(=O)O"]
    described = Describer().of_smiles([*pairs, "O=C(O)[C@H](C)N"])
    similarity = described.similarity(described)
    assert max(similarity[0, 1], similarity[2, 3]) < 0.9
    assert similarity[2, 4] == 1


def test_a_saved_model_names_no_training_graph_unless_asked(number, tmp_path):
    known = table().query("part == 'train'").iloc[0]
    gda.export_model(number, plain := tmp_path / "plain.safetensors")
    gda.export_model(number, full := tmp_path / "full.safetensors", with_training_data=True)
    for secret in (f'{known["name"]}\\"'.encode(), np.float64(known["solubility"]).tobytes()):
        assert secret in full.read_bytes()
    assert b"M-1" not in plain.read_bytes()
    assert "index.labels" not in safetensors.numpy.load_file(plain)
    without, with_names = (gda.predict(path, known["smiles"]) for path in (plain, full))
    assert without["nearest"][0] == "similarity 1.00"
    assert with_names["nearest"][0].startswith(known["name"])
    assert without.drop(columns="nearest").equals(with_names.drop(columns="nearest"))


def test_a_saved_model_keeps_its_threshold(classes, tmp_path):
    gda.export_model(classes, path := tmp_path / "model.safetensors", call_at=1)
    assert set(gda.predict(path, TEST["smiles"])["prediction"]) == {"no"}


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
    graphs = assay("active")
    described = Describer(QUICK_DESCRIPTORS).describe(encoded(graphs))
    columns = np.unique(described.counts.indices)
    inputs, labels = described.table(columns), np.arange(len(graphs)) % 3
    forest = kind(10, min_samples_leaf=2, random_state=0).fit(inputs[::2], labels[::2])
    expected = getattr(forest, "predict_proba", forest.predict)(inputs).reshape(len(graphs), -1)
    task = Regression("y") if kind is ExtraTreesRegressor else Classification.numbered(3)
    trees = Trees.of(FittedForest(forest), columns, task)
    np.testing.assert_allclose(
        trees.predict(ModelInputs(graphs, described), task), expected, atol=1e-6
    )


def test_trees_can_split_on_a_feature_beyond_sixteen_bits():
    numbers, graphs = np.zeros((8, 40_000), np.float32), easy_set(8)
    numbers[:, 39_000] = graphs.labels
    described = Descriptors(Describer().describe(encoded(graphs)).counts, numbers)
    forest = ExtraTreesClassifier(3, random_state=0).fit(numbers, graphs.labels)
    trees = Trees.of(FittedForest(forest), np.empty(0, np.int64), TWO_CLASSES)
    outputs = trees.predict(ModelInputs(graphs, described), TWO_CLASSES)
    assert outputs.argmax(axis=1).tolist() == graphs.labels.tolist()


def test_similarity_is_tanimotos_on_counts():
    described = Describer().describe(encoded(easy_set(12)))
    counts = described.counts[:, np.unique(described.counts.indices)].toarray()
    expected = [[np.minimum(a, b).sum() / np.maximum(a, b).sum() for b in counts] for a in counts]
    np.testing.assert_allclose(described.similarity(described), expected)
    huge = Descriptors(described.counts * 10**6, described.numbers)
    np.testing.assert_allclose(described.similarity(huge).diagonal(), 1e-6)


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
    y, sure = (rng.random(4000) < truth).astype(int), truth**2 / (1 - truth) ** 2
    outputs = np.c_[1 / (1 + sure), sure / (1 + sure)]
    calibrated = calibrate(TWO_CLASSES, outputs, y, np.ones(4000)).probabilities(outputs)
    assert np.abs(calibrated[:, 1] - truth).max() < 0.04 < np.abs(outputs[:, 1] - truth).mean()


def test_each_step_of_the_search_reports_its_own_progress():
    steps = []
    gda.fit(loaded(table()[:45], "solubility"), progress=steps.append, **QUICK)
    shares = pd.DataFrame([(s.stage, s.done) for s in steps if "of 4)" in s.stage]).groupby(0)[1]
    assert shares.min().tolist() == [0] * 4
    assert shares.max().between(0.66, 1).all()


def test_under_trees_a_planted_group_stands_out_and_the_other_atoms_do_not(number, store):
    graphs = assay("solubility")
    described = number.index.describer.of_smiles(graphs.smiles)
    planted = graphs.y + 4 * np.array([NITRILE in smiles for smiles in graphs.smiles])
    trees = learners.grow_trees(described, planted, graphs.task, 100, np.random.default_rng(0))
    with_group = [smiles for smiles in TEST["smiles"] if NITRILE in smiles][:8]
    found = predictions(replace(number, members=[(1.0, trees)]), with_group, {}, store)
    for graph, smiles in enumerate(with_group):
        group = Chem.MolFromSmiles(smiles).GetSubstructMatch(Chem.MolFromSmarts(NITRILE))
        effects = causes(found, graph)
        assert effects.argmax() in group
        assert (effects > 0.15 * effects.max()).mean() < 0.5


def test_a_giant_molecule_gets_a_problem_and_its_neighbours_their_predictions(number):
    table = gda.predict(number, ["CCO", "C" * 3001, "C" * 400])
    assert table["prediction"].isna().tolist() == [False, True, False]
    assert "over 3,000 atoms" in table["problem"][1]


def test_a_network_that_runs_out_of_memory_costs_no_other_candidate(store, monkeypatch):
    def exhausted(*arguments):
        raise torch.OutOfMemoryError("CUDA out of memory")

    monkeypatch.setattr(searching, "train_encoder", exhausted)
    search = gda.fit(easy_set(), **QUICK).search
    assert {"Extra trees", "Kernel model"} < {one["name"] for one in search["candidates"]}
    assert "Networks failed. The GPU ran out of memory" in search["notices"][0]


def test_no_network_is_started_that_cannot_finish(store, monkeypatch):
    monkeypatch.setattr(api, "_FOR_THE_MODELS", 100.0)
    monkeypatch.setitem(budget._SECONDS, "batch", 1e4)
    monkeypatch.setattr(searching, "train_encoder", pytest.fail)
    search = gda.fit(easy_set(), **QUICK).search
    assert search["notices"][0] == "Networks would not finish in time. Allow more minutes."


def test_too_few_minutes_are_refused_at_once_with_enough(store):
    graphs = sparse_set(4000, 4)
    with pytest.raises(gda.GdaError, match=r"minutes\D+0.2"):
        gda.fit(graphs, minutes=0.1)
    assert api.asked_for(graphs, {"minutes": 0.2}, "cpu", store).settings.minutes == 0.2


def test_in_large_data_some_graphs_stand_for_all_in_the_calibration(store, monkeypatch, number):
    monkeypatch.setattr(api, "_MOST_PAIRS", 0)
    monkeypatch.setattr(api, "_FEWEST_COMPARED", 100)
    some = gda.fit(assay("solubility"), **QUICK, **PARTS)
    widths = [
        (t := gda.predict(one, TEST["smiles"]))["high"].mean() - t["low"].mean()
        for one in (some, number)
    ]
    assert widths[0] != widths[1]
    assert widths[0] == pytest.approx(widths[1], rel=0.4)
