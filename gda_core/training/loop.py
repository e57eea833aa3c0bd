"""The training loop that every method shares."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor

from gda_core.data.graphs import Graphs
from gda_core.errors import TrainingFailed
from gda_core.models.backprop import Backprop
from gda_core.models.batch import Batch
from gda_core.models.network import Classifier, Network
from gda_core.models.optimiser import Adam
from gda_core.progress import Step
from gda_core.training.batching import Epochs
from gda_core.training.context import Context
from gda_core.training.scores import ClassScores

TOO_LARGE = "Lower the learning rate, or check the data for huge features or weights."

Loss = Callable[[Classifier, Batch], Tensor]


@dataclass(frozen=True)
class History:
    curves: Mapping[str, Sequence[float]] = field(default_factory=dict)
    """One value per epoch: the learner's losses, `validation_loss` and a validation score."""
    best_epoch: int = 0
    """The epoch whose weights were kept, counted from 1."""


def plain_loss(network: Classifier, batch: Batch) -> Tensor:
    return network.risk(network(batch), batch.y)


class Learner:
    """A network and its optimiser, as `NetworkMethod.learner` returns them.

    `Learner(network, run, loss)` trains on your `loss(network, batch)`. A method with an update of
    its own overrides `step`.
    """

    def __init__(self, network: Classifier, run: Context, loss: Loss = plain_loss) -> None:
        self.network, self.settings, self.loss = network, run.settings, loss
        self.optimiser = self.adam(network.parameters())
        self.epoch = 0

    def adam(self, parameters: Iterable[Tensor]) -> Adam:
        return Adam(parameters, self.settings.learning_rate, self.settings.weight_decay)

    def start_epoch(self, epoch: int) -> None:
        self.epoch = epoch
        self.network.train()
        self.optimiser.rate = self.settings.learning_rate * self.settings.pace(epoch)

    def step(self, batch: Batch) -> dict[str, Tensor]:
        """Update on one batch, and return the losses by name."""
        self.optimiser.zero_grad()
        loss = self.loss(self.network, batch)
        loss.backward()
        self.optimiser.step()
        return {"train_loss": loss.detach()}

    def outputs(self, batch: Batch) -> Tensor:
        """For validation."""
        return self.network(batch)


class WrittenOut(Learner):
    """Plain training of a network that `Backprop` knows, which stays in evaluation mode."""

    def __init__(self, network: Network, run: Context) -> None:
        super().__init__(network, run)
        self.backprop = Backprop(network)
        self.optimiser = self.adam(self.backprop.parameters)

    def start_epoch(self, epoch: int) -> None:
        self.optimiser.rate = self.settings.learning_rate * self.settings.pace(epoch)

    def step(self, batch: Batch) -> dict[str, Tensor]:
        with torch.inference_mode(), np.errstate(all="ignore"):  # `train` reports an overflow.
            loss, gradients = self.backprop.gradients(batch)
            self.optimiser.apply(gradients)
        return {"train_loss": loss}

    def outputs(self, batch: Batch) -> Tensor:
        with torch.inference_mode(), np.errstate(all="ignore"):
            return self.backprop.outputs(batch)


def train(
    learner: Learner,
    epochs: Epochs,
    validation: Graphs,
    run: Context,
    after: Callable[[int], None] = lambda epoch: None,
) -> History:
    """Train, and leave the network at its best epoch. `after` is told of each finished one."""
    network, settings = learner.network.eval(), run.settings
    held_out = network.packer().batches(validation, max(settings.batch_size, 256))
    monitored = _monitored(validation, run)
    weights = list(network.state_dict().values())
    curves: dict[str, list[float]] = defaultdict(list)
    best, best_epoch, best_weights = math.inf, 0, weights
    for epoch in range(1, settings.epochs + 1):
        learner.start_epoch(epoch - 1)
        values = _epoch(learner, epochs(epoch - 1)) | _validate(learner, held_out, monitored)
        for name, value in values.items():
            if not math.isfinite(value):
                raise TrainingFailed(
                    f"The {name.replace('_', ' ')} became {value} in epoch {epoch}. {TOO_LARGE}"
                )
            curves[name].append(value)
        monitored_loss = values[monitored] if monitored == "validation_loss" else -values[monitored]
        if monitored_loss < best and epoch > settings.waiting * settings.epochs + 1e-9:
            best, best_epoch = monitored_loss, epoch
            best_weights = [tensor.clone() for tensor in weights]
        after(epoch)
        run.watch(network, epoch)
        run.progress(Step("Training", epoch, settings.epochs, values))
    for tensor, kept in zip(weights, best_weights, strict=True):
        tensor.copy_(kept)
    # A batch norm's variance can overflow while every loss stays finite.
    if not all(tensor.isfinite().all() for tensor in weights):
        raise TrainingFailed(f"The network's numbers overflowed. {TOO_LARGE}")
    network.eval()
    return History(dict(curves), best_epoch)


def _monitored(validation: Graphs, run: Context) -> str:
    """The curve that chooses the epoch. For a number, the loss orders epochs as the RMSE does."""
    if run.settings.select == "loss" or validation.task.is_regression:
        return "validation_loss"
    is_defined = run.metric != "roc_auc" or len(set(validation.labels)) == 2
    return f"validation_{run.metric}" if is_defined else "validation_loss"


def _epoch(learner: Learner, batches: Iterable[Batch]) -> dict[str, float]:
    sizes, steps = zip(*[(len(batch), learner.step(batch)) for batch in batches], strict=True)
    means = {}
    for name in steps[0]:
        # Read together and after the last step, since each reading waits for a GPU.
        losses = torch.stack([step[name] for step in steps]).tolist()
        means[name] = sum(size * loss for size, loss in zip(sizes, losses, strict=True)) / sum(
            sizes
        )
    return means


@torch.no_grad()
def _validate(learner: Learner, batches: Iterable[Batch], monitored: str) -> dict[str, float]:
    if (network := learner.network).training:
        network.eval()
    outputs = [(learner.outputs(batch), batch.y) for batch in batches]
    logits, y = map(torch.cat, zip(*outputs, strict=True))
    values = {"validation_loss": network.risk(logits, y).item()}
    if network.unit is not None:
        rmse = network.unit[1].item() * math.sqrt(2 * values["validation_loss"])
        return values | {"validation_rmse": rmse}
    values["validation_accuracy"] = (logits.argmax(dim=1) == y.argmax(dim=1)).sum().item() / len(y)
    if monitored not in values:
        probabilities = network.task.link(logits.double().cpu().numpy())
        scores = ClassScores.of(probabilities, y.argmax(dim=1).cpu().numpy(), largest_class=0)
        values[monitored] = scores.value(monitored.removeprefix("validation_")) or 0.0
    return values
