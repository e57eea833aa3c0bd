"""DisC: disentangled causal substructures."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor, nn

from gda_core.methods.shift.base import Epoch, OwnLoss, losses
from gda_core.models.batch import Batch
from gda_core.models.network import Architecture, Classifier, Dimensions, Intervention
from gda_core.models.stack import MaskHead, Masking, Masks, Stack
from gda_core.settings import setting


class DisCNetwork(Masking):
    def __init__(self, architecture: Architecture, sizes: Dimensions) -> None:
        width = architecture.width
        super().__init__(2 * width, sizes.task, architecture.dropout)
        self.readout = architecture.readout
        self.masker = Stack(replace(architecture, backbone="gcn"), sizes, 2)
        self.mask_head = MaskHead(width, hidden=True)
        self.causal = Stack(architecture, sizes, architecture.depth)
        self.bias = Stack(architecture, sizes, architecture.depth)
        self.bias_head = nn.Linear(2 * width, sizes.outputs)

    def masks(self, batch: Batch) -> dict[str, Masks]:
        masks = self.mask_head(batch, self.masker(batch))
        return {"causal": masks, "bias": masks.complement()}

    def halves(self, batch: Batch) -> tuple[Tensor, Tensor]:
        masks, read = self.masks(batch), batch.pool.read
        causal = read(self.causal(batch, masks=masks["causal"]), self.readout)
        return causal, read(self.bias(batch, masks=masks["bias"]), self.readout)

    def embed(self, batch: Batch, intervention: Intervention | None = None) -> Tensor:
        return torch.cat(self.halves(batch), dim=1)

    def both_logits(self, causal: Tensor, bias: Tensor) -> tuple[Tensor, Tensor]:
        """Each head reads both halves, and trains only its own."""
        own = self.classify(torch.cat([causal, bias.detach()], dim=1))
        return own, self.bias_head(torch.cat([causal.detach(), bias], dim=1))


def difficulty(causal: Tensor, bias: Tensor) -> Tensor:
    """From the two heads' losses: near 1 for a graph that the bias head gets wrong."""
    return (bias / (bias + causal + 1e-8)).detach()


@dataclass(frozen=True)
class DisC(OwnLoss):
    name = "disc"
    title = "DisC"
    summary = (
        "A mask divides each graph between a causal encoder and one that is made to love "
        "shortcuts. The causal one concentrates on the graphs where the shortcuts fail. "
        "In the second half of training, the shortcut embeddings are swapped between graphs."
    )
    citation = "Fan et al., 2022."
    departures = (
        "As in the authors' code, a batch has one difficulty weight, unless `per_graph` is on. "
        "With the paper's weight for each graph, the causal head can end below chance."
    )
    draws_masks = True
    revision = 2
    layout, cost = "general", 3.0

    easiness: float = setting(
        0.7, low=0.05, high=1.0, help="q of the generalised cross-entropy: the love of easy graphs."
    )
    swapping: float = setting(
        15.0, low=0.0, high=100.0, search=(1.0, 5.0, 15.0), help="Weight of the swapped loss."
    )
    per_graph: bool = setting(False, advanced=True, help="A difficulty weight for each graph.")

    def build(self, architecture: Architecture, sizes: Dimensions) -> Classifier:
        return DisCNetwork(architecture, sizes)

    def terms(self, network: DisCNetwork, batch: Batch, order: Tensor) -> tuple[Tensor, Tensor]:
        """The loss on the graphs as they are, and with their bias halves in another order."""
        causal, bias = network.halves(batch)

        def head_losses(bias: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
            own, other = network.both_logits(causal, bias)
            return losses(own, batch.y), losses(other, y)

        def total(own: Tensor, other: Tensor) -> Tensor:
            easy = self.easiness * (-self.easiness * other.detach()).exp()
            return (weights * own + easy * other).mean()

        plain = head_losses(bias, batch.y)
        weights = difficulty(*(each if self.per_graph else each.mean() for each in plain))
        return total(*plain), total(*head_losses(bias[order], batch.y[order]))

    def loss(self, network: DisCNetwork, batch: Batch, epoch: Epoch) -> Tensor:
        order = torch.randperm(len(batch), device=batch.y.device)
        plain, swapped = self.terms(network, batch, order)
        return plain + self.swapping * swapped if epoch.in_second_half else plain
