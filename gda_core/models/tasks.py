"""What a model's outputs stand for: one score for each class, or one number.

A data set has at least two classes, so a single output is always a number. Models work on its
standard score, and so train alike whatever its unit.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import log_softmax, softmax


@dataclass(frozen=True)
class Classes:
    """Labels are the classes' positions. The loss is the cross-entropy."""

    outputs: int
    mean = 0.0
    spread = 1.0

    def wanted(self, labels: np.ndarray) -> np.ndarray:
        """(graphs, outputs): what `link` should give."""
        return np.eye(self.outputs)[labels]

    def link(self, outputs: np.ndarray) -> np.ndarray:
        return np.asarray(softmax(outputs, axis=1))

    def losses(self, outputs: np.ndarray, labels: np.ndarray) -> np.ndarray:
        return np.asarray(-log_softmax(outputs, axis=1)[np.arange(len(outputs)), labels])

    def curvatures(self, linked: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Rows d and u, such that diag(d) − uuᵀ is each loss's Hessian in the outputs."""
        return linked, linked


@dataclass(frozen=True)
class Number:
    """Labels are values in the user's unit. The loss is half the squared error of their scores."""

    mean: float
    spread: float
    outputs = 1

    def wanted(self, labels: np.ndarray) -> np.ndarray:
        return (labels[:, None] - self.mean) / self.spread

    def link(self, outputs: np.ndarray) -> np.ndarray:
        return outputs

    def losses(self, outputs: np.ndarray, labels: np.ndarray) -> np.ndarray:
        return np.asarray(np.square(outputs - self.wanted(labels))[:, 0] / 2)

    def curvatures(self, linked: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return np.ones_like(linked), np.zeros_like(linked)


Task = Classes | Number


def task_of(outputs: int, labels: np.ndarray) -> Task:
    """`labels` are those of the training graphs."""
    if outputs > 1:
        return Classes(outputs)
    return Number(float(labels.mean(dtype=np.float64)), float(labels.std(dtype=np.float64)) or 1.0)
