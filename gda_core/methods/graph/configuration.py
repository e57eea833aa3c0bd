"""The configuration model: some edges are rewired, and every node keeps its degree."""

from dataclasses import dataclass, replace

import numpy as np

from gda_core.data.graphs import Graphs
from gda_core.methods.embedding.gmm import GaussianMixtures
from gda_core.methods.graph.base import Once
from gda_core.progress import Progress, Step, silent
from gda_core.settings import setting

SWAPS_PER_EDGE = 10


@dataclass(frozen=True)
class Configuration(Once):
    name = "configuration"
    title = "Configuration model"
    summary = (
        "Each edge is broken into two half-edges with a fixed chance, and the halves are paired "
        "again at random. Every node keeps its degree and its features, and the label stays. "
        "One rewired copy of each graph is added to the training set."
    )
    citation = f"{GaussianMixtures.citation} Appendix C."
    departures = (
        "The paper does not say when the method acts; here the copies are made once, before "
        "training. The halves are paired by many random swaps, each refused if it would make a "
        "self-loop or a repeated edge, so a complete graph stays as it is."
    )

    rate: float = setting(
        0.1, low=0.0, high=1.0, search=(0.05, 0.1, 0.2, 0.5), help="Share of edges broken."
    )

    def augment(
        self, graphs: Graphs, rng: np.random.Generator, progress: Progress = silent
    ) -> Graphs:
        shape = graphs.topology
        edges = shape.edges.copy()
        broken = (rng.random(len(edges)) < self.rate) & (edges[:, 0] != edges[:, 1])
        for graph in range(len(graphs)):
            progress(Step("Augmenting", graph, len(graphs)))
            own = shape.edge_slice(graph)
            if len(loose := np.flatnonzero(broken[own])) > 1:
                edges[own.start + loose] = _paired_again(edges[own], loose, rng)
        return replace(graphs, topology=replace(shape, edges=edges), smiles=None)


def _paired_again(edges: np.ndarray, loose: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """New ends for the listed edges of one graph."""
    present = {(low, high) for low, high in edges.tolist()}
    pairs = [(low, high) for low, high in edges[loose].tolist()]
    swaps = rng.integers((len(loose), len(loose), 2), size=(SWAPS_PER_EDGE * len(loose), 3))
    for i, j, flip in swaps.tolist():
        (a, b), (c, d) = pairs[i], pairs[j][::-1] if flip else pairs[j]
        one, other = (min(a, c), max(a, c)), (min(b, d), max(b, d))
        if i == j or a == c or b == d or one in present or other in present:
            continue
        present -= {pairs[i], pairs[j]}
        present |= {one, other}
        pairs[i], pairs[j] = one, other
    return np.array(pairs)
