"""What the mixup methods share: pairs of classes, and graphs carried onto common nodes."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import scipy.sparse

from gda_core.data.graphs import Features, Graph, Graphs
from gda_core.data.topology import Topology
from gda_core.errors import BadSetting
from gda_core.methods.graph.base import Once
from gda_core.models.network import Architecture
from gda_core.settings import setting
from gda_core.training.context import TrainingData

# Up to about this many nodes, a dense product costs less than starting a sparse one.
DENSE_NODES = 100

Matrix: TypeAlias = np.ndarray | scipy.sparse.csr_array


@dataclass(frozen=True)
class ClassMixup(Once):
    """Adds graphs that lie between two classes."""

    sources = 2

    def check(self, architecture: Architecture, data: TrainingData) -> None:
        class_members(data.train, self.title)


def class_members(graphs: Graphs, method: str) -> list[np.ndarray]:
    """The graphs of each class that has any, for a method that needs at least two.

    For a number, the lower and the upper half of the values stand for two classes.
    """
    if graphs.task.is_regression and len(graphs) > 1:
        return np.array_split(np.argsort(graphs.y[:, 0], kind="stable"), 2)
    labels = graphs.labels
    members = [np.flatnonzero(labels == label) for label in np.unique(labels)]
    if len(members) < 2:
        raise BadSetting(
            f"{method} needs graphs of different classes, but all {len(graphs)} training "
            "graphs have the same class. Choose another split or another method."
        )
    return members


def beta_setting(default: float) -> float:
    return setting(
        default,
        low=0.01,
        high=20.0,
        log=True,
        search=(0.2, 0.4, 1.0, 2.0),
        help="Mixing weights follow Beta(alpha, alpha): near 0 or 1 when alpha is small, and near "
        "a half when it is large.",
    )


def typical_weight(graphs: Graphs) -> float | None:
    """The median edge weight, or None for data without weights."""
    weights = graphs.topology.weights
    return None if weights is None or not len(weights) else float(np.median(weights))


def between(first: np.ndarray, second: np.ndarray, share: np.ndarray | float) -> np.ndarray:
    return (1 - share) * first + share * second


def sparse_adjacency(shape: Topology, values: np.ndarray | None = None) -> scipy.sparse.csr_array:
    """The symmetric matrix of the edges' weights, or of one other value per edge."""
    arcs, values = shape.arcs(), shape.edge_weights if values is None else values
    entries = (values[arcs.edge].astype(np.float64), (arcs.source, arcs.target))
    return scipy.sparse.csr_array(entries, shape=(shape.n_nodes, shape.n_nodes))


def adjacency(graph: Graph, factors: np.ndarray | float = 1.0) -> Matrix:
    """The weights, each times its edge's factor, in the form that multiplies faster."""
    shape = Topology(np.array([len(graph.x)]), graph.edges, graph.weights)
    values = shape.edge_weights * factors
    if len(graph.x) > DENSE_NODES:
        return sparse_adjacency(shape, values)
    return Graph(graph.x, graph.edges, graph.y, values).adjacency()


def commonest(features: Features) -> np.ndarray:
    """The most frequent vector, or zeros if there is none."""
    if not len(features.kinds):
        return np.zeros(features.width, dtype=np.float32)
    return features.table[np.bincount(features.kinds).argmax()]


@dataclass(frozen=True, eq=False)
class Dense:
    """A graph as full matrices, so that two of one size can be averaged."""

    x: np.ndarray
    y: np.ndarray
    weights: np.ndarray
    """(nodes, nodes)."""
    bonds: np.ndarray | None
    """(nodes, nodes, width): each pair's bond vector times its weight."""

    @classmethod
    def carried(cls, graph: Graph, onto: np.ndarray) -> "Dense":
        """M·A·Mᵀ and M·X, where `onto` is M: (new nodes, the graph's nodes)."""

        def carry(factors: np.ndarray | float) -> np.ndarray:
            return onto @ (adjacency(graph, factors) @ onto.T)

        bonds = None if graph.edge_x is None else np.dstack([carry(c) for c in graph.edge_x.T])
        return cls(onto @ graph.x, graph.y, carry(1.0), bonds)

    def towards(self, other: "Dense", share: float) -> "Dense":
        bonds = None
        if self.bonds is not None and other.bonds is not None:
            bonds = between(self.bonds, other.bonds, share)
        return Dense(
            between(self.x, other.x, share),
            between(self.y, other.y, share),
            between(self.weights, other.weights, share),
            bonds,
        )

    def graph(self, joined: np.ndarray) -> Graph:
        """The graph of the pairs in a boolean matrix.

        An edge's bond vector is the weighted mean of the bonds that were carried onto it.
        """
        low, high = np.nonzero(np.triu(joined))
        weights = self.weights[low, high]
        edge_x = (
            None if self.bonds is None else self.bonds[low, high] / weights[:, None].clip(1e-30)
        )
        return Graph(self.x, np.column_stack([low, high]), self.y, weights, edge_x)
