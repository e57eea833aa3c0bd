"""A data set as it was read: the user's own labels, tags and columns, and what reading reported."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np

from gda_core.data.class_names import class_names
from gda_core.data.roles import Reading
from gda_core.data.task import AT_LEAST, AT_MOST, Regression, Task, values_and_bounds, with_bounds
from gda_core.data.topology import Topology
from gda_core.errors import BadSetting
from gda_core.files import digest
from gda_core.notebook import summary_html
from gda_core.notices import as_keyword, from_record, to_record, worded
from gda_core.text import value_text

NO_LABEL = -1
POSTPONED = "postponed molecule"
"""The node tag of molecules that are too many to build at once. See `Request.most_built`."""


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
    labelled: bool = False
    class_name: str = ""
    """The class that it would have had, where that is known."""

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"reason": to_record(self.reason), "cells": dict(self.cells)}

    @classmethod
    def from_dict(cls, record: Mapping[str, Any]) -> Self:
        return cls(**{**record, "reason": from_record(record["reason"])})


@dataclass(frozen=True, eq=False, repr=False)
class GraphSet:
    """Graphs with their labels. Every graph is simple and has at least one node."""

    name: str
    topology: Topology
    labels: np.ndarray
    """(graphs,) int64: positions in `classes`, or `NO_LABEL` for a graph to predict."""
    task: Task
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
    targets: np.ndarray | None = None
    """(graphs,) float64: a regression's values, on its scale; NaN for a graph to predict."""
    edge_values: Mapping[str, np.ndarray] = field(default_factory=dict)
    """Numeric edge features, each (edges,) float32 and finite. They act as `edge_tags` do."""
    bounds: np.ndarray | None = None
    """(graphs,) int8: for each of `targets`, whether it is exact or a bound."""
    group_column: str = ""
    """The one of `columns` whose equal values stay in one fold, such as a subject's id."""
    reading: Reading = field(default_factory=Reading)

    def __repr__(self) -> str:
        labels = self.classes[0] if self.task.is_regression else f"{len(self.classes)} classes"
        return f"<Data {self.name}: {len(self):,} {self.noun}s, {labels}>"

    def _repr_html_(self) -> str:
        import pandas as pd

        if isinstance(self.task, Regression):
            table = pd.DataFrame({self.task.title: self.targets}).describe().T
        else:
            table = pd.DataFrame({"Class": self.class_names, "Count": self.class_counts})
        sizes = self.topology.node_counts.mean(), self.topology.edge_counts.mean()
        shape = (
            "" if self.is_vectors else "On average {:.1f} nodes and {:.1f} edges.".format(*sizes)
        )
        title = f"{self.name}: {len(self):,} {self.noun}s"
        return summary_html(title, table, [shape, *(worded(n, as_keyword) for n in self.notices)])

    @property
    def classes(self) -> tuple[str, ...]:
        return self.task.classes

    @property
    def y(self) -> np.ndarray:
        """What a model is fitted to."""
        if self.targets is None:
            return self.labels
        return with_bounds(self.targets, self.bounds if self.task.censored else None)

    @property
    def is_vectors(self) -> bool:
        """Whether these are embeddings from elsewhere: each is one node, with numbers only."""
        lone = self.topology.n_nodes == len(self) and self.smiles is None
        return lone and bool(self.node_values) and not self.node_tags

    @property
    def noun(self) -> str:
        return "vector" if self.is_vectors else "graph" if self.smiles is None else "molecule"

    @cached_property
    def strata(self) -> np.ndarray:
        """(graphs,): the groups that a split deals evenly. For a number, fifths of its order."""
        return self.strata_among(np.arange(len(self)))

    def strata_among(self, members: np.ndarray) -> np.ndarray:
        """Like `strata`, but no label outside `members` has a say. The others' mean nothing."""
        strata = np.zeros(len(self), np.int64)
        strata[members] = self.task.strata(self.y[members])
        return strata

    def need_graphs(self, what: str) -> None:
        if self.is_vectors:
            raise BadSetting(
                f"{what} needs graphs, and {self.name} holds vectors. They have the map, the "
                "mixtures, influence on the head, and Compare."
            )

    def need_classes(self, what: str) -> None:
        if self.task.is_regression:
            raise BadSetting(
                f"{what} is defined for classes, and the labels of {self.name} are numbers. Load "
                "it with a threshold to cut them into two classes."
            )

    def label_text(self, graph: int) -> str:
        """A graph's label for a reader, or nothing if it has none."""
        if self.labels[graph] == NO_LABEL:
            return ""
        if not self.task.is_regression:
            return self.class_names[self.labels[graph]]
        (value,), (bound,) = values_and_bounds(self.y[[graph]])
        return {AT_MOST: "≤ ", AT_LEAST: "≥ "}.get(int(bound), "") + value_text(value)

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
        if self.targets is not None or self.edge_values:  # Format 1 had neither.
            parts += [self.targets, list(self.edge_values), *self.edge_values.values()]
        if self.bounds is not None:  # Release 0.1 had neither these nor groups.
            parts += [self.bounds, self.task.to_dict()]
        if self.group_column:
            parts.append(self.group_column)
        return digest(*parts, list(self.node_values), *self.node_values.values())
