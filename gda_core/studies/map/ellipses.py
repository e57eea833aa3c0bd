"""Where the components of a Gaussian mixture lie on a map."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial import KDTree
from scipy.special import softmax

from gda_core.methods.embedding.mixture import Mixture
from gda_core.studies.map.projection import Projection

RADIUS = 2.0
"""In standard deviations: such an ellipse holds 86% of a two-dimensional Gaussian."""

_HELD = 1 - np.exp(-(RADIUS**2) / 2)
_HELD_OF_SAMPLES = (0.79, 0.91)
_FEWEST_SAMPLES = 20
_FACTORS = np.linspace(0.5, 1.5, 101)
_DRAWS = (80, 400)  # For the lightest component, and for one that has all the weight.
_LEFT_OUT = 0.08  # The smallest parts of a component get no outline while they add up to this.
_TILT = 2.0  # At 0 an outline is an ellipse; the larger, the closer it is to a convex hull.
_TEAR, _SPOT = 0.1, 0.01  # Of the map's diagonal: the gap between parts; the smallest outline.
_OVERHANG = 0.06
_ANGLES = np.linspace(0, 2 * np.pi, 40, endpoint=False)
_CIRCLE = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])

Drawn = tuple[np.ndarray, np.ndarray]
"""A mixture's samples: their places (n, 2) on the map, and the component that drew each."""


@dataclass(frozen=True, eq=False)
class Ellipse:
    """A component's outline, or that of one of its parts. It is convex, and runs anticlockwise."""

    component: int
    weight: float
    """The component's weight, times the share of it that lies in this part."""
    centre: np.ndarray
    spokes: np.ndarray
    """(corners, 2): from the centre to the outline."""
    on_a_spot: bool = False
    """Whether it is a circle of fixed size, around what would be too small to see."""

    @property
    def outline(self) -> np.ndarray:
        return np.asarray(self.centre + self.spokes)

    def reach(self, places: np.ndarray) -> np.ndarray:
        """(places,): by what factor the outline must grow to touch each. Inside, it is under 1."""
        normals = (np.roll(self.spokes, -1, axis=0) - self.spokes)[:, ::-1] * (1, -1)
        normals /= (normals * self.spokes).sum(axis=1, keepdims=True)
        return np.asarray(((places - self.centre) @ normals.T).max(axis=1))

    def scaled(self, factor: float) -> "Ellipse":
        return self if self.on_a_spot else replace(self, spokes=factor * self.spokes)

    def within(self, box: np.ndarray) -> "Ellipse":
        """With the spokes cut where they leave the box."""
        room = np.where(self.spokes < 0, box[0], box[1]) - self.centre
        return replace(self, spokes=self.spokes / (self.spokes / room).max(1, initial=1)[:, None])


_known = WeakKeyDictionary[Mixture, WeakKeyDictionary[Projection, list[Ellipse]]]()


def mixture_ellipses(
    projection: Projection, mixture: Mixture, samples: Drawn | None = None
) -> list[Ellipse]:
    """`ellipses`, computed once for as long as both the map and the mixture are in use.

    On UMAP they are then resized, if need be, to hold about the right share of `samples`, and
    are kept on the map.
    """
    known = _known.setdefault(mixture, WeakKeyDictionary())
    if projection not in known:
        known[projection] = ellipses(
            projection, mixture.weights, mixture.means, mixture.covariances
        )
    if projection.kind == "pca":
        return known[projection]
    found = known[projection] if samples is None else _fitted_to(samples, known[projection])
    return [one.within(projection.box(_OVERHANG)) for one in found]


def ellipses(
    projection: Projection, weights: np.ndarray, means: np.ndarray, covariances: np.ndarray
) -> list[Ellipse]:
    """The outlines of one mixture: weights (K,), means (K, width), covariances (K, width, width).

    On PCA each component has one exact ellipse. UMAP bends and tears a component, so seeded draws
    from it are placed on the map, and each part of them gets a rounded outline. Together, a
    component's outlines hold the share of its draws that the exact ellipse would.
    """
    if (basis := projection.basis) is not None:
        centres, roots = projection.place(means)[0], _roots(basis.T @ covariances @ basis)
        return [
            Ellipse(component, float(weight), centres[component], RADIUS * _CIRCLE @ root)
            for component, (weight, root) in enumerate(zip(weights, roots, strict=True))
        ]
    # All components share the noise, so an unchanged component keeps its outline when K moves.
    noise = np.random.default_rng(0).standard_normal((_DRAWS[1], means.shape[1]))
    counts = np.interp(weights, (0, 1), _DRAWS).astype(np.int64)
    draws = [
        mean + noise[:count] @ root
        for mean, root, count in zip(means, _roots(covariances), counts, strict=True)
    ]
    placed = np.split(projection.place(np.vstack(draws))[0], np.cumsum(counts)[:-1])
    return [
        one
        for component, places in enumerate(placed)
        for one in _outlines(component, float(weights[component]), places, projection.diagonal)
    ]


