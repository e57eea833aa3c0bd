"""The components of a Gaussian mixture as ellipses on a map, and the moving of one to a place."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

import numpy as np

from gda_core.methods.embedding.mixture import Mixture
from gda_core.studies.map.projection import Projection

RADIUS = 2.0
"""In standard deviations: such an ellipse holds 86% of a two-dimensional Gaussian."""

_DRAWS = 200
_HELD = 0.8  # The share of a component's draws that its ellipse holds on UMAP.
_TRIMMING_STEPS = 5
_COVERAGE = (0.74, 0.93)  # Of a class's samples: in their own ellipse, and in any of the class's.
_FEWEST_SAMPLES = 20
_FACTORS = np.geomspace(0.5, 2, 141)
_SMALLEST, _TEAR = 0.014, 0.2  # Of the map's diagonal: an axis; the gap in a torn component.
_CLOSE_ENOUGH = 0.004  # Of the map's diagonal, between a moved ellipse and its goal.
_CORRECTIONS, _PATIENCE = 10, 3
_MOST_CACHED = 8192
_ANGLES = np.linspace(0, 2 * np.pi, 48, endpoint=False)
_CIRCLE = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])

PlacedSamples = tuple[np.ndarray, np.ndarray]
"""A mixture's samples: their places (n, 2) on the map, and the component that drew each."""


@dataclass(frozen=True)
class Ellipse:
    """One component on a map, in the terms of `matplotlib.patches.Ellipse`."""

    x: float
    y: float
    width: float
    """The whole major axis."""
    height: float
    angle: float
    """Of the major axis, in degrees anticlockwise, from 0 to 180."""
    component: int = 0
    weight: float = 1.0
    torn: bool = False
    """Whether the map puts the component in distant pieces, which the ellipse then spans."""

    @classmethod
    def of(cls, centre: np.ndarray, covariance: np.ndarray, radius: float) -> "Ellipse":
        """The contour of a two-dimensional Gaussian at `radius` standard deviations."""
        variances, directions = np.linalg.eigh(covariance)
        height, width = (2 * radius * np.sqrt(variances.clip(0))).tolist()
        angle = float(np.degrees(np.arctan2(directions[1, 1], directions[0, 1])) % 180)
        return cls(float(centre[0]), float(centre[1]), width, height, angle)

    @property
    def centre(self) -> np.ndarray:
        return np.array([self.x, self.y])

    @property
    def axes(self) -> np.ndarray:
        """(2, 2): the directions of the major and the minor axis, as rows."""
        cos, sin = np.cos(np.radians(self.angle)), np.sin(np.radians(self.angle))
        return np.array([[cos, sin], [-sin, cos]])

    @property
    def outline(self) -> np.ndarray:
        """(corners, 2), anticlockwise."""
        return np.asarray(self.centre + (_CIRCLE * (self.width / 2, self.height / 2)) @ self.axes)

    def distances(self, places: np.ndarray) -> np.ndarray:
        """(places,): the Mahalanobis distance from the centre, which is 1 on the outline."""
        semi_axes = np.maximum([self.width / 2, self.height / 2], 1e-100)
        return np.asarray(np.linalg.norm((places - self.centre) @ self.axes.T / semi_axes, axis=1))

    def contains(self, places: np.ndarray) -> np.ndarray:
        return self.distances(places) <= 1

    def scaled(self, factor: float) -> "Ellipse":
        return replace(self, width=factor * self.width, height=factor * self.height)


_cache = WeakKeyDictionary[Projection, dict[int, Ellipse]]()


def mixture_ellipses(
    projection: Projection, mixture: Mixture, samples: PlacedSamples | None = None
) -> list[Ellipse]:
    """One ellipse for each component, in order.

    On PCA it is exact. On UMAP it is fitted to seeded draws from the component, and then all are
    resized by one factor if they hold too few or too many of `samples`.
    """
    components = zip(mixture.weights, mixture.means, mixture.covariances, strict=True)
    ellipses = [
        replace(_ellipse(projection, mean, covariance), component=number, weight=float(weight))
        for number, (weight, mean, covariance) in enumerate(components)
    ]
    if projection.kind == "pca" or samples is None or len(samples[0]) < _FEWEST_SAMPLES:
        return ellipses
    factor = _coverage_factor(ellipses, *samples)
    return [ellipse.scaled(factor) for ellipse in ellipses]


