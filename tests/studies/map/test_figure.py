import json
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest

import gda_core as gda
from gda_core.data.splits import Split
from gda_core.errors import BadSetting
from gda_core.plotting.description import Figure, Outlines, Panel, Points, Segments
from gda_core.plotting.export import render
from gda_core.plotting.plotly_renderer import to_json
from gda_core.runs.result import Encoder
from gda_core.runs.store import Store
from gda_core.studies.influence.figures import suspects_figure
from gda_core.studies.influence.head import HeadInfluence
from gda_core.studies.map.figure import (
    MAX_GRAPHS_SHOWN,
    Component,
    Pane,
    Spot,
    even_subset,
    gliding_layers,
    map_figure,
)
from gda_core.studies.map.projection import fit_pca
from gda_core.studies.map.view import COLOURINGS, MapView
from tests.graphs import easy_set, graph_set

COLUMNS = {"site": ("x", "y", "") * 20, "label": tuple(f"{n},5" for n in range(60))}


@pytest.fixture(scope="module")
def pane(tmp_path_factory):
    graphs = easy_set(columns=COLUMNS)
    run = gda.run(graphs, epochs=10, k=3, store=Store(tmp_path_factory.mktemp("store")))
    return Pane(run, graphs, fit_pca(run.embeddings))


def points_of(figure):
    return [layer for layer in figure.layers() if isinstance(layer, Points)]


@pytest.mark.parametrize("colour", [*COLOURINGS, "column:site", "column:label"])
def test_every_point_is_drawn_once_and_its_id_and_hover_are_its_own(pane, colour):
    figure, seen = map_figure([pane], MapView(colour=colour)), []
    for layer in points_of(figure):
        for point, x, y, hover in zip(layer.ids, layer.x, layer.y, layer.hover, strict=True):
            row = pane.table.iloc[Spot.of(point).row]
            assert (x, y) == (row["x"], row["y"])
            assert hover.startswith(f"{row['kind'].capitalize()} {row['number']}")
            assert (layer.symbol == "cross") == (row["kind"] == "sample")
            if colour == "class":
                assert pane.run.classes[layer.colour] == row["label"]
            seen.append(Spot.of(point).row)
    assert sorted(seen) == list(range(60 + 48))
    assert render(figure, "svg").startswith(b"<?xml")


def test_tuning_moves_neither_real_points_nor_axes(pane):
    other = Pane(gda.tune(pane.run, k=9, samples=5), pane.graphs, pane.projection)
    both = map_figure([pane, other], MapView())
    assert (both.linked, both.panels[0].x, both.panels[0].y) == (
        "xy",
        both.panels[1].x,
        both.panels[1].y,
    )
    assert other.table[:60][["x", "y"]].equals(pane.table[:60][["x", "y"]])
    assert {Spot.of(point).pane for layer in points_of(both) for point in layer.ids} == {0, 1}
    ellipses = [
        sum(len(o.shapes) for o in p.layers if isinstance(o, Outlines)) for p in both.panels
    ]
    assert ellipses == [6, 18]


def test_the_boundaries_are_those_of_the_head_with_samples_and_of_its_control(pane):
    run = gda.tune(pane.run, samples=5, head="converged")
    shown = Pane(run, pane.graphs, pane.projection)
    figure = map_figure([shown], MapView(regions=True))
    lines = {one.dashed: one.ends for one in figure.layers() if isinstance(one, Segments)}
    for dashed, head in ((False, run.head), (True, gda.controls(run)["head-refit"].head)):
        assert head.probabilities(shown.plane.lift(lines[dashed][0])) == pytest.approx(0.5)
    assert not np.allclose(lines[True], lines[False])
    assert "slice of the embedding space" in figure.footnote
    assert render(figure, "svg").startswith(b"<?xml")


def test_the_legend_names_what_the_colours_stand_for(pane):
    graphs = replace(pane.graphs, origin={"label_column": "toxic"})
    titles = [
        map_figure([replace(pane, graphs=data)], MapView(colour=colour)).legend_title
        for data, colour in ((pane.graphs, "class"), (graphs, "class"), (graphs, "column:site"))
    ]
    assert titles == ["Class", "toxic", "site"]


def test_each_ellipse_shows_its_weight_and_takes_its_samples_along(pane):
    layers = list(map_figure([pane], MapView()).layers())
    names = {
        Component.of(at): name
        for layer in layers
        if isinstance(layer, Outlines)
        for at, name in zip(layer.ids, layer.names, strict=True)
    }
    assert names == {
        (label, number): f"{weight:.0%}" if weight >= 0.045 else ""
        for label, mixture in pane.run.mixtures.items()
        for number, weight in enumerate(mixture.weights)
    }
    followed = {
        Spot.of(point).row - len(pane.graphs): Component.of(outline)
        for layer in layers
        if isinstance(layer, Points) and layer.follows is not None
        for point, outline in zip(layer.ids, layer.follows, strict=True)
    }
    samples = pane.run.samples
    assert followed == dict(enumerate(zip(samples.labels, samples.components, strict=True)))


