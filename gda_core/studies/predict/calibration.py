"""What predictions for held-out graphs showed: calibrated probabilities, intervals, "unusual"."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize, nnls
from scipy.special import log_softmax, softmax

from gda_core.data.task import Task, imputed, values_and_bounds

LEVEL = 0.9
"""That of a number's intervals."""
FEWEST_FOR_INTERVALS = 19
"""With fewer held-out graphs, an interval would rest on their one largest error."""
FALSE_ALARMS = 0.02
"""The share of held-out graphs that count as unusual."""
SMOOTHING = 0.005
"""Added to a probability before its logarithm is taken, since trees give exact zeros."""


@dataclass(frozen=True)
class Calibration:
    least_familiar: float
    """A graph is unusual below this familiarity, as the model's `reference` measures it."""
    slope: float = 1.0
    offsets: Sequence[float] = ()
    """Platt's scaling of the log probabilities. With no offsets, they stay as they are."""
    half_width: Sequence[float] = ()
    """That of an interval is the first, plus the second times (1 − similarity). With neither, there
    are no intervals."""

    def probabilities(self, outputs: np.ndarray) -> np.ndarray:
        if not self.offsets:
            return outputs
        return np.asarray(softmax(self.slope * _logs(outputs) + self.offsets, axis=1))

    def half_widths(self, familiarity: np.ndarray) -> np.ndarray:
        """(graphs,), or NaNs if there are no intervals."""
        least, growth = self.half_width or (np.nan, 0.0)
        return np.asarray(least + growth * (1 - familiarity.clip(0, 1)))


def calibrate(
    task: Task, outputs: np.ndarray, y: np.ndarray, similarity: np.ndarray
) -> Calibration:
    """From held-out graphs, with any known similarities to the nearest that was trained on."""
    known = ~np.isnan(similarity)
    threshold = least_familiar(similarity[known], round_off=1e-9)
    if task.is_regression:
        widths = half_width(outputs[known, 0], y[known], similarity[known])
        return Calibration(threshold, half_width=widths)
    targets = task.encode_targets(y)

    def loss(theta: np.ndarray) -> float:
        scaled = log_softmax(np.exp(theta[0]) * _logs(outputs) + theta[1:], axis=1)
        return float(-(targets * scaled).sum() + theta @ theta / 2) / len(y)

    theta = minimize(loss, np.zeros(1 + task.outputs), method="L-BFGS-B").x
    return Calibration(threshold, float(np.exp(theta[0])), theta[1:].tolist())


def least_familiar(held_out: np.ndarray, round_off: float) -> float:
    """The threshold of "unusual". A copy of the graph that sets it is not flagged."""
    return float(np.quantile(held_out, FALSE_ALARMS, method="lower")) - round_off


def half_width(
    predictions: np.ndarray, y: np.ndarray, similarity: np.ndarray | None = None
) -> list[float]:
    """`Calibration.half_width`, from the split-conformal quantile of the held-out errors.

    A bound hides how far off a prediction is, so its error is taken from the expected value.
    """
    if len(y) < FEWEST_FOR_INTERVALS:
        return []
    errors, bounds = predictions - imputed(y), values_and_bounds(y)[1]
    errors = np.abs(np.where(errors * bounds > 0, 0, errors))
    if similarity is None:
        return [_conformal_quantile(errors), 0.0]
    terms = np.column_stack([np.ones(len(y)), 1 - similarity])
    shape = nnls(terms, errors)[0] + (0.25 * errors.mean() + 1e-300, 0)
    return list((_conformal_quantile(errors / (terms @ shape)) * shape).tolist())


def _conformal_quantile(scores: np.ndarray) -> float:
    return float(np.sort(scores)[int(np.ceil((len(scores) + 1) * LEVEL)) - 1])


def _logs(probabilities: np.ndarray) -> np.ndarray:
    return np.asarray(np.log(probabilities + SMOOTHING))
