"""Damage done on purpose to one part of a split, the same for every method."""

from dataclasses import dataclass, replace

import numpy as np

from gda_core.data.graphs import Features, Graphs
from gda_core.data.splits import Split
from gda_core.data.topology import Topology
from gda_core.errors import BadSetting
from gda_core.settings import Settings, setting


@dataclass(frozen=True)
class Corruption(Settings):
    corrupt: float = setting(
        0.0,
        low=0.0,
        high=1.0,
        label="Corruption rate",
        help="Share of the edges, nodes or labels changed.",
    )
    corrupt_kind: str = setting(
        "edges",
        choices=("edges", "features", "labels"),
        label="Kind",
        help="Edges are removed or added; a node takes the features of a random other node; "
        "a label becomes a random other class, or a random graph's number.",
    )
    corrupt_mode: str = setting(
        "both", choices=("both", "remove", "add"), label="Mode", help="What happens to edges."
    )
    corrupt_target: str = setting(
        "train",
        choices=("train", "test"),
        label="Target",
        help="The part that is damaged. Validation graphs always stay clean.",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.corrupt_kind == "labels" and self.corrupt_target == "test":
            raise BadSetting(
                "Label noise on test graphs would only falsify the score. Target the training part."
            )

    def apply(self, graphs: Graphs, split: Split, seed: int) -> Graphs:
        """`graphs` with the target part damaged."""
        return self.damage(graphs, split.parts[self.corrupt_target], seed)

    def damage(self, graphs: Graphs, members: np.ndarray, seed: int) -> Graphs:
        """`graphs` with the listed ones damaged."""
        if self.corrupt == 0:
            return graphs
        if self.corrupt_kind == "labels":
            return self._relabelled(graphs, members, np.random.default_rng(seed))
        if self.corrupt_kind == "features":
            return self._refeatured(graphs, members, np.random.default_rng(seed))
        return self._rewired(graphs, members, seed)

    def _relabelled(self, graphs: Graphs, members: np.ndarray, rng: np.random.Generator) -> Graphs:
        chosen = rng.permutation(members)[: round(self.corrupt * len(members))]
        classes, y = graphs.task.outputs, graphs.y.copy()
        if graphs.task.is_regression:
            y[chosen] = graphs.y[rng.choice(members, len(chosen))]
            return replace(graphs, y=y)
        labels = graphs.labels[chosen] + rng.integers(1, classes, len(chosen))
        y[chosen] = np.eye(classes)[labels % classes]
        return replace(graphs, y=y)

    def _refeatured(self, graphs: Graphs, members: np.ndarray, rng: np.random.Generator) -> Graphs:
        nodes = graphs.topology.take(members).nodes
        chosen = rng.permutation(nodes)[: round(self.corrupt * len(nodes))]
        return _with_features(graphs, chosen, rng.choice(nodes, len(chosen)))

    def _rewired(self, graphs: Graphs, members: np.ndarray, seed: int) -> Graphs:
        shape = graphs.topology
        keep = np.ones(len(shape.edges), dtype=bool)
        added, templates = [np.empty((0, 2), np.int64)], [np.empty(0, np.int64)]
        for graph in members:
            # A stream per graph, so that a preview of one graph shows what a run will see.
            rng = np.random.default_rng([seed, graph])
            edges, first = shape.local_edges(graph), shape.edge_starts[graph]
            removed, new = self._changes(int(shape.node_counts[graph]), edges, rng)
            keep[first + removed] = False
            added.append(new + shape.node_starts[graph])
            # A new edge copies the weight and the features of a random edge of its graph.
            templates.append(first + rng.integers(max(len(edges), 1), size=len(new)))
        return _with_edges(graphs, keep, np.concatenate(added), np.concatenate(templates))

    def _changes(
        self, nodes: int, edges: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """The positions of the edges to remove, and the node pairs to join."""
        budget = int(self.corrupt * len(edges) + 0.5)
        free = nodes * (nodes - 1) // 2 - len(edges)
        wanted = {"both": rng.binomial(budget, 0.5), "add": budget, "remove": 0}[self.corrupt_mode]
        additions = min(wanted, free)
        removals = 0 if self.corrupt_mode == "add" else budget - additions
        removed = rng.choice(len(edges), removals, replace=False)
        return removed, _free_pairs(edges, rng.choice(free, additions, replace=False))


class NestedCorruption:
    """One random order of changes to all of `graphs`, of which each rate takes the first few.

    A higher rate thus adds to the changes of a lower one. Any one rate has the distribution of
    `Corruption`, but other random numbers.
    """

    def __init__(self, graphs: Graphs, kind: str, mode: str, rng: np.random.Generator) -> None:
        self._graphs, self._kind, shape = graphs, kind, graphs.topology
        if kind == "features":
            self._nodes = rng.permutation(shape.n_nodes)
            self._donors = rng.integers(shape.n_nodes, size=shape.n_nodes)
            return
        self._removal_steps = np.full(len(shape.edges), np.inf)
        added, steps, templates = [], [], []
        for graph, nodes in enumerate(shape.node_counts.tolist()):
            edges, first = shape.local_edges(graph), shape.edge_starts[graph]
            count, free = len(edges), nodes * (nodes - 1) // 2 - len(edges)
            adds = rng.random(count) < {"both": 0.5, "add": 1.0, "remove": 0.0}[mode]
            adds &= adds.cumsum() <= free
            if mode != "add":
                removed = first + rng.permutation(count)[: count - adds.sum()]
                self._removal_steps[removed] = np.flatnonzero(~adds)
            pairs = _free_pairs(edges, rng.choice(free, adds.sum(), replace=False))
            added.append(pairs + shape.node_starts[graph])
            steps.append(np.flatnonzero(adds))
            templates.append(first + rng.integers(max(count, 1), size=len(pairs)))
        self._added, self._addition_steps, self._templates = map(
            np.concatenate, (added, steps, templates)
        )

    def at(self, rate: float) -> Graphs:
        graphs, shape = self._graphs, self._graphs.topology
        if rate == 0:
            return graphs
        if self._kind == "features":
            count = round(rate * shape.n_nodes)
            return _with_features(graphs, self._nodes[:count], self._donors[:count])
        budgets = np.floor(rate * shape.edge_counts + 0.5)
        keep = self._removal_steps >= budgets[shape.graph_of_edge]
        new = self._addition_steps < budgets[shape.graph_of_node[self._added[:, 0]]]
        return _with_edges(graphs, keep, self._added[new], self._templates[new])


def _with_features(graphs: Graphs, nodes: np.ndarray, donors: np.ndarray) -> Graphs:
    kinds = graphs.nodes.kinds.copy()
    kinds[nodes] = graphs.nodes.kinds[donors]
    return replace(graphs, nodes=Features(graphs.nodes.table, kinds), smiles=None)


def _with_edges(
    graphs: Graphs, keep: np.ndarray, added: np.ndarray, templates: np.ndarray
) -> Graphs:
    """The edges of the mask `keep`, and the pairs `added`, each like its edge in `templates`."""
    shape = graphs.topology
    edges = np.concatenate([shape.edges[keep], added])
    order = np.argsort(shape.graph_of_node[edges[:, 0]], kind="stable")
    sources = np.concatenate([np.flatnonzero(keep), templates])[order]
    weights = None if shape.weights is None else shape.weights[sources]
    return replace(
        graphs,
        topology=Topology(shape.node_counts, edges[order], weights),
        bonds=None if graphs.bonds is None else graphs.bonds.take(sources),
        smiles=None,
    ).with_fresh_degrees()


def _free_pairs(edges: np.ndarray, ranks: np.ndarray) -> np.ndarray:
    """The node pairs with the given ranks among those that are not edges, without listing them.

    The pair (low, high) has the number high·(high − 1)/2 + low.
    """
    taken = np.sort(edges[:, 1] * (edges[:, 1] - 1) // 2 + edges[:, 0])
    numbers = ranks + np.searchsorted(taken - np.arange(len(taken)), ranks, side="right")
    high = ((1 + np.sqrt(1 + 8 * numbers)) // 2).astype(np.int64)
    return np.column_stack([numbers - high * (high - 1) // 2, high])
