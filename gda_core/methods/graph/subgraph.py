"""Subgraph: a connected piece of the graph, grown at random from one node."""

from dataclasses import dataclass

import numpy as np
import scipy.sparse

from gda_core.data.graphs import Graphs
from gda_core.data.topology import Topology
from gda_core.methods.graph.base import KeepsSomeNodes
from gda_core.methods.graph.ranks import random_roots, ranks, share_of
from gda_core.settings import setting


def grown(shape: Topology, sizes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """(nodes,) bool: in each graph, a piece grown by adding a uniform node of its frontier.

    Let each node wait an exponential time after its first neighbour has joined. Such waits have
    no memory, so the next node is uniform on the frontier, and the order of joining is that of
    the shortest paths. One search then serves all graphs.
    """
    from scipy.sparse.csgraph import dijkstra

    arcs, waits = shape.arcs(), rng.standard_exponential(shape.n_nodes)
    places = (arcs.source.astype(np.int32), arcs.target.astype(np.int32))
    delays = scipy.sparse.csr_array((waits[arcs.target], places), shape=(shape.n_nodes,) * 2)
    times = dijkstra(delays, indices=random_roots(shape, rng), min_only=True)
    reached = np.isfinite(times)
    order = ranks(shape, np.minimum(times / (times[reached].max() + 1), 1))
    return reached & (order < sizes[shape.graph_of_node])


def cropped(graphs: Graphs, most: int, rng: np.random.Generator) -> Graphs:
    """The graphs, each one above `most` nodes cut to a connected piece of at most that many."""
    shape = graphs.topology
    if (small := shape.node_counts <= most).all():
        return graphs
    piece = grown(shape, np.full(len(shape), most), rng)
    return graphs.keep_nodes(piece | small[shape.graph_of_node])


@dataclass(frozen=True)
class Subgraph(KeepsSomeNodes):
    name = "subgraph"
    title = "Subgraph"
    summary = (
        "Each time a graph is used, it is replaced by a connected piece grown from a random node. "
        "The piece keeps its features and the label. "
        "The method assumes that local structure carries the class."
    )
    citation = "You et al., 2020 (GraphCL)."
    departures = (
        "The piece grows from its whole frontier, whereas the authors' code never leaves the first "
        "node's neighbours. It keeps 80% of the nodes by default, since 20% is too little for "
        "small graphs. Degree features keep their original values."
    )

    size: float = setting(
        0.8, low=0.0, high=1.0, search=(0.5, 0.7, 0.8, 0.9), help="Share of nodes kept."
    )

    def kept(self, graphs: Graphs, rng: np.random.Generator) -> np.ndarray:
        shape = graphs.topology
        return grown(shape, share_of(self.size, shape.node_counts).clip(1), rng)
