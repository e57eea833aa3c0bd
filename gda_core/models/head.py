"""The linear head on its own, apart from any encoder."""

from dataclasses import dataclass, replace

import numpy as np

from gda_core.data.task import Task, censored_errors
from gda_core.errors import BadData

FINE_TUNING_RATE = 0.01

_LARGEST_LOGIT = 500  # Beyond it, the exponential nears an overflow.
_BETAS, _EPSILON = (0.9, 0.999), 1e-8  # Adam's usual ones.


@dataclass(frozen=True, eq=False)
class Head:
    weight: np.ndarray
    """(classes, width) float64."""
    bias: np.ndarray
    task: Task

    def rescaled(self, mean: float, std: float) -> "Head":
        """The head whose outputs are mean + std · these."""
        return replace(self, weight=std * self.weight, bias=mean + std * self.bias)

    def standardised(self, task: Task) -> "Head":
        """The head whose outputs compare with `task.encode_targets`."""
        return replace(self, weight=self.weight / task.std, bias=(self.bias - task.mean) / task.std)

    def outputs(self, embeddings: np.ndarray) -> np.ndarray:
        return np.asarray(embeddings @ self.weight.T + self.bias)

    def to_arrays(self) -> dict[str, np.ndarray]:
        return {"weight": self.weight, "bias": self.bias}

    def probabilities(self, embeddings: np.ndarray) -> np.ndarray:
        """(graphs, classes) or, for a number, (graphs, 1) predictions on its scale.

        An embedding that overflowed is refused: NaN would name a class.
        """
        if not (finite := np.isfinite(embeddings).all(axis=-1)).all():
            raise BadData(
                f"The network's numbers overflow on {(~finite).sum():,} of {finite.size:,} graphs, "
                f"first on graph {finite.argmin()} (counted from 0). Its edge weights or node "
                "features are too large. Correct them, or scale them down."
            )
        return self.task.link(self.outputs(embeddings))

    def fine_tuned(
        self,
        embeddings: np.ndarray,
        y: np.ndarray,
        weights: np.ndarray,
        epochs: int,
    ) -> "Head":
        """Continue from this head with full-batch Adam on the weighted mean loss.

        It is in NumPy, since a call of torch's optimiser takes longer than a whole step here.
        """
        task = self.task.fit_target_scaler(y)
        start = self.standardised(task)
        # Samples run along the columns, which makes the softmax over a few classes fast.
        inputs = np.ascontiguousarray(np.vstack([embeddings.T, np.ones(len(embeddings))]))
        targets, shares = task.encode_targets(y).T.copy(), weights / weights.sum()
        theta = np.column_stack([start.weight, start.bias]).astype(np.float64)
        first, second = np.zeros_like(theta), np.zeros_like(theta)
        for step in range(1, epochs + 1):
            gradient = _gradient(theta, inputs, targets, shares, task)
            first += (1 - _BETAS[0]) * (gradient - first)
            second += (1 - _BETAS[1]) * (gradient**2 - second)
            spread = np.sqrt(second / (1 - _BETAS[1] ** step)) + _EPSILON
            theta -= FINE_TUNING_RATE / (1 - _BETAS[0] ** step) * first / spread
        return Head(theta[:, :-1], theta[:, -1], self.task).rescaled(task.mean, task.std)


def _gradient(
    theta: np.ndarray, inputs: np.ndarray, targets: np.ndarray, shares: np.ndarray, task: Task
) -> np.ndarray:
    """Of the weighted loss in the rows of `theta`. Inputs and targets have a column per sample."""
    if task.is_regression:
        errors = censored_errors(theta @ inputs - targets[:1], targets[1:])
        return np.asarray((errors * shares) @ inputs.T)
    # Only the differences from the first class count, which halves the work for two classes.
    outputs = (theta[1:] - theta[0]) @ inputs
    top = outputs.max(axis=0, initial=0) if outputs.max(initial=0) > _LARGEST_LOGIT else 0.0
    odds = np.exp(outputs - top)
    others = ((odds / (odds.sum(axis=0) + np.exp(-top)) - targets[1:]) * shares) @ inputs.T
    return np.concatenate([-others.sum(axis=0, keepdims=True), others])
