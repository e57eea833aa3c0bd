"""Densities that are fitted to each class alone and have no components."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from gda_core.methods.base import EmbeddedData
from gda_core.methods.embedding.base import Density, DensityMethod
from gda_core.training.context import Context

Sampler = Callable[[int, np.random.Generator], np.ndarray]
"""From a count and a generator: (count, width) points."""


@dataclass(frozen=True)
class ClasswiseDensity(DensityMethod):
    """A density that is fitted to each class alone, and whose samples refit the head.

    Define `sampler(self, points)`. It gets one class's embeddings, and returns a function of a
    count and a NumPy generator that draws so many points.
    """

    @abstractmethod
    def sampler(self, points: np.ndarray) -> Sampler:
        """Fit to one class's embeddings."""

    def fit_density(self, data: EmbeddedData, run: Context) -> Density:
        points, labels = data.train.points, data.train.labels
        samplers = {int(c): self.sampler(points[labels == c]) for c in np.unique(labels)}
        return Density(lambda label, count, rng: (samplers[label](count, rng), np.full(count, -1)))


def covariance_root(points: np.ndarray) -> np.ndarray:
    """R with RᵀR the points' covariance, which may be singular. Its rows are orthogonal."""
    _, spreads, axes = np.linalg.svd(points - points.mean(axis=0), full_matrices=False)
    return spreads[:, None] * axes / np.sqrt(len(points))
