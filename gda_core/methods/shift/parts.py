"""A network that cuts each graph into its highest-scoring arcs and the rest."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor, nn

from gda_core.models.batch import Batch
from gda_core.models.network import Architecture, Dimensions, Intervention
from gda_core.models.norms import statistics_kept
from gda_core.models.stack import (
    ArcLinear,
    Masking,
    Masks,
    Stack,
    arcs_of,
    graph_of_arc,
    group_sizes,
)
from gda_core.settings import setting

HALVES = (
    "As in GOOD, the first half of the layers scores the arcs through one linear map, and the "
    "second half embeds the parts. Only the causal part moves the batch norms' statistics."
)


def causal_share(default: float) -> float:
    return setting(
        default, low=0.05, high=1.0, search=(0.25, 0.4, 0.6, 0.8), help="Share of arcs kept."
    )


def top_share(scores: Tensor, graphs: Tensor, count: int, share: float) -> Tensor:
    """(arcs,) bool: the ⌈share · arcs⌉ highest scores of each graph."""
    order = scores.detach().argsort(descending=True, stable=True)
    owners, by_graph = graphs[order].sort(stable=True)
    sizes = group_sizes(graphs, count)
    ranks = torch.arange(len(order), device=order.device) - (sizes.cumsum(0) - sizes)[owners]
    chosen = torch.empty_like(order, dtype=torch.bool)
    chosen[order[by_graph]] = ranks < (share * sizes.double() - 1e-9).ceil()[owners]
    return chosen


@dataclass(frozen=True)
class Part:
    """A subgraph, left in place: what it lacks has the weight 0, and counts in no mean."""

    weights: Tensor
    """(arcs,)."""
    present: Tensor
    """(nodes,): 1 for a node that belongs to it."""


class SplittingNetwork(Masking):
    def __init__(self, architecture: Architecture, sizes: Dimensions, share: float) -> None:
        super().__init__(architecture.width, sizes.task, architecture.dropout)
        self.share, half = share, architecture.depth // 2
        self.scorer, self.score = Stack(architecture, sizes, half), ArcLinear(architecture.width, 1)
        self.encoder = Stack(architecture, sizes, architecture.depth - half, on_states=True)
        self.other_head = nn.Linear(architecture.width, sizes.outputs)

    def split(self, batch: Batch) -> tuple[Tensor, Part, Part]:
        """The scorer's node states, the causal part, and the spurious part."""
        arcs, states, graphs = arcs_of(batch), self.scorer(batch), graph_of_arc(batch)
        scores = self.score(states, arcs)[:, 0]
        chosen = top_share(scores, graphs, len(batch), self.share)

        def touched(kept: Tensor) -> Tensor:
            ends, marks = torch.cat([arcs.source, arcs.target]), kept.to(states.dtype).repeat(2)
            return states.new_zeros(len(states)).index_add_(0, ends, marks).clamp_max_(1)

        edgeless = (group_sizes(graphs, len(batch)) == 0)[batch.pool.graph_of_node]
        causal = Part(scores.sigmoid() * chosen, touched(chosen) + edgeless)
        return states, causal, Part((-scores).sigmoid() * ~chosen, touched(~chosen))

    def encode(self, batch: Batch, states: Tensor, part: Part) -> Tensor:
        """The mean state of the part's nodes, or zero where it has none."""
        pool, present = batch.pool, part.present[:, None]
        own = replace(pool, shares=part.present / present.sum().clamp_min(1), per_node=False)
        states = self.encoder(batch, states, Masks(arcs=part.weights), own)
        return (pool.sums @ (states * present)) / (pool.sums @ present).clamp_min(1)

    def encode_spurious(self, batch: Batch, states: Tensor, part: Part) -> Tensor:
        with statistics_kept(self.encoder):
            return self.encode(batch, states, part)

    def embed(self, batch: Batch, intervention: Intervention | None = None) -> Tensor:
        states, causal, _ = self.split(batch)
        return self.encode(batch, states, causal)

    def masks(self, batch: Batch) -> dict[str, Masks]:
        _, causal, spurious = self.split(batch)
        scores = torch.where(spurious.weights > 0, 1 - spurious.weights, causal.weights)
        kept = (causal.weights > 0).to(scores)
        return {"score": Masks(arcs=scores), "causal part": Masks(causal.present, kept)}
