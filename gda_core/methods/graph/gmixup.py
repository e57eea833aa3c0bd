"""G-Mixup: graphs drawn from a blend of two classes' graphons."""

from dataclasses import dataclass, replace

import numpy as np

from gda_core.data.graphs import Graph, Graphs
from gda_core.methods.graph.base import Example
from gda_core.methods.graph.mixing import (
    ClassMixup,
    between,
    class_members,
    commonest,
    typical_weight,
)
from gda_core.methods.graph.ranks import share_of
from gda_core.progress import Progress, Step, silent
from gda_core.settings import setting

MAX_RESOLUTION = 1000
TRIES = 20


@dataclass(frozen=True, eq=False)
class Graphon:
    """A class, summarised over positions that hold each graph's nodes by falling degree."""

    chances: np.ndarray
    """(positions, positions): the probability of each edge."""
    x: np.ndarray
    """(positions, width)."""
    filled: np.ndarray
    """(positions,): whether any graph is large enough to have the position."""
    y: np.ndarray

    @classmethod
    def of(cls, graphs: Graphs, resolution: int, threshold: float) -> "Graphon":
        shape = graphs.topology
        order = np.lexsort((-shape.degrees, shape.graph_of_node))
        position = np.argsort(order) - shape.node_starts[shape.graph_of_node]
        arcs = shape.arcs()
        rows, columns = position[arcs.source], position[arcs.target]
        cells = (rows * resolution + columns)[np.maximum(rows, columns) < resolution]
        mean = np.bincount(cells, minlength=resolution**2).reshape(resolution, -1) / len(graphs)

        # The singular values of a symmetric matrix are the sizes of its eigenvalues.
        values, vectors = np.linalg.eigh(mean)
        values[np.abs(values) < threshold * np.sqrt(resolution)] = 0
        chances = ((vectors * values) @ vectors.T).clip(0, 1)

        x, filled = np.zeros((resolution, graphs.nodes.width)), np.zeros(resolution, dtype=bool)
        for place in range(min(resolution, shape.node_counts.max())):
            nodes = graphs.nodes.take(
                order[shape.node_starts[:-1][shape.node_counts > place] + place]
            )
            x[place] = nodes.dense().mean(axis=0) if graphs.bonds is None else commonest(nodes)
            filled[place] = True
        return cls(chances, x, filled, graphs.y.mean(axis=0))

    def towards(self, other: "Graphon", share: float, atoms: bool) -> "Graphon":
        """Atoms are not averaged: those of the heavier class are taken."""
        of_other = np.where(
            self.filled & other.filled, round(share) if atoms else share, other.filled
        )
        return Graphon(
            between(self.chances, other.chances, share),
            self.x + of_other[:, None] * (other.x - self.x),
            self.filled | other.filled,
            between(self.y, other.y, share),
        )

    def draw(self, rng: np.random.Generator) -> Graph:
        """A graph without isolated nodes, or one node alone if no edge will come."""
        for _ in range(TRIES):
            edges = np.argwhere(np.triu(rng.random(self.chances.shape) < self.chances, 1))
            if len(edges):
                nodes, ends = np.unique(edges, return_inverse=True)
                return Graph(self.x[nodes], ends.reshape(-1, 2), self.y)
        return Graph(self.x[:1], edges, self.y)


@dataclass(frozen=True)
class GMixup(ClassMixup):
    name = "g-mixup"
    title = "G-Mixup"
    tasks, needs_classes = ("classes",), "blends the graphons of two classes"
    summary = (
        "Each class is summarised by a graphon, a matrix of edge probabilities between nodes "
        "ranked by degree. The graphons of two classes are blended, and their labels too. "
        "New graphs are drawn from the blend and added to the training set."
    )
    citation = "Han et al., 2022."
    departures = (
        "Real graphs keep their features, whereas the authors' code replaces every graph's "
        "features by degrees. New nodes get their position's mean features, or their degree on "
        "data without features. In molecules they get the position's commonest atom, and edges "
        "the commonest bond; on weighted data, edges get the median weight. No self-loop is "
        f"drawn, and a graphon has at most {MAX_RESOLUTION:,} positions."
    )
    share_setting = "mix"

    mix: float = setting(
        0.01,
        low=0.0,
        high=1.0,
        search=(0.01, 0.05, 0.2, 0.5),
        help="The second class's weight is drawn between half of this and this.",
    )
    amount: float = setting(
        0.15,
        low=0.01,
        high=5.0,
        cap=2,
        search=(0.15, 0.5, 1.0),
        help="New graphs per training graph.",
    )
    threshold: float = setting(
        0.2,
        low=0.0,
        high=3.0,
        search=(0.05, 0.1, 0.2),
        help="Smooths the graphons: singular values below this times √positions are dropped.",
    )
    blends: int = setting(
        10,
        low=1,
        high=1000,
        cap=100,
        advanced=True,
        help="How many blends the new graphs are drawn from.",
    )

    def augment(
        self, graphs: Graphs, rng: np.random.Generator, progress: Progress = silent
    ) -> Graphs:
        graphons = [self.graphon(graphs, members) for members in class_members(graphs, self.title)]
        each = max(1, int(share_of(self.amount / self.blends, len(graphs))))
        drawn: list[Graph] = []
        for _ in range(self.blends):
            first, second = rng.choice(len(graphons), 2, replace=False)
            blend = self._blend(graphs, graphons[first], graphons[second], rng, None)
            for _ in range(each):
                progress(Step("Augmenting", len(drawn), each * self.blends))
                drawn.append(blend.draw(rng))
        return _dressed(drawn, graphs)

    def graphon(self, graphs: Graphs, members: np.ndarray) -> Graphon:
        resolution = min(int(np.median(graphs.topology.node_counts)), MAX_RESOLUTION)
        return Graphon.of(graphs.take(members), resolution, self.threshold)

    def _blend(
        self,
        graphs: Graphs,
        first: Graphon,
        second: Graphon,
        rng: np.random.Generator,
        share: float | None,
    ) -> Graphon:
        drawn = rng.uniform(self.mix / 2, self.mix)
        return first.towards(second, drawn if share is None else share, graphs.bonds is not None)

    def _example(
        self, train: Graphs, sources: tuple[int, ...], rng: np.random.Generator, share: float | None
    ) -> Example:
        """The sources only name the two classes."""
        labels = train.labels
        first, second = (self.graphon(train, np.flatnonzero(labels == labels[s])) for s in sources)
        graph = self._blend(train, first, second, rng, share).draw(rng)
        return Example(_dressed([graph], train)[0], sources)


def _dressed(drawn: list[Graph], like: Graphs) -> Graphs:
    """Drawn graphs, with the weights, bonds and degree features that the data calls for."""
    weight = typical_weight(like)
    bond = None if like.bonds is None else commonest(like.bonds)
    graphs = [
        replace(
            graph,
            weights=None if weight is None else np.full(len(graph.edges), weight),
            edge_x=None if bond is None else np.tile(bond, (len(graph.edges), 1)),
        )
        for graph in drawn
    ]
    return Graphs.of(graphs, like.task, like.degree_coded).with_fresh_degrees()
