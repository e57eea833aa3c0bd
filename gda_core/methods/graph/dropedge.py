"""DropEdge: delete a random share of the edges."""

from dataclasses import dataclass

import numpy as np

from gda_core.data.graphs import Graphs
from gda_core.methods.graph.base import DrawnOnDevice
from gda_core.models.resident import Gathered, Uniform
from gda_core.settings import setting


@dataclass(frozen=True)
class DropEdge(DrawnOnDevice):
    name = "dropedge"
    title = "DropEdge"
    summary = (
        "Each time a graph is used, every edge is deleted with a fixed chance. "
        "The nodes, their features and the label stay. "
        "The model learns not to lean on any single edge."
    )
    citation = "Rong et al., 2019."
    departures = (
        "Both directions of an edge go together, so graphs stay undirected; the authors' code "
        "drops each on its own. Degree features keep their original values."
    )

    rate: float = setting(
        0.2, low=0.0, high=1.0, search=(0.05, 0.1, 0.2, 0.3, 0.5), help="Share of edges removed."
    )

    def augment(self, graphs: Graphs, rng: np.random.Generator) -> Graphs:
        return graphs.keep_edges(rng.random(len(graphs.topology.edges)) >= self.rate)

    def changed_batch(self, batch: Gathered, uniform: Uniform) -> Gathered:
        return batch.keep_edges(uniform(batch.edges) >= self.rate)
