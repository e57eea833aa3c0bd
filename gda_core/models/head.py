"""The linear head on its own, apart from any encoder."""

from dataclasses import dataclass, replace

import numpy as np
import torch

from gda_core.data.task import Task, censored_errors
from gda_core.errors import BadData
from gda_core.models.optimiser import Adam

FINE_TUNING_RATE = 0.01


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

        It draws no random number, so it is safe to call from the threads of a server.
        """

        def tensor(array: np.ndarray) -> torch.Tensor:
            return torch.tensor(array, dtype=torch.float64)

        task = self.task.fit_target_scaler(y)
        start = self.standardised(task)
        # Samples run along the columns, which makes the softmax over a few classes fast.
        inputs = tensor(np.vstack([embeddings.T, np.ones(len(embeddings))])).contiguous()
        targets = tensor(task.encode_targets(y).T).contiguous()
        shares = tensor(weights / weights.sum())
        theta = tensor(np.column_stack([start.weight, start.bias])).contiguous()
        optimiser = Adam([theta], FINE_TUNING_RATE)
        for _ in range(epochs):
            outputs = theta @ inputs
            if task.is_regression:
                errors = censored_errors(outputs - targets[:1], targets[1:])
            else:
                errors = outputs.softmax(dim=0) - targets
            theta.grad = (errors * shares) @ inputs.T
            optimiser.step()
        result = theta.cpu().numpy()
        return Head(result[:, :-1], result[:, -1], self.task).rescaled(task.mean, task.std)
