"""DropEdge and DropNode, and the quick packing that every-epoch methods train on."""

from dataclasses import replace
from unittest.mock import patch

import networkx as nx
import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from gda_core.methods.controls.plain import NoAugmentation
from gda_core.methods.graph.dropedge import DropEdge
from gda_core.methods.graph.dropnode import DropNode
from gda_core.methods.graph.ranks import lowest
from gda_core.methods.graph.submix import SubMix
from gda_core.models.backbones import BACKBONES
from gda_core.models.network import Architecture, Dimensions, Network
from gda_core.training.context import Context, TrainingData, TrainingSettings
from tests.augmenting import assert_sound, bond_of_edge, identified, of_shapes, same_graphs
from tests.graphs import edge_set, random_graphs, seeds

rates = st.floats(0, 1)


@given(seeds, rates)
def test_dropedge_keeps_the_nodes_and_some_edges_with_their_bonds(seed, rate):
    graphs = random_graphs(seed, bonds=True, weighted=True)
    dropped = DropEdge(rate=rate).augment(graphs, np.random.default_rng(seed))
    assert_sound(dropped, graphs)
    for before, after in zip(graphs, dropped, strict=True):
        assert bond_of_edge(after).items() <= bond_of_edge(before).items()
        assert np.array_equal(after.x, before.x)
        assert np.array_equal(after.y, before.y)


def test_dropedge_keeps_the_expected_share():
    graphs = of_shapes([nx.complete_graph(20)] * 100)
    dropped = DropEdge(rate=0.3).augment(graphs, np.random.default_rng(0))
    assert len(dropped.topology.edges) / len(graphs.topology.edges) == pytest.approx(0.7, abs=0.01)


@given(seeds, rates)
def test_dropnode_gives_the_induced_subgraph_of_the_right_size(seed, rate):
    graphs = identified(random_graphs(seed, bonds=True))
    dropped = DropNode(rate=rate).augment(graphs, np.random.default_rng(seed))
    assert_sound(dropped, graphs)
    for before, after in zip(graphs, dropped, strict=True):
        size = len(before.x)
        assert len(after.x) == max(1, size - int(rate * size + 1e-9))
        kept = (after.x[:, 0] - before.x[0, 0]).astype(int)
        assert (np.diff(kept) > 0).all()
        assert np.array_equal(after.adjacency(), before.adjacency()[np.ix_(kept, kept)])
        assert all(bond_of_edge(before)[*kept[[*e]]] == b for e, b in bond_of_edge(after).items())


@given(seeds, st.sampled_from([3, 2**53]))
def test_the_lowest_keys_of_each_graph_are_those_that_sorting_finds(seed, levels):
    shape, rng = random_graphs(seed, largest=30).topology, np.random.default_rng(seed)
    keys, counts = (
        rng.integers(levels, size=shape.n_nodes) / levels,
        rng.integers(shape.node_counts),
    )
    chosen = lowest(shape, keys, counts)
    for graph, count in enumerate(counts):
        own = shape.node_slice(graph)
        assert sorted(keys[own][chosen[own]]) == sorted(keys[own])[:count]


@pytest.mark.parametrize("shape", [nx.cycle_graph(10), nx.complete_graph(10)])
@pytest.mark.parametrize(("rate", "nodes"), [(0, 10), (0.2, 8), (1, 1)])
def test_no_rate_empties_a_graph_or_touches_the_original(shape, rate, nodes):
    graphs, rng = of_shapes([shape] * 50), np.random.default_rng(0)
    fewer_edges = DropEdge(rate=rate).augment(graphs, rng)
    fewer_nodes = DropNode(rate=rate).augment(graphs, rng)
    assert same_graphs(graphs, of_shapes([shape] * 50))
    assert (fewer_edges.topology.node_counts == 10).all()
    assert (fewer_nodes.topology.node_counts == nodes).all()
    kept = len(fewer_edges.topology.edges) / len(graphs.topology.edges)
    assert kept == pytest.approx(1 - rate, abs=0.05 if rate == 0.2 else 0)
    for dropped in (fewer_edges, fewer_nodes):
        assert_sound(dropped, graphs)
        assert same_graphs(dropped, graphs) == (rate == 0)
    assert edge_set(fewer_edges[0]) <= edge_set(graphs[0])


