"""AIA: adversarial invariant augmentation."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from gda_core.errors import BadSetting
from gda_core.methods.base import NetworkMethod
from gda_core.models.batch import Batch
from gda_core.models.network import Architecture, Classifier, Dimensions, Intervention
from gda_core.models.norms import statistics_kept
from gda_core.models.stack import (
    UNMASKED,
    MaskHead,
    Masking,
    Masks,
    Stack,
    graph_of_arc,
    group_means,
    size_gap,
)
from gda_core.settings import Setting, setting
from gda_core.training.context import Context
from gda_core.training.loop import Learner

EXACT = "exact"


class MaskNetwork(nn.Module):
    def __init__(self, architecture: Architecture, sizes: Dimensions, depth: int) -> None:
        super().__init__()
        self.stack, self.head = Stack(architecture, sizes, depth), MaskHead(architecture.width)

    def forward(self, batch: Batch) -> Masks:
        return self.head(batch, self.stack(batch))


def combined(stable: Masks, attack: Masks) -> Masks:
    """C = S + (1 − S)·U: the attack reaches only what is not marked stable."""
    pairs = (stable.nodes, attack.nodes), (stable.arcs, attack.arcs)
    return Masks(*(None if s is None or u is None else s + (1 - s) * u for s, u in pairs))


def size_gaps(masks: Masks, batch: Batch, of_nodes: float, of_arcs: float) -> Tensor:
    assert masks.nodes is not None
    assert masks.arcs is not None
    gap = size_gap(masks.nodes, batch.pool.graph_of_node, len(batch), of_nodes)
    return gap + size_gap(masks.arcs, graph_of_arc(batch), len(batch), of_arcs)


def at_mean(mask: Tensor, graphs: Tensor, count: int, target: float) -> Tensor:
    """Each graph's mask, scaled towards 0 or towards 1 until its mean is the target."""
    means = group_means(mask, graphs, count)[0].index_select(0, graphs)
    tiny = torch.finfo(mask.dtype).eps
    lowered = mask * target / means.clamp_min(tiny)
    raised = 1 - (1 - mask) * (1 - target) / (1 - means).clamp_min(tiny)
    return torch.where(means > target, lowered, raised)


@contextmanager
def own_statistics(module: nn.Module) -> Iterator[None]:
    """In a module that is otherwise evaluating, each pass is normalised by its own batch."""
    norms = [norm for norm in module.modules() if isinstance(norm, nn.BatchNorm1d)]
    for norm in norms:
        norm.training, norm.track_running_stats = True, False
    try:
        with statistics_kept(module):
            yield
    finally:
        for norm in norms:
            norm.training, norm.track_running_stats = False, True


