"""GraphSAGE, GAT, APPNP, GIN-VN and GPS against PyG's layers, and what every backbone must take."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from torch.func import functional_call
from torch_geometric import nn as pyg

from benchmarks.generated import dense_set, sparse_set
from gda_core.data.graphs import Features
from gda_core.models import packing
from gda_core.models.backbones import BACKBONES
from gda_core.models.batch import BlockHop
from gda_core.models.network import Architecture, Dimensions, Intervention, Network
from tests.graphs import encoded, random_graphs, seeds

WIDTH = 8
LAYOUTS = ["merged", "packed", "general"]


def network_for(graphs, backbone, seed=0):
    torch.manual_seed(seed)
    architecture = Architecture(backbone, depth=1 + (seed + 1) % 3, width=WIDTH, dropout=0)
    network = Network(architecture, Dimensions.of(graphs)).double()
    for parameter in network.parameters():
        torch.nn.init.normal_(parameter, std=0.5)
    return network


def sage(backbone, states, index, weight, bonds, batch):
    for layer in backbone.layers:
        parameters = {"lin_l.weight": layer.neighbours.weight, "lin_l.bias": layer.root.bias}
        parameters["lin_r.weight"] = layer.root.weight
        conv = pyg.SAGEConv(states.shape[1], WIDTH)
        states = functional_call(conv, parameters, (states, index)).relu()
    return states


def gat(backbone, states, index, weight, bonds, batch):
    for layer in backbone.layers:
        parameters = {"lin.weight": layer.linear.weight, "bias": layer.bias}
        parameters |= {"att_src": layer.sender[None], "att_dst": layer.receiver[None]}
        if bonds is not None:
            parameters["lin_edge.weight"] = layer.bonds.table.weight.repeat_interleave(2, dim=0)
            parameters["att_edge"] = torch.full((1, 4, 2), 0.5).double()
        edge_dim = None if bonds is None else bonds.shape[1]
        conv = pyg.GATConv(states.shape[1], 2, heads=4, edge_dim=edge_dim, fill_value=0.0)
        states = functional_call(conv, parameters, (states, index, bonds)).relu()
    return states


def appnp(backbone, states, index, weight, bonds, batch):
    start = backbone.second(backbone.first(states).relu())
    return pyg.APPNP(backbone.hops, 0.1)(start, index, weight).relu()


def _gin_conv(layer, perceptron, bonds, epsilon=0.0):
    conv = (pyg.GINConv if bonds is None else pyg.GINEConv)(lambda states: perceptron(states))
    conv.eps = epsilon + torch.zeros(1)
    return conv, {} if bonds is None else {"edge_attr": layer.bonds(bonds)}


def gps(backbone, states, index, weight, bonds, batch):
    """One call of `GPSConv` for the whole batch, around PyG's own convolution."""
    states = backbone.first(states)
    for layer in backbone.layers:
        perceptron = torch.nn.Sequential(layer.local.first, torch.nn.ReLU(), layer.local.second)
        conv, edges = _gin_conv(layer.local, perceptron, bonds)
        ours, layer.gps.conv = layer.gps.conv, conv
        states = layer.gps(states, index, batch, **edges)
        layer.gps.conv = ours
    return states


def gin_vn(backbone, states, index, weight, bonds, batch):
    virtual = 0
    for level, layer in enumerate(backbone.layers):
        perceptron = torch.nn.Sequential(layer.first, layer.inner, torch.nn.ReLU(), layer.second)
        conv, edges = _gin_conv(layer, perceptron, bonds, layer.epsilon)
        states = layer.outer(conv(states, index, **edges))
        if level < backbone.hops - 1:
            virtual = backbone.updates[level](pyg.global_add_pool(states.relu(), batch) + virtual)
            states = states.relu() + virtual[batch]
    return states


def pyg_logits(network, graphs, layers):
    arcs = graphs.topology.arcs()
    states, bonds = torch.from_numpy(graphs.nodes.dense()).double(), None
    if graphs.bonds is not None:
        states = network.atoms(states)
        bonds = torch.from_numpy(graphs.bonds.dense()[arcs.edge]).double()
    weight = torch.from_numpy(graphs.topology.edge_weights[arcs.edge]).double()
    index, batch = torch.from_numpy(np.stack(arcs[:2])), torch.tensor(graphs.topology.graph_of_node)
    states = layers(network.backbone, states, index, weight, bonds, batch)
    return network.head(pyg.global_mean_pool(states, batch))


def and_gradients(network, logits):
    return [logits, *torch.autograd.grad(logits.cos().sum(), [*network.parameters()])]


