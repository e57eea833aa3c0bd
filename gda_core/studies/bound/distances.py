"""How far augmentation moves a graph: between embeddings, and between the graphs themselves."""

from dataclasses import dataclass

import numpy as np
import scipy.sparse
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from gda_core.data.graphs import Graph
from gda_core.methods.base import Embedded
from gda_core.settings import Settings, setting

LARGEST_PLAN = 2_000_000
"""Pairs of points in one transport problem. Larger classes are matched in interleaved blocks."""

_TRANSPORT_STEPS = 30


@dataclass(frozen=True, eq=False)
class Matching:
    """Augmented embeddings as the copies of real ones. A graph with none is its own copy."""

    real: Embedded
    copies: Embedded
    shares: scipy.sparse.csr_array
    """(real, copies): the chance of each copy, given the graph. Rows sum to 1."""

    @property
    def distances(self) -> np.ndarray:
        """(real,): the expected distance from each graph to its copy."""
        pairs = self.shares.tocoo()
        gaps = np.linalg.norm(self.copies.points[pairs.col] - self.real.points[pairs.row], axis=1)
        return np.bincount(pairs.row, pairs.data * gaps, len(self.real))

    def pairs(self, graphs: np.ndarray, strength: float) -> "Matching":
        """For some graphs only, with every copy moved `strength` times as far from its graph."""
        real = Embedded(self.real.points[graphs], self.real.labels[graphs])
        pairs = self.shares[graphs].tocoo()
        starts = real.points[pairs.row]
        moved = starts + strength * (self.copies.points[pairs.col] - starts)
        entries = (pairs.data, (pairs.row, np.arange(len(moved))))
        shares = scipy.sparse.csr_array(entries, shape=(len(real), len(moved)))
        return Matching(real, Embedded(moved, real.labels[pairs.row]), shares)


def match(real: Embedded, made: Embedded) -> Matching:
    """Optimal transport within each class. `made` are the first of the result's copies."""
    alone = np.flatnonzero(~np.isin(real.labels, made.labels))
    rows, columns, shares = [alone], [len(made) + np.arange(len(alone))], [np.ones(len(alone))]
    for label in np.intersect1d(real.labels, made.labels):
        own, new = np.flatnonzero(real.labels == label), np.flatnonzero(made.labels == label)
        blocks = min(int(np.ceil(np.sqrt(len(own) * len(new) / LARGEST_PLAN))), len(own), len(new))
        for block in range(blocks):
            sources, targets = own[block::blocks], new[block::blocks]
            plan = _plan(cdist(real.points[sources], made.points[targets]))
            row, column = np.nonzero(plan)
            rows.append(sources[row])
            columns.append(targets[column])
            shares.append(plan[row, column])
    copies = Embedded(
        np.vstack([made.points, real.points[alone]]),
        np.concatenate([made.labels, real.labels[alone]]),
    )
    entries = (np.concatenate(shares), (np.concatenate(rows), np.concatenate(columns)))
    return Matching(real, copies, scipy.sparse.csr_array(entries, shape=(len(real), len(copies))))


def _plan(costs: np.ndarray) -> np.ndarray:
    """The cheapest plan between uniform masses, with rows that sum to 1."""
    from ot import emd

    rows, columns = costs.shape  # Whole masses keep the solver's sums exact.
    masses = np.full(rows, float(columns)), np.full(columns, float(rows))
    return np.asarray(emd(*masses, costs / (costs.max() or 1.0), numItermax=10**8)) / columns


