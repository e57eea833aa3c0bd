"""One class's Gaussian mixture, and the scale on which it is fitted."""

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
        for component in np.unique(components):
            own = components == component
            points[own] = points[own] @ self._roots[component].T + self.means[component]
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
        return int(
            (np.einsum("kii->k", self.covariances) < 1.01 * floor * self.means.shape[1]).sum()
        )

    def parameters(self, covariance: str) -> int:
        """How many free numbers the mixture has, as BIC counts them."""
        k, width = self.means.shape
        matrix = width * (width + 1) // 2
        spread = {"full": k * matrix, "tied": matrix, "diag": k * width, "spherical": k}
        return int(k - 1 + k * width + spread[covariance])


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
