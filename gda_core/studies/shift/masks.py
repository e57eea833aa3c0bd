"""A network's masks as arrays, how well they find Motif's motif, and the graphs that they make."""

from dataclasses import dataclass, replace

import numpy as np
import torch

from gda_core.data.graphs import Features, Graphs
from gda_core.data.motif import motif_nodes
from gda_core.data.topology import Topology
from gda_core.models.stack import Masking, Masks
from gda_core.training.scores import roc_area


@dataclass(frozen=True, eq=False)
class Mask:
    """Values from 0 to 1. None where the method masks no nodes, or no edges."""

    nodes: np.ndarray | None
    edges: np.ndarray | None
    """The mean of an edge's two directions."""


@torch.no_grad()
def masks_of(network: Masking, graphs: Graphs) -> dict[str, Mask]:
    edge = graphs.topology.arcs().edge

    def as_arrays(masks: Masks) -> Mask:
        nodes, arcs = (None if m is None else m.cpu().numpy() for m in (masks.nodes, masks.arcs))
        return Mask(nodes, None if arcs is None else np.bincount(edge, arcs) / np.bincount(edge))

    found = network.eval().masks(network.packer().pack(graphs))
    return {name: as_arrays(masks) for name, masks in found.items()}


def motif_auc(mask: Mask, shape: Topology) -> dict[str, float]:
    """For `nodes` and `edges`: the chance that one in a motif ranks above one outside."""
    inside = motif_nodes(shape)
    pairs = {"nodes": (mask.nodes, inside), "edges": (mask.edges, inside[shape.edges].all(axis=1))}
    return {kind: roc_area(own, true) for kind, (own, true) in pairs.items() if own is not None}


def masked(graphs: Graphs, mask: Mask) -> Graphs:
    """The graphs with their features and their edges' weights scaled by a mask."""
    shape, nodes = graphs.topology, graphs.nodes
    if mask.nodes is not None:
        nodes = Features.of(nodes.dense() * mask.nodes[:, None])
    if mask.edges is not None:
        shape = replace(shape, weights=(shape.edge_weights * mask.edges).astype(np.float32))
    return replace(graphs, topology=shape, nodes=nodes, smiles=None)
