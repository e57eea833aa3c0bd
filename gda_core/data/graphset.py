"""A data set as it was read: the user's own labels, tags and columns, and what reading reported."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from gda_core.data.class_names import class_names
from gda_core.data.topology import Topology
from gda_core.files import digest

NO_LABEL = -1


@dataclass(frozen=True, eq=False)
class Tags:
    """One categorical property of every node, or of every edge."""

    values: tuple[str, ...]
    codes: np.ndarray
    """(nodes,) or (edges,) int32: positions in `values`."""


@dataclass(frozen=True)
class Skipped:
    """A row of the source that gave no graph."""

    row: int
    """The line number that an editor shows."""
    reason: str
    cells: Mapping[str, str] = field(default_factory=dict)
    """The row's own columns, so that a table of predictions can repeat them."""


@dataclass(frozen=True, eq=False)
class GraphSet:
    """Graphs with their labels. Every graph is simple and has at least one node."""

    name: str
    topology: Topology
    labels: np.ndarray
    """(graphs,) int64: positions in `classes`, or `NO_LABEL` for a graph to predict."""
    classes: tuple[str, ...]
    """The labels as the user spelled them."""
    node_tags: Mapping[str, Tags] = field(default_factory=dict)
    node_values: Mapping[str, np.ndarray] = field(default_factory=dict)
    """Numeric properties, each (nodes,) float32 and finite."""
    edge_tags: Mapping[str, Tags] = field(default_factory=dict)
    """Bond features. Any tag here makes the backbones pass edge-aware messages."""
    columns: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """The source's own columns, as text, one entry per graph."""
    smiles: tuple[str, ...] | None = None
    """For molecules: the structure behind each graph."""
    environments: np.ndarray | None = None
    """(graphs,) int64, where the data comes with environment labels."""
    rows: np.ndarray | None = None
    """(graphs,) int64: each graph's place in the source, on the same scale as `Skipped.row`."""
    skipped: tuple[Skipped, ...] = ()
    notices: tuple[str, ...] = ()
    origin: Mapping[str, str] = field(default_factory=dict)
    """How to load it again: `source` (a name or a path) and any reading options."""

    def __len__(self) -> int:
        return len(self.topology)

    @property
    def class_names(self) -> tuple[str, ...]:
        """`classes` for a reader, such as "mutagenic" for MUTAG's 1."""
        return class_names(self.classes, self.origin)

    @property
    def class_counts(self) -> np.ndarray:
        return np.bincount(self.labels[self.labels != NO_LABEL], minlength=len(self.classes))

    @cached_property
    def fingerprint(self) -> str:
        """A hash of all that a run can depend on. The name and the origin are not part of it."""
        shape = self.topology
        parts: list[object] = [shape.node_counts, shape.edges, shape.weights, self.labels]
        parts += [self.classes, dict(self.columns), self.smiles, self.environments]
        for group in (self.node_tags, self.edge_tags):
            parts.append({name: tags.values for name, tags in group.items()})
            parts += [tags.codes for tags in group.values()]
        return digest(*parts, list(self.node_values), *self.node_values.values())
