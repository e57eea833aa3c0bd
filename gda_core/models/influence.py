"""The head fitted to its optimum, and the closed form of influence on it (GMM-GDA, Theorem 3.3)."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import scipy.linalg
from scipy.sparse.linalg import LinearOperator, cg

from gda_core.data.task import Task
from gda_core.models.head import Head

DAMPING = 1e-3
MOST_FACTORISED = 500
"""A head with more parameters is solved by conjugate gradients, and its Hessian is never formed."""

Solver = Callable[[np.ndarray, float], np.ndarray]
"""The Hessian's inverse times a matrix shaped like theta, to a relative tolerance."""


@dataclass(frozen=True, eq=False)
class ConvergedHead:
    """Minimises the weighted sum of the task's losses plus (damping / 2)·‖theta‖².

    Embeddings are centred and divided by one common scale. A scale per coordinate would blow up
    the noise in coordinates that are nearly dead.
    """

    task: Task
    embeddings: np.ndarray
    targets: np.ndarray
    """As the task encodes them."""
    weights: np.ndarray
    centre: np.ndarray
    scale: float
    damping: float
    theta: np.ndarray
    """(outputs, width + 1); the last column is the bias."""

    @classmethod
    def fit(
        cls, embeddings: np.ndarray, y: np.ndarray, task: Task, damping: float = DAMPING
    ) -> "ConvergedHead":
        points = np.asarray(embeddings, np.float64)
        theta = np.zeros((task.outputs, points.shape[1] + 1))
        centre, scale = points.mean(axis=0), float(np.sqrt(points.var(axis=0).mean())) or 1.0
        weights, task = np.full(len(points), 1 / len(points)), task.fit_target_scaler(y)
        targets = task.encode_targets(y)
        return cls(task, points, targets, weights, centre, scale, damping, theta)._converged()

    def refitted(
        self, embeddings: np.ndarray, y: np.ndarray, weights: np.ndarray
    ) -> "ConvergedHead":
        """The optimum for other weighted points, on this head's centre and scale."""
        targets = self.task.encode_targets(y)
        return replace(self, embeddings=embeddings, targets=targets, weights=weights)._converged()

    def with_added(self, points: np.ndarray, y: np.ndarray, weight: float) -> "ConvergedHead":
        """The optimum once each of `points` joins the objective with that weight."""
        return replace(
            self,
            embeddings=np.vstack([self.embeddings, points]),
            targets=np.vstack([self.targets, self.task.encode_targets(y)]),
            weights=np.concatenate([self.weights, np.full(len(points), weight)]),
        )._converged()

    @property
    def head(self) -> Head:
        weight = self.theta[:, :-1] / self.scale
        standard = Head(weight, self.theta[:, -1] - weight @ self.centre, self.task)
        return standard.rescaled(self.task.mean, self.task.std)

    def losses(self, points: np.ndarray, y: np.ndarray) -> np.ndarray:
        return self.task.losses(self._outputs(self._phi(points)), self.task.encode_targets(y))

    def influence(
        self, points: np.ndarray, y: np.ndarray, on_points: np.ndarray, on_y: np.ndarray
    ) -> np.ndarray:
        """(points,): adding a point with weight ε changes the mean loss of `on_points` by about
        −ε times its score. Positive means that the point helps."""
        on_phi, phi = self._phi(on_points), self._phi(points)
        on_errors = self._errors(on_phi, self.task.encode_targets(on_y))
        direction = self._solve(on_errors.T @ on_phi / len(on_phi), 1e-8)
        errors = self._errors(phi, self.task.encode_targets(y))
        return np.asarray((errors * (phi @ direction.T)).sum(axis=1))

    def _phi(self, points: np.ndarray) -> np.ndarray:
        # Column by column, as are the outputs, since NumPy is slow along short rows.
        phi = np.ones((len(points), len(self.centre) + 1), order="F")
        np.subtract(points, self.centre, out=phi[:, :-1])
        phi[:, :-1] /= self.scale
        return phi

    def _outputs(self, phi: np.ndarray) -> np.ndarray:
        return np.asarray((self.theta @ phi.T).T)

    def _errors(self, phi: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """p − y; a point's gradient is its outer product with phi."""
        return self.task.gradients(self._outputs(phi), targets)

    @cached_property
    def _solve(self) -> Solver:
        phi = self._phi(self.embeddings)
        return self._solver(phi, self._moments(phi))

    def _moments(self, phi: np.ndarray) -> np.ndarray | None:
        """Σ weight·φφᵀ, which preconditions conjugate gradients. None for a small head."""
        if self.theta.size <= MOST_FACTORISED:
            return None
        parts = np.array_split(np.arange(len(phi)), len(phi) // 4096 + 1)
        roots = (phi[part] * np.sqrt(self.weights[part, None]) for part in parts)
        return np.asarray(sum(root.T @ root for root in roots))

    def _solver(self, phi: np.ndarray, moments: np.ndarray | None) -> Solver:
        """For the Hessian Σ weight·(diag(d) − uuᵀ) ⊗ φφᵀ + damping·I."""
        d, u = self.task.curvatures(self._outputs(phi), self.targets)
        weights, shape, size = self.weights[:, None], self.theta.shape, self.theta.size
        if moments is None:
            roots = (phi.T * np.sqrt(share) for share in (weights * d).T)
            outer = ((u * np.sqrt(weights)).T[:, None] * phi.T).reshape(size, -1)
            hessian = scipy.linalg.block_diag(*(one @ one.T for one in roots)) - outer @ outer.T
            root = scipy.linalg.cho_factor(hessian + self.damping * np.eye(size))
            return lambda vector, _: scipy.linalg.cho_solve(root, vector.ravel()).reshape(shape)

        def times(vector: np.ndarray) -> np.ndarray:
            moved = phi @ vector.reshape(shape).T
            bent = weights * (d * moved - u * (u * moved).sum(axis=1, keepdims=True))
            return np.asarray((bent.T @ phi).ravel() + self.damping * vector)

        usual = (weights * (d - u * u)).sum() / weights.sum() / max(shape[0] - 1, 1)
        rough = scipy.linalg.cho_factor(usual * moments + self.damping * np.eye(shape[1]))

        def roughly(vector: np.ndarray) -> np.ndarray:
            return np.asarray(scipy.linalg.cho_solve(rough, vector.reshape(shape).T).T.ravel())

        exact, guide = (LinearOperator((size, size), f, dtype=float) for f in (times, roughly))
        return lambda vector, rtol: cg(exact, vector.ravel(), rtol=rtol, M=guide)[0].reshape(shape)

    def _objective(self, phi: np.ndarray) -> float:
        penalty = self.damping / 2 * np.square(self.theta).sum()
        return float(self.weights @ self.task.losses(self._outputs(phi), self.targets) + penalty)

    def _converged(self) -> "ConvergedHead":
        """Newton's method with step halving; the objective is strictly convex."""
        phi, current = self._phi(self.embeddings), self
        moments, objective = self._moments(phi), self._objective(phi)
        for _ in range(200):
            errors = current._errors(phi, self.targets) * self.weights[:, None]
            gradient = errors.T @ phi + self.damping * current.theta
            step = current._solver(phi, moments)(gradient, 0.03)
            if (gradient * step).sum() < 1e-13:
                return replace(current, theta=current.theta - step)
            for halvings in range(40):
                candidate = replace(current, theta=current.theta - step / 2**halvings)
                if (reached := candidate._objective(phi)) <= objective:
                    break
            current, objective = candidate, reached
        return current
