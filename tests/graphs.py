"""Small graphs for tests."""

import networkx as nx
import numpy as np
from hypothesis import strategies as st

from gda_core.data.graphs import Graph, Graphs
from gda_core.data.graphset import GraphSet, Tags
from gda_core.data.recipe import FeatureRecipe
from gda_core.data.task import Classification
from gda_core.data.topology import Topology

seeds = st.integers(0, 2**31 - 1)
TWO_CLASSES = Classification(("a", "b"))


def edges_of(shape):
    pairs = sorted(tuple(sorted(edge)) for edge in nx.convert_node_labels_to_integers(shape).edges)
    return np.array(pairs, dtype=np.int64).reshape(-1, 2)


def graph_set(shapes, labels=None, tags=None, name="toy", **extra):
    """A GraphSet of NetworkX graphs. `tags` holds one text per node, through the whole list."""
    labels = np.arange(len(shapes)) % 2 if labels is None else np.asarray(labels)
    topology = Topology.join([Topology(np.array([len(s)]), edges_of(s)) for s in shapes])
    if tags is not None:
        values, codes = np.unique(list(tags), return_inverse=True)
        extra["node_tags"] = {"tag": Tags(tuple(map(str, values)), codes.astype(np.int32))}
    classes = tuple("abcdefgh"[: max(labels.max() + 1, 2)])
    return GraphSet(name, topology, labels.astype(np.int64), Classification(classes), **extra)


def easy_set(count=60, seed=0, **extra):
    """Random trees (class a) against dense random graphs (class b)."""
    rng = np.random.default_rng(seed)
    shapes = []
    for number in range(count):
        size, draw = int(rng.integers(6, 16)), int(rng.integers(2**31))
        tree = number % 2 == 0
        shapes.append(
            nx.random_labeled_tree(size, seed=draw)
            if tree
            else nx.gnp_random_graph(size, 0.7, draw)
        )
    return graph_set(shapes, **extra)


def encoded(graphs):
    return FeatureRecipe.fit(graphs, np.arange(len(graphs))).encode(graphs)


def random_graphs(seed, count=6, weighted=False, bonds=False, loops=False, largest=9):
    """Encoded graphs with few kinds of node, so that many merge. Some have one node or no edge."""
    rng = np.random.default_rng(seed)
    graphs = []
    for _ in range(count):
        size = int(rng.integers(1, largest + 1))
        chosen = rng.random((size, size)) < rng.choice([0, 2 / size, 0.5, 1])
        edges = np.argwhere(np.triu(chosen, 0 if loops else 1))
        graphs.append(
            Graph(
                x=np.eye(3)[rng.choice(3, size, p=[0.8, 0.1, 0.1])],
                edges=edges,
                y=np.eye(2)[rng.integers(2)],
                weights=rng.choice([0.5, 2.0], len(edges)) if weighted else None,
                edge_x=np.eye(2)[rng.integers(2, size=len(edges))] if bonds else None,
            )
        )
    return Graphs.of(graphs, TWO_CLASSES)


def edge_set(graph):
    return set(map(tuple, graph.edges.tolist()))
