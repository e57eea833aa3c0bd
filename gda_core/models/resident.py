"""Graphs that live on a device, and batches that are gathered and thinned there.

Every size is worked out on the host, from the graphs' counts. So nothing here waits for a GPU, and
only `ResidentGraphs.of` and `in_order` copy anything to it.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from gda_core.data.graphs import Graphs
from gda_core.models.batch import EdgeIndex, Pooling
from gda_core.models.sparse import Pattern, SparseMatrix
from gda_core.models.upload import uploaded

Uniform = Callable[[int], Tensor]
"""Draws so many numbers from [0, 1), on the device."""


class Members(NamedTuple):
    """The same graph numbers in both places."""

    host: np.ndarray
    device: Tensor


@dataclass(frozen=True)
class _Runs:
    """Items that lie graph after graph, such as nodes."""

    host_counts: np.ndarray
    counts: Tensor

    @classmethod
    def of(cls, counts: np.ndarray, device: torch.device) -> "_Runs":
        return cls(counts, uploaded(counts, device, torch.int64))

    @cached_property
    def total(self) -> int:
        return int(self.host_counts.sum())

    @cached_property
    def starts(self) -> Tensor:
        """(graphs + 1,)."""
        return pad(self.counts.cumsum(0), (1, 0))

    @cached_property
    def owners(self) -> Tensor:
        """Each item's graph."""
        return torch.repeat_interleave(self.counts, output_size=self.total)

    def take(self, members: Members) -> tuple["_Runs", Tensor]:
        """Those graphs' runs, and how far each of them lies from its old place."""
        taken = _Runs(self.host_counts[members.host], self.counts[members.device])
        return taken, self.starts[members.device] - taken.starts[:-1]

    def moved(self, shifts: Tensor) -> Tensor:
        """Each item's number, plus its graph's shift."""
        return torch.arange(self.total, device=shifts.device) + shifts[self.owners]


@dataclass(frozen=True)
class Gathered:
    """One batch's tensors. A removed edge keeps its arcs, with a weight of zero."""

    x: Tensor
    bonds: Tensor | None
    arcs: EdgeIndex
    edges: int
    nodes: _Runs
    pool: Pooling
    y: Tensor
    environments: Tensor | None
    present: list[int]

    def keep_edges(self, keep: Tensor) -> "Gathered":
        """`keep` is a mask of the undirected edges."""
        return replace(self, arcs=_masked(self.arcs, keep[self.arcs.edge]))

    def drop_nodes(self, share: float, keys: Tensor) -> "Gathered":
        """Without each graph's share of nodes that have the lowest keys. One always stays."""
        sizes, owners, arcs = self.nodes.host_counts, self.nodes.owners, self.arcs
        on_host = np.maximum(sizes - np.floor(share * sizes + 1e-9).astype(np.int64), 1)
        dropped = (share * self.nodes.counts.double() + 1e-9).long()
        left = _Runs(on_host, (self.nodes.counts - dropped).clamp_min(1))

        by_key = (owners + keys.double() / 2).argsort()
        kept = by_key[left.moved(self.nodes.starts[1:] - left.starts[1:])].sort().values
        stays = torch.zeros_like(owners).index_fill(0, kept, 1)
        # A dropped node's arcs weigh nothing, so they may end at any node that stays.
        places = (stays.cumsum(0) - 1).clamp_min(0)
        source, target = places[arcs.source], places[arcs.target]
        moved = replace(
            arcs,
            source=source,
            target=target,
            nodes=left.total,
            pattern=Pattern(target, source, left.total),
        )
        masked = _masked(moved, (stays[arcs.source] * stays[arcs.target]).bool())
        return replace(self, x=self.x[kept], arcs=masked, nodes=left, pool=_pool(left, self.x))


