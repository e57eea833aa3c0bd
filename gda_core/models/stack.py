"""Networks made of several backbones, some of which see a graph through masks."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from gda_core.models.backbones.base import glorot
from gda_core.models.backbones.gin import GIN
from gda_core.models.batch import ArcHop, Batch, EdgeIndex, Layout, Pooling
from gda_core.models.network import Architecture, Classifier, Dimensions
from gda_core.models.packing import Packer


@dataclass(frozen=True)
class Masks:
    """Factors from 0 to 1. None stands for all ones."""

    nodes: Tensor | None = None
    arcs: Tensor | None = None

    def complement(self) -> "Masks":
        return Masks(*(None if mask is None else 1 - mask for mask in (self.nodes, self.arcs)))


UNMASKED = Masks()


def arcs_of(batch: Batch) -> EdgeIndex:
    if not isinstance(hop := batch.hops[0], ArcHop):
        raise ValueError("Masks need a batch packed as 'general'.")
    return hop.arcs


class Stack(nn.Module):
    """So many layers of the backbone. With none, it only brings its input to the width."""

    def __init__(
        self, architecture: Architecture, sizes: Dimensions, depth: int, on_states: bool = False
    ) -> None:
        super().__init__()
        width = architecture.width
        embeds = not on_states and (sizes.bond_inputs or not depth)
        self.atoms = glorot(sizes.inputs, width) if embeds else None
        inputs = width if on_states or embeds else sizes.inputs
        self.backbone = architecture.layers(inputs, depth, sizes.bond_inputs) if depth else None

    def forward(
        self,
        batch: Batch,
        states: Tensor | None = None,
        masks: Masks = UNMASKED,
        pool: Pooling | None = None,
    ) -> Tensor:
        """Node states, from the batch's features or from `states`. `pool` weighs the norms."""
        if states is None:
            states = batch.x if self.atoms is None else self.atoms(batch.x)
        if masks.nodes is not None:
            states = states * masks.nodes[:, None]
        if self.backbone is None:
            return states
        hop, pool = ArcHop(arcs_of(batch), self.backbone.coefficients), pool or batch.pool
        hops = [hop if masks.arcs is None else hop.masked(masks.arcs)] * self.backbone.hops
        return self.backbone.finish(self.backbone(states, hops, batch.bonds, pool), pool)


class Stacked(Classifier):
    """A classifier of stacks, which take the general layout only."""

    def packer(self, layout: Layout = "general") -> Packer:
        return Packer(GIN.coefficients, 1, "general", self.head.weight.new_empty(0), True)


class Masking(Stacked):
    """A classifier that marks the part of a graph that it predicts from."""

    keeps_snapshots = True

    def masks(self, batch: Batch) -> dict[str, Masks]:
        """Its masks by name. The first is the part that it takes for the cause of the label."""
        raise NotImplementedError


class ArcLinear(nn.Module):
    """A linear map of [sender, receiver], which multiplies at the nodes, since they are fewer."""

    def __init__(self, width: int, outputs: int) -> None:
        super().__init__()
        self.sender = nn.Linear(width, outputs)
        self.receiver = nn.Linear(width, outputs, bias=False)

    def forward(self, states: Tensor, arcs: EdgeIndex) -> Tensor:
        sent = self.sender(states).index_select(0, arcs.source)
        return sent + self.receiver(states).index_select(0, arcs.target)


class MaskHead(nn.Module):
    """A soft mask for each node and each arc, linear in the node states or with a hidden layer."""

    def __init__(self, width: int, hidden: bool = False) -> None:
        super().__init__()
        first = width if hidden else 1
        self.nodes, self.arcs = nn.Linear(width, first), ArcLinear(width, first)
        self.rest = nn.ModuleList(
            nn.Sequential(nn.ReLU(), nn.Linear(width, 1)) if hidden else nn.Identity()
            for _ in range(2)
        )

    def forward(self, batch: Batch, states: Tensor) -> Masks:
        firsts = self.nodes(states), self.arcs(states, arcs_of(batch))
        return Masks(*(r(x)[:, 0].sigmoid() for r, x in zip(self.rest, firsts, strict=True)))


def graph_of_arc(batch: Batch) -> Tensor:
    return batch.pool.graph_of_node.index_select(0, arcs_of(batch).source)


def group_sizes(groups: Tensor, count: int) -> Tensor:
    """Unlike `bincount`, this does not make the host wait for a GPU."""
    return groups.new_zeros(count).index_add_(0, groups, torch.ones_like(groups))


def group_means(values: Tensor, groups: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """The mean of the values, or rows, in each group (0 in an empty one), and the groups' sizes."""
    sizes = group_sizes(groups, count)
    totals = values.new_zeros(count, *values.shape[1:]).index_add(0, groups, values)
    return totals / sizes.clamp_min(1).view(-1, *[1] * (values.dim() - 1)), sizes


def both_ways(values: Tensor, arcs: EdgeIndex) -> Tensor:
    """Each arc's value averaged with that of its reverse."""
    return group_means(values, arcs.edge, len(values))[0].index_select(0, arcs.edge)


def size_gap(mask: Tensor, graphs: Tensor, count: int, target: float) -> Tensor:
    """The mean over graphs of |the mask's mean − target|, leaving out graphs with no entry."""
    means, sizes = group_means(mask, graphs, count)
    return ((means - target).abs() * (sizes > 0)).sum() / (sizes > 0).sum().clamp_min(1)
