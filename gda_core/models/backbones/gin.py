"""The graph isomorphism network (Xu et al., 2019): PyG's `GINConv`, or `GINEConv` with bonds."""

from torch import Tensor, nn

from gda_core.models.backbones.base import Backbone, BondEmbedding
from gda_core.models.batch import Hop, Pooling
from gda_core.models.norms import NodeNorm


class GINLayer(nn.Module):
    """`models/backprop.py` mirrors `forward`. Change both, or train with gradients="autograd"."""

    def __init__(self, inputs: int, width: int, bond_inputs: int) -> None:
        super().__init__()
        self.first = nn.Linear(inputs, width)
        self.second = nn.Linear(width, width)
        self.bonds = BondEmbedding(bond_inputs, inputs)

    def forward(self, states: Tensor, hop: Hop, bonds: Tensor | None) -> Tensor:
        if bonds is None:
            # The sum is linear, so the weights can come first, where rows are fewer and narrower.
            hidden = hop.propagate(states @ self.first.weight.T).add_(self.first.bias)
        else:
            hidden = self.first(hop.propagate(states, self.bonds(bonds)))
        return self.second(hidden.relu_())


class GIN(Backbone):
    """With one batch normalisation before the readout, as in the code of GMM-GDA."""

    title = "GIN"

    def __init__(self, inputs: int, width: int, depth: int, bond_inputs: int) -> None:
        super().__init__(inputs, width, depth, bond_inputs)
        self.norm = NodeNorm(width)

    def make_layer(self, inputs: int, width: int, bond_inputs: int) -> nn.Module:
        return GINLayer(inputs, width, bond_inputs)

    def finish(self, states: Tensor, pool: Pooling) -> Tensor:
        return self.norm.over(states, pool)

    def read(self, states: Tensor, pool: Pooling, readout: str) -> Tensor:
        if self.training and readout == "mean":
            return self.norm.of_means(states, pool)
        return super().read(states, pool, readout)
