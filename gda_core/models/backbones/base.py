"""The layer stack, written once. A backbone supplies its layer and its coefficients."""

from collections.abc import Callable, Sequence
from typing import ClassVar

from torch import Tensor, nn

from gda_core.models.batch import Hop, Pooling, plain_sum
from gda_core.models.norms import dropped

Change = Callable[[Tensor], Tensor]


class Backbone(nn.Module):
    """Node inputs to node states. Each layer is called with states, a hop and the bond table."""

    title: ClassVar[str]
    needs_arcs: ClassVar[bool] = False
    """Whether the layers work arc by arc, as attention does, and so need the general layout."""
    symmetric: ClassVar[bool] = True
    """Whether an arc and its reverse have the same coefficient."""
    coefficients = staticmethod(plain_sum)
    """Gives the factor of each arc's message, and the factor of each node's own state."""

    def __init__(self, inputs: int, width: int, depth: int, bond_inputs: int) -> None:
        super().__init__()
        self.hops, self.outputs = depth, width
        self.dropout = 0.0
        self.layers = nn.ModuleList(
            self.make_layer(width if level else inputs, width, bond_inputs)
            for level in range(depth)
        )

    def make_layer(self, inputs: int, width: int, bond_inputs: int) -> nn.Module:
        raise NotImplementedError

    def forward(
        self,
        states: Tensor,
        hops: Sequence[Hop],
        bonds: Tensor | None,
        pool: Pooling,
        after_first: Change | None = None,
    ) -> Tensor:
        for level, (layer, hop) in enumerate(zip(self.layers, hops, strict=True)):
            states = layer(states, hop, bonds)
            if level == 0 and after_first is not None:
                states = after_first(states)
            states = self.dropped_out(states.relu_())
        return states

    def dropped_out(self, states: Tensor) -> Tensor:
        return dropped(states, self.dropout, self.training)

    def finish(self, states: Tensor, pool: Pooling) -> Tensor:
        """The last step of the node states, after `forward`."""
        return states

    def read(self, states: Tensor, pool: Pooling, readout: str) -> Tensor:
        """Finish the states and read them out, which a backbone may do as one step."""
        return pool.read(self.finish(states, pool), readout)


def glorot(inputs: int, outputs: int) -> nn.Linear:
    """A linear map without bias, Xavier-uniform as in PyG's convolutions and OGB's embeddings."""
    linear = nn.Linear(inputs, outputs, bias=False)
    nn.init.xavier_uniform_(linear.weight)
    return linear


class BondEmbedding(nn.Module):
    """One layer's vector for each kind of bond, or None for data without bonds."""

    def __init__(self, bond_inputs: int, width: int) -> None:
        super().__init__()
        self.table = glorot(bond_inputs, width) if bond_inputs else None

    def forward(self, bonds: Tensor | None) -> Tensor | None:
        return None if self.table is None else self.table(bonds)
