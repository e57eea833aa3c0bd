"""How well predictions match labels."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gda_core.text import percent, value_text

CLASS_METRICS = {
    "accuracy": "Accuracy",
    "balanced_accuracy": "Balanced accuracy",
    "roc_auc": "ROC-AUC",
}
NUMBER_METRICS = {"rmse": "RMSE", "mae": "MAE", "r2": "R²"}
METRICS = CLASS_METRICS | NUMBER_METRICS
TASK_METRICS = {"classes": CLASS_METRICS, "number": NUMBER_METRICS}
ERRORS = ("rmse", "mae")
"""The metrics that are in the label's own unit, and for which lower is better."""
UNDEFINED_AUC = "ROC-AUC is undefined, because every graph of this part has the same class."


@dataclass(frozen=True)
class Scores:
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
    def of(cls, probabilities: np.ndarray, labels: np.ndarray, largest_class: int) -> "Scores":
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
    def of(cls, predictions: np.ndarray, targets: np.ndarray) -> "NumberScores":
        errors, variance = predictions - targets, float(targets.var())
        squared = float(np.square(errors).mean())
        r2 = 1 - squared / variance if np.ptp(targets) else None
        return cls(len(targets), squared**0.5, float(np.abs(errors).mean()), r2)

    @property
    def loss(self) -> float:
        return self.rmse**2 / 2

    def value(self, metric: str) -> float | None:
        score: float | None = getattr(self, metric, None)
        return score


def score_text(score: float | None, metric: str) -> str:
    return value_text(score) if score is not None and metric in NUMBER_METRICS else percent(score)


def score_cell(score: float, metric: str) -> str:
    """For a table whose heading has the percent sign."""
    return score_text(score, metric).removesuffix("%")


def merit(score: float, metric: str) -> float:
    """A score or a difference, with its sign turned so that more is better."""
    return -score if metric in ERRORS else score


def roc_area(scores: np.ndarray, positive: np.ndarray) -> float:
    """The area under the ROC curve, from ranks; importing scikit-learn's costs a second."""
    ranks, count = pd.Series(scores).rank().to_numpy(), positive.sum()
    return float((ranks[positive].sum() - count * (count + 1) / 2) / (count * (~positive).sum()))
