"""OOD-GNN: training graphs are reweighted to decorrelate the embedding's coordinates."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from gda_core.methods.base import NetworkMethod
from gda_core.methods.shift.base import losses
from gda_core.methods.shift.reweighting import fitted_logits
from gda_core.models.batch import Batch
from gda_core.models.network import Classifier
from gda_core.settings import setting
from gda_core.training.context import Context
from gda_core.training.loop import Learner

MOMENTUM = 0.9


def fourier_features(points: Tensor) -> Tensor:
    """One random Fourier feature for each coordinate."""
    frequencies, phases = torch.randn_like(points[0]), 2 * math.pi * torch.rand_like(points[0])
    return math.sqrt(2) * torch.addcmul(phases, points, frequencies).cos()


def off_diagonal(features: Tensor, weights: Tensor) -> Tensor:
    """The sum of the squared weighted covariances between different columns."""
    centred = features - weights @ features
    squares = ((centred * weights[:, None]).T @ centred).square()
    return squares.sum() - squares.trace()


class Reweighter:
    """Remembers a running mean of earlier batches, which stands in for the whole set."""

    def __init__(self, method: "OODGNN") -> None:
        self.method = method
        self.memory: tuple[Tensor, Tensor] | None = None

    def dependence(self, points: Tensor) -> Callable[[Tensor], Tensor]:
        if self.memory is None:
            self.memory = points.clone(), points.new_ones(len(points))
        earlier, their_logits = self.memory
        features = fourier_features(torch.cat([points, earlier]))
        return lambda logits: (
            off_diagonal(features, torch.cat([logits, their_logits]).softmax(dim=0))
            / self.method.restraint
        )

    def __call__(self, points: Tensor) -> Tensor:
        steps, velocity = self.method.inner_steps, points.new_zeros(len(points))

        def update(logits: Tensor, step: int) -> None:
            assert logits.grad is not None
            velocity.mul_(MOMENTUM).add_(logits.grad)
            logits.sub_(velocity, alpha=1.0 if 2 * step < steps else 0.1)

        logits = fitted_logits(points.new_ones(len(points)), self.dependence(points), update, steps)
        for kept, new in zip(self.memory or (), (points, logits), strict=True):
            kept[: len(new)].lerp_(new[: len(kept)], 1 - self.method.memory)
        return logits.softmax(dim=0)


@dataclass(frozen=True)
class OODGNN(NetworkMethod):
    name = "ood-gnn"
    title = "OOD-GNN"
    summary = (
        "The graphs of each batch get weights under which the embedding's coordinates are as "
        "independent as possible. The network trains on the weighted loss. "
        "It then cannot exploit chance links between relevant and irrelevant coordinates."
    )
    citation = "Li et al., 2022."
    departures = (
        "The authors published no code, so the details and defaults are those of StableNet "
        "(Zhang et al., 2021), with the Fourier features drawn once for each batch."
    )
    cost = 2.0

    restraint: float = setting(
        70.0,
        low=0.01,
        high=1e4,
        log=True,
        search=(0.7, 7.0, 70.0),
        help="Divides the dependence. More keeps the weights closer to uniform.",
    )
    inner_steps: int = setting(20, low=0, high=200, help="Steps on the weights for each batch.")
    memory: float = setting(0.9, low=0.0, high=1.0, help="The share of the memory that stays.")

    def learner(self, network: Classifier, run: Context) -> Learner:
        weigh = Reweighter(self)

        def loss(network: Classifier, batch: Batch) -> Tensor:
            embeddings = network.embed(batch)
            return losses(network.classify(embeddings), batch.y) @ weigh(embeddings.detach())

        return Learner(network, run, loss)
