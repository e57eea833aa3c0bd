"""Refitting the head with no samples: the part of GMM-GDA that is not augmentation."""

from dataclasses import dataclass, replace

import numpy as np

from gda_core.data import TASKS
from gda_core.methods.base import Embedded, EmbeddedData, EmbeddingMethod, Refit, Samples
from gda_core.models.head import Head
from gda_core.models.influence import ConvergedHead
from gda_core.settings import setting
from gda_core.text import value_text
from gda_core.training.context import Context
from gda_core.training.scores import ClassScores, NumberScores, scores_of

WRECKED_SHARE, WRECKED_GRAPHS, WRECKED_ERROR = 0.1, 4, 1.25
"""A refit wrecks a model if it loses both that share and that many of the validation graphs, or
multiplies the validation RMSE by that much."""


def unless_wrecked(refit: Refit, trained: Head, data: EmbeddedData) -> Refit:
    """`refit`, or else its samples with the trained head, if the new head wrecks the model."""
    held_out = data.validation
    before, after = (
        scores_of(data.task, head.probabilities(held_out.points), held_out.y, data.train.y)
        for head in (trained, refit.head)
    )
    if isinstance(before, NumberScores) and isinstance(after, NumberScores):
        is_wrecked = after.rmse > WRECKED_ERROR * before.rmse
        damage = f"a validation RMSE of {value_text(after.rmse)} against {value_text(before.rmse)}"
    else:
        assert isinstance(before, ClassScores)
        assert isinstance(after, ClassScores)
        lost = before.correct - after.correct
        # Rescuing a rare class rightly costs accuracy.
        is_wrecked = (
            lost >= max(WRECKED_SHARE * after.total, WRECKED_GRAPHS)
            and after.balanced_accuracy < before.balanced_accuracy
        )
        damage = f"{after.correct:,} validation graphs right against {before.correct:,}"
    if not is_wrecked:
        return refit
    notice = f"The trained head was kept, since the refitted one had {damage}."
    return replace(refit, head=trained, notices=(*refit.notices, notice))


@dataclass(frozen=True)
class RefitsHead(EmbeddingMethod):
    """Any method that trains the head again on frozen embeddings."""

    tasks = TASKS

    head: str = setting(
        "adam",
        choices=("adam", "converged"),
        advanced=True,
        help="Fine-tune the trained head with Adam, as in the paper, or fit a new head to its "
        "optimum, which is the one that influence scores describe.",
    )
    head_epochs: int = setting(100, low=1, high=2000, cap=500, advanced=True, help="Adam's steps.")

    def as_control(self) -> "HeadRefit":
        """The same refit without samples or weights."""
        return HeadRefit(head=self.head, head_epochs=self.head_epochs)

    def fit_head(self, head: Head, on: Embedded, data: EmbeddedData) -> Head:
        weights = self.weights(on.labels)
        if self.head == "adam" and not data.given:
            return head.fine_tuned(on.points, on.y, weights, self.head_epochs)
        start = ConvergedHead.fit(on.points, on.y, data.task)
        if np.ptp(weights):
            return start.refitted(on.points, on.y, weights / weights.sum()).head
        return start.head

    def weights(self, labels: np.ndarray) -> np.ndarray:
        return np.ones(len(labels))


@dataclass(frozen=True)
class HeadRefit(RefitsHead):
    name = "head-refit"
    title = "Head refit"
    summary = (
        "The encoder is frozen and the head is trained further on the real embeddings alone. "
        "GMM-GDA does this too, besides adding samples. "
        "Only a gain over this control is due to the samples."
    )
    control = True

    def refit(self, head: Head, data: EmbeddedData, run: Context) -> Refit:
        return Refit(self.fit_head(head, data.train, data), Samples.none(head.weight.shape[1]))


@dataclass(frozen=True)
class ClassWeights(HeadRefit):
    name = "class-weights"
    title = "Class weights"
    tasks, needs_classes = ("classes",), "balance classes"
    summary = (
        "The head is refitted with each graph weighted by the inverse size of its class. "
        "Every class then counts the same, with no new data. "
        "It is the control for drawing samples until the classes balance."
    )

    def weights(self, labels: np.ndarray) -> np.ndarray:
        return 1 / np.bincount(labels)[labels]