@pytest.mark.parametrize("colour", ["class", "component", "size"])
def test_what_is_sent_ahead_is_what_the_whole_figure_shows_and_nothing_else_moves(pane, colour):
    def traces(layers, gliding):
        found = json.loads(to_json(Figure("", "", "", [Panel(layers)])))["traces"]
        return [(t["x"], t["y"]) for t in found if "x" in t and ("glides" in t["meta"]) == gliding]

    view, tuned = MapView(colour=colour, regions=True), gda.tune(pane.run, k=7)
    ahead = gliding_layers(replace(pane, run=tuned), view)
    whole = list(map_figure([replace(pane, run=tuned)], view).layers())
    assert traces(ahead, True) == traces(whole, True) != []
    if colour != "component":
        assert traces(whole, False) == traces(list(map_figure([pane], view).layers()), False)


def test_layers_can_be_hidden(pane):
    figure = map_figure([pane], MapView(show="test"))
    assert len(points_of(figure)) == len(list(figure.layers()))
    shown = [Spot.of(point).row for layer in points_of(figure) for point in layer.ids]
    assert sorted(shown) == pane.run.split.test.tolist()


def test_a_column_does_not_replace_one_of_ours(pane):
    assert pane.table.loc[1, ["label", "data_label"]].tolist() == ["b", "1,5"]
    with pytest.raises(BadSetting, match="Unknown column"):
        map_figure([pane], MapView(colour="column:nowhere"))


def test_a_shown_subset_covers_all_components_and_is_announced(pane, monkeypatch):
    groups = np.repeat(np.arange(6), [900, 90, 7, 1, 1, 1])
    counts = np.bincount(groups[even_subset(groups, 100)])
    assert (counts.sum(), counts.min()) == (100, 1)
    assert counts[0] > 80
    monkeypatch.setattr("gda_core.studies.map.figure.MAX_SAMPLES_SHOWN", 10)
    figure = map_figure([Pane(pane.run, pane.graphs, pane.projection)], MapView())
    assert "Showing 70 of 108 points" in figure.footnote
    assert len(figure.table) == 108


def test_copies_share_a_place_and_show_their_number(store):
    shapes = [nx.path_graph(5), nx.star_graph(4), nx.complete_graph(4)] * 20
    figure = gda.figure(gda.run(graph_set(shapes), epochs=2, split="random"))
    assert len(figure.table[:60][["x", "y"]].drop_duplicates()) == 3
    assert "This map is PCA" in figure.footnote
    assert "One of 20" in points_of(figure)[-1].hover[0]


def test_at_50_000_graphs_the_browser_gets_a_small_subset_and_is_told_so(pane):
    rng, run = np.random.default_rng(0), pane.run
    copied = rng.integers(60, size=50_000)
    labels = run.labels[copied]
    shape = pane.graphs.topology.take(copied).topology
    graphs = replace(pane.graphs, topology=shape, labels=labels, columns={})
    embeddings = run.embeddings[copied] * rng.uniform(0.9, 1.1, (50_000, 1)).astype(np.float32)
    run = replace(
        run,
        split=Split(*np.split(np.arange(50_000), [49_990, 49_999])),
        labels=labels,
        probabilities=run.probabilities[copied],
        encoder=Encoder(run.trained.weights, embeddings, run.task),
    )
    figure = map_figure([Pane(run, graphs, fit_pca(embeddings))], MapView())
    rows = [Spot.of(point).row for layer in points_of(figure) for point in layer.ids]
    assert len(rows) == MAX_GRAPHS_SHOWN + 48
    assert f"Showing {len(rows):,} of 50,048 points" in figure.footnote
    assert 49_999 in rows  # The only test graph.
    assert len(figure.table) == 50_048
    assert len(to_json(figure)) < 3e6

    suspects = suspects_figure(HeadInfluence(run))
    drawn = np.concatenate([layer.x for layer in points_of(suspects)])
    assert (len(drawn), drawn.max()) == (10_000, suspects.table["loss"].max())
    assert "10,000 of 49,990 graphs with the highest loss" in suspects.footnote


def test_the_classes_follow_the_legend_s_title(pane):
    figure = map_figure([pane], MapView.from_dict({"projection": "pca", "regions": True}))
    labels = [key.label for key in figure.legend()]
    assert "Boundary with samples" in labels
    assert labels[:2] == list(pane.run.class_names)
