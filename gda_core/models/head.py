"""The linear head on its own, apart from any encoder."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy.special import softmax

from gda_core.errors import BadData
from gda_core.models.optimiser import Adam

FINE_TUNING_RATE = 0.01


@dataclass(frozen=True, eq=False)
class Head:
    weight: np.ndarray
    """(classes, width) float64."""
    bias: np.ndarray

    def probabilities(self, embeddings: np.ndarray) -> np.ndarray:
        """(graphs, classes). An embedding that overflowed is refused: NaN would name a class."""
        if not (finite := np.isfinite(embeddings).all(axis=-1)).all():
            raise BadData(
                f"The network's numbers overflow on {(~finite).sum():,} of {finite.size:,} graphs, "
                f"first on graph {finite.argmin()} (counted from 0). Its edge weights or node "
                "features are too large. Correct them, or scale them down."
            )
        return np.asarray(softmax(embeddings @ self.weight.T + self.bias, axis=1))

    def fine_tuned(
        self,
        embeddings: np.ndarray,
        labels: np.ndarray,
        weights: np.ndarray,
        epochs: int,
    ) -> "Head":
        """Continue from this head with full-batch Adam on the weighted mean cross-entropy.

        It draws no random number, so it is safe to call from the threads of a server.
        """

        def tensor(array: np.ndarray) -> torch.Tensor:
            return torch.tensor(array, dtype=torch.float64)

        # Samples run along the columns, which makes the softmax over a few classes fast.
        inputs = tensor(np.vstack([embeddings.T, np.ones(len(embeddings))]))
        targets = tensor(np.eye(len(self.bias))[:, labels])
        shares = tensor(weights / weights.sum())
        theta = tensor(np.column_stack([self.weight, self.bias])).contiguous()
        optimiser = Adam([theta], FINE_TUNING_RATE)
        for _ in range(epochs):
            theta.grad = (((theta @ inputs).softmax(dim=0) - targets) * shares) @ inputs.T
            optimiser.step()
        result = theta.cpu().numpy()
        return Head(result[:, :-1], result[:, -1])
