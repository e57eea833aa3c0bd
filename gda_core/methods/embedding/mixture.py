"""One class's Gaussian mixture, and the scale on which it is fitted."""

from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np
from scipy.linalg.lapack import dtrtri
from scipy.special import logsumexp, softmax

COVARIANCES = ("full", "diag", "tied", "spherical")

_BLOCK = 128  # Points whose whitened copies stay in the processor's cache.


@dataclass(frozen=True, eq=False)
class Mixture:
    weights: np.ndarray
    """(components,)."""
    means: np.ndarray
    """(components, width)."""
    covariances: np.ndarray
    """(components, width, width), whichever form they were fitted in."""

    @classmethod
    def of(cls, fitted: Any, centre: np.ndarray, scale: float) -> "Mixture":
        """From a scikit-learn mixture that was fitted to (points − centre) / scale."""
        k, width = fitted.means_.shape
        covariances = fitted.covariances_
        if fitted.covariance_type in ("diag", "spherical"):
            covariances = covariances.reshape(k, 1, -1) * np.eye(width)
        covariances = np.broadcast_to(covariances, (k, width, width))
        return cls(fitted.weights_, fitted.means_, covariances).rescaled(centre, scale)

    @staticmethod
    def from_arrays(arrays: Mapping[str, np.ndarray]) -> "Mixture":
        return LowRankMixture(**arrays) if "factors" in arrays else Mixture(**arrays)

    def to_arrays(self) -> dict[str, np.ndarray]:
        return {"weights": self.weights, "means": self.means, "covariances": self.covariances}

    def dense(self) -> "Mixture":
        return self

    def marginal(self, width: int) -> "Mixture":
        """That of the first so many coordinates."""
        return Mixture(self.weights, self.means[:, :width], self.covariances[:, :width, :width])

    @property
    def variances(self) -> np.ndarray:
        """(components,): the traces of the covariances."""
        return np.asarray(np.einsum("kii->k", self.covariances))

    def rescaled(self, centre: np.ndarray, scale: float) -> "Mixture":
        """The mixture of centre + scale · x, where x follows this one."""
        return Mixture(self.weights, self.means * scale + centre, self.covariances * scale**2)

    def __len__(self) -> int:
        return len(self.weights)

    @cached_property
    def _roots(self) -> np.ndarray:
        return np.linalg.cholesky(self.covariances)

    def sample(self, count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """`count` points, in no order, and the component that drew each."""
        components = rng.choice(len(self), count, p=self.weights / self.weights.sum())
        points = rng.standard_normal((count, self.means.shape[1]))
        roots = self._roots
        for component in np.unique(components):
            own = components == component
            points[own] = points[own] @ roots[component].T + self.means[component]
        return points, components

    def log_joint(self, points: np.ndarray) -> np.ndarray:
        """(points, components): the log of each component's weight times its density."""
        k, width = self.means.shape
        whiteners = np.stack([dtrtri(root, lower=True)[0] for root in self._roots])
        centre = self.weights @ self.means  # Subtracted first, to keep the digits of far-off data.
        offsets = np.einsum("kij,kj->ki", whiteners, self.means - centre)
        squares = np.empty((len(points), k))
        for start in range(0, len(points), _BLOCK):
            white = (points[start : start + _BLOCK] - centre) @ whiteners.reshape(-1, width).T
            white = white.reshape(-1, k, width)
            white -= offsets
            squares[start : start + _BLOCK] = np.einsum("nki,nki->nk", white, white)
        volumes = np.log(np.einsum("kii->ki", self._roots)).sum(axis=1)
        return np.log(self.weights) - volumes - (squares + width * np.log(2 * np.pi)) / 2

    def log_density(self, points: np.ndarray) -> np.ndarray:
        return np.asarray(logsumexp(self.log_joint(points), axis=1))

    def responsibilities(self, points: np.ndarray) -> np.ndarray:
        """(points, components): the chance that each component drew each point."""
        return np.asarray(softmax(self.log_joint(points), axis=1))

    def collapsed(self, floor: float) -> int:
        """How many components sit on one point, with little more variance than `floor`."""
        return int((self.variances < 1.01 * floor * self.means.shape[1]).sum())

    def parameters(self, covariance: str) -> int:
        """How many free numbers the mixture has, as BIC counts them."""
        k, width = self.means.shape
        matrix = width * (width + 1) // 2
        spread = {"full": k * matrix, "tied": matrix, "diag": k * width, "spherical": k}
        return int(k - 1 + k * width + spread[covariance])


class LowRankMixture(Mixture):
    """Each covariance is a diagonal plus FᵀF, where F has a few rows.

    In hundreds of dimensions a component rests on far fewer points than that. Its full matrix is
    then formed only while it is used.
    """

    diagonals: np.ndarray
    """(components, width)."""
    factors: np.ndarray
    """The rows of every F, component after component."""
    ranks: np.ndarray
    """(components,): how many of those rows each has."""

    def __init__(
        self,
        weights: np.ndarray,
        means: np.ndarray,
        diagonals: np.ndarray,
        factors: np.ndarray,
        ranks: np.ndarray,
    ) -> None:
        fits = diagonals.shape == means.shape and ranks.shape == weights.shape == means.shape[:1]
        if not (fits and factors.shape == (ranks.sum(), means.shape[1]) and ranks.min() >= 0):
            raise ValueError("its mixtures cannot be right")
        vars(self).update(
            weights=weights, means=means, diagonals=diagonals, factors=factors, ranks=ranks
        )

    @property
    def covariances(self) -> np.ndarray:
        return np.array([np.diag(diagonal) + rows.T @ rows for diagonal, rows in self._parts])

    @property
    def variances(self) -> np.ndarray:
        return np.array([diagonal.sum() + (rows**2).sum() for diagonal, rows in self._parts])

    def to_arrays(self) -> dict[str, np.ndarray]:
        return dict(vars(self))

    def dense(self) -> Mixture:
        return Mixture(self.weights, self.means, self.covariances)

    def marginal(self, width: int) -> Mixture:
        means, diagonals, factors = (
            a[:, :width] for a in (self.means, self.diagonals, self.factors)
        )
        return LowRankMixture(self.weights, means, diagonals, factors, self.ranks)

    def rescaled(self, centre: np.ndarray, scale: float) -> Mixture:
        """Its factors get the precision of the embeddings that they came from."""
        means, factors = self.means * scale + centre, (self.factors * scale).astype(np.float32)
        return LowRankMixture(self.weights, means, self.diagonals * scale**2, factors, self.ranks)

    def log_joint(self, points: np.ndarray) -> np.ndarray:
        """By Woodbury's identity."""
        columns = []
        for mean, (diagonal, rows) in zip(self.means, self._parts, strict=True):
            white, rows = (points - mean) / np.sqrt(diagonal), rows / np.sqrt(diagonal)
            root = np.linalg.cholesky(np.eye(len(rows)) + rows @ rows.T)
            along = white @ np.linalg.solve(root, rows).T
            squares = np.einsum("ni,ni->n", white, white) - np.einsum("ni,ni->n", along, along)
            volume = np.log(2 * np.pi * diagonal).sum() / 2 + np.log(np.diag(root)).sum()
            columns.append(-volume - squares / 2)
        return np.asarray(np.log(self.weights) + np.column_stack(columns))

    @property
    def _roots(self) -> np.ndarray:
        return np.linalg.cholesky(self.covariances)

    @property
    def _parts(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        rows = np.split(self.factors.astype(np.float64), np.cumsum(self.ranks)[:-1])
        return zip(self.diagonals, rows, strict=True)


def common_scale(points: np.ndarray) -> float:
    """The root of the mean variance per coordinate: the unit in which floors and noise are set."""
    spread = float(np.sqrt(points.var(axis=0).mean()))
    return max(spread, 1e-6 * float(np.abs(points).max())) or 1.0


def distinct_points(points: np.ndarray, scale: float) -> int:
    """How many points differ by more than round-off."""
    return len(np.unique(np.round(points / scale, 4) + 0.0, axis=0))


def one_thread() -> AbstractContextManager[object]:
    """Matrices this small are several times slower on many threads."""
    limit: AbstractContextManager[object] = _thread_pools().limit(limits=1)
    return limit


@cache
def _thread_pools() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
