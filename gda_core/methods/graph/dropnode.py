"""DropNode: delete a random share of the nodes, with their edges."""

from dataclasses import dataclass

import numpy as np

from gda_core.data.graphs import Graphs
from gda_core.methods.graph.base import DrawnOnDevice, KeepsSomeNodes
from gda_core.methods.graph.ranks import lowest, share_of
from gda_core.models.resident import Gathered, Uniform
from gda_core.settings import setting


@dataclass(frozen=True)
class DropNode(KeepsSomeNodes, DrawnOnDevice):
    name = "dropnode"
    title = "DropNode"
    summary = (
        "Each time a graph is used, a fixed share of its nodes is deleted with their edges. "
        "The remaining nodes keep their features, and the label stays. "
        "The method assumes that a few missing nodes do not change the class."
    )
    citation = "You et al., 2020 (GraphCL)."
    departures = "At least one node always stays. Degree features keep their original values."

    rate: float = setting(
        0.2, low=0.0, high=1.0, search=(0.05, 0.1, 0.2, 0.3, 0.5), help="Share of nodes removed."
    )

    def kept(self, graphs: Graphs, rng: np.random.Generator) -> np.ndarray:
        shape = graphs.topology
        dropped = np.minimum(share_of(self.rate, shape.node_counts), shape.node_counts - 1)
        return ~lowest(shape, rng.random(shape.n_nodes), dropped)

    def changed_batch(self, batch: Gathered, uniform: Uniform) -> Gathered:
        return batch.drop_nodes(self.rate, uniform(len(batch.x)))