@dataclass(frozen=True)
class GraphMetric(Settings):
    """α·‖A − A′‖ + β·‖X − X′‖. The smaller graph is padded with isolated zero-feature nodes."""

    norm: str = setting(
        "frobenius",
        choices=("frobenius", "spectral"),
        help="The root of the summed squares, or the largest singular value.",
    )
    alpha: float = setting(
        1.0, low=0.0, high=10.0, label="α, for the edges", help="The weight of ‖A − A′‖."
    )
    beta: float = setting(
        1.0, low=0.0, high=10.0, label="β, for the features", help="The weight of ‖X − X′‖."
    )

    def between(self, first: Graph, second: Graph, places: np.ndarray | None = None) -> float:
        """With node i of `second` on node `places[i]` of `first`; by default, on node i."""
        size = max(len(first.x), len(second.x))
        return self._distance(_Padded.of(first, size), _Padded.of(second, size, places))

    def aligned(self, first: Graph, second: Graph, places: np.ndarray | None = None) -> float:
        """An upper estimate of the least distance over all permutations; at most `between`.

        Fused Gromov-Wasserstein transport is rounded to a permutation, which swaps then improve.
        """
        size = max(len(first.x), len(second.x))
        one, other = _Padded.of(first, size), _Padded.of(second, size, places)
        orders = [np.arange(size), *self._transported(one, other)]
        candidates = [other.permuted(order) for order in orders]
        candidates += [self._swapped(one, candidate) for candidate in candidates]
        return min(self._distance(one, candidate) for candidate in candidates)

    def _distance(self, one: "_Padded", other: "_Padded") -> float:
        edges, features = (
            np.linalg.norm(gap) if self.norm == "frobenius" else np.linalg.norm(gap, 2)
            for gap in (one.a - other.a, one.x - other.x)
        )
        return float(self.alpha * edges + self.beta * features)

    def _transported(self, one: "_Padded", other: "_Padded") -> list[np.ndarray]:
        """The problem is not convex, so it starts both from no plan and from similar nodes."""
        from ot.gromov import fused_gromov_wasserstein

        size, structure, features = len(one.a), self.alpha**2, self.beta**2
        if not structure + features:
            return []
        # For a permutation the loss is then proportional to α²·‖A − A′‖² + β²·‖X − X′‖².
        costs = cdist(one.x, other.x, "sqeuclidean") / size
        similar = linear_sum_assignment(cdist(one.signatures(self), other.signatures(self)))[1]
        orders = [similar]
        for start in (None, np.eye(size)[similar] / size):
            plan = fused_gromov_wasserstein(
                costs,
                one.a,
                other.a,
                alpha=structure / (structure + features),
                G0=start,
                symmetric=True,
                max_iter=_TRANSPORT_STEPS,
            )
            orders.append(linear_sum_assignment(plan, maximize=True)[1])
        return orders

    def _swapped(self, one: "_Padded", other: "_Padded") -> "_Padded":
        """Make the best swap of two nodes for as long as it lowers the Frobenius distance."""
        for _ in range(len(one.a)):
            # Swapping i and j is the reflection I − uuᵀ with u = eᵢ − eⱼ.
            edges = 4 * _on_differences(one.a @ other.a)
            edges += np.square(one.a - other.a).sum()
            edges -= 2 * _on_differences(one.a) * _on_differences(other.a)
            features = np.square(one.x - other.x).sum() + 2 * _on_differences(one.x @ other.x.T)
            after = self.alpha * np.sqrt(edges.clip(0)) + self.beta * np.sqrt(features.clip(0))
            if after.min() >= after[0, 0] - 1e-9:
                break
            i, j = divmod(int(after.argmin()), len(after))
            order = np.arange(len(after))
            order[[i, j]] = j, i
            other = other.permuted(order)
        return other


@dataclass(frozen=True, eq=False)
class _Padded:
    a: np.ndarray
    x: np.ndarray

    @classmethod
    def of(cls, graph: Graph, size: int, places: np.ndarray | None = None) -> "_Padded":
        places = np.arange(len(graph.x)) if places is None else places
        a, x = np.zeros((size, size)), np.zeros((size, graph.x.shape[1]))
        a[np.ix_(places, places)], x[places] = graph.adjacency(), graph.x
        return cls(a, x)

    def permuted(self, order: np.ndarray) -> "_Padded":
        return _Padded(self.a[np.ix_(order, order)], self.x[order])

    def signatures(self, metric: GraphMetric) -> np.ndarray:
        """Each node's features and degree, and their means over walks of up to three steps."""
        degrees = self.a.sum(axis=1, keepdims=True)
        parts = [np.hstack([metric.beta * self.x, metric.alpha * degrees])]
        for _ in range(3):
            parts.append(self.a @ parts[-1] / np.maximum(degrees, 1))
        return np.hstack(parts)


def _on_differences(matrix: np.ndarray) -> np.ndarray:
    """uᵀ·matrix·u for u = eᵢ − eⱼ, at (i, j)."""
    diagonal = np.diag(matrix)
    return np.asarray(diagonal[:, None] + diagonal - matrix - matrix.T)
