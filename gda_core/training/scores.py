"""How well predictions match labels."""

from dataclasses import dataclass

import numpy as np

from gda_core.data.task import Classification, Regression, Task, censored_errors, values_and_bounds
from gda_core.text import percent, value_text

NUMBER_METRICS = Regression.metrics
METRICS = {**Classification.metrics, **NUMBER_METRICS}
ERRORS = ("rmse", "mae")
"""The metrics that are in the label's own unit, and for which lower is better."""
UNDEFINED_AUC = "ROC-AUC is undefined, because every graph of this part has the same class."


@dataclass(frozen=True)
class ClassScores:
    """The scores of one part of a split, as fractions."""

    correct: int
    total: int
    accuracy: float
    balanced_accuracy: float
    roc_auc: float | None
    """One class against the rest, averaged over the classes present; None with only one."""
    loss: float
    majority: float
    """The accuracy of always naming the largest class of the training part."""

    @classmethod
    def of(cls, probabilities: np.ndarray, labels: np.ndarray, largest_class: int) -> "ClassScores":
        """A graph without finite probabilities, as an older run may hold, counts as wrong."""
        lost, present = ~np.isfinite(probabilities).all(axis=1), np.unique(labels)
        # It gets less than any probability for its own class, and more than any for the others.
        worst = np.where(labels[:, None] == np.arange(probabilities.shape[1]), -1, 2)
        probabilities = np.where(lost[:, None], worst.astype(probabilities.dtype), probabilities)
        hits = probabilities.argmax(axis=1) == labels
        areas = [roc_area(probabilities[:, c], labels == c) for c in present if len(present) > 1]
        own = probabilities[np.arange(len(labels)), labels]
        return cls(
            correct=int(hits.sum()),
            total=len(labels),
            accuracy=float(hits.mean()),
            balanced_accuracy=float(np.mean([hits[labels == c].mean() for c in present])),
            roc_auc=float(np.mean(areas)) if areas else None,
            loss=float(-np.log(own.clip(1e-12)).mean()),
            majority=float((labels == largest_class).mean()),
        )

    def value(self, metric: str) -> float | None:
        score: float | None = getattr(self, metric, None)
        return score


@dataclass(frozen=True)
class NumberScores:
    """The errors on one part of a split, in the label's own unit."""

    total: int
    rmse: float
    mae: float
    r2: float | None
    """None where all of the part's values are equal."""

    @classmethod
    def of(cls, predictions: np.ndarray, y: np.ndarray) -> "NumberScores":
        """A prediction beyond a value's bound is no error."""
        targets, bounds = values_and_bounds(y)
        errors, variance = censored_errors(predictions - targets, bounds), float(targets.var())
        squared = float(np.square(errors).mean())
        r2 = 1 - squared / variance if np.ptp(targets) else None
        return cls(len(targets), squared**0.5, float(np.abs(errors).mean()), r2)

    @property
    def loss(self) -> float:
        return self.rmse**2 / 2

    def value(self, metric: str) -> float | None:
        score: float | None = getattr(self, metric, None)
        return score


Scores = ClassScores | NumberScores


def scores_of(task: Task, predictions: np.ndarray, y: np.ndarray, train_y: np.ndarray) -> Scores:
    """The one scorer. `predictions` are (graphs, outputs), and `train_y` was learnt from."""
    if task.is_regression:
        return NumberScores.of(predictions[:, 0], y)
    return ClassScores.of(predictions, y, largest_class=int(np.bincount(train_y).argmax()))


def trivial_scores(task: Task, y: np.ndarray, train_y: np.ndarray) -> Scores:
    """Those of always predicting the training graphs' shares of the classes, or their mean."""
    if task.is_regression:
        guess = values_and_bounds(train_y)[0].mean(keepdims=True)
    else:
        guess = np.bincount(train_y, minlength=task.outputs) / len(train_y)
    return scores_of(task, np.tile(guess, (len(y), 1)), y, train_y)


def metric_name(metric: str) -> str:
    """As it stands inside a sentence."""
    title = METRICS[metric]
    return title if title[1:] != title[1:].lower() or metric == "r2" else title.lower()


def score_text(score: float | None, metric: str) -> str:
    return value_text(score) if score is not None and metric in NUMBER_METRICS else percent(score)


def score_cell(score: float, metric: str) -> str:
    """For a table whose heading has the percent sign."""
    return score_text(score, metric).removesuffix("%")


def greater_is_better(metric: str) -> bool:
    return metric not in ERRORS


def signed(score: float, metric: str) -> float:
    """A score or a difference, with its sign turned so that greater is better."""
    return score if greater_is_better(metric) else -score


def roc_area(scores: np.ndarray, positive: np.ndarray) -> float:
    """The share of pairs in the right order, ties by half. scikit-learn is slow to import."""
    others = np.sort(scores[~positive])
    below, up_to = (
        others.searchsorted(scores[positive]),
        others.searchsorted(scores[positive], "right"),
    )
    return float((below + up_to).mean() / (2 * len(others)))
