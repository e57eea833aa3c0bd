"""SubMix: a region of one graph replaced by a region of another."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from gda_core.data.graphs import Graphs
from gda_core.data.topology import Topology
from gda_core.methods.graph.base import EveryEpoch, Example
from gda_core.methods.graph.pagerank import PageRank
from gda_core.methods.graph.ranks import random_roots
from gda_core.settings import setting
from gda_core.training.context import Context


@dataclass(frozen=True)
class SubMix(EveryEpoch):
    name = "submix"
    title = "SubMix"
    summary = (
        "A compact region around a random node is cut out of a graph. "
        "An equally large region of another graph takes its place, with its edges and features. "
        "The label is mixed by the share of the edges that each graph contributes."
    )
    citation = "Yoo et al., 2022."
    departures = (
        "In an epoch every graph gives a region exactly once, around the root at which it also "
        "receives one. PageRank is exact to twelve decimals for graphs of every size. Bonds and "
        "weights travel with their edges, and degree features with their nodes."
    )
    sources = 2
    share_setting = "rate"

    rate: float = setting(
        0.4,
        low=0.0,
        high=1.0,
        search=(0.1, 0.2, 0.4, 0.6),
        help="The largest share of the nodes that is swapped.",
    )

    def augment(self, graphs: Graphs, rng: np.random.Generator) -> Graphs:
        return self.copies(graphs, rng, Context())()

    def copies(
        self, graphs: Graphs, rng: np.random.Generator, run: Context
    ) -> Callable[[], Graphs]:
        pagerank = PageRank(graphs.topology)

        def copy() -> Graphs:
            ring, donors = rng.permutation(len(graphs)), np.empty(len(graphs), dtype=np.int64)
            donors[ring] = np.roll(ring, 1)
            return _swapped(graphs, pagerank, donors, rng.uniform(0, self.rate, len(ring)), rng)[0]

        return copy

    def _example(
        self, train: Graphs, sources: tuple[int, ...], rng: np.random.Generator, share: float | None
    ) -> Example:
        pair, drawn = train.take(np.array(sources)), rng.uniform(0, self.rate)
        shares = np.full(2, drawn if share is None else share)
        mixed, origins = _swapped(pair, PageRank(pair.topology), np.array([1, 0]), shares, rng)
        size = pair.topology.node_counts[0]
        own = origins[:size]
        return Example(mixed[0], sources, np.where(own < size, own, -1), (own - size).clip(-1))


def _swapped(
    graphs: Graphs,
    pagerank: PageRank,
    donors: np.ndarray,
    shares: np.ndarray,
    rng: np.random.Generator,
) -> tuple[Graphs, np.ndarray]:
    """Each graph with a region of its donor, and the node that each node came from.

    `donors` is a permutation of the graphs.
    """
    shape, hosts = graphs.topology, np.argsort(donors)
    starts, owners, count = shape.node_starts, shape.graph_of_node, len(graphs)
    roots = random_roots(shape, rng)
    rank, reach = pagerank.ranks(roots), pagerank.reach[roots]
    ranked = np.empty_like(rank)
    ranked[starts[owners] + rank] = np.arange(shape.n_nodes)

    sizes = np.ceil(shares * np.minimum(reach, reach[donors])).astype(np.int64)
    depth = np.maximum(rank[shape.edges[:, 0]], rank[shape.edges[:, 1]])
    home, away = shape.graph_of_edge, hosts[shape.graph_of_edge]
    stay, move = depth >= sizes[home], np.flatnonzero(depth < sizes[away])
    own = np.bincount(home[stay], minlength=count)
    foreign = np.bincount(away[move], minlength=count)
    if (bare := own + foreign == 0).any():  # A host that would have no edge stays as it is.
        sizes[bare] = 0
        stay |= bare[home]

    origins, replaced = np.arange(shape.n_nodes), np.flatnonzero(rank < sizes[owners])
    origins[replaced] = ranked[starts[donors[owners[replaced]]] + rank[replaced]]
    moved = np.sort(ranked[starts[away[move], None] + rank[shape.edges[move]]], axis=1)
    kept = np.flatnonzero(stay)
    order = np.argsort(np.concatenate([home[kept], away[move]]), kind="stable")
    edges = np.concatenate([shape.edges.take(kept, axis=0), moved]).take(order, axis=0)
    was = np.concatenate([kept, move])[order]

    given = (foreign / np.maximum(own + foreign, 1)).astype(np.float32)[:, None]
    mixed = replace(
        graphs,
        topology=Topology(
            shape.node_counts, edges, None if shape.weights is None else shape.weights[was]
        ),
        nodes=graphs.nodes.take(origins),
        y=graphs.y + given * (graphs.y[donors] - graphs.y),
        bonds=None if graphs.bonds is None else graphs.bonds.take(was),
        smiles=None,
    )
    return mixed, origins
