"""Turning graphs into batches. This is paid once, so that an epoch is only arithmetic."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from gda_core.data.graphs import Graphs
from gda_core.data.topology import Topology
from gda_core.data.weisfeiler_lehman import hashed, numbered
from gda_core.models.batch import (
    ArcHop,
    Batch,
    BlockHop,
    Coefficients,
    EdgeIndex,
    ExpandingHop,
    Hop,
    Layout,
    MatrixHop,
    Pooling,
    normalised_sum,
    plain_sum,
)
from gda_core.models.merging import Sums, renumbered
from gda_core.models.resident import Gathered, ResidentGraphs
from gda_core.models.sparse import Pattern, SparseMatrix
from gda_core.models.upload import uploaded

# Merging one hop takes as long as this many multiplications in a layer: to start, to hash an edge,
# and to put an edge in the merged matrix.
MERGING_START, HASHING_COST, KEEPING_COST = 1_200_000, 150, 600
# With more states than this for each node, too few entries add up to pay for sorting them.
FEW_MERGE = 0.75
# Full matrices are quicker and smaller from about this share of filled cells, in a large batch.
BLOCK_FILL, BLOCK_EDGES = 0.15, 125_000


@dataclass(frozen=True)
class Packer:
    """Packs graphs for one network: its layers' rule, its number of hops, its device and type."""

    coefficients: Coefficients
    hops: int
    layout: Layout
    like: Tensor
    symmetric: bool
    """Whether an arc and its reverse have the same coefficient."""
    work: int = 0
    """About how many multiplications a layer takes for each state."""
    merged_hops: int | None = None
    """After so many hops the merged layout gives each node its own state, and packs faster."""
    tidy: bool = True
    """Whether to sort and add up a matrix's entries, which pays only if it is used again."""

    @property
    def on_device(self) -> bool:
        """Whether batches are gathered where they are used. Merging pays only on a CPU."""
        return not self.like.is_cpu

    def for_single_use(self, sample: Graphs) -> "Packer":
        """The faster packer for batches like `sample` that serve for one step only."""
        if self.on_device or self.layout != "merged" or not self.hops:
            return replace(self, tidy=False)
        nodes, edges = sample.topology.n_nodes, len(sample.topology.edges)
        worth = sum(
            (nodes - hop.states) * self.work
            > MERGING_START + edges * (HASHING_COST + KEEPING_COST * hop.states / nodes)
            for hop in self.pack(sample).hops
            if isinstance(hop, MatrixHop)
        )
        return replace(self, merged_hops=worth, tidy=False)

    def batches(self, graphs: Graphs, size: int, order: np.ndarray | None = None) -> list[Batch]:
        order = np.arange(len(graphs)) if order is None else order
        if self.on_device:
            resident = ResidentGraphs.of(graphs, self.like)
            return [self.finish(resident.gather(one)) for one in resident.in_order(order, size)]
        return [self.pack(graphs.take(order[at : at + size])) for at in range(0, len(order), size)]

    def finish(self, gathered: Gathered) -> Batch:
        """The batch of graphs that were gathered on the device, with a state for each node."""
        arcs, layout = gathered.arcs, self.layout if self.layout == "general" else "packed"
        hop: Hop = ArcHop(arcs, self.coefficients)
        if layout == "packed" and arcs.bond is None:
            factors = torch.cat(self.coefficients(arcs))
            hop = MatrixHop(arcs.pattern.with_diagonal.matrix(factors, self.symmetric), None, None)
        hops, pool = [hop] * self.hops, gathered.pool
        return Batch(
            layout,
            gathered.x,
            gathered.bonds,
            hops,
            pool,
            gathered.y,
            gathered.environments,
            gathered.present,
        )

    def pack(self, graphs: Graphs) -> Batch:
        if self.on_device:
            return self.batches(graphs, len(graphs))[0]
        shape, nodes = graphs.topology, graphs.nodes
        bonds, bond_kinds = None, None
        if graphs.bonds is not None:
            bond_kinds, used = renumbered(graphs.bonds.kinds)
            bonds = self._floats(graphs.bonds.table[used])

        states = each = np.arange(shape.n_nodes)
        kinds = nodes.kinds
        if self.layout == "merged":
            states, kinds = renumbered(kinds)

        hops: list[Hop] = []
        unmerged: MatrixHop | BlockHop | ArcHop | None = None
        if self.layout == "general":
            unmerged = ArcHop(_arcs(shape, bond_kinds, self.like), self.coefficients)
        elif self.hops and bond_kinds is None and _suits_blocks(shape):
            unmerged = self._block_hop(shape)
        elif self.hops:
            sums = self._sums(shape, bond_kinds)
            if self.layout == "merged":
                for _ in range(self.hops if self.merged_hops is None else self.merged_hops):
                    hop, states = self._hop(sums, states, merge=True)
                    hops.append(hop)
            if len(hops) < self.hops:
                unmerged = self._hop(sums, each, merge=False)[0]
        if unmerged is not None:
            if self.layout == "merged" and not isinstance(unmerged, ArcHop):
                summing = SparseMatrix.summing(states, int(states.max()) + 1, self.like)
                hops.append(ExpandingHop(summing.transposed(), unmerged))
            hops += [unmerged] * (self.hops - len(hops))
            states = each
        per_node = self.layout != "merged" or unmerged is not None

        places = graphs.environments
        y_type = torch.float64 if graphs.task.is_regression else self.like.dtype
        return Batch(
            self.layout,
            self._floats(nodes.table[kinds]),
            bonds,
            hops,
            self._pool(shape, states, per_node),
            uploaded(graphs.y, self.like.device, y_type),
            None if places is None else self._indices(places),
        )

    def _sums(self, shape: Topology, bond_kinds: np.ndarray | None = None) -> Sums:
        is_plain = shape.weights is None and bond_kinds is None  # Two rules then need less work.
        if is_plain and self.coefficients is plain_sum:
            return Sums(*shape.arc_ends())
        if is_plain and self.coefficients is normalised_sum:
            (source, target), edges = shape.arc_ends(), len(shape.edges)
            if len(source) == 2 * edges:  # No self-loops.
                scale = torch.from_numpy(shape.degrees + 1).to(self.like.dtype).rsqrt_().numpy()
                ends = scale.take(source[:edges]) * scale.take(target[:edges])
                return Sums(source, target, None, (np.concatenate([ends, ends]), scale * scale))
        arcs = _arcs(shape, bond_kinds, torch.empty(0, dtype=self.like.dtype))
        of_arcs, of_nodes = self.coefficients(arcs)
        bond = None if arcs.bond is None else arcs.bond.numpy()
        factors = of_arcs.numpy(), of_nodes.numpy()
        return Sums(arcs.source.numpy(), arcs.target.numpy(), bond, factors)

    def _hop(self, sums: Sums, states: np.ndarray, merge: bool) -> tuple[MatrixHop, np.ndarray]:
        """The hop that starts from the nodes' given states, and each node's state after it."""
        width, sent, messages = int(states.max()) + 1, None, None
        if sums.bond is not None:
            senders = states.take(sums.source)
            kinds, examples = numbered(hashed(senders, sums.bond))
            messages = (self._indices(senders[examples]), self._indices(sums.bond[examples]))
            width, sent = width + len(examples), width + kinds

        rows, columns, factors = sums.target, sums.source if sent is None else sent, sums.factors
        after, own, previous, shares = states, states, None, None
        if merge:
            after, chosen = sums.merged(states, sent, width)
            nodes, arcs = chosen.nonzero()[0], chosen.take(rows).nonzero()[0]
            rows, columns, own = after.take(rows.take(arcs)), columns.take(arcs), states.take(nodes)
            columns = states.take(columns) if sent is None else columns
            factors = factors and (factors[0].take(arcs), factors[1].take(nodes))
            previous, shares = self._indices(own), self._shares(after)

        # Between the two directions of the edges, the diagonal mostly leaves nothing to sort.
        at = len(rows) if merge else len(rows) // 2
        matrix = self._matrix(
            np.concatenate([rows[:at], np.arange(len(own)), rows[at:]], dtype=np.int32),
            np.concatenate([columns[:at], own, columns[at:]], dtype=np.int32),
            factors and np.concatenate([factors[0][:at], factors[1], factors[0][at:]]),
            (len(own), width),
            symmetric=self.symmetric and not merge and messages is None,
            tidy=not merge or len(own) <= FEW_MERGE * len(states),
        )
        return MatrixHop(matrix, previous, messages, shares), after

    def _block_hop(self, shape: Topology) -> BlockHop:
        size, owners = int(shape.node_counts.max()), shape.graph_of_node
        places = np.arange(shape.n_nodes) - shape.node_starts[owners]
        blocks = torch.zeros(len(shape), size, size, dtype=self.like.dtype).numpy()
        # A few graphs at a time, since their arcs take many times the room of their blocks.
        parts = min(len(shape), len(shape.edges) // BLOCK_EDGES + 1)
        for few in np.array_split(np.arange(len(shape)), parts):
            nodes = slice(*shape.node_starts[[few[0], few[-1] + 1]])
            sums = self._sums(shape.take(few).topology)
            of_arcs, of_nodes = sums.factors or (1, 1)
            columns = places[nodes]
            rows = (owners[nodes] * size + columns) * size
            blocks.ravel()[rows[sums.target] + columns[sums.source]] = of_arcs
            blocks.ravel()[rows + columns] += of_nodes
        return BlockHop(self._floats(blocks), self._indices(owners * size + places))

    def _pool(self, shape: Topology, states: np.ndarray, per_node: bool) -> Pooling:
        owners = shape.graph_of_node
        if per_node:
            sums = SparseMatrix.summing_runs(shape.node_starts, owners, self.like)
            shares = self.like.new_full((len(states),), 1 / max(len(states), 1))
        else:
            shares = self._shares(states)
            sums = self._matrix(owners, states, None, (len(shape), shares.shape[0]))
        sizes = self._floats(shape.node_counts[:, None])
        return Pooling(
            sums,
            sizes,
            shares,
            self._indices(owners),
            self._indices(states),
            per_node,
            shape.node_counts,
        )

    def _shares(self, states: np.ndarray) -> Tensor:
        return self._floats(np.bincount(states) / len(states))

    def _matrix(
        self,
        rows: np.ndarray,
        columns: np.ndarray,
        values: np.ndarray | None,
        shape: tuple[int, int],
        symmetric: bool = False,
        tidy: bool = True,
    ) -> SparseMatrix:
        return SparseMatrix.of(
            rows, columns, values, shape, self.like, symmetric, self.tidy and tidy
        )

    def _floats(self, array: np.ndarray) -> Tensor:
        return uploaded(array, self.like.device, self.like.dtype)

    def _indices(self, array: np.ndarray) -> Tensor:
        return uploaded(array, self.like.device, torch.int64)


def _suits_blocks(shape: Topology) -> bool:
    edges, cells = len(shape.edges), len(shape) * int(shape.node_counts.max()) ** 2
    return shape.weights is not None and edges >= BLOCK_EDGES and 2 * edges >= BLOCK_FILL * cells


def _arcs(shape: Topology, bond_kinds: np.ndarray | None, like: Tensor) -> EdgeIndex:
    arcs = shape.arcs()
    source, target, edge = (uploaded(array, like.device) for array in arcs)
    weight = like.new_ones(len(arcs.edge))
    if shape.weights is not None:
        weight = uploaded(shape.weights[arcs.edge], like.device, like.dtype)
    bond = None if bond_kinds is None else uploaded(bond_kinds[arcs.edge], like.device)
    missing = np.ones(shape.n_nodes, np.float32)
    if len(arcs.edge) < 2 * len(shape.edges):
        missing[arcs.source[arcs.source == arcs.target]] = 0
    loops = uploaded(missing, like.device, like.dtype)
    pattern = Pattern(target, source, shape.n_nodes)
    return EdgeIndex(source, target, weight, shape.n_nodes, edge, pattern, loops, bond)