@dataclass(frozen=True)
class ResidentGraphs:
    nodes: _Runs
    edges: _Runs
    reversible: _Runs
    """The edges that are no self-loops."""
    reversible_edges: Tensor
    ends: Tensor
    weights: Tensor | None
    node_table: Tensor
    node_kinds: Tensor
    bond_table: Tensor | None
    bond_kinds: Tensor | None
    y: Tensor
    environments: Tensor | None
    host_environments: np.ndarray | None

    @classmethod
    def of(cls, graphs: Graphs, like: Tensor) -> "ResidentGraphs":
        """On the device of `like`, and in its number type."""
        shape, device, bonds = graphs.topology, like.device, graphs.bonds
        reversible = np.flatnonzero(np.not_equal(*shape.edges.T))

        def floats(array: np.ndarray) -> Tensor:
            return uploaded(array, device, like.dtype)

        def indices(array: np.ndarray) -> Tensor:
            return uploaded(array, device, torch.int64)

        return cls(
            _Runs.of(shape.node_counts, device),
            _Runs.of(shape.edge_counts, device),
            _Runs.of(np.bincount(shape.graph_of_edge[reversible], minlength=len(shape)), device),
            indices(reversible),
            indices(shape.edges),
            None if shape.weights is None else floats(shape.weights),
            floats(graphs.nodes.table),
            indices(graphs.nodes.kinds),
            None if bonds is None else floats(bonds.table),
            None if bonds is None else indices(bonds.kinds),
            uploaded(graphs.y, device, torch.float64 if graphs.task.is_regression else like.dtype),
            None if graphs.environments is None else indices(graphs.environments),
            graphs.environments,
        )

    def in_order(self, order: np.ndarray, size: int) -> Iterator[Members]:
        """The members of each batch, for one copy to the device."""
        there = uploaded(order, self.y.device, torch.int64)
        starts = range(0, len(order), size)
        return (Members(order[at : at + size], there[at : at + size]) for at in starts)

    def gather(self, members: Members) -> Gathered:
        """Its nodes and arcs stand in the order that `Graphs.take` gives them."""
        nodes, node_shifts = self.nodes.take(members)
        edges, edge_shifts = self.edges.take(members)
        reversible, shifts = self.reversible.take(members)
        old_edges = edges.moved(edge_shifts)
        low, high = (self.ends[old_edges] - node_shifts[edges.owners, None]).T
        back = self.reversible_edges[reversible.moved(shifts)] - edge_shifts[reversible.owners]
        source, target = torch.cat([low, high[back]]), torch.cat([high, low[back]])
        edge = torch.cat([torch.arange(edges.total, device=back.device), back])

        x, old = self.node_table[self.node_kinds[nodes.moved(node_shifts)]], old_edges[edge]
        arcs = EdgeIndex(
            source,
            target,
            x.new_ones(len(edge)) if self.weights is None else self.weights[old],
            nodes.total,
            edge,
            Pattern(target, source, nodes.total),
            _missing_loops(x.new_ones(nodes.total), source, source == target),
            None if self.bond_kinds is None else self.bond_kinds[old],
        )
        places, present = None, []
        if self.environments is not None and self.host_environments is not None:
            places = self.environments[members.device]
            present = np.unique(self.host_environments[members.host]).tolist()
        pool, y = _pool(nodes, x), self.y[members.device]
        return Gathered(x, self.bond_table, arcs, edges.total, nodes, pool, y, places, present)


def _masked(arcs: EdgeIndex, keep: Tensor) -> EdgeIndex:
    loops = keep & (arcs.source == arcs.target)
    missing = _missing_loops(arcs.weight.new_ones(arcs.nodes), arcs.source, loops)
    return replace(arcs, weight=arcs.weight * keep, missing_loops=missing)


def _missing_loops(ones: Tensor, source: Tensor, is_loop: Tensor) -> Tensor:
    return ones.index_add_(0, source, is_loop.to(ones.dtype), alpha=-1).clamp_min_(0)


def _pool(nodes: _Runs, like: Tensor) -> Pooling:
    return Pooling(
        SparseMatrix.summing_on_device(nodes.starts, nodes.owners),
        nodes.counts.to(like.dtype)[:, None],
        like.new_full((nodes.total,), 1 / max(nodes.total, 1)),
        nodes.owners,
        torch.arange(nodes.total, device=like.device),
        per_node=True,
        node_counts=nodes.host_counts,
    )
