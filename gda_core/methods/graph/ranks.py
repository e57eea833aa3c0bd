"""Ordering and counting the nodes of many graphs at once."""

import numpy as np

from gda_core.data.topology import Topology, offsets, ranges


def ranks(shape: Topology, keys: np.ndarray) -> np.ndarray:
    """(nodes,): each node's place within its graph, from 0, by rising key in [0, 1]."""
    owners = shape.graph_of_node
    places = np.empty(shape.n_nodes, dtype=np.int64)
    places[np.argsort(owners + keys / 2)] = np.arange(shape.n_nodes) - shape.node_starts[owners]
    return places


def lowest(shape: Topology, keys: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """(nodes,) bool: in each graph, so many nodes with the lowest keys in [0, 1), but never all.

    A graph has as many buckets as nodes. Only the bucket in which its count ends is sorted.
    """
    sizes, starts = shape.node_counts, shape.node_starts[:-1]
    buckets = (keys * sizes.repeat(sizes)).astype(np.int64) + starts.repeat(sizes)
    before = offsets(np.bincount(buckets))
    last = before.searchsorted(starts + counts, side="right") - 1
    beyond = buckets - last.repeat(sizes)
    chosen, unsure = beyond < 0, np.flatnonzero(beyond == 0)
    unsure = unsure[np.lexsort((keys[unsure], buckets[unsure]))]
    firsts = buckets[unsure].searchsorted(last)
    chosen[unsure[ranges(firsts, starts + counts - before[last])]] = True
    return chosen


def share_of(share: float, counts: np.ndarray | int) -> np.ndarray:
    """⌊share · count⌋. The nudge keeps 0.29 · 100 from rounding down to 28."""
    return np.floor(share * counts + 1e-9).astype(np.int64)


def random_roots(shape: Topology, rng: np.random.Generator) -> np.ndarray:
    """(graphs,): one node of each graph."""
    return shape.node_starts[:-1] + rng.integers(shape.node_counts)
