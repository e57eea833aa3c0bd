"""GraphSAGE with the mean (Hamilton et al., 2017), equal to PyG's `SAGEConv`."""

from torch import Tensor, nn

from gda_core.models.backbones.base import Backbone, BondEmbedding
from gda_core.models.batch import EdgeIndex, Hop


class SAGELayer(nn.Module):
    def __init__(self, inputs: int, width: int, bond_inputs: int) -> None:
        super().__init__()
        self.neighbours = nn.Linear(inputs, width, bias=False)
        self.root = nn.Linear(inputs, width)
        self.bonds = BondEmbedding(bond_inputs, width)

    def forward(self, states: Tensor, hop: Hop, bonds: Tensor | None) -> Tensor:
        mean = hop.propagate(self.neighbours(states), self.bonds(bonds))
        return mean + hop.own(self.root(states))


class SAGE(Backbone):
    title = "GraphSAGE"
    symmetric = False

    def make_layer(self, inputs: int, width: int, bond_inputs: int) -> nn.Module:
        return SAGELayer(inputs, width, bond_inputs)

    @staticmethod
    def coefficients(arcs: EdgeIndex) -> tuple[Tensor, Tensor]:
        """The weighted mean. The divisor is at least 1, so a lone edge fades with its weight."""
        totals = arcs.incoming(arcs.weight).clamp_min(1)
        return arcs.weight / totals.index_select(0, arcs.target), arcs.weight.new_zeros(arcs.nodes)
