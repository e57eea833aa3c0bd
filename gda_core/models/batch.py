"""A batch of graphs, ready on the device, in one of three layouts that give the same numbers.

- `merged`: nodes with the same neighbourhood up to a layer's depth have the same state there, so
  each state is computed once. Exact only while no node is treated randomly or masked.
- `packed`: one state per node, and one sparse matrix for all layers. Large and nearly complete
  weighted graphs, in which nothing merges, have full matrices instead.
- `general`: gather and scatter over a list of arcs. Attention, and masks with gradients, need it.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, Protocol

import numpy as np
import torch
from torch import Tensor

from gda_core.models.sparse import Pattern, SparseMatrix

Layout = Literal["merged", "packed", "general"]


@dataclass(frozen=True)
class EdgeIndex:
    """Every edge of a batch in both directions."""

    source: Tensor
    target: Tensor
    weight: Tensor
    nodes: int
    edge: Tensor
    """The undirected edge that each arc belongs to."""
    pattern: Pattern
    """The same arcs as a matrix, with a row for each target."""
    missing_loops: Tensor
    """(nodes,): 1 for a node without a self-loop, and 0 for one that has it already."""
    bond: Tensor | None = None
    """Each arc's row in `Batch.bonds`."""

    def incoming(self, values: Tensor) -> Tensor:
        """Sum one value, or one row, per arc at the arc's target."""
        return values.new_zeros(self.nodes, *values.shape[1:]).index_add(0, self.target, values)


Coefficients = Callable[[EdgeIndex], tuple[Tensor, Tensor]]
"""A layer's rule for the factor of each arc's message and the factor of each node's own state."""


def plain_sum(arcs: EdgeIndex) -> tuple[Tensor, Tensor]:
    """A message counts by its arc's weight, and the own state counts once."""
    return arcs.weight, arcs.weight.new_ones(arcs.nodes)


def normalised_sum(arcs: EdgeIndex) -> tuple[Tensor, Tensor]:
    """D^-½ (A + I) D^-½. A node that has a self-loop keeps it and gets no second one."""
    loops = arcs.missing_loops
    scale = (arcs.incoming(arcs.weight) + loops).clamp_min(1e-12).rsqrt()
    ends = scale.index_select(0, arcs.source) * scale.index_select(0, arcs.target)
    return ends * arcs.weight, loops * scale.square()


class Hop(Protocol):
    """One round of message passing, from one layer's states to the next layer's."""

    def propagate(self, states: Tensor, bonds: Tensor | None = None) -> Tensor:
        """Sum the own state and the messages, each times its coefficient.

        A message is the neighbour's state, or ReLU(state + bond) when `bonds` holds one vector
        for each kind of bond.
        """

    def own(self, states: Tensor) -> Tensor:
        """For each new state, the previous state of the same node."""


@dataclass(frozen=True)
class MatrixHop:
    matrix: SparseMatrix
    """Its columns are the states, followed by the bond messages if there are any."""
    previous: Tensor | None
    """What `own` selects; None when there is one state per node."""
    messages: tuple[Tensor, Tensor] | None
    """The state and the kind of bond behind each distinct bond message."""
    shares: Tensor | None = None
    """The share of the batch's nodes that have each new state, where states are merged."""

    @property
    def states(self) -> int:
        """How many states it gives."""
        return self.matrix.matrix.shape[0]

    def propagate(self, states: Tensor, bonds: Tensor | None = None) -> Tensor:
        if bonds is not None and self.messages is not None:
            states = torch.cat([states, _bond_messages(states, bonds, *self.messages)])
        return self.matrix @ states

    def propagate_back(self, gradient: Tensor) -> Tensor:
        """From the gradient for what `propagate` gives, without bonds, to that for its states."""
        return self.matrix.transposed() @ gradient

    def own(self, states: Tensor) -> Tensor:
        return states if self.previous is None else states.index_select(0, self.previous)


