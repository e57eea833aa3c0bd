import networkx as nx
import numpy as np
import pytest

import gda_core as gda
from gda_core.data.examples import example
from gda_core.data.loading import from_smiles
from gda_core.errors import BadSetting
from gda_core.plotting.export import render
from gda_core.studies.decode import Editor, decode
from tests.graphs import easy_set, graph_set

pytestmark = pytest.mark.slow


def embedded(run, graphs):
    return run.network().embed(run.recipe.encode(graphs))


def distances(run, found, graphs):
    targets = run.samples.points[[record["sample"] for record in found.samples]]
    return np.linalg.norm(embedded(run, graphs) - targets, axis=1)


def test_mutags_samples_get_closer_than_any_training_graph_of_their_class():
    run = gda.run("MUTAG", "gmm")
    found = decode(run.id, 12)
    assert found.ratio <= 0.7
    assert {record["label"] for record in found.samples} == set(run.classes)
    shapes, tags = [], []
    for record in found.samples:
        label = run.classes.index(record["label"])
        own = [graph for graph in run.split.train if run.labels[graph] == label]
        gaps = np.linalg.norm(run.embeddings[own] - run.samples.points[record["sample"]], axis=1)
        assert record["source"] in own
        assert record["distance"] <= record["nearest_distance"] == pytest.approx(gaps.min())
        shapes.append(nx.empty_graph(node["id"] for node in record["nodes"]))
        shapes[-1].add_edges_from(record["edges"])
        tags += [
            str(["C", "N", "O", "F", "I", "Cl", "Br"].index(node["type"]))
            for node in record["nodes"]
        ]
    rebuilt = graph_set(shapes, tags=tags)
    rebuilt.node_tags["label"] = rebuilt.node_tags.pop("tag")
    np.testing.assert_allclose(found.table["distance"], distances(run, found, rebuilt), rtol=1e-4)
    assert (
        gda.predict(run, found.graphs)["prediction"].tolist() == found.table["prediction"].tolist()
    )
    assert decode(run, samples=[found.samples[3]["sample"]]).samples == found.samples[3:4]


def test_a_molecules_distance_is_that_of_its_smiles(tmp_path):
    (path := tmp_path / "acids.csv").write_bytes(example("smiles").data)
    run = gda.run(path, "gmm", epochs=20, k=2)
    found = decode(run, 4)
    assert any(record["edits"] for record in found.samples)
    read = from_smiles(found.table["smiles"])
    np.testing.assert_allclose(found.table["distance"], distances(run, found, read), rtol=1e-4)
    names = gda.load(path).columns["name"]
    assert found.table["source_name"].tolist() == [names[n] for n in found.table["source"]]
    assert names[found.samples[0]["source"]][:20] in render(found.figure, "svg").decode()


@pytest.mark.parametrize("damage", [0, 0.5])
def test_an_unedited_graph_lies_where_the_editor_says_even_if_the_run_damaged_it(damage):
    graphs = easy_set()
    run = gda.run(graphs, "gmm", epochs=3, k=2, corrupt=damage)
    editor = Editor(run, graphs)
    originals = [editor.rules.original(graph) for graph in range(len(graphs))]
    np.testing.assert_allclose(editor.embed(originals), editor.real, rtol=1e-5)
    found = decode(run, 2)
    np.testing.assert_allclose(found.table["distance"], distances(run, found, found.graphs), 1e-4)


def test_requests_that_cannot_be_met_name_the_way_out():
    plain = gda.run(easy_set(), "none", epochs=3)
    with pytest.raises(BadSetting, match=r"drew no samples.*gmm"):
        decode(plain)
    tuned = gda.tune(plain, k=1, samples=0.05)
    assert decode(tuned, 99).table["sample"].tolist() == list(range(len(tuned.samples)))
    for wrong in ({"count": 0}, {"samples": [len(tuned.samples)]}, {"samples": [-1]}):
        with pytest.raises(BadSetting, match="must be a whole number"):
            decode(tuned, **wrong)
