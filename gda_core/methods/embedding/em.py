"""Expectation-maximisation for a Gaussian mixture.

It takes the same steps as scikit-learn's `GaussianMixture` at its defaults. That one spends most of
its time on checks for each component, which is too slow for a slider.
"""

import itertools
import warnings
from collections.abc import Iterator

import numpy as np

from gda_core.methods.embedding.mixture import LowRankMixture, Mixture, distinct_points, one_thread

MAX_ITERATIONS = 100
TOLERANCE = 1e-3
"""EM stops when the mean log-likelihood changes by less."""

STARVED = 0.25
"""A component is starved when it is responsible for less than this share of its weight."""

_NEGLIGIBLE = 1e-14
LOW_RANK_WIDTH = 128
"""From this width on, components that rest on few points keep only those directions."""


def fit_mixture(
    points: np.ndarray, k: int, covariance: str, floor: float, scale: float, seed: int
) -> Mixture:
    """At most `k` components, and no more than there are distinct points.

    `floor` times `scale` squared is added to every variance.
    """
    k, centre, previous = min(k, distinct_points(points, scale)), points.mean(axis=0), -np.inf
    with one_thread():
        steps = em_steps((points - centre) / scale, k, covariance, floor, seed)
        for likelihood, mixture in itertools.islice(steps, MAX_ITERATIONS):  # noqa: B007
            if abs(likelihood - previous) < TOLERANCE:
                break
            previous = likelihood
    return mixture.rescaled(centre, scale)


def em_steps(
    points: np.ndarray, k: int, covariance: str, floor: float, seed: int
) -> Iterator[tuple[float, Mixture]]:
    """From a k-means start, without end: the mean log-likelihood, and the mixture one step on."""
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        clusters = KMeans(k, n_init=1, random_state=seed).fit(points).labels_
    mixture = _maximised(points, np.eye(k)[clusters], covariance, floor)
    while True:
        joint = mixture.log_joint(points)
        peak = joint.max(axis=1, keepdims=True)
        odds = np.exp(joint - peak)
        total = odds.sum(axis=1, keepdims=True)
        mixture = _maximised(points, odds / total, covariance, floor)
        yield float((peak + np.log(total)).mean()), mixture


def em_step(points: np.ndarray, mixture: Mixture, covariance: str, floor: float) -> Mixture:
    """One step from any mixture, such as one that was edited by hand.

    In many dimensions a component that was moved off its points explains none at all, and plain EM
    would never bring it back. So starved components are also offered the points that are explained
    worst, and the likelier of the two steps is taken.
    """
    shares = mixture.responsibilities(points)
    plain = _maximised(points, shares, covariance, floor).dense()
    expected = mixture.weights * len(points)
    if not len(starved := np.flatnonzero(shares.sum(axis=0) < STARVED * expected)):
        return plain
    empty = shares.sum(axis=0) < 1e-6  # These have no mean of their own, and stay where they are.
    plain.means[empty], plain.covariances[empty] = mixture.means[empty], mixture.covariances[empty]
    counts = np.maximum(np.round(expected[starved]), 1).astype(np.int64)
    worst = np.argsort(mixture.log_density(points), kind="stable")[: counts.sum()]
    shares[worst] = np.eye(len(mixture))[np.repeat(starved, counts)[: len(worst)]]
    if shares.sum(axis=0).min() < 0.5:
        return plain
    revived = _maximised(points, shares, covariance, floor).dense()
    return max(plain, revived, key=lambda step: step.log_density(points).sum())


def _maximised(points: np.ndarray, shares: np.ndarray, covariance: str, floor: float) -> Mixture:
    """The likeliest mixture, given how much of each point belongs to each component."""
    masses = shares.sum(axis=0) + 10 * np.finfo(np.float64).eps
    weights, means = masses / masses.sum(), shares.T @ points / masses[:, None]
    factors = []
    for mean, share in zip(means, (shares / masses).T, strict=True):
        members = np.flatnonzero(share > _NEGLIGIBLE)  # In many dimensions, only a few are.
        factors.append((points[members] - mean) * np.sqrt(share[members, None]))
    rows = sum(map(len, factors))
    mean_rank, width = {"full": rows / len(factors), "tied": rows}.get(covariance, 0), len(means[0])
    if width >= LOW_RANK_WIDTH and mean_rank < width / 2:
        return _low_rank(weights, means, factors, covariance, floor)
    identity, spreads = np.eye(width), np.array([own.T @ own for own in factors])
    if covariance == "tied":
        spreads[:] = np.tensordot(weights, spreads, 1)
    elif covariance == "diag":
        spreads *= identity
    elif covariance == "spherical":
        spreads = np.einsum("kii->k", spreads)[:, None, None] / len(identity) * identity
    return Mixture(weights, means, spreads + floor * identity)


def _low_rank(
    weights: np.ndarray, means: np.ndarray, factors: list[np.ndarray], covariance: str, floor: float
) -> LowRankMixture:
    """`factors` has each component's weighted offsets from its mean."""
    diagonals = np.full(means.shape, floor)
    if covariance == "tied":
        shared = np.vstack([np.sqrt(w) * rows for w, rows in zip(weights, factors, strict=True)])
        factors = [shared] * len(factors)
    elif covariance != "full":
        variances = np.array([(rows**2).sum(axis=0) for rows in factors])
        diagonals += variances if covariance == "diag" else variances.mean(axis=1, keepdims=True)
        factors = [rows[:0] for rows in factors]
    ranks = np.array([len(rows) for rows in factors])
    return LowRankMixture(weights, means, diagonals, np.vstack(factors), ranks)
