"""GraphConv (Morris et al., 2019) with layer normalisation: the network of `gda fit`.

It was chosen by cross-validation within the training parts of ESOL, FreeSolv, BACE and BBBP.
"""

import torch
from torch import Tensor, nn

from gda_core.models.backbones.base import Backbone, BondEmbedding
from gda_core.models.batch import EdgeIndex, Hop, Pooling

USUAL_NODES = 20


class GraphConvLayer(nn.Module):
    """A node and its neighbours have weights of their own."""

    def __init__(self, inputs: int, width: int, bond_inputs: int) -> None:
        super().__init__()
        self.own, self.near = nn.Linear(inputs, width), nn.Linear(inputs, width, bias=False)
        self.bonds, self.norm = BondEmbedding(bond_inputs, inputs), nn.LayerNorm(width)

    def forward(self, states: Tensor, hop: Hop, bonds: Tensor | None) -> Tensor:
        near = self.near(hop.propagate(states, self.bonds(bonds)))
        return self.norm(hop.own(self.own(states)) + near)


class GraphConv(Backbone):
    title = "GraphConv"

    def __init__(self, inputs: int, width: int, depth: int, bond_inputs: int) -> None:
        super().__init__(inputs, width, depth, bond_inputs)
        self.mix = nn.Linear(2 * width, width)

    def make_layer(self, inputs: int, width: int, bond_inputs: int) -> nn.Module:
        return GraphConvLayer(inputs, width, bond_inputs)

    @staticmethod
    def coefficients(arcs: EdgeIndex) -> tuple[Tensor, Tensor]:
        return arcs.weight / 2, arcs.weight.new_zeros(arcs.nodes)

    def read(self, states: Tensor, pool: Pooling, readout: str) -> Tensor:
        """The readout and the sum, since some properties grow with the graph and others do not."""
        total = pool.sums @ states
        first = total / pool.sizes if readout == "mean" else pool.read(states, readout)
        return self.mix(torch.cat([first, total / USUAL_NODES], dim=1)).relu()
