"""CAL: causal attention learning."""

import math
from dataclasses import dataclass, replace

import torch
from torch import Tensor, nn

from gda_core.methods.shift.base import Epoch, OwnLoss, losses
from gda_core.models.batch import Batch
from gda_core.models.network import Architecture, Classifier, Dimensions, Intervention
from gda_core.models.norms import NodeNorm, RowNorm
from gda_core.models.stack import MaskHead, Masking, Masks, Stack
from gda_core.settings import setting


class Branch(nn.Module):
    def __init__(self, architecture: Architecture, sizes: Dimensions) -> None:
        super().__init__()
        self.norm = NodeNorm(architecture.width)
        self.layer = Stack(replace(architecture, backbone="gcn"), sizes, 1, on_states=True)

    def forward(self, batch: Batch, states: Tensor, shares: Masks) -> Tensor:
        assert shares.nodes is not None
        states = self.norm.over(states * shares.nodes[:, None], batch.pool)
        return batch.pool.read(self.layer(batch, states, Masks(arcs=shares.arcs)), "sum")


def _neck(width: int) -> nn.Sequential:
    return nn.Sequential(RowNorm(width), nn.Linear(width, width), nn.ReLU(), RowNorm(width))


class CALNetwork(Masking):
    def __init__(self, architecture: Architecture, sizes: Dimensions) -> None:
        width = architecture.width
        super().__init__(width, sizes.task, architecture.dropout)
        self.encoder = Stack(architecture, sizes, architecture.depth - 1)
        self.attention, self.neck = MaskHead(width), _neck(width)
        self.causal, self.trivial = Branch(architecture, sizes), Branch(architecture, sizes)
        self.trivial_head = _neck(width).append(nn.Linear(width, sizes.outputs))
        self.joint_head = _neck(width).append(nn.Linear(width, sizes.outputs))

    def embed(self, batch: Batch, intervention: Intervention | None = None) -> Tensor:
        states = self.encoder(batch)
        return self.neck(self.causal(batch, states, self.attention(batch, states)))

    def masks(self, batch: Batch) -> dict[str, Masks]:
        shares = self.attention(batch, self.encoder(batch))
        return {"causal": shares, "trivial": shares.complement()}


def from_uniform(logits: Tensor) -> Tensor:
    """The mean of KL(uniform ‖ softmax(logits))."""
    return -logits.log_softmax(dim=1).mean() - math.log(logits.shape[1])


@dataclass(frozen=True)
class CAL(OwnLoss):
    name = "cal"
    title = "CAL"
    summary = (
        "Soft attention divides each graph into a causal and a trivial part. "
        "The causal part must predict the label, even with another graph's trivial part added. "
        "The trivial part must predict nothing."
    )
    citation = "Sui et al., 2022."
    departures = (
        "The branches' GCN layer is the last of the network's layers. A sigmoid stands for the "
        "softmax over two shares. As in the authors' code, each graph meets one trivial part."
    )
    draws_masks = True
    layout, cost = "general", 1.5

    uniformity: float = setting(
        0.5, low=0.0, high=10.0, search=(0.1, 0.5, 1.0), help="Weight of the trivial part's loss."
    )
    intervention: float = setting(
        0.5, low=0.0, high=10.0, search=(0.1, 0.5, 1.0), help="Weight of the swapped parts' loss."
    )

    def build(self, architecture: Architecture, sizes: Dimensions) -> Classifier:
        return CALNetwork(architecture, sizes)

    def loss(self, network: CALNetwork, batch: Batch, epoch: Epoch) -> Tensor:
        states = network.encoder(batch)
        shares = network.attention(batch, states)
        causal = network.causal(batch, states, shares)
        trivial = network.trivial(batch, states, shares.complement())
        swapped = causal + trivial[torch.randperm(len(batch), device=trivial.device)]
        return (
            losses(network.classify(network.neck(causal)), batch.y).mean()
            + self.uniformity * from_uniform(network.trivial_head(trivial))
            + self.intervention * losses(network.joint_head(swapped), batch.y).mean()
        )
