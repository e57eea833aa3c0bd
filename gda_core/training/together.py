"""Plain training of several networks at once, each on one batch of its own.

Each has the weights, the dropout and the best epoch that it would have alone, up to rounding.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

from gda_core.models.batch import Batch
from gda_core.models.network import Architecture, Dimensions, Network
from gda_core.models.optimiser import Adam
from gda_core.models.side_by_side import Batches, SideBySide, hand_back, risks
from gda_core.models.upload import uploaded
from gda_core.progress import Step
from gda_core.training.context import Context, TrainingData
from gda_core.training.fitted import FittedNetwork
from gda_core.training.loop import History, rotating


def train_together(
    architecture: Architecture, parts: Sequence[TrainingData], runs: Sequence[Context]
) -> list[FittedNetwork | None]:
    """The runs may differ in their seed and their fold. None for one whose numbers overflow."""
    settings, like = runs[0].settings, torch.empty(0, device=runs[0].device)
    networks, held_out = [], []
    trained: list[Batch] = []
    for data, run in zip(parts, runs, strict=True):
        with run.seeded("weights"):
            networks.append(network := Network(architecture, Dimensions.of(data.train)))
        network.adopt_unit(data.train.y)
        trained += rotating(data.train, network.packer(), run)(0)
        held_out.append(network.packer().pack(data.validation))
    train, validation = (Batches.of(batches, networks, like) for batches in (trained, held_out))
    stack, dropout = SideBySide(networks, like), _Dropout(architecture, train, runs)
    optimiser = Adam(stack.parameters, settings.learning_rate, settings.weight_decay)
    best = {name: tensor.detach().clone() for name, tensor in stack.tensors.items()}
    lowest, best_epochs = like.new_full((len(runs),), torch.inf), like.new_zeros(len(runs))
    curves = []
    for epoch in range(1, settings.epochs + 1):
        optimiser.rate = settings.learning_rate * settings.pace(epoch - 1)
        optimiser.zero_grad()
        losses = risks(stack.outputs(train, dropout.draw()), train)
        losses.sum().backward()
        optimiser.step()
        with torch.no_grad():
            outputs = stack.outputs(validation)
            held = risks(outputs, validation)
            right = validation.y.gather(2, outputs.argmax(dim=2, keepdim=True)).sum(dim=(1, 2))
            curves.append(torch.stack([losses, held, right]))
            if epoch > settings.waiting * settings.epochs + 1e-9:
                better = held < lowest
                lowest, best_epochs = held.minimum(lowest), best_epochs.masked_fill(better, epoch)
                for name, tensor in stack.tensors.items():
                    best[name] = tensor.where(better[:, None, None], best[name])
        runs[0].progress(Step("Training", epoch, settings.epochs))

    found: list[FittedNetwork | None] = []
    for member, own in enumerate(torch.stack(curves, dim=2).cpu().double().unbind(1)):
        hand_back(best, member, network := networks[member].eval())
        history = History(_named(own, network, validation.counts[member]), int(best_epochs[member]))
        is_finite = all(one.isfinite().all() for one in (own, *network.state_dict().values()))
        found.append(FittedNetwork(network.to(like.device), history) if is_finite else None)
    return found


class _Dropout:
    """Each member draws from its own generator, as it would alone on the CPU."""

    def __init__(self, model: Architecture, batches: Batches, runs: Sequence[Context]) -> None:
        self.chance, self.device = 1 - model.dropout, batches.y.device
        self.kept = torch.zeros(*batches.weights.shape, model.width)
        self.members = [
            (own[:count], torch.Generator().manual_seed(run.torch_seed("training")))
            for own, count, run in zip(self.kept, batches.counts, runs, strict=True)
        ]

    def draw(self) -> Tensor:
        for own, generator in self.members:
            own.bernoulli_(self.chance, generator=generator)
        return uploaded((self.kept / self.chance).numpy(), self.device)


def _named(curves: Tensor, network: Network, count: int) -> dict[str, list[float]]:
    train, validation, right = curves
    named = {"train_loss": train, "validation_loss": validation}
    if network.unit is None:
        named["validation_accuracy"] = right / count
    else:
        named["validation_rmse"] = network.unit[1].item() * (2 * validation).sqrt()
    return {name: curve.tolist() for name, curve in named.items()}
