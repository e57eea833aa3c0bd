"""GREA: rationales, and environments swapped between graphs."""

from dataclasses import dataclass

from torch import Tensor, nn

from gda_core.methods.base import NetworkMethod
from gda_core.methods.shift.base import losses
from gda_core.models.batch import Batch
from gda_core.models.network import Architecture, Classifier, Dimensions, Intervention
from gda_core.models.norms import NodeNorm, RowNorm, dropped, statistics_kept
from gda_core.models.stack import Masking, Masks, Stack, size_gap
from gda_core.settings import setting
from gda_core.training.context import Context
from gda_core.training.loop import Learner

CYCLE = 4
"""The separator trains in the first epoch of each cycle, and the predictor in the others."""
DROPOUT = 0.5


class Separator(nn.Module):
    def __init__(self, architecture: Architecture, sizes: Dimensions) -> None:
        super().__init__()
        width = architecture.width
        self.stack, self.first = Stack(architecture, sizes, 2), nn.Linear(width, 2 * width)
        self.norm, self.second = NodeNorm(2 * width), nn.Linear(2 * width, 1)

    def forward(self, batch: Batch) -> Tensor:
        hidden = self.norm.over(self.first(self.stack(batch)), batch.pool).relu_()
        return self.second(dropped(hidden, DROPOUT, self.training))[:, 0].sigmoid()


class GREANetwork(Masking):
    def __init__(self, architecture: Architecture, sizes: Dimensions) -> None:
        width = architecture.width
        super().__init__(2 * width, sizes.task, architecture.dropout)
        self.separator = Separator(architecture, sizes)
        self.encoder = Stack(architecture, sizes, architecture.depth)
        self.neck = nn.Sequential(nn.Linear(width, 2 * width), RowNorm(2 * width), nn.ReLU())

    def parts(self, batch: Batch, mask: Tensor) -> tuple[Tensor, Tensor]:
        """Each graph's rationale and its environment, which add up to the sum of its states."""
        states = self.encoder(batch)
        rationale = batch.pool.sums @ (states * mask[:, None])
        return rationale, batch.pool.sums @ states - rationale

    def embed(self, batch: Batch, intervention: Intervention | None = None) -> Tensor:
        return self.neck(self.parts(batch, self.separator(batch))[0])

    def masks(self, batch: Batch) -> dict[str, Masks]:
        return {"rationale": Masks(self.separator(batch))}

    def risks(self, batch: Batch, mask: Tensor) -> tuple[Tensor, Tensor]:
        """The loss with the environments removed, and with each put beside every rationale."""
        rationale, environment = self.parts(batch, mask)
        removed = losses(self.classify(self.neck(rationale)), batch.y).mean()
        with statistics_kept(self.neck):
            pairs = self.neck((rationale[:, None] + environment).flatten(0, 1))
        logits = self.head(dropped(pairs, self.dropout.p, self.training))
        return removed, losses(logits, batch.y.repeat_interleave(len(batch), dim=0)).mean()


class GREALearner(Learner):
    network: GREANetwork

    def __init__(self, network: GREANetwork, run: Context, share: float) -> None:
        super().__init__(network, run)
        self.share, own = share, set(network.separator.parameters())
        rest = [weight for weight in network.parameters() if weight not in own]
        self.groups = [list(network.separator.parameters()), rest]
        self.optimisers = [self.adam(group) for group in self.groups]

    def start_epoch(self, epoch: int) -> None:
        self.turn = min(epoch % CYCLE, 1)
        self.optimiser = self.optimisers[self.turn]
        super().start_epoch(epoch)

    def step(self, batch: Batch) -> dict[str, Tensor]:
        self.optimiser.zero_grad()
        mask = self.network.separator(batch)
        removed, replaced = self.network.risks(batch, mask)
        gap = size_gap(mask, batch.pool.graph_of_node, len(batch), self.share)
        (removed + replaced + gap).backward(inputs=self.groups[self.turn])
        self.optimiser.step()
        return {"train_loss": removed.detach(), "replaced_loss": replaced.detach()}


@dataclass(frozen=True)
class GREA(NetworkMethod):
    name = "grea"
    title = "GREA"
    summary = (
        "A soft node mask divides a graph's summed states into a rationale and an environment. "
        "Every rationale is joined to every environment in the batch. "
        "It must predict its own label alone and in all of those pairs."
    )
    citation = "Liu et al., 2022."
    departures = (
        "There is no virtual node, and only the rationales move the head's batch statistics, "
        "since prediction uses them alone."
    )
    draws_masks = True
    layout, cost = "general", 2.5

    rationale_share: float = setting(
        0.4, low=0.05, high=1.0, search=(0.1, 0.2, 0.4, 0.6), help="Target for the mask's mean."
    )

    def build(self, architecture: Architecture, sizes: Dimensions) -> Classifier:
        return GREANetwork(architecture, sizes)

    def learner(self, network: Classifier, run: Context) -> Learner:
        assert isinstance(network, GREANetwork)
        return GREALearner(network, run, self.rationale_share)
