"""What the methods against shift share: a loss of their own, which may change over the epochs."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, NamedTuple

from torch import Tensor
from torch.nn.functional import cross_entropy

from gda_core.methods.base import NetworkMethod
from gda_core.models.batch import Batch
from gda_core.models.network import Classifier
from gda_core.training.context import Context
from gda_core.training.loop import Learner


class Epoch(NamedTuple):
    number: int
    """Counted from 0."""
    total: int

    @property
    def in_second_half(self) -> bool:
        return self.number >= self.total // 2


@dataclass(frozen=True)
class OwnLoss(NetworkMethod):
    """One optimiser over all weights, on the method's own loss."""

    @abstractmethod
    def loss(self, network: Any, batch: Batch, epoch: Epoch) -> Tensor:
        """`network` is what `build` gave."""

    def learner(self, network: Classifier, run: Context) -> Learner:
        def loss(network: Classifier, batch: Batch) -> Tensor:
            return self.loss(network, batch, Epoch(learner.epoch, run.settings.epochs))

        learner = Learner(network, run, loss)
        return learner


def losses(logits: Tensor, y: Tensor) -> Tensor:
    """(graphs,): each graph's cross-entropy."""
    return cross_entropy(logits, y, reduction="none")


def variance(values: Tensor) -> Tensor:
    """The sample variance, which is 0 for a single value."""
    return (values - values.mean()).square().sum() / max(len(values) - 1, 1)
