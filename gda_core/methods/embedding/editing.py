"""What each hand edit does to one class's mixture."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial
from itertools import accumulate

import numpy as np

from gda_core.errors import BadSetting
from gda_core.methods.embedding.edits import MAX_K, MAX_STEPS, Edit
from gda_core.methods.embedding.em import em_step
from gda_core.methods.embedding.mixture import Mixture, common_scale, one_thread

SPLIT_OFFSET = 0.8
"""How far each half of a split component moves, in standard deviations along its main axis."""

_SIZES = (1e-8, 1e16)  # A component's mean variance, as a multiple of the covariance floor.
_FARTHEST = 1e4  # A mean's coordinates, from the class's, in units of the largest coordinate.


@dataclass(frozen=True, eq=False)
class ClassFit:
    """A class's mixture as EM left it, with all that is needed to go on from there."""

    name: str
    mixture: Mixture
    points: np.ndarray
    """The class's training embeddings. For a number, a last coordinate holds the target."""
    width: int
    """That of an embedding alone."""
    covariance: str
    floor: float

    def history(self, edits: Sequence[Edit]) -> list[Mixture]:
        """The fitted mixture, and then the one after each of these edits and each step of EM."""
        steps = [step for edit in edits for step in edit.steps]
        with one_thread():
            start = self._dense if steps else self.mixture
            return list(accumulate(steps, partial(_applied, self), initial=start))

    @cached_property
    def _dense(self) -> Mixture:
        return self.mixture.dense()


@lru_cache(maxsize=MAX_STEPS + 100)
def _applied(fit: ClassFit, mixture: Mixture, edit: Edit) -> Mixture:
    """Cached, so that one more edit costs one step."""
    if edit.kind == "em":
        return em_step(fit.points, mixture, fit.covariance, fit.floor)
    if edit.kind == "restart":
        return _restarted(fit, len(mixture), edit.values[0])
    if edit.kind == "add":
        return _added(fit, mixture, _checked_mean(fit, edit.values))
    at, rest = edit.values[0], edit.values[1:]
    if (highest := max(edit.values if edit.kind == "merge" else [at])) >= len(mixture):
        raise BadSetting(
            f"The edit {edit.kind!r} names component {highest}, but {fit.name} then has only "
            f"{len(mixture)}. They are counted from 0."
        )
    if edit.kind in ("weight", "merge", "delete") and len(mixture) == 1:
        raise BadSetting(f"This is the only component of {fit.name}. Add or split one first.")
    match edit.kind:
        case "move":
            means = mixture.means.copy()
            means[at, : fit.width] = _checked_mean(fit, rest)
            return replace(mixture, means=means)
        case "scale":
            return _scaled(fit, mixture, at, rest[0])
        case "weight":
            others = np.delete(mixture.weights, at)
            weights = np.insert((1 - rest[0]) * others / others.sum(), at, rest[0])
            return replace(mixture, weights=weights)
        case "split":
            return _split(fit, mixture, at)
        case "merge":
            return _merged(mixture, at, rest[0])
    return _without(mixture, at)


def _checked_mean(fit: ClassFit, values: Sequence[float]) -> np.ndarray:
    if len(values) != fit.width:
        raise BadSetting(
            f"An edit's mean has {len(values)} numbers, and these embeddings have {fit.width}."
        )
    if np.abs(values).max() > _FARTHEST * max(np.abs(fit.points).max(), np.sqrt(fit.floor)):
        raise BadSetting("An edit's mean lies too far from the embeddings. Choose one among them.")
    return np.array(values)


def _scaled(fit: ClassFit, mixture: Mixture, at: int, factor: float) -> Mixture:
    """The factor is on the standard deviations, so on the ellipse."""
    covariances = mixture.covariances.copy()
    covariances[at] *= factor**2
    if not _SIZES[0] < np.diag(covariances[at]).mean() / fit.floor < _SIZES[1]:
        raise BadSetting(f"Component {at} of {fit.name} cannot be resized any further.")
    return replace(mixture, covariances=covariances)


def _added(fit: ClassFit, mixture: Mixture, mean: np.ndarray) -> Mixture:
    """It has the average weight, the nearest component's shape, and the nearest graph's target."""

    def nearest(rows: np.ndarray) -> int:
        return int(np.linalg.norm(rows[:, : fit.width] - mean, axis=1).argmin())

    whole = np.r_[mean, fit.points[nearest(fit.points), fit.width :]]
    covariance = mixture.covariances[nearest(mixture.means)]
    return _with(fit, mixture, 1 / len(mixture), whole, covariance)


def _split(fit: ClassFit, mixture: Mixture, at: int) -> Mixture:
    """Two halves along the main axis, which together keep its mean and its covariance."""
    variances, directions = np.linalg.eigh(mixture.covariances[at])
    axis = directions[:, -1] * np.sign(directions[np.abs(directions[:, -1]).argmax(), -1])
    offset = SPLIT_OFFSET * np.sqrt(variances[-1]) * axis
    weight, mean = mixture.weights[at] / 2, mixture.means[at]
    covariance = mixture.covariances[at] - np.outer(offset, offset)
    first = _replaced(mixture, at, weight, mean - offset, covariance)
    return _with(fit, first, weight, mean + offset, covariance)


def _merged(mixture: Mixture, at: int, other: int) -> Mixture:
    """One Gaussian with the pair's mean and covariance, in the earlier one's position."""
    if at == other:
        raise BadSetting(f"A merge needs two components, and both of these are {at}.")
    pair = sorted([at, other])
    weight = mixture.weights[pair].sum()
    shares = mixture.weights[pair] / weight
    mean = shares @ mixture.means[pair]
    offsets = mixture.means[pair] - mean
    covariance = np.tensordot(shares, mixture.covariances[pair], 1) + (offsets.T * shares) @ offsets
    return _without(_replaced(mixture, pair[0], weight, mean, covariance), pair[1])


def _restarted(fit: ClassFit, k: int, seed: int) -> Mixture:
    """Equal balls around training embeddings that are drawn at random."""
    distinct = np.unique(fit.points, axis=0)
    means = np.random.default_rng(seed).choice(distinct, min(k, len(distinct)), replace=False)
    ball = (common_scale(fit.points) ** 2 + fit.floor) * np.eye(means.shape[1])
    return Mixture(np.full(len(means), 1 / len(means)), means, np.array([ball] * len(means)))


def _replaced(
    mixture: Mixture, at: int, weight: float, mean: np.ndarray, covariance: np.ndarray
) -> Mixture:
    changed = Mixture(mixture.weights.copy(), mixture.means.copy(), mixture.covariances.copy())
    changed.weights[at], changed.means[at], changed.covariances[at] = weight, mean, covariance
    return changed


def _with(
    fit: ClassFit, mixture: Mixture, weight: float, mean: np.ndarray, covariance: np.ndarray
) -> Mixture:
    """With one more component, which comes last."""
    if len(mixture) >= MAX_K:
        raise BadSetting(f"There is no room for more than {MAX_K} components in {fit.name}.")
    weights = np.r_[mixture.weights, weight]
    means, covariances = np.r_[mixture.means, [mean]], np.r_[mixture.covariances, [covariance]]
    return Mixture(weights / weights.sum(), means, covariances)


def _without(mixture: Mixture, at: int) -> Mixture:
    kept = np.arange(len(mixture)) != at
    weights = mixture.weights[kept]
    return Mixture(weights / weights.sum(), mixture.means[kept], mixture.covariances[kept])
