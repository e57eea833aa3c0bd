import networkx as nx
import numpy as np
import pytest

import gda_core as gda
from gda_core.methods.registry import AUGMENTERS, METHODS
from gda_core.plotting.export import render
from gda_core.studies.augmenters.augmented import AugmentedSet
from gda_core.studies.augmenters.figures import example_figure, label_agreement, label_text
from gda_ui.widgets import escaped
from tests.graphs import easy_set, edge_set, encoded, graph_set
from tests.pages import after_jobs, open_page, text_of

pytestmark = [pytest.mark.usefixtures("store"), pytest.mark.slow]


@pytest.mark.parametrize("name", AUGMENTERS)
@pytest.mark.parametrize("data", ["MUTAG", "ChEMBL"])
def test_every_augmenter_is_drawn_and_explained(name, data, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("GDA_HOME", str(tmp_path_factory.getbasetemp() / "augmenters"))
    app = open_page("augmenters", augmenter=name, data=data, label_share=0.2)
    assert not app.error
    assert escaped(AUGMENTERS[name].summary) in text_of(app)
    assert escaped(AUGMENTERS[name].citation) in text_of(app)


def test_the_catalogue_explains_every_method():
    text = text_of(open_page("augmenters", augmenters="all"))
    assert all(
        escaped(m.summary) in text and escaped(m.departures) in text for m in METHODS.values()
    )


@pytest.mark.parametrize("name", ["dropedge", "dropnode", "configuration", "submix"])
def test_the_marks_are_exactly_the_changes(name):
    graphs = graph_set([nx.cycle_graph(30), nx.complete_graph(20)])
    train = encoded(graphs)
    method = AUGMENTERS[name]().updated({"rate": 0.5})
    example = method.example(train, 0, 1, np.random.default_rng(1), 0.4)
    figure = example_figure(graphs, np.arange(2), example, method.title)
    marks = {layer.label: layer for layer in figure.panels[-1].layers}
    removed, added = (
        len(marks[m].ends) if m in marks else 0 for m in ("Removed edge", "Added edge")
    )
    assert removed + added > 0
    assert len(edge_set(example.graph)) == 30 - removed + added
    assert len(example.graph.x) == 30 - (
        len(marks["Removed node"].x) if "Removed node" in marks else 0
    )
    assert label_text(example.graph.y, graphs) in figure.panels[-1].title
    assert render(figure, "pdf").startswith(b"%PDF")


def test_a_mixed_label_in_words():
    assert (
        label_text(np.array([0.25, 0, 0.75]), easy_set(3, labels=[0, 1, 2]))
        == "75.0% class c, 25.0% class a"
    )
    assert label_text(np.array([0, 1.0]), easy_set(2)) == "class b"


def test_unchanged_graphs_land_on_their_sources_and_stripped_ones_lose_their_label(store):
    run = gda.run("MUTAG", "none", backbone="gin", epochs=60)
    outputs = {
        str(rate): AugmentedSet(run, AUGMENTERS["dropedge"](rate=rate)).compute(store)
        for rate in (0, 1)
    }
    np.testing.assert_allclose(outputs["0"].points, run.embedded("train").points, atol=1e-6)
    real, unchanged, stripped = label_agreement(run, outputs)["kept"]
    assert real == unchanged == run.scores("train").correct > stripped


def test_the_map_shows_the_chosen_methods_beside_the_samples():
    run = gda.run("MUTAG", "none", epochs=5)
    app = open_page("augmenters", augmenters="map", run=run.id, projection="pca", landing="g-mixup")
    table = after_jobs(app).dataframe[0].value
    assert table["method"].tolist() == ["Real training graphs", "GMM-GDA", "G-Mixup"]
