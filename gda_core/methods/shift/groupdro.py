"""Distributionally robust optimisation over the environments."""

from dataclasses import dataclass

import torch
from torch import Tensor

from gda_core.methods.shift.base import Epoch, losses
from gda_core.methods.shift.environments import (
    WITHOUT_LABELS,
    OnEnvironments,
    by_environment,
    present_in,
)
from gda_core.models.batch import Batch
from gda_core.models.network import Classifier
from gda_core.settings import setting
from gda_core.training.context import Context
from gda_core.training.loop import Learner


def tilted(risks: Tensor, tilt: float, earlier: Tensor | float = 0.0) -> Tensor:
    """The risks' mean, weighted towards the worst. `earlier` adds to the logits of the weights."""
    return (earlier + tilt * risks.detach()).softmax(dim=0) @ risks


@dataclass(frozen=True)
class GroupDRO(OnEnvironments):
    name = "groupdro"
    title = "GroupDRO"
    summary = (
        "The worst environment's loss is minimised in place of the mean loss. "
        "To keep that smooth, each environment is weighted by the exponential of its loss. "
        "A model cannot then buy a good average by failing on one environment."
    )
    citation = "Sagawa et al., 2020."
    departures = (
        "As in GOOD, the weights start afresh in each batch, unless `persistent` is on. "
        f"{WITHOUT_LABELS}"
    )

    tilt: float = setting(
        0.01, low=0.0, high=1e4, search=(0.001, 0.01, 0.1), help="How much the worst one counts."
    )
    persistent: bool = setting(False, help="Carry the weights from batch to batch.")

    def loss(self, network: Classifier, batch: Batch, epoch: Epoch) -> Tensor:
        return tilted(by_environment(losses(network(batch), batch.y), batch), self.tilt)

    def learner(self, network: Classifier, run: Context) -> Learner:
        if not self.persistent:
            return super().learner(network, run)
        logits: dict[int, Tensor] = {}

        def loss(network: Classifier, batch: Batch) -> Tensor:
            risks = by_environment(losses(network(batch), batch.y), batch)
            present = present_in(batch)
            earlier = torch.stack([logits.get(one, risks.new_zeros(())) for one in present])
            logits.update(zip(present, earlier + self.tilt * risks.detach(), strict=True))
            return tilted(risks, self.tilt, earlier)

        return Learner(network, run, loss)
