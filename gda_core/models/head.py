"""The linear head on its own, apart from any encoder."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy.special import softmax

from gda_core.errors import BadData
from gda_core.models.optimiser import Adam
from gda_core.models.tasks import task_of

FINE_TUNING_RATE = 0.01


@dataclass(frozen=True, eq=False)
class Head:
    weight: np.ndarray
    """(classes, width) float64."""
    bias: np.ndarray

    def rescaled(self, mean: float, spread: float) -> "Head":
        """The head whose outputs are mean + spread · these."""
        return Head(spread * self.weight, mean + spread * self.bias)

    def probabilities(self, embeddings: np.ndarray) -> np.ndarray:
        """(graphs, classes) or, for a number, (graphs, 1) predictions in its own unit.

        An embedding that overflowed is refused: NaN would name a class.
        """
        if not (finite := np.isfinite(embeddings).all(axis=-1)).all():
            raise BadData(
                f"The network's numbers overflow on {(~finite).sum():,} of {finite.size:,} graphs, "
                f"first on graph {finite.argmin()} (counted from 0). Its edge weights or node "
                "features are too large. Correct them, or scale them down."
            )
        outputs = embeddings @ self.weight.T + self.bias
        return np.asarray(softmax(outputs, axis=1) if len(self.bias) > 1 else outputs)

    def fine_tuned(
        self,
        embeddings: np.ndarray,
        labels: np.ndarray,
        weights: np.ndarray,
        epochs: int,
    ) -> "Head":
        """Continue from this head with full-batch Adam on the weighted mean loss.

        It draws no random number, so it is safe to call from the threads of a server.
        """

        def tensor(array: np.ndarray) -> torch.Tensor:
            return torch.tensor(array, dtype=torch.float64)

        task = task_of(len(self.bias), labels)
        start = self.rescaled(-task.mean / task.spread, 1 / task.spread)
        # Samples run along the columns, which makes the softmax over a few classes fast.
        inputs = tensor(np.vstack([embeddings.T, np.ones(len(embeddings))]))
        targets = tensor(task.wanted(labels).T).contiguous()
        shares = tensor(weights / weights.sum())
        theta = tensor(np.column_stack([start.weight, start.bias])).contiguous()
        optimiser = Adam([theta], FINE_TUNING_RATE)
        for _ in range(epochs):
            outputs = theta @ inputs
            linked = outputs.softmax(dim=0) if task.outputs > 1 else outputs
            theta.grad = ((linked - targets) * shares) @ inputs.T
            optimiser.step()
        result = theta.cpu().numpy()
        return Head(result[:, :-1], result[:, -1]).rescaled(task.mean, task.spread)
