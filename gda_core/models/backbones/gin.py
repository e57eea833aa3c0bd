"""The graph isomorphism network (Xu et al., 2019): PyG's `GINConv`, or `GINEConv` with bonds."""

import torch
from torch import Tensor, nn

from gda_core.models.backbones.base import Backbone, BondEmbedding
from gda_core.models.batch import ArcList, Hop, Pool


class GINLayer(nn.Module):
    def __init__(self, inputs: int, width: int, bond_inputs: int) -> None:
        super().__init__()
        self.first = nn.Linear(inputs, width)
        self.second = nn.Linear(width, width)
        self.bonds = BondEmbedding(bond_inputs, inputs)

    def forward(self, states: Tensor, hop: Hop, bonds: Tensor | None) -> Tensor:
        if bonds is None:
            # The sum is linear, so the weights can come first, where rows are fewer and narrower.
            hidden = hop.spread(states @ self.first.weight.T).add_(self.first.bias)
        else:
            hidden = self.first(hop.spread(states, self.bonds(bonds)))
        return self.second(hidden.relu_())


class NodeNorm(nn.BatchNorm1d):
    """Batch normalisation over nodes, where one state may stand for many nodes."""

    running_mean: Tensor
    running_var: Tensor
    momentum: float

    def over(self, states: Tensor, pool: Pool) -> Tensor:
        if not self.training or (pool.per_node and len(states) > 1):
            return self(states)
        mean = pool.shares @ states
        centred = states - mean
        variance = pool.shares @ (centred * centred)
        with torch.no_grad():
            nodes = len(pool.state_of_node)
            # Through `data`, as torch's own pass does, so that earlier passes keep their gradients.
            self.running_mean.data.lerp_(mean, self.momentum)
            self.running_var.data.lerp_(variance * (nodes / max(nodes - 1, 1)), self.momentum)
        return torch.addcmul(self.bias, centred, self.weight * (variance + self.eps).rsqrt())


class GIN(Backbone):
    """With one batch normalisation before the readout, as in the code of GMM-GDA."""

    title = "GIN"

    def __init__(self, inputs: int, width: int, depth: int, bond_inputs: int) -> None:
        super().__init__(inputs, width, depth, bond_inputs)
        self.norm = NodeNorm(width)

    def make_layer(self, inputs: int, width: int, bond_inputs: int) -> nn.Module:
        return GINLayer(inputs, width, bond_inputs)

    @staticmethod
    def coefficients(arcs: ArcList) -> tuple[Tensor, Tensor]:
        return arcs.weight, arcs.weight.new_ones(arcs.nodes)

    def finish(self, states: Tensor, pool: Pool) -> Tensor:
        return self.norm.over(states, pool)
