"""Finding the nearest of a fixed set of points."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

_MOST_PAIRS = 50_000_000  # Up to here, comparing all pairs takes a fraction of a second.
_MOST_SWEEPS = 15  # Up to here, taking one neighbour at a time is faster than a partition.
_MOST_AXES = 64  # Of wide embeddings from elsewhere.
_MOST_TREE_AXES = 10  # Where more hold 95% of the variance, a tree is slower than all pairs.


@dataclass(frozen=True, eq=False)
class Neighbours:
    real: np.ndarray
    """(points, width)."""

    def of(self, points: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Each point's `count` nearest rows of `real`, nearest first, and the distances to them."""
        count, asked = min(count, len(self.real)), points - self._centre
        is_large = len(self.real) * len(points) > _MOST_PAIRS
        is_narrow = self.real.shape[1] <= _MOST_AXES
        if (is_large or is_narrow) and self._tree is not None:
            found = self._tree.query(asked @ self._principal[1], range(1, count + 1))[1]
        elif is_large and not is_narrow:  # The search sees only these; the distances stay true.
            axes = self._principal[1][:, -_MOST_AXES:]
            found = _among_all_pairs(self._centred @ axes, asked @ axes, count)
        else:
            found = _among_all_pairs(self._centred, asked, count)
        # Both searches lose digits for close pairs, so measure those that were found again.
        distances = np.empty(found.shape)
        for rank in range(count):
            gaps = self.real[found[:, rank]] - points
            distances[:, rank] = np.sqrt(np.einsum("nd,nd->n", gaps, gaps))
        order = distances.argsort(axis=1, kind="stable")
        return np.take_along_axis(found, order, 1), np.take_along_axis(distances, order, 1)

    @cached_property
    def _centre(self) -> np.ndarray:
        return np.asarray(self.real.mean(axis=0))

    @property
    def _centred(self) -> np.ndarray:
        return np.asarray(self.real - self._centre)

    @cached_property
    def _principal(self) -> tuple[np.ndarray, np.ndarray]:
        """The variances in rising order, and their directions."""
        centred = self._centred
        return np.linalg.eigh(centred.T @ centred)

    @cached_property
    def _tree(self) -> KDTree | None:
        """Embeddings have a low rank, which a tree can use once it cuts along their axes."""
        variances, axes = self._principal
        is_low = variances[-_MOST_TREE_AXES:].sum() >= 0.95 * variances.sum()
        return KDTree(self._centred @ axes, leafsize=24) if is_low else None


def _among_all_pairs(real: np.ndarray, points: np.ndarray, count: int) -> np.ndarray:
    halves = (real**2).sum(axis=1) / 2
    found = np.empty((len(points), count), dtype=np.int64)
    step = max(16, 2**16 // len(real))  # Blocks that stay in the processor's cache.
    for start in range(0, len(points), step):
        block = slice(start, start + step)
        scores = points[block] @ real.T
        scores -= halves  # The larger, the nearer.
        if count > _MOST_SWEEPS:
            found[block] = np.argpartition(scores, -count, axis=1)[:, -count:]
        else:
            for rank in range(count):
                found[block, rank] = best = scores.argmax(axis=1)
                scores[np.arange(len(best)), best] = -np.inf
    return found
