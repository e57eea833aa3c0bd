"""How much an augmenter changes Motif's true motif: ‖A − A′‖² + ‖X − X′‖² on its five nodes."""

import numpy as np

from gda_core.data.graphs import Graph
from gda_core.data.motif import MOTIF_NODES, MOTIFS

BEAM = 512


def tracked_damage(source: Graph, made: Graph, from_source: np.ndarray) -> float:
    """`from_source` names each new node's node in the source, or -1. A lost node is all zeros."""
    first = len(source.x) - MOTIF_NODES
    chosen = (from_source == np.arange(first, len(source.x))[:, None]).astype(np.float64)
    edges = source.adjacency()[first:, first:] - chosen @ made.adjacency() @ chosen.T
    return float(np.square(edges).sum() + np.square(source.x[first:] - chosen @ made.x).sum())


def masked_damage(source: Graph, made: Graph) -> float:
    """For a graph that has its source's nodes, under weights."""
    return tracked_damage(source, made, np.arange(len(made.x)))


def least_damage(made: Graph, features: np.ndarray) -> float:
    """For a graph with nodes of its own: the change on the five that best show its label's motif.

    `features` are those of a motif's node. The search keeps the best partial matches at each of
    its five steps, and five blank nodes stand in for any that are missing.
    """
    wanted = Graph(
        np.zeros((MOTIF_NODES, 1)), np.array([*MOTIFS.values()][made.y.argmax()]), made.y
    )
    motif, found = wanted.adjacency(), np.pad(made.adjacency(), (0, MOTIF_NODES))
    alone = np.square(np.pad(made.x, ((0, MOTIF_NODES), (0, 0))) - features).sum(axis=1)
    alone += found.diagonal() ** 2
    matches, costs = np.empty((1, 0), dtype=np.int64), np.zeros(1)
    for slot in range(MOTIF_NODES):
        gaps = found[matches] - motif[slot, :slot, None]
        grown = costs[:, None] + alone + 2 * np.square(gaps).sum(axis=1)
        np.put_along_axis(grown, matches, np.inf, axis=1)
        best = np.argsort(grown, axis=None, kind="stable")[:BEAM]
        earlier, node = np.divmod(best, len(found))
        matches, costs = np.column_stack([matches[earlier], node]), grown.ravel()[best]
    return float(costs[0])
