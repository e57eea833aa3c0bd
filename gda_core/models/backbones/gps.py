"""The GPS graph transformer (Rampášek et al., 2022), on PyG's `GPSConv`."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from gda_core.models.backbones.base import Backbone, Change
from gda_core.models.backbones.gin import GINLayer
from gda_core.models.batch import Hop, Pooling

MOST_HEADS = 4
SMALLEST_PADDING = 32


Padded = tuple[Tensor, Tensor]
"""For some graphs, as (graphs, most nodes): their nodes, and which of those are only padding."""


class GPSLayer(nn.Module):
    """GIN's messages beside attention over each whole graph, with layer normalisation."""

    def __init__(self, width: int, bond_inputs: int) -> None:
        from torch_geometric.nn import GPSConv  # Importing PyG takes seconds.

        super().__init__()
        self.local = GINLayer(width, width, bond_inputs)
        heads = math.gcd(width, MOST_HEADS)
        norm = {"norm": "layer_norm", "norm_kwargs": {"mode": "node"}}
        self.gps = GPSConv(width, None, heads, **norm)

    def forward(
        self,
        states: Tensor,
        hop: Hop,
        bonds: Tensor | None,
        groups: Sequence[Padded],
    ) -> Tensor:
        """`GPSConv.forward`, with padding whose sizes are known without waiting for a GPU."""
        gps, attended = self.gps, states
        for nodes, padding in groups:
            padded = states[nodes]
            heard = gps.attn(padded, padded, padded, padding, need_weights=False)[0]
            heard = heard.masked_fill(padding[:, :, None], 0)
            attended = attended.index_add(0, nodes.flatten(), heard.flatten(0, 1))
        both = gps.norm1(states + self.local(states, hop, bonds)) + gps.norm2(attended)
        return gps.norm3(both + gps.mlp(both))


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
        pool: Pooling,
        after_first: Change | None = None,
    ) -> Tensor:
        states, groups = self.first(states), _by_size(pool)
        for level, (layer, hop) in enumerate(zip(self.layers, hops, strict=True)):
            states = layer(states, hop, bonds, groups)
            if level == 0 and after_first is not None:
                states = after_first(states)
            states = self.dropped_out(states)
        return states


def _by_size(pool: Pooling) -> list[Padded]:
    """Graphs of like size together.

    Attention pads all graphs to the largest, so one giant would otherwise slow its whole batch.
    """
    sizes = pool.sizes[:, 0].long()
    known = np.sort(sizes.cpu().numpy() if pool.node_counts is None else pool.node_counts)
    octaves = np.ceil(np.log2(known.clip(min=SMALLEST_PADDING)))
    starts, order, groups = sizes.cumsum(0) - sizes, sizes.argsort(), []
    for octave in np.unique(octaves):
        first, last = np.flatnonzero(octaves == octave)[[0, -1]].tolist()
        graphs = order[first : last + 1, None]
        places = torch.arange(int(known[last]), device=sizes.device)
        padding = places >= sizes[graphs]
        groups.append((starts[graphs] + places.masked_fill(padding, 0), padding))
    return groups
