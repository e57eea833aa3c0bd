"""APPNP (Gasteiger et al., 2019): a perceptron, then the propagation of PyG's `APPNP`."""

from collections.abc import Sequence

from torch import Tensor, nn

from gda_core.models.backbones.base import Backbone, BondEmbedding, Change
from gda_core.models.backbones.gcn import GCN
from gda_core.models.batch import Hop, Pooling

TELEPORT = 0.1


class APPNP(Backbone):
    """The depth is the number of propagation steps, whose only weights are those of the bonds."""

    title = "APPNP"
    coefficients = staticmethod(GCN.coefficients)

    def __init__(self, inputs: int, width: int, depth: int, bond_inputs: int) -> None:
        super().__init__(inputs, width, depth, bond_inputs)
        self.first = nn.Linear(inputs, width)
        self.second = nn.Linear(width, width)

    def make_layer(self, inputs: int, width: int, bond_inputs: int) -> nn.Module:
        return BondEmbedding(bond_inputs, width)

    def forward(
        self,
        states: Tensor,
        hops: Sequence[Hop],
        bonds: Tensor | None,
        pool: Pooling,
        after_first: Change | None = None,
    ) -> Tensor:
        hidden = self.first(states)
        states = start = self.second((after_first(hidden) if after_first else hidden).relu())
        for embedding, hop in zip(self.layers, hops, strict=True):
            start = hop.own(start)
            states = hop.propagate(states, embedding(bonds)).lerp(start, TELEPORT)
        return self.dropped_out(states.relu())
