"""The GIN of the OGB and GOOD benchmarks, which AIA and its baselines are built on."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from gda_core.models.backbones.base import Backbone, BondEmbedding, Change
from gda_core.models.backbones.gin import GIN
from gda_core.models.batch import Hop, Pooling
from gda_core.models.norms import NodeNorm


class DeepGINLayer(nn.Module):
    """`GINConv` or `GINEConv` with a learned ε, and batch norm inside and after its perceptron."""

    def __init__(self, inputs: int, width: int, bond_inputs: int) -> None:
        super().__init__()
        self.epsilon = nn.Parameter(torch.zeros(1))
        self.bonds = BondEmbedding(bond_inputs, inputs)
        # A bias in front of a batch norm would cancel.
        self.first, self.inner = nn.Linear(inputs, 2 * width, bias=False), NodeNorm(2 * width)
        self.second, self.outer = nn.Linear(2 * width, width, bias=False), NodeNorm(width)

    def forward(self, states: Tensor, hop: Hop, bonds: Tensor | None, pool: Pooling) -> Tensor:
        summed = hop.propagate(states, self.bonds(bonds)).addcmul(hop.own(states), self.epsilon)
        hidden = self.inner.over(self.first(summed), pool).relu_()
        return self.outer.over(self.second(hidden), pool)


class DeepGIN(Backbone):
    title = "GIN-BN"
    coefficients = staticmethod(GIN.coefficients)

    def make_layer(self, inputs: int, width: int, bond_inputs: int) -> nn.Module:
        return DeepGINLayer(inputs, width, bond_inputs)

    def forward(
        self,
        states: Tensor,
        hops: Sequence[Hop],
        bonds: Tensor | None,
        pool: Pooling,
        after_first: Change | None = None,
    ) -> Tensor:
        for level, (layer, hop) in enumerate(zip(self.layers, hops, strict=True), start=1):
            states = layer(states, hop, bonds, pool.after(hop))
            if level == 1 and after_first is not None:
                states = after_first(states)
            states = self.dropped_out(states.relu_() if level < self.hops else states)
        return states
