"""The graph attention network (Veličković et al., 2018), equal to PyG's `GATConv`."""

import math

import torch
from torch import Tensor, nn
from torch.nn.functional import leaky_relu

from gda_core.models.backbones.base import Backbone, BondEmbedding, glorot
from gda_core.models.batch import ArcHop, EdgeIndex

MOST_HEADS = 4
SLOPE = 0.2


class GATLayer(nn.Module):
    """The heads share the width. A bond adds to its arc's score, and a weight scales its odds."""

    def __init__(self, inputs: int, width: int, bond_inputs: int) -> None:
        super().__init__()
        heads = math.gcd(width, MOST_HEADS)
        self.linear = glorot(inputs, width)
        self.sender = nn.Parameter(nn.init.xavier_uniform_(torch.empty(heads, width // heads)))
        self.receiver = nn.Parameter(nn.init.xavier_uniform_(torch.empty_like(self.sender)))
        self.bias = nn.Parameter(torch.zeros(width))
        self.bonds = BondEmbedding(bond_inputs, heads)

    def forward(self, states: Tensor, hop: ArcHop, bonds: Tensor | None) -> Tensor:
        arcs, values = hop.arcs, self.linear(states).unflatten(1, self.sender.shape)
        sent, received = (values * self.sender).sum(dim=2), (values * self.receiver).sum(dim=2)
        scores = sent.index_select(0, arcs.source) + received.index_select(0, arcs.target)
        if arcs.bond is not None:
            scores = scores + self.bonds(bonds).index_select(0, arcs.bond)
        scores, own = leaky_relu(scores, SLOPE), leaky_relu(sent + received, SLOPE)

        with torch.no_grad():
            top = own.scatter_reduce(0, arcs.target[:, None].expand_as(scores), scores, "amax")
        of_arcs, of_nodes = hop.coefficients(arcs)
        odds = of_arcs[:, None] * (scores - top.index_select(0, arcs.target)).exp()
        own = of_nodes[:, None] * (own - top).exp()
        messages = odds[:, :, None] * values.index_select(0, arcs.source)
        total = (own[:, :, None] * values).index_add(0, arcs.target, messages)
        divisor = own.index_add(0, arcs.target, odds).clamp_min(1e-16)
        return (total / divisor[:, :, None]).flatten(1) + self.bias


class GAT(Backbone):
    title = "GAT"
    needs_arcs = True

    def make_layer(self, inputs: int, width: int, bond_inputs: int) -> nn.Module:
        return GATLayer(inputs, width, bond_inputs)

    @staticmethod
    def coefficients(arcs: EdgeIndex) -> tuple[Tensor, Tensor]:
        """The factors of the odds, before attention."""
        return arcs.weight, arcs.missing_loops
