"""GeoMix: graphs on the Gromov-Wasserstein geodesic between two graphs."""

from dataclasses import dataclass

import numpy as np

from gda_core.data.graphs import Graph, Graphs
from gda_core.methods.graph.base import Example
from gda_core.methods.graph.lowrank import Coupling, couple
from gda_core.methods.graph.mixing import ClassMixup, Dense, adjacency, class_members
from gda_core.methods.graph.ranks import share_of
from gda_core.progress import Progress, Step, silent
from gda_core.settings import setting

GRAPHS_PER_PAIR = 10
NEGLIGIBLE = 1e-3


@dataclass(frozen=True, eq=False)
class Geodesic:
    """Two graphs on the same super-nodes."""

    start: Dense
    end: Dense

    @classmethod
    def of(cls, first: Graph, second: Graph, coupling: Coupling) -> "Geodesic":
        used = coupling.g > NEGLIGIBLE / len(coupling.g)
        q, r = (part[:, used] / part[:, used].sum(axis=0) for part in coupling[:2])
        return cls(Dense.carried(first, q.T), Dense.carried(second, r.T))

    def at(self, share: float) -> Graph:
        mixed = self.start.towards(self.end, share)
        return mixed.graph(mixed.weights > NEGLIGIBLE)


@dataclass(frozen=True)
class GeoMix(ClassMixup):
    name = "geomix"
    title = "GeoMix"
    summary = (
        "Two graphs of different classes are mapped onto common super-nodes by a low-rank "
        "Gromov-Wasserstein coupling. Their weighted edges, features and labels are then blended "
        "along a straight line. That line follows the shortest path between the two graphs, so "
        "the mixed graph matches its mixed label."
    )
    weighs_edges = True
    citation = "Zeng et al., 2024."
    departures = (
        "The networks use the edge weights, which the authors' released models ignore. The "
        "coupling comes from plain mirror descent with a fixed number of rounds, not from the "
        "authors' solver, and has no more super-nodes than the larger graph has nodes. In "
        "molecules, atom and bond vectors are averaged."
    )
    share_setting = "mix"

    mix: float = setting(
        0.05,
        low=0.0,
        high=1.0,
        search=(0.05, 0.2, 0.5),
        help="The second graph's weight is drawn between 0 and this.",
    )
    amount: float = setting(
        1.0,
        low=0.01,
        high=5.0,
        cap=2,
        search=(0.25, 0.5, 1.0),
        help="New graphs per training graph.",
    )
    rank: int = setting(
        20,
        low=1,
        high=200,
        cap=50,
        search=(10, 20, 40),
        help="The most super-nodes. The authors use 20 for MUTAG and IMDB, and 40 for PROTEINS.",
    )
    rounds: int = setting(
        100, low=1, high=2000, cap=200, advanced=True, help="Descent steps for each coupling."
    )

    def augment(
        self, graphs: Graphs, rng: np.random.Generator, progress: Progress = silent
    ) -> Graphs:
        members, sizes = class_members(graphs, self.title), graphs.topology.node_counts
        pairs, mixed = max(1, int(share_of(self.amount / GRAPHS_PER_PAIR, len(graphs)))), []
        for done in range(pairs):
            progress(Step("Augmenting", done, pairs))
            one, other = rng.choice(len(members), 2, replace=False)
            first, candidates = rng.choice(members[one]), rng.permutation(members[other])
            second = candidates[np.abs(sizes[candidates] - sizes[first]).argmin()]
            geodesic = self.geodesic(graphs[first], graphs[second], rng)
            mixed += [geodesic.at(share) for share in rng.uniform(0, self.mix, GRAPHS_PER_PAIR)]
        return Graphs.of(mixed, graphs.task)

    def geodesic(self, first: Graph, second: Graph, rng: np.random.Generator) -> Geodesic:
        rank = min(self.rank, max(len(first.x), len(second.x)))
        coupling = couple(adjacency(first), adjacency(second), rank, self.rounds, rng)
        return Geodesic.of(first, second, coupling)

    def _example(
        self, train: Graphs, sources: tuple[int, ...], rng: np.random.Generator, share: float | None
    ) -> Example:
        geodesic = self.geodesic(train[sources[0]], train[sources[1]], rng)
        return Example(geodesic.at(rng.uniform(0, self.mix) if share is None else share), sources)
