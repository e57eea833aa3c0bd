import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings

from gda_core.methods.graph.fgwmixup import FGWMixup, barycentre, binary
from gda_core.methods.graph.mixing import Dense
from tests.augmenting import of_shapes
from tests.graphs import easy_set, encoded, random_graphs, seeds


@settings(max_examples=15)
@given(seeds)
def test_the_output_is_a_plain_graph_no_larger_than_its_sources(seed):
    pair = random_graphs(seed, count=2, largest=14)
    graph = FGWMixup(alpha=1).example(pair, 0, 1, np.random.default_rng(seed)).graph
    assert graph.weights is None
    assert (graph.edges[:, 0] < graph.edges[:, 1]).all()
    assert len(graph.x) == 1 or graph.adjacency().sum(axis=0).min() > 0
    assert len(graph.x) <= pair.topology.node_counts.max()
    np.testing.assert_allclose(graph.x.sum(axis=1), 1)


def test_two_copies_under_the_identity_give_the_graph_back():
    (graph,) = of_shapes([nx.lollipop_graph(4, 3)])
    centre = barycentre([graph, graph], [np.eye(7) / 7] * 2, 0.3)
    np.testing.assert_allclose(centre.weights, graph.adjacency())
    np.testing.assert_allclose(centre.x, graph.x)
    assert np.array_equal(binary(centre, graph.adjacency().mean()).edges, graph.edges)


def test_the_couplings_meet_their_marginals_and_match_like_with_like():
    pair = [*of_shapes([nx.star_graph(5), nx.star_graph(5)])]
    plans = FGWMixup().plans(pair, 0.25, np.random.default_rng(0))
    for plan in plans:
        np.testing.assert_allclose([plan.sum(axis=0), plan.sum(axis=1)], 1 / 6)
    assert plans[0][:, 0].argmax() == plans[1][:, 0].argmax()


def test_the_cut_meets_the_density():
    (graph,), weights = of_shapes([nx.empty_graph(30)]), np.random.default_rng(0).random((30, 30))
    centre = Dense(graph.x, graph.y, weights + weights.T, None)
    for density in (0.1, 0.5):
        assert 2 * len(binary(centre, density).edges) / 900 == pytest.approx(density, abs=0.01)


@pytest.mark.parametrize(("share", "nodes", "edges"), [(0, 10, 10), (1, 16, 64)])
def test_at_either_end_it_has_the_size_of_that_source(share, nodes, edges):
    pair = of_shapes([nx.cycle_graph(10), nx.gnm_random_graph(16, 64, 0)])
    graph = FGWMixup().example(pair, 0, 1, np.random.default_rng(0), share).graph
    assert (len(graph.x), len(graph.edges)) == (nodes, edges)


def test_every_pair_of_classes_gets_its_part():
    graphs = encoded(easy_set(24, labels=np.arange(24) % 3))
    made = FGWMixup(alpha=5, rounds=2).augment(graphs, np.random.default_rng(0))
    assert (made.y == 0).sum(axis=0).tolist() == [2, 2, 2]
