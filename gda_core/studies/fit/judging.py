"""Scores of predictions for held-out folds, the choice among candidates, and honest estimates."""

from collections.abc import Mapping
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from gda_core.studies.compare.findings import Estimate, Scale
from gda_core.studies.compare.verdicts import standard_error
from gda_core.training.scores import ERRORS, roc_area, signed

RESAMPLES = 1000


def score(outputs: np.ndarray, y: np.ndarray, metric: str) -> float | None:
    """None for a ROC-AUC of graphs that all have one class."""
    if metric == "rmse":
        return float(np.sqrt(np.square(outputs - y).mean()))
    if metric == "accuracy":
        return float((outputs.argmax(axis=1) == y.argmax(axis=1)).mean())
    return roc_area(outputs[:, 1], y[:, 1] == 1) if np.ptp(y[:, 1]) else None


def resampled(outputs: np.ndarray, y: np.ndarray, metric: str) -> tuple[float, float] | None:
    """The 95% bootstrap interval of a test part's score."""
    draws = np.random.default_rng(0).integers(len(y), size=(RESAMPLES, len(y)))
    scores = [found for at in draws if (found := score(outputs[at], y[at], metric)) is not None]
    return tuple(np.quantile(scores, [0.025, 0.975]).tolist()) if scores else None


@dataclass(frozen=True, eq=False)
class Folds:
    of_graph: np.ndarray
    y: np.ndarray
    metric: str

    @property
    def count(self) -> int:
        return int(self.of_graph.max()) + 1

    def scores(self, outputs: np.ndarray) -> dict[int, float]:
        """By fold, for those that have a score."""
        held = (self.of_graph == fold for fold in range(self.count))
        found = (score(outputs[own], self.y[own], self.metric) for own in held)
        return {fold: value for fold, value in enumerate(found) if value is not None}

    def best(self, candidates: Mapping[str, np.ndarray], without: int = -1) -> str:
        """The best mean score over the folds; of equals, the least squared error."""

        def standing(name: str) -> tuple[float, float]:
            scores = [v for fold, v in self.scores(candidates[name]).items() if fold != without]
            errors = np.square(candidates[name] - self.y)[self.of_graph != without]
            return round(signed(fmean(scores or [0]), self.metric), 12), -errors.mean()

        return max(candidates, key=standing)

    def estimate(self, outputs: np.ndarray) -> Estimate:
        limits = (0.0, np.inf if self.metric in ERRORS else 1.0)
        return self._mean(list(self.scores(outputs).values()), limits, Scale(self.metric))

    def difference(self, ours: np.ndarray, theirs: np.ndarray) -> Estimate:
        first, second = (np.array([*self.scores(one).values()]) for one in (ours, theirs))
        control = float(second.mean()) if self.metric in ERRORS else None
        limits = (-1.0, 1.0) if control is None else (-control, np.inf)
        return self._mean((first - second).tolist(), limits, Scale(self.metric, control))

    def _mean(self, values: list[float], limits: tuple[float, float], scale: Scale) -> Estimate:
        step = 1e-6 * float(self.y.std()) if self.metric in ERRORS else self.count / len(self.y)
        error = standard_error(values, 1 / (self.count - 1), step)
        return Estimate(fmean(values), error, len(values) - 1, limits, scale)
