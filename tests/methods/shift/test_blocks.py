"""The blocks that the methods against shift are built from."""

import math
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch import nn
from torch_geometric import nn as pyg

from gda_core.methods.registry import METHODS
from gda_core.methods.shift.dir import DIR
from gda_core.methods.shift.parts import Part, top_share
from gda_core.models.backbones import BACKBONES
from gda_core.models.network import Architecture, Dimensions, Network
from gda_core.models.norms import RowNorm, dropped, statistics_kept
from gda_core.models.sparse import Pattern
from gda_core.models.stack import Masking, Masks, Stack, Stacked, arcs_of, both_ways, size_gap
from tests.graphs import TWO_CLASSES, random_graphs, seeds
from tests.shifting import ARCHITECTURE, built, motifs


def general(graphs):
    return Stacked(2, TWO_CLASSES, 0).double().packer().pack(graphs)


def pyg_states(network, graphs):
    arcs = graphs.topology.arcs()
    states, index = torch.tensor(graphs.nodes.dense()).double(), torch.tensor(np.stack(arcs[:2]))
    states = states if network.atoms is None else network.atoms(states)
    for level, layer in enumerate(network.backbone.layers, start=1):
        if graphs.bonds is None:
            summed = pyg.GINConv(nn.Identity())(states, index)
        else:
            bonds = layer.bonds(torch.tensor(graphs.bonds.dense()[arcs.edge]).double())
            summed = pyg.GINEConv(nn.Identity())(states, index, bonds)
        mlp = nn.Sequential(layer.first, layer.inner, nn.ReLU(), layer.second, layer.outer)
        states = mlp(summed + layer.epsilon * states)
        states = states.relu() if level < network.backbone.hops else states
    return states


@pytest.mark.parametrize("layout", ["merged", "packed", "general"])
@settings(max_examples=6)
@given(seed=seeds, bonds=st.booleans())
def test_the_deep_gin_equals_pyg_in_training(layout, seed, bonds):
    graphs = random_graphs(seed, count=12, bonds=bonds)
    torch.manual_seed(seed)
    network = Network(replace(ARCHITECTURE, depth=3), Dimensions.of(graphs)).double()
    for weight in network.parameters():
        nn.init.normal_(weight, std=0.5)
    owners = torch.tensor(graphs.topology.graph_of_node)
    theirs = network.head(pyg.global_mean_pool(pyg_states(network, graphs), owners))
    ours = network(network.packer(layout).pack(graphs))
    results = [
        (x, torch.autograd.grad(x.cos().sum(), [*network.parameters()])) for x in (ours, theirs)
    ]
    torch.testing.assert_close(*results, rtol=1e-5, atol=1e-6)


def test_node_dropout_never_meets_merged_states():
    graphs = motifs()
    network = Network(replace(ARCHITECTURE, node_dropout=0.5), Dimensions.of(graphs))
    assert network.packer().layout == "packed"
    assert network.eval().packer().layout == "merged"
    thinned = dropped(torch.ones(20_000), 0.25, training=True)
    assert (thinned == 0).float().mean() == pytest.approx(0.25, abs=0.02)
    assert thinned.mean() == pytest.approx(1, abs=0.03)


@settings(max_examples=10)
@given(seed=seeds)
def test_a_pattern_multiplies_like_a_dense_matrix_to_the_second_derivative(seed):
    torch.manual_seed(seed)
    rows, columns = (torch.rand(6, 6) < 0.4).nonzero().flip(0).T
    values, dense = (torch.randn(s).double().requires_grad_() for s in (len(rows), (6, 3)))
    matrix = torch.zeros(6, 6).double().index_put((rows, columns), values)
    pattern = Pattern(rows, columns, 6)
    torch.testing.assert_close(pattern.times(values, dense), matrix @ dense)
    assert torch.autograd.gradgradcheck(pattern.times, (values, dense), fast_mode=True)
    assert torch.autograd.gradcheck(pattern.times, (values, dense), fast_mode=True)


