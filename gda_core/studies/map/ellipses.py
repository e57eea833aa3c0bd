"""Where the components of a Gaussian mixture lie on a map."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np
from sklearn.cluster import DBSCAN

from gda_core.methods.embedding.mixture import Mixture
from gda_core.studies.map.projection import ISLAND_GAP, Projection

RADIUS = 2.0
"""In standard deviations: such an ellipse holds 86% of a two-dimensional Gaussian."""

_DRAWS = 80
_SMALLEST_ISLAND = 0.15
_SMALLEST_AXIS = 0.01  # Of the map's diagonal.
_ANGLES = np.linspace(0, 2 * np.pi, 48, endpoint=False)
_CIRCLE = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])


@dataclass(frozen=True, eq=False)
class Ellipse:
    component: int
    weight: float
    """The component's weight, times the share of it that lies on this island."""
    outline: np.ndarray
    """(corners, 2), in the map's coordinates."""


_known = WeakKeyDictionary[Mixture, WeakKeyDictionary[Projection, list[Ellipse]]]()


def mixture_ellipses(projection: Projection, mixture: Mixture) -> list[Ellipse]:
    """`ellipses`, computed once for as long as both the map and the mixture are in use."""
    known = _known.setdefault(mixture, WeakKeyDictionary())
    if projection not in known:
        known[projection] = ellipses(
            projection, mixture.weights, mixture.means, mixture.covariances
        )
    return known[projection]


def ellipses(
    projection: Projection, weights: np.ndarray, means: np.ndarray, covariances: np.ndarray
) -> list[Ellipse]:
    """The outlines of one mixture: weights (K,), means (K, width), covariances (K, width, width).

    On PCA each component has one exact ellipse. On UMAP the ellipses are approximate: they are
    fitted to seeded draws from the component, placed on the map, one for each island that holds
    15% of them (or else for the largest), and are widened to a size that can be seen.
    """
    if (basis := projection.basis) is not None:
        centres, spreads = projection.place(means)[0], basis.T @ covariances @ basis
        return [
            Ellipse(component, float(weight), _outline(centres[component], spreads[component]))
            for component, weight in enumerate(weights)
        ]

    # All components share the noise, so an unchanged component keeps its ellipse when K moves.
    noise = np.random.default_rng(0).standard_normal((_DRAWS, means.shape[1]))
    variances, directions = np.linalg.eigh(covariances)
    roots = (directions * np.sqrt(variances.clip(0))[:, None]) @ directions.mT
    placed = projection.place(means[:, None] + noise @ roots)[0]

    # One clustering serves all components: a third coordinate keeps them apart.
    levels = np.repeat(np.arange(len(means)), _DRAWS) * projection.diagonal
    clustering = DBSCAN(eps=ISLAND_GAP * projection.diagonal, min_samples=3)
    islands = clustering.fit_predict(np.column_stack([placed, levels])).reshape(-1, _DRAWS)

    found = []
    for component, points in enumerate(placed.reshape(-1, _DRAWS, 2)):
        labels = islands[component]
        groups = [points[labels == label] for label in np.unique(labels[labels >= 0])] or [points]
        large = [group for group in groups if len(group) >= _SMALLEST_ISLAND * _DRAWS]
        for group in large or [max(groups, key=len)]:
            spread = np.cov(group.T, bias=True)
            outline = _outline(group.mean(axis=0), spread, _SMALLEST_AXIS * projection.diagonal)
            weight = float(weights[component]) * len(group) / _DRAWS
            found.append(Ellipse(component, weight, outline))
    return found


def _outline(centre: np.ndarray, spread: np.ndarray, smallest: float = 0.0) -> np.ndarray:
    variances, directions = np.linalg.eigh(spread)
    half_axes = np.maximum(RADIUS * np.sqrt(variances.clip(0)), smallest)
    # One direction of travel for all, or overlapping shapes would cancel each other's fill.
    directions[:, 0] *= np.sign(np.linalg.det(directions))
    return centre + (_CIRCLE * half_axes) @ directions.T
