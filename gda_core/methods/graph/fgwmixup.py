"""FGW-Mixup: the barycentre of two graphs under the fused Gromov-Wasserstein distance."""

import itertools
from dataclasses import dataclass, replace

import numpy as np

from gda_core.data.graphs import Graph, Graphs
from gda_core.methods.graph.base import Example
from gda_core.methods.graph.mixing import (
    ClassMixup,
    Dense,
    beta_setting,
    class_members,
    typical_weight,
)
from gda_core.methods.graph.ranks import share_of
from gda_core.methods.graph.subgraph import cropped
from gda_core.progress import Progress, Step, silent
from gda_core.settings import setting

MAX_NODES = 400
MAX_DENSITY = 0.9
TRIES = 5
LARGE, ROUNDS_IF_LARGE = 100, 3


def barycentre(pair: list[Graph], plans: list[np.ndarray], share: float) -> Dense:
    """The best graph for fixed couplings, each (new nodes, a source's nodes)."""
    first, second = (
        Dense.carried(graph, plan / plan.sum(axis=1, keepdims=True))
        for graph, plan in zip(pair, plans, strict=True)
    )
    return first.towards(second, share)


def binary(centre: Dense, density: float) -> Graph:
    """Cut where the density comes closest, and drop isolated nodes. One node always stays."""
    weights = np.triu(centre.weights, 1)
    cuts = np.linspace(0, weights.max(), 200)
    edges = weights.size - np.searchsorted(np.sort(weights, axis=None), cuts, side="right")
    graph = centre.graph(weights > cuts[np.abs(2 * edges / weights.size - density).argmin()])
    nodes, ends = np.unique(graph.edges, return_inverse=True)
    x = graph.x[nodes] if len(nodes) else graph.x[:1]
    return replace(graph, x=x, edges=ends.reshape(-1, 2), weights=None)


def _density(graph: Graph) -> float:
    return 2 * len(graph.edges) / len(graph.x) ** 2


@dataclass(frozen=True)
class FGWMixup(ClassMixup):
    name = "fgw-mixup"
    title = "FGW-Mixup"
    summary = (
        "The mix of two graphs is the graph that lies between them under the fused "
        "Gromov-Wasserstein distance. One matching of the nodes accounts for both structure and "
        "features. The result is cut to a plain graph and added with the mixed label."
    )
    citation = "Ma et al., 2023."
    departures = (
        "The label is mixed by the drawn weight, not by the distances as in the authors' code. "
        "The barycentre comes from POT's exact solver, not from their fast variant. To bound the "
        f"time, graphs above {LARGE} nodes get {ROUNDS_IF_LARGE} rounds, and those above "
        f"{MAX_NODES} give a connected piece. In molecules, atom and bond vectors are averaged; on "
        "weighted data, edges get the median weight."
    )
    share_setting = "alpha"

    alpha: float = beta_setting(0.2)
    amount: float = setting(
        0.25,
        low=0.01,
        high=5.0,
        cap=2,
        search=(0.1, 0.25, 0.5),
        help="New graphs per training graph.",
    )
    structure: float = setting(
        0.95,
        low=0.0,
        high=1.0,
        search=(0.05, 0.5, 0.95),
        help="How much the matching heeds the edges; the features get the rest.",
    )
    rounds: int = setting(
        20, low=1, high=200, cap=40, advanced=True, help="The most updates of each barycentre."
    )

    def augment(
        self, graphs: Graphs, rng: np.random.Generator, progress: Progress = silent
    ) -> Graphs:
        classes = itertools.cycle(itertools.combinations(class_members(graphs, self.title), 2))
        total, weight = max(1, int(share_of(self.amount, len(graphs)))), typical_weight(graphs)
        mixed = []
        for done, members in zip(range(total), classes, strict=False):
            progress(Step("Augmenting", done, total))
            for _ in range(TRIES):
                pair = graphs.take(np.array([rng.choice(own) for own in members]))
                graph = self._mixed(pair, rng, None, weight)
                if 0 < _density(graph) <= MAX_DENSITY:
                    break
            mixed.append(graph)
        return Graphs.of(mixed, graphs.task)

    def _example(
        self, train: Graphs, sources: tuple[int, ...], rng: np.random.Generator, share: float | None
    ) -> Example:
        pair = train.take(np.array(sources))
        return Example(self._mixed(pair, rng, share, typical_weight(train)), sources)

    def _mixed(
        self, two: Graphs, rng: np.random.Generator, share: float | None, weight: float | None
    ) -> Graph:
        drawn = rng.beta(self.alpha, self.alpha)
        share = drawn if share is None else share
        pair = [replace(graph, weights=None) for graph in cropped(two, MAX_NODES, rng)]
        density = (1 - share) * _density(pair[0]) + share * _density(pair[1])
        graph = binary(barycentre(pair, self.plans(pair, share, rng), share), density)
        return (
            graph if weight is None else replace(graph, weights=np.full(len(graph.edges), weight))
        )

    def plans(self, pair: list[Graph], share: float, rng: np.random.Generator) -> list[np.ndarray]:
        """The couplings from the barycentre's nodes to each source's."""
        from ot.gromov import fgw_barycenters

        shares, sizes = [1 - share, share], [len(graph.x) for graph in pair]
        points = rng.standard_normal((int(np.dot(shares, sizes) + 1e-9), 2))
        distances = np.square(points[:, None] - points).sum(axis=2)
        *_, log = fgw_barycenters(
            len(points),
            [graph.x.astype(np.float64) for graph in pair],
            [graph.adjacency() for graph in pair],
            lambdas=shares,
            alpha=self.structure,
            max_iter=self.rounds if max(sizes) <= LARGE else min(self.rounds, ROUNDS_IF_LARGE),
            tol=5e-4,
            init_C=distances / (distances.max() or 1),
            warmstartT=True,
            symmetric=True,
            log=True,
        )
        return list(log["T"])
