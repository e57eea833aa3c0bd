"""Scores of predictions for held-out folds, and the choice among candidates."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean

import numpy as np

from gda_core.data.graphset import GraphSet
from gda_core.data.splits import Split
from gda_core.jobs.sweeps.outcomes import Outcome
from gda_core.studies.compare.cross_validation import CrossValidation
from gda_core.studies.compare.findings import Estimate
from gda_core.studies.compare.measurement import Measurement
from gda_core.training.scores import Scores, scores_of, signed, trivial_scores

RESAMPLES = 1000


@dataclass(frozen=True, eq=False)
class HeldOut:
    """`outputs` always have a row for every graph, from the model of the fold that tests it."""

    graphs: GraphSet
    splits: Sequence[Split]
    metric: str

    @cached_property
    def members(self) -> np.ndarray:
        """The graphs that are cross-validated: all but a fixed test part."""
        return np.sort(np.concatenate([split.test for split in self.splits]))

    def others(self, fold: int) -> np.ndarray:
        return np.union1d(self.splits[fold].train, self.splits[fold].validation)

    def without(self, *folds: int) -> "HeldOut":
        """One split, which tests these folds together and learns from the others."""
        test = np.sort(np.concatenate([self.splits[fold].test for fold in folds]))
        validation = next(
            split.validation for split in self.splits if not np.isin(split.validation, test).any()
        )
        rest = np.setdiff1d(self.members, test)
        if 2 * len(validation) > len(rest):  # It is one large group, such as a scaffold.
            validation = rest[::5]
        train = np.setdiff1d(rest, validation)
        return replace(self, splits=[Split(train, validation, test)])

    def measure(self, outputs: np.ndarray) -> Measurement:
        """As `compare` would measure a method with these predictions."""
        task, y = self.graphs.task, self.graphs.y
        outcomes = [
            Outcome(
                task=task,
                metric=self.metric,
                validation=self._scores(outputs, split.validation, split.train),
                test=self._scores(outputs, split.test, split.train),
                trivial=trivial_scores(task, y[split.test], y[split.train]),
                training_graphs=len(split.train),
                seconds={"train": 0.0, "augment": 0.0},
                hardware="",
                notices=(),
            )
            for split in self.splits
        ]
        return Measurement.of(outcomes, self.metric)

    def estimate(self, outputs: np.ndarray) -> Estimate:
        return CrossValidation().mean(self.measure(outputs))

    def difference(self, ours: np.ndarray, theirs: np.ndarray) -> Estimate:
        estimate = CrossValidation().difference([(self.measure(ours), self.measure(theirs))])
        assert estimate is not None  # A search has two folds with a score, or more.
        return estimate

    def best(self, candidates: Mapping[str, np.ndarray], without: int = -1) -> str:
        """The best mean score over the folds. Of equals, the one with the least loss."""
        splits = [split for fold, split in enumerate(self.splits) if fold != without]

        def standing(name: str) -> tuple[float, float]:
            scores = [self._scores(candidates[name], split.test, split.train) for split in splits]
            values = [value for one in scores if (value := one.value(self.metric)) is not None]
            score = round(signed(fmean(values or [0]), self.metric), 12)
            return score, -fmean(one.loss for one in scores)

        return max(candidates, key=standing)

    def on_test_part(
        self, outputs: np.ndarray, test: np.ndarray
    ) -> tuple[float, tuple[float, float]] | None:
        """The score of `outputs` for a fixed test part, with its 95% bootstrap interval."""
        task, y, train_y = self.graphs.task, self.graphs.y[test], self.graphs.y[self.members]

        def score(rows: np.ndarray) -> float | None:
            return scores_of(task, outputs[rows], y[rows], train_y).value(self.metric)

        if (whole := score(np.arange(len(test)))) is None:
            return None
        draws = np.random.default_rng(0).integers(len(test), size=(RESAMPLES, len(test)))
        resampled = [value for rows in draws if (value := score(rows)) is not None]
        low, high = np.quantile(resampled, [0.025, 0.975]).tolist()
        return whole, (low, high)

    def _scores(self, outputs: np.ndarray, part: np.ndarray, train: np.ndarray) -> Scores:
        y = self.graphs.y
        return scores_of(self.graphs.task, outputs[part], y[part], y[train])
