import networkx as nx
import numpy as np
import pytest
import torch
from hypothesis import given, settings

from gda_core.data.graphs import Graph, Graphs
from gda_core.errors import BadSetting
from gda_core.methods.graph.matcher import Matcher, Pairs
from gda_core.methods.graph.smixup import SMixup, aligned, blended
from gda_core.models.network import Architecture
from gda_core.training.context import Context, TrainingData
from tests.augmenting import bond_of_edge, of_shapes, quick
from tests.graphs import TWO_CLASSES, easy_set, encoded, random_graphs, seeds


def mixed(first, second, matching, share):
    sides = (Graphs.of([side], TWO_CLASSES) for side in aligned(first, second, matching, 0.1))
    return blended(*sides, np.array([share]), 0.1)[0]


@settings(max_examples=15)
@given(seeds)
def test_the_mix_equals_the_formula(seed):
    pair, share = random_graphs(seed, count=2), seed % 5 / 4.1
    (first, second), matching = pair, Matcher(3, 8, 2, np.random.default_rng(seed)).matching(pair)
    np.testing.assert_allclose(matching.sum(axis=0), 1, atol=1e-6)
    carried = matching @ second.adjacency() @ matching.T
    assert carried.sum() == pytest.approx(second.adjacency().sum(), rel=1e-5)
    graph, expected = (
        mixed(first, second, matching, share),
        (1 - share) * first.adjacency() + share * carried,
    )
    np.testing.assert_allclose(graph.adjacency(), expected * (expected >= 0.1), atol=1e-5)
    x = (1 - share) * first.x + share * matching @ second.x
    np.testing.assert_allclose(graph.x, x, atol=1e-5)
    np.testing.assert_allclose(graph.y, (1 - share) * first.y + share * second.y, atol=1e-6)


@pytest.mark.parametrize("share", [0, 0.25, 1])
def test_a_renumbered_copy_with_its_permutation_changes_nothing(share):
    first = max(random_graphs(0, bonds=True, weighted=True), key=lambda graph: len(graph.edges))
    order = np.random.default_rng(0).permutation(len(first.x))
    edges = np.sort(np.argsort(order)[first.edges], axis=1)
    second = Graph(first.x[order], edges, first.y, first.weights, first.edge_x)
    graph = mixed(first, second, np.eye(len(order))[:, order], share)
    assert bond_of_edge(graph) == bond_of_edge(first)
    assert np.array_equal(graph.x, first.x)


def test_a_matching_layer_equals_the_plain_formula_whatever_else_is_in_the_batch():
    graphs = random_graphs(1, count=4)
    matcher = Matcher(3, 4, 1, np.random.default_rng(0))
    (layer,), ours = matcher.layers, matcher(Pairs.of(graphs, torch.device("cpu")))
    for number, graph in enumerate(graphs):
        own, other = (matcher.first(torch.tensor(g.x)) for g in (graph, graphs[(number + 2) % 4]))
        each = layer.message((layer.receiver(own)[:, None] + layer.sender(own)).relu())
        messages = (torch.tensor(graph.adjacency()).float()[:, :, None] * each).sum(dim=1)
        differences = own - (own @ other.T).softmax(dim=1) @ other
        expected = own + layer.update(torch.cat([messages, differences, own], dim=1))
        torch.testing.assert_close(ours[graphs.topology.node_slice(number)], expected)


def test_the_matcher_learns_to_separate_the_classes():
    graphs, method = encoded(easy_set(24)), SMixup(matcher_width=8, matcher_layers=1)
    anchors, losses = np.arange(24), []
    triples = graphs.take(
        np.concatenate([anchors, anchors, np.roll(anchors, 2), np.roll(anchors, 1)])
    )
    for steps in (0, 40):
        matcher = method.matcher(graphs, steps, np.random.default_rng(0), Context())
        near, far = matcher.distances(triples).chunk(2)
        losses.append((1 + near - far).relu().mean())
    assert losses[1] < 0.5 * losses[0]


def test_huge_graphs_stay_unmixed_and_data_with_no_others_is_refused():
    graphs = of_shapes([nx.path_graph(size) for size in (1001, 1002, 5, 6)])
    made = quick(SMixup()).augment(graphs, np.random.default_rng(0))
    assert np.array_equal(made.topology.node_counts, graphs.topology.node_counts)
    np.testing.assert_allclose(made[0].adjacency(), graphs[0].adjacency(), atol=1e-6)
    huge = graphs.take(np.arange(2))
    with pytest.raises(BadSetting, match="1,001"):
        SMixup().check(Architecture(), TrainingData(huge, huge))
