"""GSAT: graph stochastic attention."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from gda_core.methods.shift.base import Epoch, OwnLoss, losses
from gda_core.models.batch import Batch
from gda_core.models.network import Architecture, Classifier, Dimensions, Intervention
from gda_core.models.norms import dropped
from gda_core.models.stack import (
    ArcLinear,
    Masking,
    Masks,
    Stack,
    arcs_of,
    both_ways,
    graph_of_arc,
    group_means,
)
from gda_core.settings import setting

FIRST_PRIOR, PRIOR_STEP = 0.9, 0.1
DROPOUT = 0.5


class GSATNetwork(Masking):
    def __init__(self, architecture: Architecture, sizes: Dimensions, on_nodes: bool) -> None:
        width = architecture.width
        super().__init__(width, sizes.task, architecture.dropout)
        self.readout, self.on_nodes = architecture.readout, on_nodes
        self.encoder = Stack(architecture, sizes, architecture.depth)
        hidden = (2 if on_nodes else 4) * width
        self.first = nn.Linear(width, hidden) if on_nodes else ArcLinear(width, hidden)
        self.rest = nn.ModuleList([nn.Linear(hidden, width), nn.Linear(width, 1)])

    def attention(self, batch: Batch) -> Tensor:
        """One value for each arc, or each node. In training it is a relaxed coin toss."""
        states = self.encoder(batch)
        if self.on_nodes:
            hidden, graphs = self.first(states), batch.pool.graph_of_node
        else:
            hidden, graphs = self.first(states, arcs_of(batch)), graph_of_arc(batch)
        for layer in self.rest:
            centred = hidden - group_means(hidden, graphs, len(batch))[0].index_select(0, graphs)
            scales = (group_means(centred * centred, graphs, len(batch))[0] + 1e-5).rsqrt()
            hidden = (centred * scales.index_select(0, graphs)).relu_()
            hidden = layer(dropped(hidden, DROPOUT, self.training))
        logits = hidden[:, 0]
        return (logits + torch.rand_like(logits).logit(1e-7) if self.training else logits).sigmoid()

    def weights(self, batch: Batch, attention: Tensor) -> Tensor:
        arcs = arcs_of(batch)
        if self.on_nodes:
            return attention.index_select(0, arcs.source) * attention.index_select(0, arcs.target)
        return both_ways(attention, arcs)

    def under(self, batch: Batch, attention: Tensor) -> Tensor:
        masks = Masks(arcs=self.weights(batch, attention))
        return batch.pool.read(self.encoder(batch, masks=masks), self.readout)

    def embed(self, batch: Batch, intervention: Intervention | None = None) -> Tensor:
        return self.under(batch, self.attention(batch))

    def masks(self, batch: Batch) -> dict[str, Masks]:
        attention = self.attention(batch)
        nodes = attention if self.on_nodes else None
        return {"attention": Masks(nodes, self.weights(batch, attention))}


def information(attention: Tensor, prior: float) -> Tensor:
    """The mean divergence of the coins from one with the prior's odds."""
    kept = attention * (attention / prior + 1e-6).log()
    left = (1 - attention) * ((1 - attention) / (1 - prior) + 1e-6).log()
    return (kept + left).sum() / max(len(attention), 1)


@dataclass(frozen=True)
class GSAT(OwnLoss):
    name = "gsat"
    title = "GSAT"
    summary = (
        "Each edge is kept at random, with a learned probability. "
        "A penalty pulls every probability towards one fixed prior. "
        "Only edges that matter for the label resist the pull."
    )
    citation = "Miao et al., 2022."
    departures = (
        "As in the authors' code, the penalty is on the sampled attention. In a short run the "
        "prior falls faster, so that it reaches its end by half of the epochs."
    )
    draws_masks = True
    layout, cost = "general", 4.0

    prior: float = setting(
        0.7, low=0.1, high=FIRST_PRIOR, search=(0.5, 0.7), help="Where the prior ends, from 0.9."
    )
    interval: int = setting(10, low=1, high=1000, help="Epochs between the prior's steps of 0.1.")
    penalty: float = setting(1.0, low=0.0, high=100.0, help="Weight of the pull to the prior.")
    on_nodes: bool = setting(False, help="Attend to nodes, as the authors do for molecules.")

    def build(self, architecture: Architecture, sizes: Dimensions) -> Classifier:
        return GSATNetwork(architecture, sizes, self.on_nodes)

    def prior_in(self, epoch: Epoch) -> float:
        steps = max(math.ceil((FIRST_PRIOR - self.prior) / PRIOR_STEP - 1e-9), 1)
        interval = min(self.interval, max(epoch.total // (2 * steps), 1))
        return max(self.prior, FIRST_PRIOR - PRIOR_STEP * (epoch.number // interval))

    def loss(self, network: GSATNetwork, batch: Batch, epoch: Epoch) -> Tensor:
        attention = network.attention(batch)
        plain = losses(network.classify(network.under(batch, attention)), batch.y).mean()
        return plain + self.penalty * information(attention, self.prior_in(epoch))
