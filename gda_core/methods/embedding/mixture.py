"""One class's Gaussian mixture, and how EM finds it among degenerate embeddings."""

import warnings
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np
import scipy.linalg
from scipy.special import logsumexp

COVARIANCES = ("full", "diag", "tied", "spherical")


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
        covariances = np.broadcast_to(covariances, (k, width, width)) * scale**2
        return cls(fitted.weights_, fitted.means_ * scale + centre, covariances)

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
        columns = []
        for weight, mean, root in zip(self.weights, self.means, self._roots, strict=True):
            white = scipy.linalg.solve_triangular(root, (points - mean).T, lower=True)
            volume = np.log(np.diag(root)).sum() + len(mean) / 2 * np.log(2 * np.pi)
            columns.append(np.log(weight) - volume - np.square(white).sum(axis=0) / 2)
        return np.column_stack(columns)

    def log_density(self, points: np.ndarray) -> np.ndarray:
        return np.asarray(logsumexp(self.log_joint(points), axis=1))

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


def fit_mixture(
    points: np.ndarray, k: int, covariance: str, floor: float, scale: float, seed: int
) -> Mixture:
    """EM with at most `k` components, and no more than there are distinct points.

    `floor` times `scale` squared is added to every variance.
    """
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.mixture import GaussianMixture

    k, centre = min(k, distinct_points(points, scale)), points.mean(axis=0)
    model = GaussianMixture(k, covariance_type=covariance, reg_covar=floor, random_state=seed)
    if len(points) == 1:  # scikit-learn wants two rows.
        points = np.repeat(points, 2, axis=0)
    with one_thread(), warnings.catch_warnings():
        # The paper stops EM after 100 iterations too, settled or not.
        warnings.simplefilter("ignore", ConvergenceWarning)
        return Mixture.of(model.fit((points - centre) / scale), centre, scale)


def one_thread() -> AbstractContextManager[object]:
    """Matrices this small are several times slower on many threads."""
    limit: AbstractContextManager[object] = _thread_pools().limit(limits=1)
    return limit


@cache
def _thread_pools() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
