"""S-Mixup: two graphs averaged through a learned soft matching of their nodes."""

import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from gda_core.data.graphs import Features, Graph, Graphs
from gda_core.errors import BadSetting
from gda_core.methods.graph.base import EveryEpoch, Example
from gda_core.methods.graph.matcher import MAX_TRAINING_NODES, TRIPLES, Matcher
from gda_core.methods.graph.mixing import (
    Dense,
    beta_setting,
    between,
    class_members,
    typical_weight,
)
from gda_core.models.network import Architecture
from gda_core.progress import Step
from gda_core.settings import setting
from gda_core.training.context import Context, TrainingData

CUT = 0.1
MAX_NODES = 1000
EXAMPLE_STEPS = 8


def aligned(first: Graph, second: Graph, matching: np.ndarray, least: float) -> list[Graph]:
    """Both graphs on the first one's nodes and on one list of edges, some of weight zero.

    Pairs that the first graph lacks and that the second brings below `least` are left out.
    """
    own, other = Dense.carried(first, np.eye(len(first.x))), Dense.carried(second, matching)
    joined = (own.weights > 0) | (other.weights >= least)
    return [own.graph(joined), other.graph(joined)]


def blended(first: Graphs, second: Graphs, shares: np.ndarray, cut: float) -> Graphs:
    """Aligned graphs mixed pair by pair, without the edges that weigh less than `cut`."""
    shape, shares = first.topology, shares.astype(np.float32)

    def mixed(one: Features, other: Features, of_other: np.ndarray) -> Features:
        rows = between(one.dense(), other.dense(), of_other[:, None])
        return Features(rows, np.arange(len(rows)))

    of_edges, brought = shares[shape.graph_of_edge], second.topology.edge_weights
    weights, bonds = between(shape.edge_weights, brought, of_edges), None
    if first.bonds is not None and second.bonds is not None:
        bonds = mixed(first.bonds, second.bonds, of_edges * brought / weights.clip(1e-30))
    nodes = mixed(first.nodes, second.nodes, shares[shape.graph_of_node])
    y = between(first.y, second.y, shares[:, None])
    blend = Graphs(replace(shape, weights=weights), nodes, y, first.task, bonds)
    return blend.keep_edges(weights >= cut)


@dataclass(frozen=True)
class SMixup(EveryEpoch):
    name = "s-mixup"
    title = "S-Mixup"
    tasks, needs_classes = (
        ("classes",),
        "learns its matching from graphs of the same and of other classes",
    )
    summary = (
        "A second network learns a soft matching between the nodes of two graphs. "
        "Through it, one graph is carried onto the nodes of the other. "
        "Their weighted edges, features and labels are then averaged, anew in every epoch."
    )
    weighs_edges = True
    citation = "Ling et al., 2023."
    departures = (
        "For speed, the matcher is smaller by default than the authors' (5 layers of width 100), "
        f"learns from pieces of at most {MAX_TRAINING_NODES} nodes, and matches a few pairings "
        "that the epochs take in turn, with a new weight for every pair. It is trained anew for "
        f"each fold, and sees neither weights nor bonds. Graphs above {MAX_NODES:,} nodes stay "
        "unmixed. On weighted data the cut for weak edges is relative to the median weight. "
        f"A single example uses a matcher trained for only {EXAMPLE_STEPS} steps."
    )
    sources = 2
    share_setting = "alpha"

    alpha: float = beta_setting(1.0)
    pairings: int = setting(
        4, low=1, high=300, cap=8, advanced=True, help="How many partners each graph meets in turn."
    )
    matcher_layers: int = setting(
        3, low=1, high=8, cap=4, advanced=True, help="The matcher's depth."
    )
    matcher_width: int = setting(
        32, low=2, high=512, cap=64, advanced=True, help="The matcher's width."
    )
    matcher_epochs: int = setting(
        10, low=1, high=500, cap=20, advanced=True, help="How long the matcher is trained."
    )

    def check(self, architecture: Architecture, data: TrainingData) -> None:
        class_members(data.train, self.title)
        if (sizes := data.train.topology.node_counts).min() > MAX_NODES:
            raise BadSetting(
                f"{self.title} mixes graphs of up to {MAX_NODES:,} nodes, but the smallest "
                f"training graph has {sizes.min():,}. Choose submix, which takes any size."
            )

    def augment(self, graphs: Graphs, rng: np.random.Generator) -> Graphs:
        return self.copies(graphs, rng, Context())()

    def copies(
        self, graphs: Graphs, rng: np.random.Generator, run: Context
    ) -> Callable[[], Graphs]:
        steps = self.matcher_epochs * math.ceil(len(graphs) / TRIPLES)
        matcher, cut = self.matcher(graphs, steps, rng, run), _cut(graphs)
        small = np.flatnonzero(graphs.topology.node_counts <= MAX_NODES)

        def pairings() -> Iterator[list[Graphs]]:
            for _ in range(self.pairings):
                pairs = [[graph, graph] for graph in graphs]
                for done, pair in enumerate(np.column_stack([small, rng.permutation(small)])):
                    run.progress(Step("Matching graphs", done, len(small)))
                    # The second graph's share is at most a half.
                    pairs[pair[0]] = _matched(matcher, graphs.take(pair), 2 * cut)
                yield [Graphs.of(side, graphs.task) for side in zip(*pairs, strict=True)]

        turns = itertools.cycle(pairings())

        def copy() -> Graphs:
            first, second = next(turns)
            return blended(first, second, self._shares(len(graphs), rng), cut)

        return copy

    def matcher(
        self, graphs: Graphs, steps: int, rng: np.random.Generator, run: Context
    ) -> Matcher:
        matcher = Matcher(graphs.nodes.width, self.matcher_width, self.matcher_layers, rng)
        members = class_members(graphs, self.title)
        matcher.to(run.device).learn(graphs, members, steps, rng, run.progress)
        return matcher

    def _shares(self, count: int, rng: np.random.Generator) -> np.ndarray:
        drawn = rng.beta(self.alpha, self.alpha, count)
        return np.minimum(drawn, 1 - drawn)

    def _example(
        self, train: Graphs, sources: tuple[int, ...], rng: np.random.Generator, share: float | None
    ) -> Example:
        pair, cut = train.take(np.array(sources)), _cut(train)
        graph = pair[0]
        if pair.topology.node_counts.max() <= MAX_NODES:
            matcher = self.matcher(train, EXAMPLE_STEPS, rng, Context())
            first, second = (Graphs.of([side], train.task) for side in _matched(matcher, pair, cut))
            shares = self._shares(1, rng) if share is None else np.array([share])
            graph = blended(first, second, shares, cut)[0]
        return Example(graph, sources, np.arange(len(graph.x)))


def _cut(graphs: Graphs) -> float:
    return CUT * (typical_weight(graphs) or 1.0)


def _matched(matcher: Matcher, pair: Graphs, least: float) -> list[Graph]:
    return aligned(pair[0], pair[1], matcher.matching(pair), least)
