import io
import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import gda_core as gda
from gda_core.cli import main
from gda_core.data.splits import SplitSettings, make_split
from gda_core.errors import BadSetting
from gda_core.methods.registry import AUGMENTERS
from gda_core.plotting.description import Line, Note, Points
from gda_core.plotting.export import render
from gda_core.studies.influence import Places, effect_sentence, samples_figure
from gda_core.studies.influence import network as influence_jobs
from gda_core.studies.influence.api import influence_grid
from gda_core.studies.influence.figures import overlay_figure, split_scores
from gda_core.studies.influence.head import HeadInfluence
from gda_core.studies.map.readouts import sample_influence
from tests.graphs import easy_set


@pytest.fixture(scope="module")
def run():
    return gda.run("MUTAG", "gmm", epochs=30)


def command(capsys, *words):
    with pytest.raises(SystemExit) as ended:
        main(["influence", *map(str, words)])
    printed = capsys.readouterr()
    return ended.value.code, printed.out or printed.err


@pytest.mark.parametrize("backbone", ["gcn", "gin"])
@pytest.mark.parametrize("data", ["MUTAG", "PROTEINS"])
def test_scores_rank_like_real_refits(data, backbone, request):
    if data != "MUTAG":
        request.getfixturevalue("benchmark_data")
    run = gda.run(data, "gmm", backbone=backbone, epochs=100)
    summary = gda.influence(run, check=True).summary
    assert summary["refits"] == 100
    assert summary["rank_correlation"] >= 0.9


@pytest.mark.parametrize("backbone", ["gcn", "gin"])
def test_a_flipped_label_tops_the_suspects(backbone):
    graphs = easy_set(40)
    labels = graphs.labels.copy()
    labels[0] = 1
    graphs = replace(graphs, labels=labels)
    fold = next(f for f in range(10) if 0 in make_split(graphs, SplitSettings(fold=f)).train)
    run = gda.run(graphs, "none", backbone=backbone, fold=fold)
    table = gda.influence(run, "training").table
    assert table["graph"][0] == 0
    assert table["loss"].is_monotonic_decreasing
    head, on = HeadInfluence(run).head, run.embedded("validation")
    heavier = head.with_added(run.embeddings[:1], labels[:1], 1e-6)
    before, after = (one.losses(on.points, on.labels).mean() for one in (head, heavier))
    assert table["influence"][0] == pytest.approx((before - after) / 1e-6, rel=0.01)


def test_the_sign_is_the_same_in_chart_map_table_and_csv(run, tmp_path, capsys):
    found, out = gda.influence(run, check=True), tmp_path / "scores.csv"
    scores, refitted = found.table["influence"], found.table.dropna()
    assert refitted["real_change"][refitted["influence"].idxmax()] < 0
    status, text = command(capsys, run.id, "--out", out, "--json")
    table = pd.read_csv(out)
    assert (status, list(table)) == (0, ["sample", "label", "influence"])
    np.testing.assert_allclose(table["influence"], scores)
    assert json.loads(text)["helping"] == (scores > 0).mean() != 0.5

    chart = gda.figure(run, "influence")
    np.testing.assert_allclose(pd.read_csv(io.BytesIO(render(chart, "csv")))["influence"], scores)
    notes = [layer.text for layer in chart.panels[0].layers if isinstance(layer, Note)]
    assert notes[1] == f"helps →\n{(scores > 0).mean():.0%}"
    layers = gda.figure(run, "map", projection="pca", colour="influence", show="samples").layers()
    (points,) = (layer for layer in layers if isinstance(layer, Points))
    np.testing.assert_allclose(points.scale.values, scores)


@pytest.mark.parametrize("part", ["validation", "test"])
def test_a_part_is_the_mean_of_its_graphs(run, part):
    each = [gda.influence(run, on=graph).table["influence"] for graph in run.split.parts[part]]
    whole = gda.influence(run, **({"on": part} if part == "test" else {})).table["influence"]
    np.testing.assert_allclose(whole, np.mean(each, axis=0), atol=1e-9)


def test_keep_takes_the_most_helpful_of_each_class_and_ignores_the_test_labels(run):
    labels = run.labels.copy()
    labels[run.split.test] = 1 - labels[run.split.test]
    kept = gda.influence(gda.tune(replace(run, labels=labels), keep=0.2))
    for label, scores in gda.influence(run).table.groupby("label")["influence"]:
        own = kept.table["influence"][kept.table["label"] == label]
        np.testing.assert_allclose(sorted(own), sorted(scores.nlargest(round(0.2 * len(scores)))))
    assert "optimistic" in kept.summary["notices"][0]


def test_folds_are_pooled_and_other_settings_are_not(run):
    second, other = (
        gda.run("MUTAG", epochs=30, fold=1),
        gda.run(easy_set(), backbone="gin", epochs=5),
    )
    grid = influence_grid([run, second, other])
    assert [p.title for p in grid.panels] == ["MUTAG, GCN", "toy, GCN", "MUTAG, GIN", "toy, GIN"]
    assert grid.grid == (2, 2)
    sizes = grid.table.groupby(["data", "backbone", "fold"], sort=False).size()
    assert list(sizes) == [len(one.samples) for one in (run, second, other)]
    pooled = pd.concat([gda.influence(one, on="test").table for one in (run, second)])
    assert grid.panels[0].layers[-1].text.endswith(f"{(pooled['influence'] > 0).mean():.0%}")
    assert render(grid, "svg").count(b"<svg") == 1
    overlay = overlay_figure([HeadInfluence(r) for r in (run, second, gda.tune(run, k=2))])
    assert ["k=2" in line.label for line in overlay.layers() if isinstance(line, Line)] == [0, 1]


