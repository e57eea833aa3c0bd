"""DIR: discovering invariant rationales."""

from dataclasses import dataclass

import torch
from torch import Tensor

from gda_core.methods.shift.base import Epoch, OwnLoss, losses, variance
from gda_core.methods.shift.parts import HALVES, SplittingNetwork, causal_share
from gda_core.models.batch import Batch
from gda_core.models.network import Architecture, Classifier, Dimensions
from gda_core.settings import setting


def intervened_risks(causal: Tensor, spurious: Tensor, y: Tensor) -> Tensor:
    """(graphs,): the batch's risk when every causal part meets that graph's spurious part."""
    joint = causal[None] * spurious.detach().sigmoid()[:, None]
    return -(joint.log_softmax(dim=2) * y).sum(dim=2).mean(dim=1)


@dataclass(frozen=True)
class DIR(OwnLoss):
    name = "dir"
    title = "DIR"
    summary = (
        "Learned scores cut each graph into a causal part and a spurious remainder. "
        "Each causal part is paired with the remainders of all other graphs in the batch. "
        "Its loss must stay low and constant whichever remainder it meets."
    )
    citation = "Wu et al., 2022."
    departures = f"{HALVES} The two intervened terms are scaled as in GOOD."
    draws_masks = True
    layout, cost = "general", 1.5

    causal_share: float = causal_share(0.7)
    penalty: float = setting(
        0.01,
        low=0.0,
        high=10.0,
        search=(0.001, 0.01, 0.1),
        help="Weight of the intervened risks; it grows as the epoch to the power 1.6.",
    )

    def build(self, architecture: Architecture, sizes: Dimensions) -> Classifier:
        return SplittingNetwork(architecture, sizes, self.causal_share)

    def logits(self, network: SplittingNetwork, batch: Batch) -> tuple[Tensor, Tensor]:
        """From the causal part, and from the spurious one, which trains its own head only."""
        states, causal, spurious = network.split(batch)
        with torch.no_grad():
            rest = network.encode_spurious(batch, states, spurious)
        return network.classify(network.encode(batch, states, causal)), network.other_head(rest)

    def loss(self, network: SplittingNetwork, batch: Batch, epoch: Epoch) -> Tensor:
        causal, spurious = self.logits(network, batch)
        risks = intervened_risks(causal, spurious, batch.y)
        plain = (losses(causal, batch.y) + losses(spurious, batch.y)).mean()
        weight = self.penalty * epoch.number**1.6
        return plain + weight * (risks.mean() / len(batch) + variance(risks))
