"""The GPS graph transformer (Rampášek et al., 2022), on PyG's `GPSConv`."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from gda_core.models.backbones.base import Backbone, Change
from gda_core.models.backbones.gin import GINLayer
from gda_core.models.batch import Hop, Pool

MOST_HEADS = 4
SMALLEST_PADDING = 32


class _Precomputed(nn.Module):
    """Stands for the convolution inside `GPSConv`, since ours runs once for the whole batch."""

    def forward(self, states: Tensor, edge_index: None, local: Tensor) -> Tensor:
        return local


class GPSLayer(nn.Module):
    """GIN's messages beside attention over each whole graph, with layer normalisation."""

    def __init__(self, width: int, bond_inputs: int) -> None:
        from torch_geometric.nn import GPSConv  # Importing PyG takes seconds.

        super().__init__()
        self.local = GINLayer(width, width, bond_inputs)
        heads = math.gcd(width, MOST_HEADS)
        norm = {"norm": "layer_norm", "norm_kwargs": {"mode": "node"}}
        self.gps = GPSConv(width, _Precomputed(), heads, **norm)

    def forward(
        self,
        states: Tensor,
        hop: Hop,
        bonds: Tensor | None,
        groups: Sequence[tuple[Tensor, Tensor]],
    ) -> Tensor:
        local, outputs = self.local(states, hop, bonds), torch.zeros_like(states)
        for nodes, graphs in groups:
            attended = self.gps(states[nodes], None, graphs, local=local[nodes])
            outputs = outputs.index_copy(0, nodes, attended)
        return outputs


class GPS(Backbone):
    title = "GPS"
    needs_arcs = True

    def __init__(self, inputs: int, width: int, depth: int, bond_inputs: int) -> None:
        super().__init__(inputs, width, depth, bond_inputs)
        self.first = nn.Linear(inputs, width)

    def make_layer(self, inputs: int, width: int, bond_inputs: int) -> nn.Module:
        return GPSLayer(width, bond_inputs)

    def forward(
        self,
        states: Tensor,
        hops: Sequence[Hop],
        bonds: Tensor | None,
        pool: Pool,
        after_first: Change | None = None,
    ) -> Tensor:
        states, groups = self.first(states), _by_size(pool.graph_of_node)
        for level, (layer, hop) in enumerate(zip(self.layers, hops, strict=True)):
            states = layer(states, hop, bonds, groups)
            if level == 0 and after_first is not None:
                states = after_first(states)
            states = self.dropped_out(states)
        return states


def _by_size(graph_of_node: Tensor) -> list[tuple[Tensor, Tensor]]:
    """The nodes of graphs of like size, and their graphs numbered from 0.

    Attention pads all graphs to the largest, so one giant would otherwise slow its whole batch.
    """
    owners = graph_of_node.cpu()
    octaves = owners.bincount().clamp_min(SMALLEST_PADDING).log2().ceil()[owners]
    groups = []
    for octave in octaves.unique():
        nodes = (octaves == octave).nonzero()[:, 0]
        graphs = owners[nodes].unique(return_inverse=True)[1]
        groups.append((nodes.to(graph_of_node.device), graphs.to(graph_of_node.device)))
    return groups