def mean_at(
    projection: Projection, mixture: Mixture, component: int, place: np.ndarray
) -> np.ndarray:
    """The mean with which a component's ellipse is drawn at `place`, or as near as it can be.

    On PCA the mean moves within the plane. On UMAP it is an embedding between real points. The map
    bends, so a wide component's centre is not its mean's place; the aim is corrected for that.
    Samples are drawn among the real points, so an ellipse stops short of the map's rim.
    """
    place, mean = np.asarray(place, dtype=np.float64), mixture.means[component]
    if projection.basis is not None:
        return np.asarray(mean + (place - projection.place(mean)[0][0]) @ projection.basis.T)
    covariance = mixture.covariances[component]
    best, least = mean, np.linalg.norm(place - _ellipse(projection, mean, covariance).centre)
    aim, close, stalled = place, _CLOSE_ENOUGH * projection.diagonal, 0
    for _ in range(_CORRECTIONS):
        if least < close or stalled == _PATIENCE:
            break
        mean = projection.lift(aim)[0]
        miss = place - _ellipse(projection, mean, covariance).centre
        stalled = 0 if np.linalg.norm(miss) < least - close else stalled + 1
        if np.linalg.norm(miss) < least:
            best, least = mean, np.linalg.norm(miss)
        aim = aim + 0.7 * miss
    return np.asarray(best)


def tear_notice(ellipses: Iterable[Ellipse]) -> str:
    """One line if the map tears any of these components, or else nothing."""
    torn = sum(ellipse.torn for ellipse in ellipses)
    if not torn:
        return ""
    which = "one component apart, so its ellipse spans"
    if torn > 1:
        which = f"{torn} components apart, so their ellipses span"
    return f"UMAP tears {which} a gap. Try more neighbours, or PCA."


def _ellipse(projection: Projection, mean: np.ndarray, covariance: np.ndarray) -> Ellipse:
    if (basis := projection.basis) is not None:
        return Ellipse.of((mean - projection.centre) @ basis, basis.T @ covariance @ basis, RADIUS)
    cached = _cache.setdefault(projection, {})
    key = hash((mean.tobytes(), covariance.tobytes()))
    if (ellipse := cached.get(key)) is None:
        if len(cached) > _MOST_CACHED:
            cached.clear()
        places = projection.place(_draws(mean, covariance))[0]
        ellipse = cached[key] = _trimmed_ellipse(places, projection.diagonal)
    return ellipse


def _draws(mean: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    """Always from the same noise, in opposite pairs, so that an ellipse follows its component."""
    noise = np.random.default_rng(0).standard_normal((_DRAWS // 2, len(mean)))
    variances, directions = np.linalg.eigh(covariance)
    offsets = (noise @ directions * np.sqrt(variances.clip(0))) @ directions.T
    return np.asarray(mean + np.vstack([offsets, -offsets]))


def _trimmed_ellipse(places: np.ndarray, diagonal: float) -> Ellipse:
    """The ellipse of the innermost points, by the concentration steps of a robust covariance."""
    kept, core = round(_HELD * len(places)), places
    floor = (0.01 * _SMALLEST * diagonal) ** 2 * np.eye(2)
    for _ in range(_TRIMMING_STEPS + 1):
        centre = core.mean(axis=0)
        covariance = (core - centre).T @ (core - centre) / len(core) + floor
        offsets = places - centre
        squares = (offsets @ np.linalg.inv(covariance) * offsets).sum(axis=1)
        inner = np.argsort(squares)[:kept]
        core = places[inner]
    ellipse = Ellipse.of(centre, covariance, float(np.sqrt(squares[inner[-1]])))
    gap = np.diff(np.sort(core @ ellipse.axes[0])).max()
    width, height = (max(axis, _SMALLEST * diagonal) for axis in (ellipse.width, ellipse.height))
    return replace(ellipse, width=width, height=height, torn=bool(gap > _TEAR * diagonal))


def _coverage_factor(ellipses: list[Ellipse], places: np.ndarray, components: np.ndarray) -> float:
    """The factor nearest to 1 with enough samples in their own ellipse, and not too many in any."""
    distances = np.column_stack([ellipse.distances(places) for ellipse in ellipses])
    in_own = (distances[np.arange(len(places)), components] <= _FACTORS[:, None]).mean(axis=1)
    in_any = (distances.min(axis=1) <= _FACTORS[:, None]).mean(axis=1)
    misses = np.maximum(_COVERAGE[0] - in_own, in_any - _COVERAGE[1]).clip(0)
    return float(_FACTORS[np.lexsort([np.abs(np.log(_FACTORS)), misses])[0]])