@pytest.mark.parametrize("method", [DropEdge(rate=0), DropNode(rate=0), SubMix(rate=0)], ids=str)
def test_a_rate_of_zero_trains_like_no_augmentation(method):
    data = TrainingData(random_graphs(0, count=20), random_graphs(1))
    fits = (
        m.fit(Architecture(dropout=0), data, Context(TrainingSettings(epochs=10)))
        for m in (method, NoAugmentation())
    )
    np.testing.assert_allclose(*(fit.predict(data.validation) for fit in fits), atol=1e-4)


@pytest.mark.parametrize("backbone", BACKBONES)
@pytest.mark.parametrize("merged_hops", [0, 1, 2])
@settings(max_examples=5)
@given(seed=seeds, bonds=st.booleans(), large=st.booleans())
def test_single_use_packing_equals_the_general_layout(backbone, merged_hops, seed, bonds, large):
    size = {"count": 60, "largest": 60} if large else {}
    graphs = random_graphs(seed, weighted=True, bonds=bonds, loops=True, **size)
    graphs = replace(graphs, nodes=identified(graphs).nodes) if seed % 2 else graphs
    graphs = DropNode().augment(graphs, np.random.default_rng(seed))
    network = Network(Architecture(backbone, width=4, dropout=0), Dimensions.of(graphs)).double()
    quick = replace(network.packer().for_single_use(graphs), merged_hops=merged_hops)
    results = []
    for packer in (quick, network.packer("general")):
        logits = network(packer.pack(graphs))
        results.append((logits, torch.autograd.grad(logits.sin().sum(), [*network.parameters()])))
    torch.testing.assert_close(*results, rtol=1e-6, atol=1e-6)


@pytest.mark.parametrize("backbone", ["gcn", "gin", "sage"])
@settings(max_examples=15)
@given(seeds, st.integers(0, 2), st.booleans(), st.booleans(), st.booleans())
def test_unsorted_matrices_equal_sorted_ones(backbone, seed, merged_hops, weighted, bonds, loops):
    """Only float32 has them."""
    graphs = random_graphs(seed, 20, weighted, bonds, loops)
    torch.manual_seed(seed)
    network = Network(Architecture(backbone, width=4, dropout=0), Dimensions.of(graphs)).eval()
    loose = replace(network.packer().for_single_use(graphs), merged_hops=merged_hops)
    results = []
    for packer in (loose, network.packer("general")):
        with patch("gda_core.models.sparse.DENSE_CELLS", 0):
            logits = network(packer.pack(graphs))
        results.append((logits, torch.autograd.grad(logits.sum(), [*network.parameters()])))
    torch.testing.assert_close(*results, rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize("method", [DropEdge(), DropNode(), SubMix()], ids=str)
def test_each_epoch_trains_on_what_augment_gives(method):
    graphs, run = random_graphs(0, count=20), Context(TrainingSettings(batch_size=8))
    network = Network(Architecture(), Dimensions.of(graphs)).eval()
    epochs = method.epochs(network, TrainingData(graphs, graphs), run)
    augmenting, shuffling = run.rng("augment"), run.rng("batches")
    for epoch in range(3):
        made = method.augment(graphs, augmenting)
        plain = network.packer("packed").batches(made, 8, shuffling.permutation(20))
        for ours, theirs in zip(epochs(epoch), plain, strict=True):
            torch.testing.assert_close((network(ours), ours.y), (network(theirs), theirs.y))
    assert run.seconds["augment"] > 0