@pytest.mark.parametrize(
    ("layers", "kind"),
    [
        (sage, {"loops": True}),
        (sage, {"count": 30, "largest": 40}),
        (gps, {"count": 12, "largest": 80}),
        (gps, {"bonds": True}),
        (gin_vn, {"count": 12}),
        (gin_vn, {"count": 12, "bonds": True}),
        (gat, {"loops": True}),
        (gat, {"bonds": True}),
        (appnp, {"weighted": True, "loops": True}),
        (appnp, {"count": 30, "largest": 40}),
    ],
)
@settings(max_examples=5)
@given(seed=seeds)
def test_outputs_and_gradients_equal_pyg(layers, kind, seed):
    graphs = random_graphs(seed, **kind)
    network = network_for(graphs, layers.__name__.replace("_", "-"), seed)
    theirs = and_gradients(network, pyg_logits(network, graphs, layers))
    for layout in LAYOUTS:
        ours = and_gradients(network, network(network.packer(layout).pack(graphs)))
        torch.testing.assert_close(ours, theirs, rtol=1e-6, atol=1e-7)


@pytest.mark.parametrize("backbone", BACKBONES)
def test_weights_and_bonds_count_in_every_layout(backbone):
    graphs = random_graphs(4, count=12, weighted=True, bonds=True, loops=True)
    unweighted = replace(graphs, topology=replace(graphs.topology, weights=None))
    other_bonds = replace(graphs, bonds=Features(graphs.bonds.table, 1 - graphs.bonds.kinds))
    network = network_for(graphs, backbone)
    expected = network(network.packer("general").pack(graphs))
    for packer in map(network.packer, LAYOUTS):
        torch.testing.assert_close(network(packer.pack(graphs)), expected)
        for changed in (unweighted, other_bonds):
            assert not torch.allclose(network(packer.pack(changed)), expected)


@pytest.mark.parametrize("backbone", BACKBONES)
@pytest.mark.parametrize("bonds", [False, True])
def test_a_mask_acts_as_a_weight_and_every_intervention_gets_a_gradient(backbone, bonds):
    graphs = random_graphs(2, count=10, bonds=bonds)
    weights = np.random.default_rng(0).choice(np.float32([0, 0.5, 1]), len(graphs.topology.edges))
    weighted = replace(graphs, topology=replace(graphs.topology, weights=weights))
    network = network_for(graphs, backbone)
    batch = network.packer("general").pack(graphs)
    arcs = torch.from_numpy(weights).double()[batch.hops[0].arcs.edge].requires_grad_()
    nodes, inputs, hidden = (torch.ones(len(batch.x), 1).double().requires_grad_() for _ in "nih")
    logits = network(batch, Intervention(inputs.mul, hidden.mul, nodes[:, 0], arcs))
    gradients = torch.autograd.grad(logits.sin().sum(), [arcs, nodes, inputs, hidden])
    assert all(0 < gradient.abs().sum() < torch.inf for gradient in gradients)
    plain = network(network.packer().pack(weighted.keep_edges(weights > 0)))
    torch.testing.assert_close(logits, plain)


@pytest.mark.parametrize("layout", ["merged", "packed"])
@pytest.mark.parametrize(
    "backbone", [name for name, kind in BACKBONES.items() if not kind.needs_arcs]
)
@pytest.mark.parametrize("seed", range(3))
def test_full_matrices_give_what_the_arcs_give(monkeypatch, seed, backbone, layout):
    monkeypatch.setattr(packing, "BLOCK_EDGES", 10)
    monkeypatch.setattr(packing, "BLOCK_FILL", 0)
    graphs = random_graphs(seed, count=12, weighted=True, loops=True)
    network = network_for(graphs, backbone, seed)
    blocks, arcs = (network.packer(one).pack(graphs) for one in (layout, "general"))
    assert isinstance(getattr(blocks.hops[0], "hop", blocks.hops[0]), BlockHop)
    torch.testing.assert_close(*(and_gradients(network, network(b)) for b in (blocks, arcs)))


def test_only_large_dense_weighted_batches_get_full_matrices():
    def has_blocks(graphs, weighted=True):
        graphs = encoded(graphs)
        weights = graphs.topology.edge_weights if weighted else None
        graphs = replace(graphs, topology=replace(graphs.topology, weights=weights))
        return isinstance(network_for(graphs, "gcn").packer().pack(graphs).hops[-1], BlockHop)

    assert has_blocks(dense_set(8, 200))
    assert not has_blocks(dense_set(8, 200), weighted=False)
    assert not has_blocks(dense_set(256, 20))
    assert not has_blocks(sparse_set(100, 300, degree=10))