def _outlines(component: int, weight: float, places: np.ndarray, size: float) -> Iterator[Ellipse]:
    parts = _parts(places, _TEAR * size)
    held = min(_HELD * len(places) / sum(map(len, parts)), 1.0)
    for part in parts:
        core = _densest(part, held)
        share, centre = weight * len(part) / len(places), core.mean(axis=0)
        if np.linalg.norm(core - centre, axis=1).max() < _SPOT * size:
            yield Ellipse(component, share, centre, _SPOT * size * _CIRCLE, on_a_spot=True)
        else:
            shape = Ellipse(component, share, centre, _rounded_hull(core - centre, _SPOT * size))
            yield shape.scaled(float(np.quantile(shape.reach(part), held)))


def _parts(places: np.ndarray, gap: float) -> list[np.ndarray]:
    """The groups that lie more than `gap` apart, the largest first, without the very smallest."""
    groups = fcluster(linkage(places, "single"), gap, "distance")
    sizes = np.bincount(groups)
    order = np.argsort(-sizes, kind="stable")
    last = np.searchsorted(np.cumsum(sizes[order]), (1 - _LEFT_OUT) * len(places))
    return [places[groups == group] for group in order[: last + 1]]


def _densest(places: np.ndarray, share: float) -> np.ndarray:
    """That share of the points. A few strays would draw an outline out into a spike."""
    gaps = KDTree(places).query(places, [max(len(places) // 4, 1)])[0][:, 0]
    return np.asarray(places[gaps <= np.quantile(gaps, share)])


def _rounded_hull(offsets: np.ndarray, margin: float) -> np.ndarray:
    """A smooth convex curve that follows centred points, and is an ellipse if they are Gaussian.

    Each corner is the points' mean under weights that grow exponentially in one direction, so it
    lies within their convex hull, unlike the end of a fitted ellipse. Then `margin` is added.
    """
    root = _roots(np.cov(offsets.T, bias=True) + margin**2 * np.eye(2))
    directions = _CIRCLE @ np.linalg.inv(root)
    corners = softmax(_TILT * directions @ offsets.T, axis=1) @ offsets
    return np.asarray(corners + margin * directions / np.linalg.norm(directions, axis=1)[:, None])


def _fitted_to(samples: Drawn, found: list[Ellipse]) -> list[Ellipse]:
    """Resize all outlines by one factor: enough samples must lie in an outline of their own
    component, and not too many in any. Components that sit on a spot are left aside."""
    spread = [one.component for one in found if not one.on_a_spot]
    places, components = (values[np.isin(samples[1], spread)] for values in samples)
    if len(places) < _FEWEST_SAMPLES:
        return found
    reach = np.column_stack([one.reach(places) for one in found])
    reach = np.where([one.on_a_spot for one in found], np.where(reach < 1, 0, np.inf), reach)
    own = np.where(components[:, None] == [one.component for one in found], reach, np.inf)
    in_own, in_any = ((one.min(axis=1) < _FACTORS[:, None]).mean(axis=1) for one in (own, reach))
    misses = np.maximum(_HELD_OF_SAMPLES[0] - in_own, in_any - _HELD_OF_SAMPLES[1]).clip(0)
    factor = _FACTORS[np.lexsort([np.abs(_FACTORS - 1), misses])[0]]
    return [one.scaled(factor) for one in found]


def _roots(covariances: np.ndarray) -> np.ndarray:
    """The symmetric square roots, which keep a circle's direction of travel."""
    variances, directions = np.linalg.eigh(covariances)
    return np.asarray((directions * np.sqrt(variances.clip(0))[..., None, :]) @ directions.mT)
