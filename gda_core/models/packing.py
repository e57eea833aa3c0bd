"""Turning graphs into batches. This is paid once, so that an epoch is only arithmetic."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from gda_core.data.graphs import Graphs
from gda_core.data.topology import Topology
from gda_core.data.weisfeiler_lehman import gathered, hashed, numbered
from gda_core.models.batch import (
    ArcHop,
    ArcList,
    Batch,
    BlockHop,
    Coefficients,
    ExpandingHop,
    Hop,
    Layout,
    MatrixHop,
    Pool,
)
from gda_core.models.sparse import DENSE_CELLS, Pattern, SparseMatrix
from gda_core.models.streaming import KeptBatches
from gda_core.models.upload import uploaded

# With more distinct states per node than this, finding them costs more than one step saves.
WORTH_MERGING = 0.4
# Building a sparse matrix costs as much as one dense step with about this many cells.
SINGLE_USE_DENSE_CELLS = 150_000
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
    merged_hops: int | None = None
    """After so many hops the merged layout gives each node its own state, and packs faster."""
    dense_cells: int = DENSE_CELLS

    def for_single_use(self, sample: Graphs) -> "Packer":
        """The faster packer for batches like `sample` that serve for one step only."""
        if self.layout != "merged" or not self.hops:
            return self
        limit = WORTH_MERGING * sample.topology.n_nodes
        counts = [hop.states for hop in self.pack(sample).hops if isinstance(hop, MatrixHop)]
        worth = sum(count <= limit for count in counts)
        return replace(self, merged_hops=worth, dense_cells=SINGLE_USE_DENSE_CELLS)

    def batches(self, graphs: Graphs, size: int, order: np.ndarray | None = None) -> KeptBatches:
        order = np.arange(len(graphs)) if order is None else order
        made = (self.pack(graphs.take(order[at : at + size])) for at in range(0, len(order), size))
        return KeptBatches(made, self.like.device)

    def pack(self, graphs: Graphs) -> Batch:
        shape, nodes = graphs.topology, graphs.nodes
        bonds, bond_kinds = None, None
        if graphs.bonds is not None:
            bond_kinds, examples = numbered(graphs.bonds.kinds)
            bonds = self._floats(graphs.bonds.take(examples).dense())

        states = np.arange(shape.n_nodes)
        if self.layout == "merged":
            states, examples = numbered(nodes.kinds)
            nodes = nodes.take(examples)

        hops: list[Hop] = []
        unmerged: Hop | None = None
        if self.layout == "general":
            unmerged = ArcHop(_arcs(shape, bond_kinds, self.like), self.coefficients)
        elif self.hops and bond_kinds is None and _suits_blocks(shape):
            unmerged = self._block_hop(shape)
        elif self.hops:
            sums = _Sums.of(shape, bond_kinds, self.coefficients)
            if self.layout == "merged":
                for _ in range(self.hops if self.merged_hops is None else self.merged_hops):
                    hop, states = self._hop(sums, states, merge=True)
                    hops.append(hop)
            if len(hops) < self.hops:
                unmerged = self._hop(sums, np.arange(shape.n_nodes), merge=False)[0]
        if unmerged is not None:
            if self.layout == "merged":
                summing = SparseMatrix.summing(states, int(states.max()) + 1, self.like)
                hops.append(ExpandingHop(summing.transposed(), unmerged))
            hops += [unmerged] * (self.hops - len(hops))
            states = np.arange(shape.n_nodes)
        per_node = self.layout != "merged" or unmerged is not None

        places = graphs.environments
        return Batch(
            self.layout,
            self._floats(nodes.dense()),
            bonds,
            hops,
            self._pool(shape, states, per_node),
            self._floats(graphs.y),
            None if places is None else self._indices(places),
        )

    def _hop(self, sums: "_Sums", states: np.ndarray, merge: bool) -> tuple[MatrixHop, np.ndarray]:
        """The hop that starts from the nodes' given states, and each node's state after it."""
        width, messages = int(states.max()) + 1, None
        columns = states[sums.source] if merge else sums.source
        if sums.bond is not None:
            kinds, examples = numbered(hashed(columns, sums.bond))
            messages = (self._indices(columns[examples]), self._indices(sums.bond[examples]))
            width, columns = width + len(examples), width + kinds

        rows, values, own_columns, own_values = sums.target, sums.of_arcs, states, sums.of_nodes
        after, previous, shares = states, None, None
        if merge:
            own, terms = _terms(states, own_values), _terms(columns, values)
            after, examples = numbered(gathered(own, rows, terms))
            chosen = np.zeros(len(states), dtype=bool)
            chosen[examples] = True
            kept = np.flatnonzero(chosen.take(rows))
            rows, columns, values = after[rows[kept]], columns[kept], values[kept]
            own_columns, own_values = states[examples], own_values[examples]
            previous = self._indices(own_columns)
            shares = self._floats(np.bincount(after) / len(after))

        height = len(own_columns)
        # Between the two directions of the edges, the diagonal mostly leaves nothing to sort.
        at = len(rows) if merge else len(rows) // 2
        matrix = SparseMatrix.of(
            np.concatenate([rows[:at], np.arange(height), rows[at:]], dtype=np.int32),
            np.concatenate([columns[:at], own_columns, columns[at:]], dtype=np.int32),
            np.concatenate([values[:at], own_values, values[at:]]),
            (height, width),
            self.like,
            symmetric=self.symmetric and not merge and messages is None,
            dense_cells=self.dense_cells,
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
            sums = _Sums.of(shape.take(few).topology, None, self.coefficients)
            columns = places[nodes]
            rows = (owners[nodes] * size + columns) * size
            blocks.ravel()[rows[sums.target] + columns[sums.source]] = sums.of_arcs
            blocks.ravel()[rows + columns] += sums.of_nodes
        return BlockHop(self._floats(blocks), self._indices(owners * size + places))

    def _pool(self, shape: Topology, states: np.ndarray, per_node: bool) -> Pool:
        counts, owners = np.bincount(states), shape.graph_of_node
        if per_node:
            sums = SparseMatrix.summing(owners, len(shape), self.like)
        else:
            ones, size = np.ones(len(states)), (len(shape), len(counts))
            sums = SparseMatrix.of(owners, states, ones, size, self.like, False, self.dense_cells)
        return Pool(
            sums,
            self._floats(shape.node_counts[:, None]),
            self._floats(counts / len(states)),
            self._indices(owners),
            self._indices(states),
            per_node,
        )

    def _floats(self, array: np.ndarray) -> Tensor:
        return uploaded(array, self.like.device, self.like.dtype)

    def _indices(self, array: np.ndarray) -> Tensor:
        return uploaded(array, self.like.device, torch.int64)


@dataclass(frozen=True)
class _Sums:
    """The weighted sum that a layer takes at every node, as arrays on the host."""

    source: np.ndarray
    target: np.ndarray
    bond: np.ndarray | None
    of_arcs: np.ndarray
    of_nodes: np.ndarray

    @classmethod
    def of(
        cls, shape: Topology, bond_kinds: np.ndarray | None, coefficients: Coefficients
    ) -> "_Sums":
        arcs = _arcs(shape, bond_kinds, torch.empty(0).double())
        of_arcs, of_nodes = coefficients(arcs)
        bond = None if arcs.bond is None else arcs.bond.numpy()
        return cls(
            arcs.source.numpy(), arcs.target.numpy(), bond, of_arcs.numpy(), of_nodes.numpy()
        )


def _suits_blocks(shape: Topology) -> bool:
    edges, cells = len(shape.edges), len(shape) * int(shape.node_counts.max()) ** 2
    return shape.weights is not None and edges >= BLOCK_EDGES and 2 * edges >= BLOCK_FILL * cells


def _terms(states: np.ndarray, factors: np.ndarray) -> np.ndarray:
    """A hash of each state with its factor. Where all factors are equal, a table gives them."""
    if len(factors) and factors.min() == factors.max():
        return hashed(np.arange(states.max() + 1)).take(states)
    return hashed(states, factors)


def _arcs(shape: Topology, bond_kinds: np.ndarray | None, like: Tensor) -> ArcList:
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
    return ArcList(source, target, weight, shape.n_nodes, edge, pattern, loops, bond)
