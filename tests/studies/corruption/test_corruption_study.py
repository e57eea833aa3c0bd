"""The numbers of `gda.corruption`, against slower and plainer ways to get them."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import multivariate_normal

import gda_core as gda
from gda_core.cli import main
from gda_core.errors import BadSetting
from gda_core.plotting.description import Outlines, Points, Segments
from gda_core.plotting.export import render
from gda_core.runs.store import Store
from gda_core.studies.corruption import (
    CorruptionSettings,
    CorruptionView,
    Trial,
    corruption,
    repair_over_folds,
)
from tests.graphs import easy_set, edge_set


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    return Store(tmp_path_factory.mktemp("corruption"))


@pytest.fixture(scope="module")
def run(stored):
    return gda.run("MUTAG", "none", backbone="gin", epochs=100, store=stored)


@pytest.fixture(scope="module")
def found(run, stored):
    return corruption(run, rates=[0, 0.1, 0.2], store=stored)


def layers(panel, kind, **like):
    return [
        layer
        for layer in panel.layers
        if isinstance(layer, kind) and all(getattr(layer, n) == v for n, v in like.items())
    ]


def test_removed_edges_drive_mutag_out_of_the_mixtures_and_a_repair_meets_it(run, found):
    clean, _, corrupted = found.rates
    assert clean["score"] == run.test
    assert corrupted["score"] < run.test - 0.3
    assert corrupted["outside"] > 0.9 > 0.4 > corrupted["repaired_outside"]
    assert min(corrupted["repaired"], corrupted["repaired_control"]) > corrupted["score"] + 0.25
    low, high = corrupted["repaired_interval_95"]
    assert low < corrupted["repaired"] - corrupted["repaired_control"] < high
    assert f"from {run.test:.1%} to {corrupted['score']:.1%}" in found.conclusion


def test_the_scores_are_those_of_each_corrupted_graph_alone(run, stored):
    found = corruption(run, rates="0.05", mode="both", draws=1, k=2, store=stored)
    trial, network, mixtures = found.results.trials[0], run.network(), gda.tune(run, k=2).mixtures
    points = np.vstack([network.embed(trial.before_and_after(g, 0.05)[1]) for g in run.split.test])

    def log_density(embeddings):
        parts = [
            [
                np.log(weight) + multivariate_normal(mean, covariance).logpdf(embeddings)
                for weight, mean, covariance in zip(m.weights, m.means, m.covariances, strict=True)
            ]
            for m in mixtures.values()
        ]
        return np.logaddexp.reduce(parts, axis=1).max(axis=0)

    threshold = np.percentile(log_density(run.embedded("validation").points), 5)
    right = run.head.probabilities(points).argmax(axis=1) == run.labels[run.split.test]
    (record,) = found.rates
    assert (record["score"], record["outside"]) == (
        right.mean(),
        np.mean(log_density(points) < threshold),
    )
    assert 0 < record["outside"] < 1
    (rings,) = layers(found.figure.panels[1], Points, label="Wrong")
    assert np.array_equal(rings.size == 0, right)


def test_a_rates_numbers_depend_on_no_other_rate_and_no_model_on_the_test_labels(
    run, found, stored
):
    assert corruption(run, rates=[0.2], store=stored).rates == found.rates[2:]
    labels = run.labels.copy()
    labels[run.split.test] = 1 - labels[run.split.test]
    (flipped,) = corruption(replace(run, labels=labels), rates=[0.2], store=stored).rates
    for name in ("score", "repaired", "repaired_control", "repaired_clean"):
        assert flipped[name] == pytest.approx(1 - found.rates[2][name])


def test_the_interval_of_a_difference_is_that_of_paired_graphs(run, stored, monkeypatch):
    monkeypatch.setattr("gda_core.studies.corruption.outcome._JACKKNIFE_GROUPS", 100)
    trial = corruption(run, rates=[0.2], store=stored).results.trials[0]
    ours, theirs = trial.repair(0.2).repaired, trial.outcome(0.2)
    hits = [one.predictions.argmax(axis=2) == run.labels[run.split.test] for one in (ours, theirs)]
    gains, difference = hits[0].mean(axis=0) - hits[1].mean(axis=0), ours.difference(theirs)
    assert difference.mean == pytest.approx(gains.mean())
    assert difference.error == pytest.approx(gains.std(ddof=1) / len(gains) ** 0.5)


def test_trails_run_from_the_clean_places_while_the_ellipses_stay(found):
    results = replace(found.results, repaired=False)
    frames = CorruptionView(results, results.rates).animation(0.2).all_frames
    clean, corrupted = frames[0].figure.panels[0], frames[2].figure.panels[0]
    (start,), (end,) = (layers(p, Points, symbol="square", colour=1) for p in (clean, corrupted))
    (trail,) = layers(corrupted, Segments, colour=1)
    np.testing.assert_allclose(trail.ends[: len(start.x), 0], np.c_[start.x, start.y], atol=1e-9)
    np.testing.assert_allclose(trail.ends[-len(end.x) :, 1], np.c_[end.x, end.y], atol=1e-9)
    assert abs(np.mean(end.x - start.x)) > 0.15 * np.ptp(clean.x.range)
    assert (clean.x, clean.y) == (corrupted.x, corrupted.y)
    shapes = [
        layers(panel, Outlines, colour=1, width=1.6)[0].shapes for panel in (clean, corrupted)
    ]
    np.testing.assert_array_equal(*shapes)


def test_a_second_network_meets_the_same_corrupted_graphs(run, found, stored):
    both = corruption(run, rates=[0.2], beside="dropedge", store=stored)
    other, graph = both.results.trials[1].run, int(run.split.test[0])
    assert other.id == run.spec.using("dropedge").id
    assert both.rates[0]["score"] == found.rates[2]["score"]
    assert both.rates[0]["beside"] == corruption(other, rates=[0.2], store=stored).rates[0]["score"]
    first, second = (one.before_and_after(graph, 0.2)[1][0] for one in both.results.trials)
    assert edge_set(first) == edge_set(second)
    kept = both.graph(graph).table.query("change == 'kept'")
    assert set(zip(kept["source"], kept["target"], strict=True)) == edge_set(first)
    assert [panel.title for panel in both.figure.panels[:2]] == ["No augmentation", "DropEdge"]


@pytest.mark.parametrize(
    "settings", [{"kind": "labels"}, {"target": "train", "mode": "both"}], ids=str
)
def test_corrupted_training_is_the_stored_run_of_that_rate(store, settings):
    plain = gda.run(easy_set(), "none", epochs=5)
    found = corruption(plain, rates=[0, 0.4], **settings)
    kind = settings.get("kind", "edges")
    runs = [
        gda.run(easy_set(), method, epochs=5, corrupt=0.4, corrupt_kind=kind)
        for method in ("none", "gmm", "head-refit")
    ]
    assert runs[0].cached
    scores = [found.rates[1][name] for name in ("score", "repaired", "repaired_control")]
    assert scores == [one.test for one in runs]
    for panel in found.figure.panels[:2]:
        for points in layers(panel, Points):
            assert ((panel.x.range[0] < points.x) & (points.x < panel.x.range[1])).all()


@pytest.mark.parametrize(
    "settings", [{"mode": "add"}, {"kind": "features"}, {"kind": "labels"}], ids=str
)
def test_a_number_is_scored_by_its_error(store, tmp_path, settings):
    path = tmp_path / "chains.csv"
    rows = [
        f"{'C' * n}{end},{n + 3.1 * len(end)}" for n in range(2, 22) for end in ("O", "NC", "OCO")
    ]
    path.write_text("\n".join(["smiles,size", *rows]))
    run = gda.run(path, "none", backbone="gin", readout="sum", epochs=30)
    found = corruption(run, rates=[0, 0.5], repair=True, draws=2, **settings)
    assert found.rates[0]["score"] == pytest.approx(run.test)
    embeddings = (outcome := found.results.trials[0].outcome(0.5)).embeddings
    errors = embeddings @ outcome.head.weight[0] + outcome.head.bias - run.targets[run.split.test]
    rmse = np.sqrt(np.square(errors).mean(axis=1)).mean()
    assert found.rates[1]["score"] == pytest.approx(rmse) != run.test
    assert "RMSE" in found.conclusion
    assert render(found.figure, "svg").count(b"<svg") == 1


def test_a_users_own_backbone_is_corrupted_too(store, forget):
    from torch_geometric.nn import GraphSAGE

    def own(inputs, width):
        return GraphSAGE(inputs, width, 2)

    run = gda.run(easy_set(), "none", backbone=own, epochs=3)
    trial = corruption(run, rates=[0, 0.5], draws=1).results.trials[0]
    clean, corrupted = (trial.outcome(rate).embeddings[0] for rate in (0, 0.5))
    np.testing.assert_allclose(clean, run.embeddings[run.split.test], atol=1e-6)
    assert not np.allclose(corrupted, clean)


def test_the_repair_over_folds_is_the_mean_of_the_folds(store):
    runs = [gda.run(easy_set(), "none", epochs=20, fold=fold) for fold in range(3)]
    each = [corruption(one, rates=[0.5], draws=1) for one in runs]
    gain = np.mean([one.rates[0]["repaired"] - one.rates[0]["score"] for one in each])
    sentence = repair_over_folds(each[0].results.trials[0], runs, 0.5)
    assert sentence.startswith(f"The repair gives {100 * gain:+.1f} points (".replace("-", "−"))


def test_the_command_gives_the_functions_numbers(run, found, stored, tmp_path, monkeypatch, capsys):
    def command(*words):
        with pytest.raises(SystemExit, match="0"):
            main(["corruption", run.id, "--rates", "0.2,0,0.1", *map(str, words)])
        return capsys.readouterr().out

    monkeypatch.setenv("GDA_HOME", str(stored.root))
    assert json.loads(command("--json")) == found.summary | {"out": None}
    assert found.conclusion in command("--out", tmp_path / "scores.csv")
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "scores.csv"), found.table)


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"rates": "0,20"}, "from 0 to 1"),
        ({"rates": []}, "Give from 1"),
        ({"kind": "edge"}, "Did you mean 'edges'"),
        ({"beside": "forest"}, "no embeddings"),
        ({"knd": 1}, "Unknown setting"),
    ],
)
def test_a_bad_request_is_refused_with_its_reason(run, stored, settings, reason):
    with pytest.raises(BadSetting, match=reason):
        corruption(run, store=stored, **settings)


def test_a_run_of_another_fold_cannot_stand_beside(store):
    one, other = (gda.run(easy_set(), "none", epochs=1, fold=fold) for fold in (0, 1))
    with pytest.raises(BadSetting, match="another split"):
        corruption(one, beside=other.id)


def test_edits_by_hand_stay_with_their_run_and_reach_no_other_fit(run, found, stored):
    edited = gda.tune(run, edits=[("delete", 0, 4), ("scale", 1, 0, 3.0)])
    trial = corruption(edited, rates=[0.2], store=stored).results.trials[0]
    assert trial.outcome(0.2).support.mixtures is edited.mixtures
    unedited = found.results.trials[0].repair(0.2).repaired
    np.testing.assert_allclose(trial.repair(0.2).repaired.head.weight, unedited.head.weight)
    retrained = Trial.of(edited, CorruptionSettings("labels"), edited.spec.refit, stored)
    assert [retrained.spec(rate).refit.edits for rate in (0, 0.2)] == [edited.spec.refit.edits, ""]
    with pytest.raises(BadSetting, match="Edits belong to one run"):
        corruption(run, edits=[("delete", 0, 4)], store=stored)
