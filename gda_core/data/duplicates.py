"""Graphs that repeat one another, which inflate scores when a split separates them."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from gda_core.data.graphset import GraphSet
from gda_core.data.weisfeiler_lehman import gathered, hashed, numbered

ROUNDS = 12


@dataclass(frozen=True, eq=False)
class Duplicates:
    """Groups of graphs that `ROUNDS` rounds of the Weisfeiler-Lehman test cannot tell apart.

    Isomorphic graphs with equal features always share a group. A few other pairs do too, such as
    two triangles and a hexagon; no backbone here can tell those apart either.
    """

    groups: np.ndarray
    """(graphs,): each graph's group."""
    conflicting: np.ndarray
    """(graphs,) bool: whether the graph's group holds more than one label."""

    @property
    def repeats(self) -> int:
        """How many graphs would go if one of each group were kept."""
        return len(self.groups) - len(np.unique(self.groups))

    def conflicts(self) -> list[str]:
        """A warning, if some copies disagree about their label."""
        if not (count := int(self.conflicting.sum())):
            return []
        examples = np.flatnonzero(self.groups == self.groups[self.conflicting][0])[:4]
        return [
            f"{count:,} graphs have an identical copy with another label, so no model can get all "
            f"of them right (such as graphs {', '.join(map(str, examples))}, counted from 0)."
        ]


@lru_cache(maxsize=4)
def find_duplicates(graphs: GraphSet) -> Duplicates:
    shape = graphs.topology
    arcs = shape.arcs()
    node_tags = [tags.codes for tags in graphs.node_tags.values()]
    colours = hashed(shape.degrees, *node_tags, *graphs.node_values.values())
    edge_tags = [tags.codes for tags in graphs.edge_tags.values()]
    bonds = hashed(shape.edge_weights, *edge_tags, *graphs.edge_values.values())
    factors = bonds[arcs.edge] | np.uint64(1)  # Odd, so that multiplying by one loses no bit.
    for _ in range(ROUNDS):
        colours = gathered(colours, arcs.target, colours[arcs.source] * factors)
    groups, examples = numbered(gathered(shape.node_counts, shape.graph_of_node, colours))
    y = graphs.y.reshape(len(graphs), -1)
    differing = (y != y[examples][groups]).any(axis=1)
    return Duplicates(groups, np.isin(groups, groups[differing]))