@dataclass(frozen=True)
class BlockHop:
    """A hop with one state per node and a full matrix for each graph. It knows no bonds."""

    blocks: Tensor
    """(graphs, most nodes, most nodes), padded with zeros."""
    slots: Tensor
    """(nodes,): each node's row, counted through all blocks."""

    def propagate(self, states: Tensor, bonds: Tensor | None = None) -> Tensor:
        count, size, _ = self.blocks.shape
        padded = states.new_zeros(count * size, states.shape[1]).index_copy(0, self.slots, states)
        summed = self.blocks @ padded.unflatten(0, (count, size))
        return summed.flatten(0, 1).index_select(0, self.slots)

    def propagate_back(self, gradient: Tensor) -> Tensor:
        return replace(self, blocks=self.blocks.mT).propagate(gradient)

    def own(self, states: Tensor) -> Tensor:
        return states


@dataclass(frozen=True)
class ExpandingHop:
    """A hop with one state per node that starts from one state per kind of node."""

    expansion: SparseMatrix
    """(nodes, kinds), one-hot."""
    hop: MatrixHop | BlockHop

    def propagate(self, states: Tensor, bonds: Tensor | None = None) -> Tensor:
        return self.hop.propagate(self.own(states), bonds)

    def propagate_back(self, gradient: Tensor) -> Tensor:
        return self.expansion.transposed() @ self.hop.propagate_back(gradient)

    def own(self, states: Tensor) -> Tensor:
        return self.expansion @ states


@dataclass(frozen=True)
class ArcHop:
    arcs: EdgeIndex
    coefficients: Coefficients

    def propagate(self, states: Tensor, bonds: Tensor | None = None) -> Tensor:
        arcs = self.arcs
        of_arcs, of_nodes = self.coefficients(arcs)
        if bonds is None or arcs.bond is None:
            return arcs.pattern.times(of_arcs, states).addcmul(of_nodes[:, None], states)
        messages = _bond_messages(states, bonds, arcs.source, arcs.bond)
        return (of_nodes[:, None] * states).index_add(0, arcs.target, of_arcs[:, None] * messages)

    def own(self, states: Tensor) -> Tensor:
        return states

    def masked(self, mask: Tensor) -> "ArcHop":
        return replace(self, arcs=replace(self.arcs, weight=self.arcs.weight * mask))


def _bond_messages(states: Tensor, bonds: Tensor, senders: Tensor, kinds: Tensor) -> Tensor:
    return (states.index_select(0, senders) + bonds.index_select(0, kinds)).relu_()


@dataclass(frozen=True)
class Pooling:
    """Which final states make up each graph."""

    sums: SparseMatrix
    """(graphs, states): how many of a graph's nodes have each state."""
    sizes: Tensor
    """(graphs, 1): node counts."""
    shares: Tensor
    """(states,): the share of the batch's nodes that have each state."""
    graph_of_node: Tensor
    state_of_node: Tensor
    per_node: bool = False
    """Whether it is known that every node has a state of its own."""
    node_counts: np.ndarray | None = None
    """`sizes` on the host, where they are known there."""

    def after(self, hop: Hop) -> "Pooling":
        """With the shares of the states that `hop` gives, for a norm between the layers."""
        if isinstance(hop, MatrixHop) and hop.shares is not None:
            return replace(self, shares=hop.shares, per_node=False)
        return self

    def read(self, states: Tensor, readout: str) -> Tensor:
        if readout == "max":
            nodes = states.index_select(0, self.state_of_node)
            owners = self.graph_of_node[:, None].expand_as(nodes)
            lowest = nodes.new_full((len(self.sizes), nodes.shape[1]), -torch.inf)
            return lowest.scatter_reduce(0, owners, nodes, "amax")
        total = self.sums @ states
        return total if readout == "sum" else total / self.sizes


@dataclass(frozen=True)
class Batch:
    layout: Layout
    x: Tensor
    """(states, width): the distinct input vectors when merged, otherwise one per node."""
    bonds: Tensor | None
    """(kinds of bond, width)."""
    hops: Sequence[Hop]
    pool: Pooling
    y: Tensor
    """(graphs, classes) soft labels."""
    environments: Tensor | None
    present: Sequence[int] = ()
    """The environments that occur, in order, where asking the device would mean waiting."""

    def __len__(self) -> int:
        return self.y.shape[0]
