"""The shapes of many undirected graphs, in flat arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np


@dataclass(frozen=True, eq=False)
class Topology:
    """Nodes and edges of a list of graphs. Nothing here is ever changed in place.

    Nodes are numbered through the whole list, graph after graph. Each undirected edge stands
    once, smaller node first, and the edges are grouped by graph. Readers remove self-loops;
    only mixup methods make them.
    """

    node_counts: np.ndarray
    """(graphs,) int64."""
    edges: np.ndarray
    """(edges, 2) int64."""
    weights: np.ndarray | None = None
    """(edges,) float32, or None when every edge weighs 1."""

    @classmethod
    def join(cls, parts: Sequence["Topology"]) -> "Topology":
        starts = offsets(np.array([part.n_nodes for part in parts]))
        weighted = any(part.weights is not None for part in parts)
        return cls(
            np.concatenate([part.node_counts for part in parts]),
            np.concatenate([part.edges + at for part, at in zip(parts, starts, strict=False)]),
            np.concatenate([part.edge_weights for part in parts]) if weighted else None,
        )

    def __len__(self) -> int:
        return len(self.node_counts)

    @property
    def n_nodes(self) -> int:
        return int(self.node_starts[-1])

    @cached_property
    def node_starts(self) -> np.ndarray:
        """(graphs + 1,): graph g owns the nodes from entry g up to entry g + 1."""
        return offsets(self.node_counts)

    @cached_property
    def edge_starts(self) -> np.ndarray:
        # The edges are grouped by graph, which is all the order that this search needs.
        return np.searchsorted(self.edges[:, 0], self.node_starts)

    @cached_property
    def edge_counts(self) -> np.ndarray:
        return np.diff(self.edge_starts)

    @cached_property
    def graph_of_node(self) -> np.ndarray:
        return np.repeat(np.arange(len(self)), self.node_counts)

    @cached_property
    def graph_of_edge(self) -> np.ndarray:
        return self.graph_of_node[self.edges[:, 0]]

    @cached_property
    def degrees(self) -> np.ndarray:
        """(nodes,): the number of edge ends at each node, whatever their weights."""
        return np.bincount(self.edges.ravel(), minlength=self.n_nodes)

    @property
    def edge_weights(self) -> np.ndarray:
        return np.ones(len(self.edges), np.float32) if self.weights is None else self.weights

    def node_slice(self, graph: int) -> slice:
        return slice(int(self.node_starts[graph]), int(self.node_starts[graph + 1]))

    def edge_slice(self, graph: int) -> slice:
        return slice(int(self.edge_starts[graph]), int(self.edge_starts[graph + 1]))

    def local_edges(self, graph: int) -> np.ndarray:
        """One graph's edges, with its nodes numbered from 0."""
        return self.edges[self.edge_slice(graph)] - self.node_starts[graph]

    def arcs(self) -> "Arcs":
        """Every edge in both directions; a self-loop once."""
        source, target = self.arc_ends()
        edge = np.arange(len(self.edges))
        back = edge if len(source) == 2 * len(edge) else edge[np.not_equal(*self.edges.T)]
        return Arcs(source, target, np.concatenate([edge, back]))

    def arc_ends(self) -> tuple[np.ndarray, np.ndarray]:
        """The sources and the targets of `arcs`."""
        low, high = ends = self.edges.T.copy()
        if (proper := low != high).all():
            return ends.ravel(), np.concatenate([high, low])
        return np.concatenate([low, high[proper]]), np.concatenate([high, low[proper]])

    def take(self, graphs: np.ndarray) -> "Subtopology":
        """The listed graphs, in that order; repeats are allowed."""
        counts, edge_counts = self.node_counts[graphs], self.edge_counts[graphs]
        nodes = ranges(self.node_starts[graphs], counts)
        edges = ranges(self.edge_starts[graphs], edge_counts)
        shift = np.repeat(offsets(counts)[:-1] - self.node_starts[graphs], 2 * edge_counts)
        return self._select(
            counts, self.edges.take(edges, axis=0) + shift.reshape(-1, 2), nodes, edges
        )

    def keep_nodes(self, keep: np.ndarray) -> "Subtopology":
        """The subgraphs induced by a boolean mask over the nodes."""
        nodes, kept_ends = np.flatnonzero(keep), keep.take(self.edges)
        edges = np.flatnonzero(kept_ends[:, 0] & kept_ends[:, 1])
        renumbered = np.empty(self.n_nodes, np.int64)
        renumbered[nodes] = np.arange(len(nodes))
        counts = np.diff(np.searchsorted(nodes, self.node_starts))
        return self._select(counts, renumbered.take(self.edges.take(edges, axis=0)), nodes, edges)

    def keep_edges(self, keep: np.ndarray) -> "Subtopology":
        """The same nodes, with the edges of a boolean mask."""
        edges = np.flatnonzero(keep)
        ends = self.edges.take(edges, axis=0)
        return self._select(self.node_counts, ends, np.arange(self.n_nodes), edges)

    def _select(
        self, counts: np.ndarray, ends: np.ndarray, nodes: np.ndarray, edges: np.ndarray
    ) -> "Subtopology":
        weights = None if self.weights is None else self.weights[edges]
        shape = replace(self, node_counts=counts, edges=ends, weights=weights)
        return Subtopology(shape, nodes, edges)


class Arcs(NamedTuple):
    source: np.ndarray
    target: np.ndarray
    edge: np.ndarray
    """The undirected edge that each arc belongs to."""


class Subtopology(NamedTuple):
    """Part of a topology, with the places that its nodes and edges had before."""

    topology: Topology
    nodes: np.ndarray
    edges: np.ndarray


def offsets(counts: np.ndarray) -> np.ndarray:
    """Where each of several consecutive blocks starts, followed by their total length."""
    starts = np.zeros(len(counts) + 1, np.int64)
    starts[1:] = counts.cumsum()
    return starts


def ranges(starts: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """`arange(start, start + count)` for each pair, concatenated."""
    bounds = offsets(counts)
    return np.arange(bounds[-1]) + np.repeat(starts - bounds[:-1], counts)
