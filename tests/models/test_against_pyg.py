"""PyG's layers define the right answer for every layout, in outputs and in gradients."""

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from torch import nn
from torch.func import functional_call
from torch_geometric import nn as pyg

from gda_core.models.network import Architecture, Dimensions, Intervention, Network
from tests.graphs import random_graphs, seeds

LAYOUTS = ["merged", "packed", "general"]


def network_for(graphs, seed=0, **architecture):
    torch.manual_seed(seed)
    network = Network(Architecture(width=5, dropout=0, **architecture), Dimensions.of(graphs))
    for parameter in network.parameters():
        nn.init.normal_(parameter, std=0.5)
    return network.double()


def pyg_logits(network, graphs):
    """The same parameters, pushed through PyG's own layers."""
    arcs = graphs.topology.arcs()
    index = torch.from_numpy(np.stack(arcs[:2]))
    weight = torch.from_numpy(graphs.topology.edge_weights[arcs.edge]).double()
    states = torch.from_numpy(graphs.nodes.dense()).double()
    if graphs.bonds is not None:
        states = network.atoms(states)
        bonds = torch.from_numpy(graphs.bonds.dense()[arcs.edge]).double()
    for layer in network.backbone.layers:
        if hasattr(layer, "linear"):
            parameters = {"lin.weight": layer.linear.weight, "bias": layer.bias}
            conv = pyg.GCNConv(states.shape[1], 5)
            states = functional_call(conv, parameters, (states, index, weight))
        else:
            conv = (pyg.GINConv if graphs.bonds is None else pyg.GINEConv)(nn.Identity())
            extra = () if graphs.bonds is None else (layer.bonds(bonds),)
            states = layer.second(layer.first(conv(states, index, *extra)).relu())
        states = states.relu()
    if norm := getattr(network.backbone, "norm", None):
        states = nn.functional.batch_norm(states, None, None, norm.weight, norm.bias, training=True)
    pool = getattr(pyg, f"global_{network.readout.replace('sum', 'add')}_pool")
    return network.head(pool(states, torch.from_numpy(graphs.topology.graph_of_node)))


def with_gradients(network, logits):
    return logits, torch.autograd.grad(logits.sin().sum(), list(network.parameters()))


CASES = {
    "gcn": ("gcn", {}),
    "gcn, weights and loops": ("gcn", {"weighted": True, "loops": True}),
    "gin": ("gin", {}),
    "gin, bonds": ("gin", {"bonds": True}),
    "gcn, sparse matrices": ("gcn", {"count": 30, "largest": 40}),
    "gin, sparse matrices": ("gin", {"count": 30, "largest": 40, "bonds": True}),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(("backbone", "kind"), CASES.values(), ids=CASES)
@settings(max_examples=6)
@given(seed=seeds)
def test_outputs_and_gradients_equal_pyg(layout, backbone, kind, seed):
    graphs = random_graphs(seed, **kind)
    readout = ["mean", "sum", "max"][seed % 3]
    network = network_for(graphs, seed, backbone=backbone, readout=readout, depth=1 + seed % 4)
    ours = with_gradients(network, network(network.packer(layout).pack(graphs)))
    theirs = with_gradients(network, pyg_logits(network, graphs))
    torch.testing.assert_close(ours, theirs, rtol=1e-6, atol=1e-7)


@pytest.mark.parametrize("backbone", ["gcn", "gin"])
@settings(max_examples=8)
@given(seed=seeds)
def test_layouts_agree_where_pyg_has_no_layer(backbone, seed):
    graphs = random_graphs(seed, weighted=True, bonds=True, loops=True)
    network = network_for(graphs, seed, backbone=backbone)
    merged, *others = (
        with_gradients(network, network(network.packer(layout).pack(graphs))) for layout in LAYOUTS
    )
    for other in others:
        torch.testing.assert_close(merged, other)


def test_merging_really_merges():
    graphs = random_graphs(0, count=40)
    network = network_for(graphs)
    assert len(network.node_states(network.packer().pack(graphs))) < graphs.topology.n_nodes / 2


def test_running_statistics_count_every_node():
    graphs = random_graphs(1, count=20)
    network, plain = network_for(graphs, backbone="gin"), nn.BatchNorm1d(5).double()
    network(network.packer("merged").pack(graphs))
    batch = network.packer("packed").pack(graphs)
    states = batch.x
    for layer, hop in zip(network.backbone.layers, batch.hops, strict=True):
        states = layer(states, hop, None).relu()
    plain(states)
    torch.testing.assert_close(network.backbone.norm.running_mean, plain.running_mean)
    torch.testing.assert_close(network.backbone.norm.running_var, plain.running_var)


@pytest.mark.parametrize("backbone", ["gcn", "gin"])
def test_a_zero_in_the_mask_deletes_the_edge_and_masks_get_gradients(backbone):
    graphs = random_graphs(2, count=10)
    keep = np.random.default_rng(0).random(len(graphs.topology.edges)) < 0.5
    network = network_for(graphs, backbone=backbone)
    batch = network.packer("general").pack(graphs)
    arcs = torch.from_numpy(keep).double()[batch.hops[0].arcs.edge].requires_grad_()
    nodes = torch.ones(len(batch.x), dtype=torch.float64, requires_grad=True)
    logits = network(batch, Intervention(arc_mask=arcs, node_mask=nodes))
    torch.testing.assert_close(logits, network(network.packer().pack(graphs.keep_edges(keep))))
    assert all(g.abs().sum() > 0 for g in torch.autograd.grad(logits.sin().sum(), [arcs, nodes]))


@pytest.mark.parametrize("layout", ["merged", "packed"])
def test_a_layout_that_cannot_take_a_mask_refuses_it(layout):
    graphs = random_graphs(2)
    network = network_for(graphs)
    with pytest.raises(ValueError, match="batch"):
        network(network.packer(layout).pack(graphs), Intervention(arc_mask=torch.ones(1)))


def test_the_sparse_product_has_a_second_derivative():
    graphs = random_graphs(3, count=30, largest=40)
    network = network_for(graphs, backbone="gin")
    parameters, results = list(network.parameters()), []
    for layout in ("merged", "general"):
        loss = network(network.packer(layout).pack(graphs)).sin().sum()
        first = torch.autograd.grad(loss, parameters, create_graph=True)
        results.append(torch.autograd.grad(sum(g.square().sum() for g in first), parameters))
    torch.testing.assert_close(*results)
