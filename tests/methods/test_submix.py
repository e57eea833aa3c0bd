from unittest import mock

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.generated import sparse_set
from gda_core.data.topology import Topology
from gda_core.methods.graph import pagerank as module
from gda_core.methods.graph.pagerank import PageRank
from gda_core.methods.graph.ranks import random_roots
from gda_core.methods.graph.submix import SubMix
from tests.augmenting import assert_sound, bond_of_edge, identified, of_shapes
from tests.graphs import random_graphs, seeds


def iterating(shape, chosen):
    with mock.patch.object(module, "tangled", return_value=np.array(chosen)):
        return PageRank(shape)


@given(seeds, st.lists(st.booleans(), min_size=6, max_size=6))
def test_pagerank_equals_the_dense_formula(seed, tangled):
    graphs = random_graphs(seed, weighted=True)
    shape, pagerank = graphs.topology, iterating(graphs.topology, tangled)
    roots = random_roots(shape, np.random.default_rng(seed))
    scores, ranks = pagerank.scores(roots), pagerank.ranks(roots)
    for number, graph in enumerate(graphs):
        own, identity = shape.node_slice(number), np.eye(len(graph.x))
        looped, root = graph.adjacency() + identity, roots[number] - own.start
        walk = looped / np.sqrt(np.outer(looped.sum(0), looped.sum(0)))
        expected = 0.15 * np.linalg.inv(identity - 0.85 * walk)[root]
        np.testing.assert_allclose(scores[own], expected, atol=1e-12)
        assert (np.diff(expected[np.argsort(ranks[own])]) <= 1e-9).all()
        assert pagerank.reach[roots[number]] == len(
            nx.node_connected_component(nx.from_numpy_array(looped), root)
        )


def test_only_large_graphs_without_a_narrow_order_are_iterated():
    shapes = [nx.grid_2d_graph(70, 70), nx.complete_graph(200), nx.star_graph(5000)]
    parts = [of_shapes(shapes).topology, sparse_set(1, 300, 10).topology]
    shape = Topology.join([*parts, sparse_set(1, 4000, 6).topology])
    assert module.tangled(shape).tolist() == [False, False, False, False, True]


def test_iterating_orders_far_nodes_by_distance_and_other_components_last():
    shape = of_shapes([nx.disjoint_union(nx.path_graph(5), nx.path_graph(300))]).topology
    ranks = iterating(shape, [True]).ranks(np.array([304]))
    assert np.array_equal(ranks[5:][::-1], np.arange(300))


@given(seeds, st.floats(0, 1))
def test_every_graph_is_its_host_with_a_region_of_one_other(seed, rate):
    graphs = identified(random_graphs(seed, bonds=True, weighted=True))
    shape, mixed = graphs.topology, SubMix(rate=rate).augment(graphs, np.random.default_rng(seed))
    assert_sound(mixed, graphs)
    for number, (host, result) in enumerate(zip(graphs, mixed, strict=True)):
        origins = result.x[:, 0].astype(int)
        swapped = shape.graph_of_node[origins] != number
        assert np.array_equal(result.x[~swapped], host.x[~swapped])
        assert swapped.sum() <= np.ceil(rate * len(host.x))
        own = {e: b for e, b in bond_of_edge(host).items() if not swapped[[*e]].all()}
        if not swapped.any():
            assert bond_of_edge(result) == own
            assert np.array_equal(result.y, host.y)
            continue
        (donor,) = {*shape.graph_of_node[origins[swapped]]}
        place = {origins[n] - shape.node_starts[donor]: n for n in np.flatnonzero(swapped)}
        foreign = {
            tuple(sorted((place[a], place[b]))): bond
            for (a, b), bond in bond_of_edge(graphs[donor]).items()
            if a in place and b in place
        }
        assert bond_of_edge(result) == own | foreign
        q = len(own) / len(result.edges)
        np.testing.assert_allclose(result.y, q * host.y + (1 - q) * graphs.y[donor], atol=1e-6)


def test_a_donor_of_the_same_class_leaves_the_label_one_hot():
    graphs = of_shapes([nx.cycle_graph(10), nx.complete_graph(10)], labels=[1, 1])
    assert SubMix(rate=1).augment(graphs, np.random.default_rng(0)).y.tolist() == [[0, 1]] * 2


@pytest.mark.parametrize("seed", range(3))
def test_the_region_is_compact_even_far_from_the_root(seed):
    graphs = of_shapes([nx.path_graph(400), nx.cycle_graph(400)])
    example = SubMix().example(graphs, 0, 1, np.random.default_rng(seed), share=0.5)
    region = np.flatnonzero(example.from_second >= 0)
    assert np.array_equal(region, region[0] + np.arange(200))
