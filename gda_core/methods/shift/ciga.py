"""CIGA, version 2: causality-inspired invariant graph learning."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import normalize

from gda_core.methods.shift.base import Epoch, OwnLoss, losses
from gda_core.methods.shift.parts import HALVES, SplittingNetwork, causal_share
from gda_core.models.batch import Batch
from gda_core.models.network import Architecture, Classifier, Dimensions
from gda_core.settings import setting


def contrastive(embeddings: Tensor, labels: Tensor) -> Tensor:
    """The supervised contrastive loss at temperature 1, over the graphs that have a classmate."""
    units = normalize(embeddings, dim=1)
    others = ~torch.eye(len(labels), dtype=torch.bool, device=labels.device)
    likeness = (units @ units.T).masked_fill(~others, -1e9).log_softmax(dim=1)
    mates = (labels[:, None] == labels) & others
    each = -(likeness * mates).sum(dim=1) / mates.sum(dim=1).clamp_min(1)
    return each.sum() / mates.any(dim=1).sum().clamp_min(1)


def hinge(causal: Tensor, spurious: Tensor) -> Tensor:
    """The mean loss of the remainders that do worse than their causal parts."""
    worse = spurious > causal
    return (spurious * worse).sum() / worse.sum().clamp_min(1)


@dataclass(frozen=True)
class CIGA(OwnLoss):
    name = "ciga"
    title = "CIGA"
    summary = (
        "Learned scores pick a subgraph whose embedding should agree across graphs of one class. "
        "The remainder may predict the label too, as long as it does worse. "
        "Spurious signal is thereby drawn out of the subgraph that predicts."
    )
    citation = "Chen et al., 2022."
    departures = f"{HALVES} The contrast is on the sum of the scorer's states, as in GOOD."
    draws_masks = True
    layout, cost = "general", 2.0

    causal_share: float = causal_share(0.8)
    contrast: float = setting(
        1.0, low=0.0, high=100.0, search=(0.5, 1.0, 4.0), help="Weight of the contrastive loss."
    )
    remainder: float = setting(
        2.0,
        low=0.0,
        high=100.0,
        search=(0.5, 1.0, 2.0),
        help="Weight of the remainder's loss; 0 gives version 1.",
    )

    def build(self, architecture: Architecture, sizes: Dimensions) -> Classifier:
        return SplittingNetwork(architecture, sizes, self.causal_share)

    def loss(self, network: SplittingNetwork, batch: Batch, epoch: Epoch) -> Tensor:
        states, causal, spurious = network.split(batch)
        own = losses(network.classify(network.encode(batch, states, causal)), batch.y)
        other = network.other_head(network.encode_spurious(batch, states, spurious))
        summed = batch.pool.sums @ (states * causal.present[:, None])
        agreement = self.contrast * contrastive(summed, batch.y.argmax(dim=1))
        return own.mean() + agreement + self.remainder * hinge(own, losses(other, batch.y))
