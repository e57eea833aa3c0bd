"""The plane of a PCA map as a slice through the embedding space."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from gda_core.models.head import Head
from gda_core.studies.map.projection import Projection


@dataclass(frozen=True, eq=False)
class Plane:
    projection: Projection
    margin: float = 0.12

    @property
    def coordinates(self) -> np.ndarray:
        return self.projection.coordinates

    @cached_property
    def box(self) -> np.ndarray:
        """(2, 2): the lowest and the highest corner of the view."""
        return self.projection.box(self.margin)

    def lift(self, places: np.ndarray) -> np.ndarray:
        """The embeddings that lie in the plane itself, at these (n, 2) coordinates."""
        shown = self.projection
        assert shown.basis is not None  # Only a PCA map is a plane.
        centre = shown.embeddings[np.unique(shown.originals)].mean(axis=0)
        return np.asarray(centre + places @ shown.basis.T)

    def regions(self, head: Head) -> list[np.ndarray]:
        """For each class, the (corners, 2) polygon of the view in which the head predicts it."""
        (left, bottom), (right, top) = self.box
        found = []
        for own in range(len(head.bias)):
            corners = np.array([[left, bottom], [right, bottom], [right, top], [left, top]])
            for other in range(len(head.bias)):
                logits = self._logits(head, corners)
                corners = _clipped(corners, logits[:, own] - logits[:, other])
            found.append(corners)
        return found

    def boundary(self, head: Head) -> np.ndarray:
        """(segments, 2, 2): where in the view the head's prediction changes."""
        regions, segments = self.regions(head), []
        for own, other in combinations(range(len(regions)), 2):
            logits = self._logits(head, regions[own])
            tied = regions[own][np.isclose(logits[:, own], logits[:, other], rtol=0, atol=1e-9)]
            if len(tied) > 1:
                segments.append(tied[np.lexsort(tied.T)[[0, -1]]])
        return np.reshape(segments, (-1, 2, 2))

    def faithful(self, head: Head) -> np.ndarray:
        """(points,): whether the region that a point is drawn in is its real prediction."""
        real = head.probabilities(self.projection.embeddings).argmax(axis=1)
        return np.asarray(self._logits(head, self.coordinates).argmax(axis=1) == real)

    def _logits(self, head: Head, places: np.ndarray) -> np.ndarray:
        return np.asarray(self.lift(places) @ head.weight.T + head.bias)


def _clipped(corners: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The part of a convex polygon where a linear function, given at its corners, is at least 0."""
    kept = []
    for at in range(len(corners)):
        before, here = values[at - 1], values[at]
        if before * here < 0:
            kept.append(corners[at] + (corners[at - 1] - corners[at]) * here / (here - before))
        if here >= 0:
            kept.append(corners[at])
    return np.reshape(kept, (-1, 2))