def test_an_augmenter_that_changes_nothing_scores_like_the_training_graphs(run, monkeypatch):
    given = []
    solve = influence_jobs.network_influence
    monkeypatch.setattr(
        influence_jobs, "network_influence", lambda *a: given.append(a) or solve(*a)
    )
    found = gda.influence(run, "dropedge", rate=0)
    network, train, on, _, *rest = given[0]
    np.testing.assert_array_equal(on.labels, run.labels[run.split.validation])
    np.testing.assert_allclose(
        found.table["influence"], solve(network, train, on, train, *rest).scores
    )
    titles = [panel.title.split("\n")[1] for panel in found.figure.panels]
    assert titles == ["whole network, 1,378 parameters", "converged head, 66 parameters"]

    again = gda.influence(gda.tune(run, k=2), "dropedge", rate=0)
    assert len(given) == 1, "another mixture on the same network reads the stored scores"
    pd.testing.assert_frame_equal(again.table, found.table)
    for change in ({"rate": 0.1}, {"on": 3}, {"network_damping": 1}):
        other = gda.influence(run, "dropedge", **{"rate": 0} | change)
        assert other.summary["mean"] != found.summary["mean"]


@pytest.mark.parametrize("name", AUGMENTERS)
def test_every_augmenter_can_be_scored(name):
    found = gda.influence(gda.run(easy_set(20), "none", epochs=5, width=8), name)
    assert found.summary["converged"]
    assert np.isfinite(found.table["influence"]).all()
    assert found.table["influence"].abs().max() > 0


@pytest.mark.parametrize(
    ("words", "says"),
    [
        (["--on", "test"], "samples help the test graphs"),
        (["--on", "7", "--of", "training"], "Suspect labels"),
        (["--check"], "over 100 refits"),
        (["--of", "dropnode", "--solver-steps", "1", "--set", "rate=0.3"], "not converged"),
    ],
)
def test_the_command_describes_what_it_found(run, words, says, tmp_path, capsys):
    status, text = command(capsys, run.id, *words, "--out", tmp_path / "scores.svg")
    assert (status, says in text) == (0, True)
    assert "<svg" in (tmp_path / "scores.svg").read_text()
    assert json.loads(command(capsys, run.id, *words, "--json")[1])["count"] == 150


@pytest.mark.parametrize(
    ("words", "says"),
    [
        (["--on", "188"], "no graph 188"),
        (["--on", "-1"], "number of a graph"),
        (["--of", "dropegde"], "Did you mean 'dropedge'"),
        (["--of", "training", "--check"], "Only samples"),
        (["--damping", "0"], "damping must be"),
        (["--set", "rate=0.1"], "Unknown setting 'rate'"),
        (
            ["--out", "scores.xls"],
            "the suffix 'xls'. End the name with one of .pdf, .svg, .png, .html, .csv",
        ),
    ],
)
def test_bad_input_gets_a_plain_message(run, words, says, capsys):
    status, text = command(capsys, run.id, *words)
    assert (status, says in text) == (2, True)


def test_a_run_without_samples_says_what_to_do(run):
    with pytest.raises(BadSetting, match=r"has no samples.*--of training"):
        gda.influence(gda.tune(run, samples=0))
    with pytest.raises(BadSetting, match="no run"):
        influence_grid([])


@pytest.mark.parametrize(("k", "rows"), [(2, 4), (8, 10)])
def test_a_split_by_component_holds_each_sample_once_and_the_map_has_the_same_ids(run, k, rows):
    scored = HeadInfluence(tuned := gda.tune(run, k=k))
    curves = split_scores(scored, "component")
    assert (len(curves), curves[-1].label == "Others") == (rows, k == 8)
    assert sorted(np.concatenate([curve.ids for curve in curves])) == [*range(len(tuned.samples))]
    assert len(set(tuned.samples.components[curves[0].ids])) == 1
    places = Places(tuned.embeddings[:, :2], tuned.samples.points[:, :2], {}, ("a", "b"))
    for panel in samples_figure(scored, places, "component").panels:
        marks = [one for one in panel.layers if isinstance(one, Points) and one.colour == "good"]
        helping = sorted(np.concatenate([one.ids for one in marks]))
        assert helping == scored.samples.query("influence > 0")["sample"].tolist()
    assert len(gda.figure(tuned, "influence", by="component").panels[1].y.categories) == rows


def test_the_sentence_explains_a_small_share_with_a_positive_mean():
    assert effect_sentence(np.array([5.0, 4.0, *[-0.1] * 10])) == (
        "The largest 2 carry 90% of the effect, and 2 of those help. Together they lower the loss: "
        "the mean is +0.67."
    )
    assert "carries 90% of the effect, and hurts. Together they raise" in effect_sentence(
        np.array([-9.0, 1.0])
    )


def test_a_component_moved_into_the_other_class_is_scored_with_its_samples_trained_on():
    run = gda.run("MUTAG", "gmm", backbone="gin", epochs=60, k=1)
    moved = gda.tune(run, edits=[("move", 1, 0, run.mixtures[0].means[0])])
    scored, samples, on = HeadInfluence(moved), moved.samples, run.embedded("validation")
    real, weight = HeadInfluence(run).head, 1 / len(run.split.train)

    def loss(factor):
        """With every sample at that many times the weight of a training graph."""
        head = real.with_added(samples.points, samples.y, factor * weight)
        return head.losses(on.points, on.y).mean()

    scores = scored.samples["influence"]
    assert scores.sum() * weight == pytest.approx((loss(1) - loss(1.0001)) / 1e-4, rel=0.01)
    assert loss(1) > loss(0)
    assert scores[samples.labels == 1].sum() < 0
    np.testing.assert_array_equal(sample_influence(moved), scores)
