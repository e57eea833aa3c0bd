"""OGB's GIN with a virtual node (Gilmer et al., 2017; Hu et al., 2020)."""

from collections.abc import Sequence

from torch import Tensor, nn

from gda_core.models.backbones.base import Change
from gda_core.models.backbones.deep_gin import DeepGIN
from gda_core.models.batch import Hop, Pooling
from gda_core.models.norms import RowNorm


class VirtualNodeGIN(DeepGIN):
    """Between two layers, each graph's virtual node sums the node states and is added to each."""

    title = "GIN-VN"
    needs_arcs = True  # Equal nodes of different graphs no longer have equal states.

    def __init__(self, inputs: int, width: int, depth: int, bond_inputs: int) -> None:
        super().__init__(inputs, width, depth, bond_inputs)
        self.updates = nn.ModuleList(
            nn.Sequential(
                nn.Linear(width, 2 * width, bias=False),
                RowNorm(2 * width),
                nn.ReLU(),
                nn.Linear(2 * width, width, bias=False),
                RowNorm(width),
                nn.ReLU(),
            )
            for _ in range(depth - 1)
        )

    def forward(
        self,
        states: Tensor,
        hops: Sequence[Hop],
        bonds: Tensor | None,
        pool: Pooling,
        after_first: Change | None = None,
    ) -> Tensor:
        virtual = states.new_zeros(len(pool.sizes), self.outputs)
        for level, (layer, hop) in enumerate(zip(self.layers, hops, strict=True)):
            states = layer(states, hop, bonds, pool)
            if level == 0 and after_first is not None:
                states = after_first(states)
            if level < len(self.updates):
                states = states.relu()
                virtual = self.updates[level](pool.read(states, "sum") + virtual)
                states = states + virtual.index_select(0, pool.graph_of_node)
            states = self.dropped_out(states)
        return states
