"""Which embeddings are unlike anything in training, by the likelihood of the class mixtures."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from gda_core.methods.base import Embedded
from gda_core.methods.embedding.mixture import Mixture

FALSE_ALARMS = 0.02
"""The share of ordinary graphs that the threshold is set to flag."""

_FOLDS = 5
_ENOUGH_SCORES = 1_000
_ROUND_OFF = 1e-3  # In nats: a copy of the graph that set the threshold is not flagged.

Mixtures = Mapping[int, Mixture]


@dataclass(frozen=True, eq=False)
class Novelty:
    mixtures: Mixtures
    threshold: float
    """A log density. Below it under every class's mixture, an embedding is unusual."""

    @classmethod
    def calibrated(
        cls, mixtures: Mixtures, train: Embedded, fit: Callable[[Embedded], Mixtures]
    ) -> "Novelty":
        """Set the threshold by cross-validation. `fit` is what made `mixtures` from `train`.

        A mixture finds its own training points far likelier than fresh ones, so a threshold taken
        from those would flag ordinary graphs. Each point is scored by mixtures fitted without it.
        """
        folds = np.random.default_rng(0).permutation(len(train)) % _FOLDS
        scores: list[float] = []
        for fold in np.unique(folds):
            rest = folds != fold
            others = fit(Embedded(train.points[rest], train.labels[rest]))
            scores += best_log_density(others, train.points[~rest]).tolist()
            if len(scores) >= _ENOUGH_SCORES:
                break
        lowest = np.quantile(scores, FALSE_ALARMS, method="lower")
        return cls(mixtures, float(lowest) - _ROUND_OFF)

    def unusual(self, embeddings: np.ndarray) -> np.ndarray:
        """(graphs,) bool."""
        return best_log_density(self.mixtures, embeddings) < self.threshold


def best_log_density(mixtures: Mixtures, embeddings: np.ndarray) -> np.ndarray:
    """(graphs,): under the class that suits each best, however small that class is."""
    points = np.asarray(embeddings, dtype=np.float64)
    return np.asarray(np.max([mixture.log_density(points) for mixture in mixtures.values()], 0))
