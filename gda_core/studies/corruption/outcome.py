"""How one model does on the test graphs' embeddings, and what it gains over another."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gda_core.data.task import censored_errors, values_and_bounds
from gda_core.methods.embedding.mixture import Mixture
from gda_core.models.head import Head
from gda_core.runs.result import RunResult
from gda_core.studies.compare.findings import Estimate
from gda_core.training.scores import scores_of

OUTSIDE = 0.05
"""The share of the validation graphs that count as outside the mixtures."""
WRONG_ERROR = 2.0
"""A predicted number is marked as wrong beyond so many times the validation RMSE."""

_JACKKNIFE_GROUPS = 10
_ROUND_OFF = 1e-3  # In nats: a copy of the graph that set the threshold is not outside.


@dataclass(frozen=True, eq=False)
class Support:
    """Where the classes' mixtures expect graphs."""

    mixtures: Mapping[int, Mixture]
    validation: np.ndarray
    """The embeddings that set the threshold."""

    def outside(self, embeddings: np.ndarray) -> np.ndarray:
        """A mask of those that every class finds less likely than the threshold."""
        return np.asarray(self._log_density(embeddings) < self._threshold)

    @cached_property
    def _threshold(self) -> float:
        return float(np.quantile(self._log_density(self.validation), OUTSIDE)) - _ROUND_OFF

    def _log_density(self, embeddings: np.ndarray) -> np.ndarray:
        points = embeddings.reshape(-1, embeddings.shape[-1]).astype(np.float64)
        densities = [mixture.log_density(points) for mixture in self.mixtures.values()]
        return np.asarray(np.max(densities, axis=0).reshape(embeddings.shape[:-1]))


@dataclass(frozen=True, eq=False)
class Corrupted:
    run: RunResult
    embeddings: np.ndarray
    """(draws, test graphs, width). The map shows the first draw."""
    head: Head
    support: Support

    @cached_property
    def predictions(self) -> np.ndarray:
        """(draws, test graphs, outputs)."""
        return np.array([self.head.probabilities(points) for points in self.embeddings])

    @cached_property
    def scores(self) -> np.ndarray:
        """(draws,): the run's metric, or NaN where it is undefined."""
        return self._scores(np.arange(len(self.run.split.test)))

    @property
    def score(self) -> float | None:
        return _mean(self.scores)

    @cached_property
    def outside(self) -> np.ndarray:
        """(draws, test graphs)."""
        return self.support.outside(self.embeddings)

    @property
    def wrong(self) -> np.ndarray:
        """(test graphs,), in the first draw."""
        run, predictions = self.run, self.predictions[0]
        y = run.y[run.split.test]
        if not run.task.is_regression:
            return np.asarray(predictions.argmax(axis=1) != y)
        values, bounds = values_and_bounds(y)
        errors = np.abs(censored_errors(predictions[:, 0] - values, bounds))
        return np.asarray(errors > WRONG_ERROR * (run.scores("validation").value("rmse") or 0.0))

    def difference(self, control: "Corrupted") -> Estimate | None:
        """This score minus the control's, or None if it is undefined or their graphs differ.

        Its error is the delete-a-group jackknife's, so it covers only the choice of test graphs.
        Scores that always agree get the error that one graph would have given.
        """
        test, score, other = self.run.split.test, self.score, control.score
        if score is None or other is None or not np.array_equal(test, control.run.split.test):
            return None
        differences, groups = self._jackknife - control._jackknife, len(self._jackknife)
        error = None
        if groups > 2 and np.isfinite(differences).all():
            step = 0.0 if self.run.task.is_regression else 1 / len(test)
            error = max(float(np.sqrt((groups - 1) * differences.var())), step)
        return Estimate(score - other, error, groups - 1, (-math.inf, math.inf))

    @cached_property
    def _jackknife(self) -> np.ndarray:
        """The score without each group of graphs in turn."""
        groups = np.random.default_rng(0).permutation(len(self.run.split.test)) % _JACKKNIFE_GROUPS
        if len(groups) < 2:
            return np.full(1, np.nan)
        return np.array([self._scores(groups != group).mean() for group in np.unique(groups)])

    def _scores(self, members: np.ndarray) -> np.ndarray:
        run = self.run
        y, train_y = run.y[run.split.test][members], run.y[run.split.train]
        scores = (scores_of(run.task, draw[members], y, train_y) for draw in self.predictions)
        return np.array([one.value(run.metric) for one in scores], dtype=np.float64)


def _mean(scores: np.ndarray) -> float | None:
    """Equal scores give exactly that score."""
    return None if np.isnan(scores).any() else float(scores[0] + (scores - scores[0]).mean())
