"""A low-rank Gromov-Wasserstein coupling of two graphs, by mirror descent.

POT's solver ends by building arrays of n³ numbers, which rules it out above about 100 nodes.
"""

from typing import NamedTuple

import numpy as np

from gda_core.methods.graph.mixing import Matrix

STEP = 16.0
"""No entry changes by a factor above exp(STEP) in one round, before it is projected."""
SCALINGS = 5
"""Projection rounds per step. Few are enough, as each step starts from the last one's scales."""
FLOOR = 1e-3
"""Mass spread evenly before each step, so that an emptied entry can come back."""
LAST_SCALINGS = 2000
TOLERANCE = 1e-4


class Coupling(NamedTuple):
    """The transport plan q · diag(1/g) · rᵀ between two graphs' uniformly weighted nodes."""

    q: np.ndarray
    """(first graph's nodes, rank); its columns sum to g."""
    r: np.ndarray
    g: np.ndarray


def couple(
    first: Matrix, second: Matrix, rank: int, rounds: int, rng: np.random.Generator
) -> Coupling:
    """Minimise Σ (first[i, k] − second[j, l])² · T[i, j] · T[k, l], from a random start."""
    q, r = (rng.uniform(0.5, 1.5, (matrix.shape[0], rank)) for matrix in (first, second))
    scales = np.ones((2, rank))
    q, r, g = _project(q, r, np.ones(rank), scales.copy(), SCALINGS)
    for _ in range(rounds):
        near_q, near_r = first @ (q / g), second @ (r / g)
        along_q, along_r = near_q @ (r.T @ near_r), near_r @ (q.T @ near_q)
        along_g = -(q * along_q).sum(axis=0) / g
        # A constant added to a row, or to all of g, is undone by the projection.
        directions = [d - d.max(axis=-1, keepdims=True) for d in (along_q, along_r, along_g)]
        if (spread := -min(d.min() for d in directions)) <= 1e-12 * along_q.max():
            break  # Every coupling is as good as any other, as when a graph has no edge.
        q, r, g = (
            (part + FLOOR / part.size) * np.exp(STEP / spread * direction)
            for part, direction in zip((q, r, g), directions, strict=True)
        )
        q, r, g = _project(q, r, g, scales, SCALINGS)
    for _ in range(LAST_SCALINGS // 20):
        if max(np.abs(part.sum(axis=1) * len(part) - 1).max() for part in (q, r)) < TOLERANCE:
            break
        q, r, g = _project(q, r, g, np.ones((2, rank)), 20)
    return Coupling(q, r, g)


def _project(
    q: np.ndarray, r: np.ndarray, g: np.ndarray, scales: np.ndarray, rounds: int
) -> Coupling:
    """Scale rows and columns in turn towards the nearest coupling. `scales` is updated."""
    of_q, of_r = scales
    for _ in range(rounds):
        rows_q, rows_r = (1 / len(q)) / (q @ of_q), (1 / len(r)) / (r @ of_r)
        sums_q, sums_r = rows_q @ q, rows_r @ r
        shared = np.cbrt(g * sums_q * sums_r)
        of_q, of_r = shared / sums_q, shared / sums_r
    scales[:] = of_q / of_q.max(), of_r / of_r.max()
    shared_total = shared.sum()
    return Coupling(
        q * np.outer(rows_q / shared_total, of_q),
        r * np.outer(rows_r / shared_total, of_r),
        shared / shared_total,
    )
