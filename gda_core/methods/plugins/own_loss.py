"""The base of a method that is written against PyG's `Batch`, and may own modules."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from gda_core.data import TASKS
from gda_core.methods.base import NetworkMethod
from gda_core.models.from_tensors import batch_from_tensors
from gda_core.models.network import Classifier
from gda_core.training.batching import Epochs, in_turns
from gda_core.training.context import Context, TrainingData
from gda_core.training.loop import Learner


@dataclass(frozen=True)
class LossMethod(NetworkMethod):
    """A method with a loss of its own, which gets a PyG `Batch`.

    Define `loss(self, model, batch, modules)`. `model(batch)` gives the outputs, `model.embed` and
    `model.classify` its two halves, and `model.loss(outputs, y)` the task's loss. Gradients reach
    a batch's `x`, `edge_weight` and `edge_attr`. Define `modules` for parameters of your own.
    """

    tasks = TASKS
    layout = "general"
    cost = 2.0

    def modules(self, inputs: int, width: int) -> nn.Module:
        """Trained with the network, and not kept. The sizes are those of `x` and an embedding."""
        return nn.Identity()

    @abstractmethod
    def loss(self, model: "BatchModel", batch: Any, modules: nn.Module) -> Tensor:
        """One number to minimise. `batch.y` has a one-hot row for each graph, or its number."""

    def learner(self, network: Classifier, run: Context) -> Learner:
        return _OwnLoss(self, network, run)

    def epochs(self, network: Classifier, data: TrainingData, run: Context) -> Epochs:
        from torch_geometric.data import Batch

        from gda_core.data.pyg_data import as_data

        items, size = as_data(data.train), run.settings.batch_size
        for item, y in zip(items, torch.tensor(data.train.y).float().split(1), strict=True):
            item.y = y
            if item.edge_weight is None:
                item.edge_weight = torch.ones(item.num_edges)

        def packed(order: np.ndarray) -> list[Any]:
            groups = (order[at : at + size] for at in range(0, len(order), size))
            batches = (Batch.from_data_list([items[at] for at in group]) for group in groups)
            return [batch.to(run.device) for batch in batches]

        turns = in_turns(len(items), packed, run)
        return lambda epoch: (batch.clone() for batch in turns(epoch))


@dataclass(frozen=True)
class BatchModel:
    """The network under training, as `LossMethod.loss` gets it."""

    network: Classifier

    def __call__(self, batch: Any) -> Tensor:
        return self.classify(self.embed(batch))

    def embed(self, batch: Any) -> Tensor:
        structure = batch.x, batch.edge_index, batch.batch, batch.num_graphs
        edges = batch.edge_weight, batch.edge_attr
        packer = self.network.packer("general")
        return self.network.embed(batch_from_tensors(packer, *structure, *edges))

    def classify(self, embeddings: Tensor) -> Tensor:
        return self.network.classify(embeddings)

    def loss(self, outputs: Tensor, y: Tensor) -> Tensor:
        return self.network.risk(outputs, y)


class _OwnLoss(Learner):
    def __init__(self, method: LossMethod, network: Classifier, run: Context) -> None:
        super().__init__(network, run, self._loss)
        self.method, self.run = method, run
        self.modules: nn.Module | None = None

    def _loss(self, network: Classifier, batch: Any) -> Tensor:
        assert self.modules is not None
        loss = self.method.loss(BatchModel(network), batch, self.modules)
        if not (isinstance(loss, Tensor) and loss.ndim == 0):
            raise TypeError(f"loss must return a tensor with one number, not {loss!r:.80}.")
        return loss

    def step(self, batch: Any) -> dict[str, Tensor]:
        if self.modules is None:  # Only a batch tells the width of `x`.
            # On a stream of their own, so that the network's dropout matches its control's.
            with self.run.seeded("own modules"):
                made = self.method.modules(batch.x.shape[1], self.network.head.in_features)
            self.modules = made.to(self.run.device).train()
            rate = self.optimiser.rate
            self.optimiser = self.adam([*self.network.parameters(), *self.modules.parameters()])
            self.optimiser.rate = rate
        return super().step(batch)