@pytest.mark.parametrize("backbone", BACKBONES)
@pytest.mark.parametrize("bonds", [False, True])
def test_a_weight_of_one_changes_nothing_and_zero_deletes_the_edge(backbone, bonds):
    graphs = random_graphs(3, count=10, bonds=bonds)
    stack = Stack(Architecture(backbone, width=4), Dimensions.of(graphs), 2).double().eval()
    batch, keep = general(graphs), np.arange(len(graphs.topology.edges)) % 3 > 0
    ones = Masks(torch.ones(len(batch.x)), torch.ones(len(arcs_of(batch).edge)))
    torch.testing.assert_close(stack(batch, masks=ones), stack(batch))
    zeroed = Masks(arcs=torch.tensor(keep)[arcs_of(batch).edge].double())
    torch.testing.assert_close(stack(batch, masks=zeroed), stack(general(graphs.keep_edges(keep))))


@given(seed=seeds, share=st.sampled_from([0.05, 0.3, 0.7, 1.0]))
def test_the_top_share_is_that_of_each_graph(seed, share):
    rng = np.random.default_rng(seed)
    graphs, scores = rng.integers(5, size=40), rng.permutation(40).astype(float)
    chosen = top_share(torch.tensor(scores), torch.tensor(graphs), 6, share).numpy()
    for graph in range(6):
        own = sorted(scores[graphs == graph], reverse=True)
        wanted = own[: math.ceil(round(share * len(own), 6))]
        assert sorted(scores[chosen & (graphs == graph)], reverse=True) == wanted


def test_a_part_left_in_place_equals_the_subgraph_cut_out():
    graphs = motifs()
    network, batch = built(DIR(), graphs)
    keep = np.random.default_rng(0).random(len(graphs.topology.edges)) < 0.5
    present = graphs.keep_edges(keep).topology.degrees > 0
    states = torch.randn(len(present), ARCHITECTURE.width).double()
    part = Part(torch.tensor(keep)[arcs_of(batch).edge].double(), torch.tensor(present).double())
    cut = general(graphs.keep_edges(keep).keep_nodes(present))
    expected = cut.pool.read(network.encoder(cut, states[present]), "mean")
    torch.testing.assert_close(network.encode(batch, states, part), expected)
    nothing = Part(0 * part.weights, 0 * part.present)
    assert network.encode(batch, states, nothing).equal(torch.zeros_like(expected))


def test_the_size_gap_leaves_out_graphs_without_entries():
    mask, graphs = torch.tensor([0.2, 0.4, 1.0]), torch.tensor([0, 0, 2])
    assert size_gap(mask, graphs, 4, 0.5) == pytest.approx((0.2 + 0.5) / 2)
    assert size_gap(mask[:0], graphs[:0], 4, 0.5) == 0


def test_both_ways_pairs_each_arc_with_its_reverse():
    arcs = arcs_of(general(random_graphs(1, loops=True)))
    values = torch.rand(len(arcs.edge))
    of = dict(
        zip(zip(arcs.source.tolist(), arcs.target.tolist(), strict=True), values, strict=True)
    )
    expected = [(value + of[b, a]) / 2 for (a, b), value in of.items()]
    torch.testing.assert_close(both_ways(values, arcs), torch.stack(expected))


def test_kept_statistics_stay_and_a_single_row_is_normalised():
    norm = RowNorm(2)
    with statistics_kept(norm):
        assert norm(torch.randn(9, 2) + 5).mean().abs() < 1e-5
    assert not norm.running_mean.any()
    torch.testing.assert_close(norm(torch.ones(1, 2)), torch.ones(1, 2))
    norm(torch.randn(9, 2) + 5)
    assert norm.running_mean.all()


SHIFT_METHODS = [kind for kind in METHODS.values() if ".shift." in kind.__module__]


@pytest.mark.parametrize("kind", [METHODS["none"], *SHIFT_METHODS], ids=lambda kind: kind.name)
def test_predictions_ignore_the_numbering_and_the_rest_of_the_batch(kind):
    graphs = motifs(5)
    network, batch = built(kind(), graphs)
    assert isinstance(network, Masking) == kind.draws_masks
    graph, order = graphs[3], np.random.default_rng(0).permutation(len(graphs[3].x))
    renumbered = replace(graph, x=graph.x[np.argsort(order)], edges=np.sort(order[graph.edges]))
    alone = network.packer().pack(type(graphs).of([renumbered], graphs.task))
    torch.testing.assert_close(network.eval()(alone)[0], network(batch)[3])
