"""DropNode: delete a random share of the nodes, with their edges."""

from dataclasses import dataclass

import numpy as np

from gda_core.data.graphs import Graphs
from gda_core.methods.graph.base import EveryEpoch
from gda_core.settings import setting


@dataclass(frozen=True)
class DropNode(EveryEpoch):
    name = "dropnode"
    title = "DropNode"
    summary = (
        "Each time a graph is used, a fixed share of its nodes is deleted with their edges. "
        "The remaining nodes keep their features, and the label stays. "
        "The method assumes that a few missing nodes do not change the class."
    )
    citation = "You et al., 2020 (GraphCL)."
    departures = "At least one node always stays."

    rate: float = setting(
        0.2, low=0.0, high=1.0, search=(0.05, 0.1, 0.2, 0.3, 0.5), help="Share of nodes removed."
    )

    def augment(self, graphs: Graphs, rng: np.random.Generator) -> Graphs:
        shape = graphs.topology
        owners, sizes = shape.graph_of_node, shape.node_counts
        # The nudge keeps 0.29 · 100 from rounding down to 28.
        dropped = np.minimum((self.rate * sizes + 1e-9).astype(np.int64), sizes - 1)
        shuffled = np.argsort(owners + rng.random(shape.n_nodes) / 2)
        keep = np.empty(shape.n_nodes, dtype=bool)
        keep[shuffled] = np.arange(shape.n_nodes) - shape.node_starts[owners] >= dropped[owners]
        return graphs.keep_nodes(keep)
