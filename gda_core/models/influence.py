"""The head fitted to its optimum, and the closed form of influence on it (GMM-GDA, Theorem 3.3)."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import scipy.linalg
from scipy.special import log_softmax

from gda_core.errors import BadSetting
from gda_core.models.head import Head

DAMPING = 1e-3
MAX_PARAMETERS = 5000


@dataclass(frozen=True, eq=False)
class ConvergedHead:
    """Minimises the weighted sum of cross-entropies plus (damping / 2)·‖theta‖².

    Embeddings are centred and divided by one common scale. A scale per coordinate would blow up
    the noise in coordinates that are nearly dead.
    """

    embeddings: np.ndarray
    labels: np.ndarray
    weights: np.ndarray
    centre: np.ndarray
    scale: float
    damping: float
    theta: np.ndarray
    """(classes, width + 1); the last column is the bias."""

    @classmethod
    def fit(
        cls, embeddings: np.ndarray, labels: np.ndarray, classes: int, damping: float = DAMPING
    ) -> "ConvergedHead":
        points = embeddings.astype(np.float64)
        theta = np.zeros((classes, points.shape[1] + 1))
        if theta.size > MAX_PARAMETERS:
            raise BadSetting(
                f"A head of {classes} classes and width {points.shape[1]} has {theta.size:,} "
                f"parameters; the closed form takes up to {MAX_PARAMETERS:,}. Use a smaller width."
            )
        centre = points.mean(axis=0)
        scale = float(np.sqrt(np.square(points - centre).mean())) or 1.0
        weights = np.full(len(points), 1 / len(points))
        return cls(points, labels, weights, centre, scale, damping, theta)._converged()

    def refitted(
        self, embeddings: np.ndarray, labels: np.ndarray, weights: np.ndarray
    ) -> "ConvergedHead":
        """The optimum for other weighted points, on this head's centre and scale."""
        return replace(self, embeddings=embeddings, labels=labels, weights=weights)._converged()

    def with_added(self, points: np.ndarray, labels: np.ndarray, weight: float) -> "ConvergedHead":
        """The optimum once each of `points` joins the objective with that weight."""
        return self.refitted(
            np.vstack([self.embeddings, points]),
            np.concatenate([self.labels, labels]),
            np.concatenate([self.weights, np.full(len(points), weight)]),
        )

    @property
    def head(self) -> Head:
        weight = self.theta[:, :-1] / self.scale
        return Head(weight, self.theta[:, -1] - weight @ self.centre)

    def losses(self, points: np.ndarray, labels: np.ndarray) -> np.ndarray:
        return -self._log_probabilities(self._phi(points))[np.arange(len(points)), labels]

    def influence(
        self, points: np.ndarray, labels: np.ndarray, on_points: np.ndarray, on_labels: np.ndarray
    ) -> np.ndarray:
        """(points,): adding a point with weight ε changes the mean loss of `on_points` by about
        −ε times its score. Positive means that the point helps."""
        on_phi = self._phi(on_points)
        direction = self._solve(self._errors(on_phi, on_labels).T @ on_phi / len(on_phi))
        phi = self._phi(points)
        return np.asarray((self._errors(phi, labels) * (phi @ direction.T)).sum(axis=1))

    def _phi(self, points: np.ndarray) -> np.ndarray:
        return np.column_stack([(points - self.centre) / self.scale, np.ones(len(points))])

    def _log_probabilities(self, phi: np.ndarray) -> np.ndarray:
        return np.asarray(log_softmax(phi @ self.theta.T, axis=1))

    def _errors(self, phi: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """p − y; a point's gradient is its outer product with phi."""
        return np.exp(self._log_probabilities(phi)) - np.eye(len(self.theta))[labels]

    def _solve(self, vector: np.ndarray) -> np.ndarray:
        return scipy.linalg.cho_solve(self._hessian, vector.ravel()).reshape(vector.shape)

    @cached_property
    def _hessian(self) -> tuple[np.ndarray, bool]:
        """The Cholesky factor of Σ weight·(diag(p) − ppᵀ) ⊗ φφᵀ + damping·I."""
        phi = self._phi(self.embeddings)
        p = np.exp(self._log_probabilities(phi))
        blocks = [(phi * (self.weights * share)[:, None]).T @ phi for share in p.T]
        outer = (p * np.sqrt(self.weights)[:, None])[:, :, None] * phi[:, None, :]
        outer = outer.reshape(len(phi), -1)
        hessian = scipy.linalg.block_diag(*blocks) - outer.T @ outer
        return scipy.linalg.cho_factor(hessian + self.damping * np.eye(len(hessian)))

    @cached_property
    def _objective(self) -> float:
        penalty = self.damping / 2 * np.square(self.theta).sum()
        return float(self.weights @ self.losses(self.embeddings, self.labels) + penalty)

    def _converged(self) -> "ConvergedHead":
        """Newton's method with step halving; the objective is strictly convex."""
        phi, current = self._phi(self.embeddings), self
        for _ in range(200):
            errors = current._errors(phi, self.labels) * self.weights[:, None]
            gradient = errors.T @ phi + self.damping * current.theta
            step = current._solve(gradient)
            if (gradient * step).sum() < 1e-13:
                return replace(current, theta=current.theta - step)
            for halvings in range(40):
                candidate = replace(current, theta=current.theta - step / 2**halvings)
                if candidate._objective <= current._objective:
                    break
            current = candidate
        return current