class AIANetwork(Masking):
    def __init__(self, architecture: Architecture, sizes: Dimensions, method: "AIA") -> None:
        super().__init__(architecture.width, sizes.task, architecture.dropout)
        self.method, self.readout = method, architecture.readout
        unmasked = min(method.unmasked_layers, architecture.depth // 2)
        self.front = Stack(architecture, sizes, unmasked)
        self.back = Stack(architecture, sizes, architecture.depth - unmasked, on_states=True)
        self.generator = MaskNetwork(architecture, sizes, method.mask_layers)
        self.augmenter = MaskNetwork(architecture, sizes, method.mask_layers)

    def stable(self, batch: Batch) -> Masks:
        return self.generator(batch) if self.method.generator else UNMASKED

    def attack(self, batch: Batch) -> Masks:
        masks: Masks = self.augmenter(batch)
        if (method := self.method).adversary_weight != EXACT:
            return masks
        assert masks.nodes is not None
        assert masks.arcs is not None
        return Masks(
            at_mean(masks.nodes, batch.pool.graph_of_node, len(batch), method.node_target),
            at_mean(masks.arcs, graph_of_arc(batch), len(batch), method.edge_target),
        )

    def augmented(self, stable: Masks, attack: Masks) -> Masks:
        both = self.method.generator and self.method.combination
        return combined(stable, attack) if both else attack

    def under(self, batch: Batch, states: Tensor, masks: Masks) -> Tensor:
        """The embedding, from the front's states."""
        states = self.back(batch, states, masks)
        if self.method.masked_readout and masks.nodes is not None:
            states = states * masks.nodes[:, None]
        return batch.pool.read(states, self.readout)

    def embed(self, batch: Batch, intervention: Intervention | None = None) -> Tensor:
        return self.under(batch, self.front(batch), self.stable(batch))

    def masks(self, batch: Batch) -> dict[str, Masks]:
        found = {"stable": (stable := self.stable(batch))}
        if self.method.adversary:
            found["adversarial"] = self.attack(batch)
            found["combined"] = self.augmented(stable, found["adversarial"])
        return found


class AIALearner(Learner):
    """Each batch updates the classifier with its stable generator, and then the augmenter."""

    network: AIANetwork

    def __init__(self, network: AIANetwork, run: Context) -> None:
        super().__init__(network, run)
        self.method, self.attackers = network.method, list(network.augmenter.parameters())
        own = set(self.attackers)
        self.optimiser = self.adam(weight for weight in network.parameters() if weight not in own)
        self.adversary = self.adam(self.attackers)

    def start_epoch(self, epoch: int) -> None:
        super().start_epoch(epoch)
        self.adversary.rate = self.method.adversary_rate * self.settings.pace(epoch)

    def step(self, batch: Batch) -> dict[str, Tensor]:
        found = self.defend(batch)
        if self.method.adversary and self.method.alternation:
            found |= self.attack(batch)
        return found

    def defend(self, batch: Batch) -> dict[str, Tensor]:
        network, method = self.network.train(), self.method
        network.augmenter.eval()
        self.optimiser.zero_grad()
        states, stable = network.front(batch), network.stable(batch)

        def risk(masks: Masks) -> Tensor:
            return cross_entropy(network.classify(network.under(batch, states, masks)), batch.y)

        found = {"train_loss": risk(stable)}
        if method.adversary:
            with torch.no_grad():
                attack = network.attack(batch)
            with statistics_kept(network.back):
                found["augmented_loss"] = risk(network.augmented(stable, attack))
        loss = torch.stack([*found.values()]).sum()
        if method.generator:
            share = method.stable_share
            loss = loss + method.stable_weight * size_gaps(stable, batch, share, share)
        loss.backward()
        self.optimiser.step()
        return {name: value.detach() for name, value in found.items()}

    def attack(self, batch: Batch) -> dict[str, Tensor]:
        network, method = self.network.eval(), self.method
        self.adversary.zero_grad()
        network.augmenter.train()
        attack = network.attack(batch)
        risk, cost = self.damage(batch, attack)
        gain = risk - method.gamma * method.transport * cost
        if not isinstance(weight := method.adversary_weight, str):
            gain = gain - weight * size_gaps(attack, batch, method.node_target, method.edge_target)
        (-gain).backward(inputs=self.attackers)
        self.adversary.step()
        return {"attacked_loss": risk.detach(), "transport_cost": cost.detach()}

    def damage(self, batch: Batch, attack: Masks) -> tuple[Tensor, Tensor]:
        """The loss under the attack alone, and the mean squared move of the embeddings.

        The running statistics are those of the stable part. Under them a whole graph looks so
        strange that masking nothing is the strongest attack, and it is free. So the attack is
        normalised by its own batch, as the augmented graphs are when the classifier meets them.
        """
        with own_statistics(self.network.back):
            with torch.no_grad():
                states = self.network.front(batch)
                clean = self.network.under(batch, states, UNMASKED)
            moved = self.network.under(batch, states, attack)
        return cross_entropy(self.network.classify(moved), batch.y), (moved - clean).square().mean()


def _share(default: float, help: str, **details: object) -> float:
    return setting(default, low=0.0, high=1.0, help=help, **details)


def _weight(value: Any) -> float | str:
    if str(value).strip().lower() == EXACT:
        return EXACT
    try:
        return float(Setting(1.0, "", low=0.0, high=100.0).check(value))
    except BadSetting:
        raise BadSetting(
            f"adversary_weight must be {EXACT} or a number from 0 to 100, not {value!r}."
        ) from None


def _switch(help: str) -> bool:
    return setting(True, advanced=True, help=help)


@dataclass(frozen=True)
class AIA(NetworkMethod):
    name = "aia"
    title = "AIA"
    summary = (
        "An adversary masks the parts of each graph that raise the loss most, at a price. "
        "A second network marks the stable part that decides the label, and shields it. "
        "The classifier trains on that part alone, and on graphs whose remainder was attacked."
    )
    citation = "Sui et al., 2023."
    departures = (
        "As in the authors' code, the transport cost is a mean over the embedding's coordinates. "
        "Only the stable pass moves the batch norms' statistics, since prediction makes no other. "
        "The adversary's passes therefore use their own batch's statistics. "
        "By default its masks are scaled to their targets, in place of the paper's penalty. "
        "The head is linear, and messages have a ReLU only where there are bonds. "
        "The quick preset for Motif weighs the readout by the mask, which the paper does not."
    )
    draws_masks = True
    revision = 2
    layout, cost = "general", 4.0

    stable_share: float = _share(
        0.5, "Target for the mean of the stable mask.", search=(0.1, 0.3, 0.5, 0.7)
    )
    gamma: float = setting(
        0.2,
        low=0.0,
        high=100.0,
        label="Transport weight γ",
        search=(0.2, 0.5, 1.5),
        help="The price of moving an embedding. More makes the adversary gentler.",
    )
    node_target: float = _share(1.0, "Target for the adversary's node mask.", advanced=True)
    edge_target: float = _share(0.8, "Target for the adversary's edge mask.", advanced=True)
    stable_weight: float = setting(
        1.0, low=0.0, high=100.0, advanced=True, help="Weight of the stable mask's target."
    )
    adversary_weight: float | str = setting(
        EXACT,
        parse=_weight,
        advanced=True,
        help="'exact' scales the adversary's masks to their targets. A number is the weight of a "
        "penalty for missing them, as in the paper, which has 0.5.",
    )
    adversary_rate: float = setting(
        0.005, low=1e-5, high=1.0, log=True, advanced=True, help="The adversary's learning rate."
    )
    unmasked_layers: int = setting(
        2, low=0, high=4, help="Layers before the masks act, up to half of the depth."
    )
    mask_layers: int = setting(2, low=1, high=8, help="Layers of each mask network.")
    masked_readout: bool = setting(False, help="Weigh each node in the readout by its mask.")
    adversary: bool = _switch("Off: no augmented graphs, only the stable part.")
    generator: bool = _switch("Off: no stable mask, so the attack reaches everything.")
    combination: bool = _switch("Off: the stable mask does not shield the augmented graphs.")
    transport: bool = _switch("Off: the adversary pays nothing for moving an embedding.")
    alternation: bool = _switch("Off: the adversary is never updated, and stays random.")

    def build(self, architecture: Architecture, sizes: Dimensions) -> Classifier:
        return AIANetwork(architecture, sizes, self)

    def learner(self, network: Classifier, run: Context) -> Learner:
        assert isinstance(network, AIANetwork)
        return AIALearner(network, run)
