"""Means and paired differences of scores over folds, with their intervals.

`compare` and `fit` share this, as they share the folds (`data.splits.cross_validation`) and the
scorer (`training.scores.scores_of`).
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean

import numpy as np

from gda_core.studies.compare.findings import Estimate, GainUnit, standard_error
from gda_core.studies.compare.measurement import Measurement
from gda_core.training.scores import ERRORS

Pairs = Sequence[tuple[Measurement, Measurement]]
"""Methods with their controls, all on the same folds."""


@dataclass(frozen=True)
class CrossValidation:
    by_folds: bool = True
    """Whether each score is that of a fold, rather than of a seed on one fixed split."""
    seeds: int = 1

    def mean(self, measured: Measurement) -> Estimate:
        estimate = self._mean(measured.known, [measured], _limits(measured.metric))
        return replace(estimate, scale=GainUnit(measured.metric))

    def difference(self, pairs: Pairs) -> Estimate | None:
        """A gain cannot exceed what the control's score, itself uncertain, leaves to be gained."""
        if not (differences := paired_differences(pairs)):
            return None
        least, most = limits = _limits(pairs[0][0].metric)
        controls = [self.mean(theirs).interval or limits for _, theirs in pairs]
        low, high = map(fmean, zip(*controls, strict=True))
        estimate = self._mean(differences, [ours for ours, _ in pairs], (least - high, most - low))
        return replace(estimate, scale=scale_of([theirs for _, theirs in pairs]))

    def noise(self, sizes: Sequence[Measurement]) -> tuple[float, float]:
        """The `overlap` and the `step` of `standard_error`."""
        tested = sizes[0].test_graphs
        steps = {"accuracy": 1, "balanced_accuracy": 1 / 2, "roc_auc": 4 / tested}
        step = steps.get(sizes[0].metric, 1e-6 * (abs(sizes[0].trivial) or 1.0)) / tested
        if not self.by_folds:
            return 0.0, step
        return fmean(tested / one.training_graphs for one in sizes), step / self.seeds

    def _mean(
        self, values: Sequence[float], sizes: Sequence[Measurement], limits: tuple[float, float]
    ) -> Estimate:
        error = standard_error(values, *self.noise(sizes))
        return Estimate(fmean(values), error, len(values) - 1, limits)


def paired_differences(pairs: Pairs) -> list[float]:
    """For each fold or seed that all of the pairs have, their mean difference."""
    scores = np.array([(ours.scores, theirs.scores) for ours, theirs in pairs], dtype=np.float64)
    means = (scores[:, 0] - scores[:, 1]).mean(axis=0)
    return [float(mean) for mean in means if not np.isnan(mean)]


def scale_of(controls: Sequence[Measurement]) -> GainUnit:
    if (metric := controls[0].metric) not in ERRORS:
        return GainUnit(metric)
    return GainUnit(metric, fmean(one.mean or 0.0 for one in controls), controls[0].unit)


def _limits(metric: str) -> tuple[float, float]:
    return (0.0, math.inf) if metric in ERRORS else (-math.inf if metric == "r2" else 0.0, 1.0)
