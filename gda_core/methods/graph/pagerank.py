"""Personalised PageRank in many graphs at once, in time that grows in line with their size."""

import numpy as np
import scipy.sparse

from gda_core.data.topology import Topology
from gda_core.methods.graph.mixing import sparse_adjacency
from gda_core.methods.graph.ranks import ranks

RESTART = 0.15
WIDEST_BAND = 400
"""Factorising costs up to the square of the band for each node, and iterating a constant."""
FEW_CYCLES = 1000
RESIDUAL, FAINT = 1e-13, 1e-10
"""Where iterating stops, and the lowest score that it then gives reliably."""


class PageRank:
    """One sparse factorisation serves every root. Tangled graphs take conjugate gradients."""

    def __init__(self, shape: Topology) -> None:
        from scipy.sparse.csgraph import connected_components
        from scipy.sparse.linalg import splu

        identity = scipy.sparse.eye_array(shape.n_nodes)
        looped = sparse_adjacency(shape) + identity
        scale = scipy.sparse.diags_array(looped.sum(axis=1) ** -0.5)
        system = identity - (1 - RESTART) * (scale @ looped @ scale)
        self._iterated = tangled(shape)[shape.graph_of_node]
        self._tangled_system = system[self._iterated][:, self._iterated]
        if self._iterated.any():  # Their part of the factors becomes the identity.
            system = identity + scipy.sparse.diags_array(1.0 - self._iterated) @ (system - identity)
        # The system is positive definite, so it needs no pivoting.
        self._factors = splu(system.tocsc(), "MMD_AT_PLUS_A", 0, options={"SymmetricMode": True})
        components = connected_components(looped, directed=False)[1]
        self.shape = shape
        self.reach = np.bincount(components)[components]
        """(nodes,): the size of each node's component."""

    def scores(self, roots: np.ndarray) -> np.ndarray:
        """(nodes,), given one root in each graph."""
        scores, iterated = np.zeros(self.shape.n_nodes), self._iterated
        scores[roots] = RESTART
        scores = self._factors.solve(scores)
        if iterated.any():
            scores[iterated] = self._iterate(scores[iterated])
        return scores

    def ranks(self, roots: np.ndarray) -> np.ndarray:
        # Scores fall exponentially with distance, so only their logarithms keep far nodes apart.
        return ranks(self.shape, np.log(self.scores(roots).clip(1e-300, 1)) / np.log(1e-300))

    def _iterate(self, start: np.ndarray) -> np.ndarray:
        """Nodes whose scores are too faint to tell apart are put in order of distance."""
        from scipy.sparse.csgraph import dijkstra
        from scipy.sparse.linalg import cg

        scores = cg(self._tangled_system, start, rtol=0, atol=RESIDUAL)[0]
        if (faint := scores < FAINT).any():
            links, roots = abs(self._tangled_system), np.flatnonzero(start)
            hops = dijkstra(links, indices=roots, unweighted=True, min_only=True)
            scores[faint] = FAINT / (1 + hops[faint])
        return scores


def tangled(shape: Topology) -> np.ndarray:
    """(graphs,) bool: those whose factors would fill up, as large random graphs' do.

    The others are nearly trees, or have an order of the nodes in which neighbours stay close.
    """
    from scipy.sparse.csgraph import reverse_cuthill_mckee

    counts = shape.node_counts
    found = (counts > WIDEST_BAND) & (shape.edge_counts - counts > FEW_CYCLES)
    for graph in np.flatnonzero(found):
        one = shape.take(np.array([graph])).topology
        places = np.argsort(reverse_cuthill_mckee(sparse_adjacency(one), symmetric_mode=True))
        ends, bands = places[one.edges], np.zeros(one.n_nodes)
        np.maximum.at(bands, ends.max(axis=1), np.ptp(ends, axis=1).astype(float))
        found[graph] = np.mean(bands**2) > WIDEST_BAND**2
    return found
