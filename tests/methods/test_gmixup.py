import networkx as nx
import numpy as np
import pytest
from hypothesis import given

from gda_core.methods.graph.gmixup import GMixup, Graphon
from tests.augmenting import assert_sound, of_shapes
from tests.graphs import easy_set, encoded, random_graphs, seeds


@given(seeds)
def test_the_graphon_is_the_thresholded_mean_of_the_aligned_graphs(seed):
    graphs, size = random_graphs(seed), 6
    matrices, rows = np.zeros((len(graphs), size, size)), [[] for _ in range(size)]
    for matrix, graph in zip(matrices, graphs, strict=True):
        order = np.argsort(-graph.adjacency().sum(axis=0), kind="stable")[:size]
        matrix[: len(order), : len(order)] = graph.adjacency()[np.ix_(order, order)]
        for place, node in enumerate(order):
            rows[place].append(graph.x[node])
    plain, mean = Graphon.of(graphs, size, 0), matrices.mean(axis=0)
    np.testing.assert_allclose(plain.chances, mean, atol=1e-9)
    np.testing.assert_allclose(plain.x[plain.filled], [np.mean(r, 0) for r in rows if r], atol=1e-6)
    left, values, right = np.linalg.svd(mean)
    expected = ((left * np.where(values < 0.2 * np.sqrt(size), 0, values)) @ right).clip(0, 1)
    np.testing.assert_allclose(Graphon.of(graphs, size, 0.2).chances, expected, atol=1e-9)


def test_a_class_of_complete_graphs_gives_that_graph():
    graphs, rng = of_shapes([nx.complete_graph(6), nx.path_graph(6)] * 3), np.random.default_rng(0)
    for _ in range(5):
        graph = GMixup(threshold=0).example(graphs, 1, 0, rng, share=1).graph
        assert np.array_equal(graph.adjacency(), 1 - np.eye(6))
        assert graph.y.tolist() == [1, 0]


def test_samples_have_the_graphons_number_of_edges():
    graphon, rng = Graphon.of(encoded(easy_set()), 10, 0.2), np.random.default_rng(0)
    edges = np.mean([len(graphon.draw(rng).edges) for _ in range(1000)])
    assert edges == pytest.approx(np.triu(graphon.chances, 1).sum(), rel=0.03)


def test_samples_have_their_own_degrees_and_a_label_near_one_class():
    graphs = encoded(easy_set(100))
    made = GMixup(amount=0.5).augment(graphs, np.random.default_rng(0))
    assert_sound(made, graphs)
    assert len(made) == 50
    assert made.topology.degrees.min() > 0
    assert made.topology.node_counts.max() <= np.median(graphs.topology.node_counts)
    assert np.array_equal(made.nodes.dense().argmax(axis=1), made.topology.degrees)
    assert 0.005 <= made.y.min(axis=1).min() <= made.y.min(axis=1).max() <= 0.01


def test_molecules_get_whole_atoms_and_the_commonest_bond():
    graphs = random_graphs(0, count=30, bonds=True)
    made = GMixup(mix=0.8, amount=1).augment(graphs, np.random.default_rng(0))
    assert set(made.nodes.dense().ravel()) == {0, 1}
    assert (made.bonds.dense().argmax(axis=1) == graphs.bonds.dense().sum(axis=0).argmax()).all()
