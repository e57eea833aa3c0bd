"""Graphs as a model sees them: numeric features and soft labels."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from gda_core.data.task import Task
from gda_core.data.topology import Subtopology, Topology, offsets


@dataclass(frozen=True, eq=False)
class Features:
    """One vector per node or edge, stored as a table and each item's row in it.

    Most data has few different vectors, so this saves memory, and tells the packer at once which
    nodes start out equal.
    """

    table: np.ndarray
    """(kinds, width) float32."""
    kinds: np.ndarray
    """(items,) int64."""

    @classmethod
    def of(cls, rows: np.ndarray) -> "Features":
        """Features from one row per item; equal rows come to share a kind."""
        rows = np.ascontiguousarray(rows, dtype=np.float32)
        as_bytes = rows.view(np.dtype((np.void, 4 * rows.shape[1]))).ravel()
        _, first, kinds = np.unique(as_bytes, return_index=True, return_inverse=True)
        return cls(rows[first], kinds)

    @classmethod
    def join(cls, parts: Sequence["Features"]) -> "Features":
        if all(part.table is parts[0].table for part in parts):
            return cls(parts[0].table, np.concatenate([part.kinds for part in parts]))
        starts = offsets(np.array([len(part.table) for part in parts]))
        kinds = [part.kinds + at for part, at in zip(parts, starts, strict=False)]
        return cls(np.concatenate([part.table for part in parts]), np.concatenate(kinds))

    @property
    def width(self) -> int:
        return int(self.table.shape[1])

    def take(self, items: np.ndarray | slice) -> "Features":
        return Features(self.table, self.kinds[items])

    def dense(self) -> np.ndarray:
        return self.table[self.kinds]


@dataclass(frozen=True, eq=False)
class Graph:
    """One graph in plain arrays, for work that goes graph by graph."""

    x: np.ndarray
    """(nodes, width)."""
    edges: np.ndarray
    """(edges, 2): each edge once, smaller node first, nodes numbered from 0."""
    y: np.ndarray
    """A row of `Graphs.y`."""
    weights: np.ndarray | None = None
    edge_x: np.ndarray | None = None

    def adjacency(self) -> np.ndarray:
        matrix = np.zeros((len(self.x), len(self.x)))
        low, high = self.edges.T
        matrix[low, high] = matrix[high, low] = 1.0 if self.weights is None else self.weights
        return matrix


@dataclass(frozen=True, eq=False)
class Graphs:
    """A list of encoded graphs. Every operation returns a new list."""

    topology: Topology
    nodes: Features
    y: np.ndarray
    """(graphs, classes) float32 soft labels; a row of zeros where the label is unknown.
    For a number it is float64: a column of targets, and one of bounds if any is censored."""
    task: Task
    bonds: Features | None = None
    degree_coded: bool = False
    """Whether the node features are one-hot degrees, standing in for features that data lacks."""
    environments: np.ndarray | None = None
    smiles: np.ndarray | None = None
    """Kept only while each graph still is that molecule."""

    @classmethod
    def of(cls, graphs: Sequence[Graph], task: Task, degree_coded: bool = False) -> "Graphs":
        shapes = [
            Topology(
                np.array([len(graph.x)]),
                graph.edges.astype(np.int64).reshape(-1, 2),
                None if graph.weights is None else graph.weights.astype(np.float32),
            )
            for graph in graphs
        ]
        edge_x = [graph.edge_x for graph in graphs if graph.edge_x is not None]
        return cls(
            Topology.join(shapes),
            Features.of(np.concatenate([graph.x for graph in graphs])),
            np.array([graph.y for graph in graphs], dtype=label_type(task)),
            task,
            Features.of(np.concatenate(edge_x)) if edge_x else None,
            degree_coded,
        )

    @classmethod
    def join(cls, parts: Sequence["Graphs"]) -> "Graphs":
        bonds = [part.bonds for part in parts if part.bonds is not None]
        return cls(
            Topology.join([part.topology for part in parts]),
            Features.join([part.nodes for part in parts]),
            np.concatenate([part.y for part in parts]),
            parts[0].task,
            Features.join(bonds) if bonds else None,
            all(part.degree_coded for part in parts),
        )

    def __len__(self) -> int:
        return len(self.topology)

    def __getitem__(self, graph: int) -> Graph:
        shape, edges = self.topology, self.topology.edge_slice(graph)
        return Graph(
            self.nodes.take(shape.node_slice(graph)).dense(),
            shape.local_edges(graph),
            self.y[graph],
            None if shape.weights is None else shape.weights[edges],
            None if self.bonds is None else self.bonds.take(edges).dense(),
        )

    def __iter__(self) -> Iterator[Graph]:
        return (self[graph] for graph in range(len(self)))

    @property
    def labels(self) -> np.ndarray:
        """(graphs,): the class with the largest share of each label. All 0 where there are none."""
        if self.task.is_regression or not self.task.classes:
            return np.zeros(len(self), np.int64)
        return np.asarray(self.y.argmax(axis=1))

    @property
    def hard_y(self) -> np.ndarray:
        """`y` as the task takes it: the classes' positions, or the numbers."""
        return self.y if self.task.is_regression else self.labels

    def take(self, graphs: np.ndarray) -> "Graphs":
        return replace(
            self._selected(self.topology.take(graphs)),
            y=self.y[graphs],
            environments=None if self.environments is None else self.environments[graphs],
            smiles=None if self.smiles is None else self.smiles[graphs],
        )

    def keep_nodes(self, keep: np.ndarray) -> "Graphs":
        return self._selected(self.topology.keep_nodes(keep))

    def keep_edges(self, keep: np.ndarray) -> "Graphs":
        return self._selected(self.topology.keep_edges(keep))

    def with_fresh_degrees(self) -> "Graphs":
        """Bring degree features up to date with the edges. Other features stay as they are."""
        if not self.degree_coded:
            return self
        return replace(self, nodes=degree_features(self.topology, self.nodes.width))

    def to_arrays(self) -> dict[str, np.ndarray]:
        """What `from_arrays` needs to rebuild these graphs, less environments and SMILES."""
        shape = self.topology
        arrays = {"node_counts": shape.node_counts, "edges": shape.edges, "y": self.y}
        arrays |= {"node_table": self.nodes.table, "node_kinds": self.nodes.kinds}
        arrays["degree_coded"] = np.array(self.degree_coded)
        if shape.weights is not None:
            arrays["weights"] = shape.weights
        if self.bonds is not None:
            arrays |= {"bond_table": self.bonds.table, "bond_kinds": self.bonds.kinds}
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray], task: Task) -> "Graphs":
        has_bonds = "bond_table" in arrays
        return cls(
            Topology(arrays["node_counts"], arrays["edges"], arrays.get("weights")),
            Features(arrays["node_table"], arrays["node_kinds"]),
            arrays["y"].astype(label_type(task)),
            task,
            Features(arrays["bond_table"], arrays["bond_kinds"]) if has_bonds else None,
            bool(arrays["degree_coded"]),
        )

    def _selected(self, selection: Subtopology) -> "Graphs":
        bonds = None if self.bonds is None else self.bonds.take(selection.edges)
        nodes = self.nodes.take(selection.nodes)
        return replace(self, topology=selection.topology, nodes=nodes, bonds=bonds, smiles=None)


def label_type(task: Task) -> type[np.floating]:
    """A number keeps all of its digits, since it may vary little about a large offset."""
    return np.float64 if task.is_regression else np.float32


def degree_features(topology: Topology, width: int) -> Features:
    """One-hot degrees; the last position stands for that degree and all above it."""
    return Features(np.eye(width, dtype=np.float32), np.minimum(topology.degrees, width - 1))
