"""The graph convolutional network (Kipf and Welling, 2017), equal to PyG's `GCNConv`."""

import torch
from torch import Tensor, nn

from gda_core.models.backbones.base import Backbone, BondEmbedding, glorot
from gda_core.models.batch import Hop, normalised_sum


class GCNLayer(nn.Module):
    """`models/backprop.py` mirrors `forward`. Change both, or train with gradients="autograd"."""

    def __init__(self, inputs: int, width: int, bond_inputs: int) -> None:
        super().__init__()
        self.linear = glorot(inputs, width)
        self.bias = nn.Parameter(torch.zeros(width))
        self.bonds = BondEmbedding(bond_inputs, width)

    def forward(self, states: Tensor, hop: Hop, bonds: Tensor | None) -> Tensor:
        return hop.propagate(self.linear(states), self.bonds(bonds)).add_(self.bias)


class GCN(Backbone):
    title = "GCN"
    coefficients = staticmethod(normalised_sum)

    def make_layer(self, inputs: int, width: int, bond_inputs: int) -> nn.Module:
        return GCNLayer(inputs, width, bond_inputs)
