"""Edits of graphs that come with no chemistry: the training graphs say what is plausible."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import chain, islice

import networkx as nx
import numpy as np

from gda_core.data.graphset import NO_LABEL, GraphSet, Tags
from gda_core.data.topology import Topology
from gda_core.plotting.drawing import Skeleton, skeleton, type_names, typed_skeleton
from gda_core.studies.decode.edits import EditedGraph, EditRules, GraphEdit, by_frequency

MOST_SITES = 100
"""In a larger graph, the search changes only a patch of this many nodes."""
MOST_TYPES = 20


class NetworkRules(EditRules):
    """A node's type is its first tag. A new node has the other properties of its neighbour."""

    def __init__(self, graphs: GraphSet, train: np.ndarray) -> None:
        shape, nodes, edges = graphs.topology.take(train)
        tags = next(iter(graphs.node_tags.values()), None)
        self._names = type_names(graphs) if tags else [""]
        self._codes = tags.codes if tags else np.zeros(graphs.topology.n_nodes, np.int32)
        codes = self._codes[nodes]
        super().__init__(graphs, by_frequency(self._names, codes))
        largest = np.zeros(len(self._names), np.int64)
        np.maximum.at(largest, codes, shape.degrees)
        self._largest_degree = dict(zip(self._names, largest.tolist(), strict=True))
        joined = np.unique(codes[shape.edges].astype(np.int64) @ (len(self._names), 1))
        self._joined = {
            frozenset(self._names[code] for code in divmod(pair, len(self._names)))
            for pair in joined.tolist()
        }
        self._typical_edge = _typical(graphs, edges)

    def original(self, graph: int) -> EditedGraph:
        shape = self.graphs.topology
        types = tuple(self._names[code] for code in self._codes[shape.node_slice(graph)].tolist())
        pairs = map(tuple, shape.local_edges(graph).tolist())
        return EditedGraph(graph, types, dict.fromkeys(pairs, 1))

    def proposals(self, graph: EditedGraph) -> Iterator[GraphEdit]:
        """No node gets more edges, or another type of neighbour, than its type has in training.

        A new edge closes a cycle about as short as the graph's shortest, so a graph of rings gets
        no triangle.
        """
        sites, shortest = _patch(graph.original)
        new = range(len(graph.original.types), len(graph.types))
        patch = nx.Graph()
        patch.add_nodes_from(node for node in (*sites, *new) if graph.types[node] is not None)
        patch.add_edges_from(pair for pair in graph.edges if pair[0] in patch and pair[1] in patch)
        degrees = Counter(chain.from_iterable(graph.edges))
        types = [type or "" for type in graph.types]
        has_room = {n for n in patch if degrees[n] < self._largest_degree[types[n]]}
        for node in patch:
            neighbours = {types[other] for other in patch[node]}
            for type in self.types[:MOST_TYPES]:
                fits = type != types[node] and degrees[node] <= self._largest_degree[type]
                if fits and all(self._may_join(type, other) for other in neighbours):
                    yield GraphEdit("retype", node, type=type)
                if node in has_room and self._may_join(type, types[node]):
                    yield GraphEdit("add node", node, type=type)
            if degrees[node] == 1:
                yield GraphEdit("remove node", node)
            if node in has_room:
                for other, hops in nx.single_source_shortest_path_length(
                    patch, node, shortest
                ).items():
                    closes = other > node and other in has_room and hops >= shortest - 1
                    if closes and self._may_join(types[node], types[other]):
                        yield GraphEdit("set edge", node, other)
        for cycle in nx.chain_decomposition(patch):  # Every edge that is no bridge.
            yield from (GraphEdit("remove edge", *sorted(pair)) for pair in cycle)

    def graph_set(self, edited: Sequence[EditedGraph]) -> GraphSet:
        graphs, shape = self.graphs, self.graphs.topology
        parts, like_nodes, like_edges = [], [], []
        for graph in edited:
            kept = np.array([type is not None for type in graph.types])
            ends = np.fromiter(chain.from_iterable(graph.edges), np.int64).reshape(-1, 2)
            parts.append(Topology(np.array([kept.sum()]), (kept.cumsum() - 1)[ends]))
            like = list(range(len(graph.original.types)))
            for anchor in graph.anchors:
                like.append(like[anchor])
            like_nodes.append(shape.node_starts[graph.source] + np.array(like)[kept])
            if shape.weights is not None or graphs.edge_tags:
                first = int(shape.edge_starts[graph.source])
                real = {pair: at for at, pair in enumerate(graph.original.edges, start=first)}
                like_edges += [real.get(pair, self._typical_edge) for pair in graph.edges]
        nodes, edges = np.concatenate(like_nodes), np.array(like_edges, np.int64)
        node_tags = {name: Tags(t.values, t.codes[nodes]) for name, t in graphs.node_tags.items()}
        if node_tags:
            name, first_tag = next(iter(node_tags.items()))
            types = [type for graph in edited for type in graph.types if type is not None]
            node_tags[name] = Tags(first_tag.values, self._coded(types))
        weights = None if shape.weights is None else shape.weights[edges]
        return GraphSet(
            graphs.name,
            replace(Topology.join(parts), weights=weights),
            np.full(len(edited), NO_LABEL, np.int64),
            graphs.task,
            node_tags,
            {name: values[nodes] for name, values in graphs.node_values.items()},
            {name: Tags(t.values, t.codes[edges]) for name, t in graphs.edge_tags.items()},
        )

    def skeleton(self, graph: EditedGraph) -> Skeleton:
        at = graph.positions(_positions(self.graphs, graph.source))
        if not self.graphs.node_tags:
            return Skeleton(at, hover=[f"Node {node}" for node in range(len(at))])
        types = [self.types[0] if type is None else type for type in graph.types]
        return typed_skeleton(self.graphs, at, self._coded(types))

    def _may_join(self, first: str, second: str) -> bool:
        return frozenset((first, second)) in self._joined

    def _coded(self, types: Sequence[str]) -> np.ndarray:
        codes = {name: code for code, name in enumerate(self._names)}
        return np.array([codes[type] for type in types], np.int32)


def _typical(graphs: GraphSet, edges: np.ndarray) -> int:
    """The listed edge that new ones copy: of the commonest tags, and of median weight."""
    if not len(edges):
        return 0
    for tags in graphs.edge_tags.values():
        edges = edges[tags.codes[edges] == np.bincount(tags.codes[edges]).argmax()]
    return int(edges[np.argsort(graphs.topology.edge_weights[edges])[len(edges) // 2]])


@lru_cache(maxsize=8)
def _patch(graph: EditedGraph) -> tuple[list[int], int]:
    """The nodes that the search may change, and the length of their shortest cycle, at most 6."""
    whole = nx.Graph(list(graph.edges))
    sites = graph.nodes
    if len(sites) > MOST_SITES and graph.edges:
        hub = max(whole, key=whole.degree)
        sites = list(islice(chain.from_iterable(nx.bfs_layers(whole, hub)), MOST_SITES))
    return sites[:MOST_SITES], int(min(nx.girth(nx.Graph(whole.subgraph(sites))), 6))


@lru_cache(maxsize=16)
def _positions(graphs: GraphSet, graph: int) -> np.ndarray:
    return skeleton(graphs, graph).positions
