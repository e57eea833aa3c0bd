"""The training loop that every method shares."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from gda_core.data.graphs import Graphs
from gda_core.errors import TrainingFailed
from gda_core.models.batch import Batch
from gda_core.models.network import Classifier
from gda_core.models.optimiser import Adam
from gda_core.models.packing import Packer
from gda_core.progress import Step
from gda_core.training.context import Run

PACKINGS = 4

Epochs = Callable[[int], Iterable[Batch]]
"""Gives the batches of an epoch, counted from 0."""
Loss = Callable[[Classifier, Batch], Tensor]


@dataclass(frozen=True)
class History:
    curves: Mapping[str, Sequence[float]] = field(default_factory=dict)
    """One value per epoch: the learner's losses, `validation_loss` and `validation_accuracy`."""
    best_epoch: int = 0
    """The epoch whose weights were kept, counted from 1."""


def plain_loss(network: Classifier, batch: Batch) -> Tensor:
    return cross_entropy(network(batch), batch.y)


class Learner:
    """Owns a network and its optimiser. A method with its own update overrides `step`."""

    def __init__(self, network: Classifier, run: Run, loss: Loss = plain_loss) -> None:
        self.network, self.settings, self.loss = network, run.settings, loss
        rate, decay = self.settings.learning_rate, self.settings.weight_decay
        self.optimiser = Adam(network.parameters(), rate, decay)

    def start_epoch(self, epoch: int) -> None:
        self.network.train()
        self.optimiser.rate = self.settings.learning_rate * 0.5 ** (epoch // self.settings.halving)

    def step(self, batch: Batch) -> dict[str, Tensor]:
        """Update on one batch, and return the losses by name."""
        self.optimiser.zero_grad()
        loss = self.loss(self.network, batch)
        loss.backward()
        self.optimiser.step()
        return {"train_loss": loss.detach()}


def rotating(graphs: Graphs, packer: Packer, run: Run) -> Epochs:
    """Shuffle without packing again: cycle through a few packings, each in a new batch order."""
    rng, size = run.rng("batches"), run.settings.batch_size
    packings: list[list[Batch]] = []

    def batches(epoch: int) -> list[Batch]:
        turn = epoch % PACKINGS if len(graphs) > size else 0
        if turn == len(packings):
            packings.append(packer.batches(graphs, size, rng.permutation(len(graphs))))
        return [packings[turn][at] for at in rng.permutation(len(packings[turn]))]

    return batches


def train(learner: Learner, epochs: Epochs, validation: Graphs, run: Run) -> History:
    """Train, and leave the network at the epoch with the lowest validation loss."""
    network, total = learner.network, run.settings.epochs
    held_out = network.packer().batches(validation, max(run.settings.batch_size, 256))
    weights = list(network.state_dict().values())
    curves: dict[str, list[float]] = defaultdict(list)
    best_loss, best_epoch, best_weights = math.inf, 0, weights
    for epoch in range(1, total + 1):
        learner.start_epoch(epoch - 1)
        values = _epoch(learner, epochs(epoch - 1)) | _validate(network, held_out)
        for name, value in values.items():
            if not math.isfinite(value):
                raise TrainingFailed(
                    f"The {name.replace('_', ' ')} became {value} in epoch {epoch}. Lower the "
                    "learning rate, or check the data for huge features or weights."
                )
            curves[name].append(value)
        if values["validation_loss"] < best_loss:
            best_loss, best_epoch = values["validation_loss"], epoch
            best_weights = [tensor.clone() for tensor in weights]
        run.progress(Step("Training", epoch, total, values))
    for tensor, best in zip(weights, best_weights, strict=True):
        tensor.copy_(best)
    network.eval()
    return History(dict(curves), best_epoch)


def _epoch(learner: Learner, batches: Iterable[Batch]) -> dict[str, float]:
    steps = [(len(batch), learner.step(batch)) for batch in batches]
    graphs = sum(size for size, _ in steps)
    return {
        name: sum(size * losses[name].item() for size, losses in steps) / graphs
        for name in steps[0][1]
    }


@torch.no_grad()
def _validate(network: Classifier, batches: Sequence[Batch]) -> dict[str, float]:
    network.eval()
    logits = torch.cat([network(batch) for batch in batches])
    y = torch.cat([batch.y for batch in batches])
    return {
        "validation_loss": cross_entropy(logits, y).item(),
        "validation_accuracy": (logits.argmax(dim=1) == y.argmax(dim=1)).sum().item() / len(y),
    }
