"""What the tests of the graph augmenters share."""

from dataclasses import replace

import networkx as nx
import numpy as np

from gda_core.data.graphs import Features
from tests.graphs import encoded, graph_set


def of_shapes(shapes, labels=None):
    """Degree-coded NetworkX graphs."""
    return encoded(graph_set(shapes, labels))


def identified(graphs):
    """Each node's only feature is its number in the whole list."""
    return replace(graphs, nodes=Features.of(np.arange(graphs.topology.n_nodes)[:, None]))


def bond_of_edge(graph):
    """Each edge's weight and bond vector."""
    count = len(graph.edges)
    weights = np.ones(count) if graph.weights is None else graph.weights
    bonds = np.empty((count, 0)) if graph.edge_x is None else graph.edge_x
    values = np.column_stack([weights, bonds]).tolist()
    return dict(zip(map(tuple, graph.edges.tolist()), values, strict=True))


def same_graphs(first, second):
    return len(first) == len(second) and all(
        np.array_equal(a.x, b.x) and np.array_equal(a.y, b.y) and bond_of_edge(a) == bond_of_edge(b)
        for a, b in zip(first, second, strict=True)
    )


def assert_sound(graphs, like):
    """Undirected, not empty, without repeated or stray edges, and encoded as `like` is."""
    shape = graphs.topology
    low, high = shape.edges.T
    assert (shape.node_counts > 0).all()
    assert (low <= high).all()
    assert np.array_equal(shape.graph_of_node[low], shape.graph_of_node[high])
    assert (np.diff(shape.graph_of_edge) >= 0).all()
    assert len(np.unique(shape.edges, axis=0)) == len(low)
    assert shape.edge_weights.shape == low.shape
    assert (shape.edge_weights > 0).all()
    assert graphs.nodes.dense().shape == (shape.n_nodes, like.nodes.width)
    assert np.isfinite(graphs.nodes.table).all()
    assert (graphs.y >= 0).all()
    np.testing.assert_allclose(graphs.y.sum(axis=1), 1, atol=1e-6)
    assert (graphs.bonds is None) == (like.bonds is None)
    if like.bonds is not None:
        assert graphs.bonds.dense().shape == (len(low), like.bonds.width)
        assert np.isfinite(graphs.bonds.table).all()


KINDS = ("plain", "featured", "molecular", "weighted", "edgeless", "one-node", "bondless")


def tiny(kind):
    """Eight graphs of two classes. The first four kinds include one-node and edgeless graphs."""
    shapes = [nx.path_graph(1), nx.empty_graph(3), nx.path_graph(5), nx.complete_graph(4)]
    shapes += [nx.cycle_graph(7), nx.star_graph(5), nx.wheel_graph(6), nx.path_graph(2)]
    if kind in ("edgeless", "one-node", "bondless"):
        shapes = [nx.empty_graph(1 if kind == "one-node" else len(shape)) for shape in shapes]
    graphs, rng = of_shapes(shapes), np.random.default_rng(0)
    if kind == "plain":
        return graphs
    shape, edges = graphs.topology, len(graphs.topology.edges)
    if kind in ("molecular", "bondless"):
        nodes = Features.of(np.eye(3)[rng.integers(3, size=shape.n_nodes)])
        graphs = replace(graphs, bonds=Features.of(np.eye(2)[rng.integers(2, size=edges)]))
    else:
        nodes = Features.of(rng.normal(size=(shape.n_nodes, 3)))
    if kind == "weighted":
        shape = replace(shape, weights=rng.uniform(0.5, 30, edges).astype(np.float32))
    return replace(graphs, topology=shape, nodes=nodes, degree_coded=False)


def quick(method):
    """The method with its inner loops cut short."""
    short = {
        "gan": {"steps": 10},
        "geomix": {"rounds": 10},
        "fgw-mixup": {"rounds": 2},
        "ood-gnn": {"inner_steps": 2},
        "stablegnn": {"inner_steps": 2},
        "s-mixup": {"matcher_epochs": 1, "matcher_width": 8, "matcher_layers": 2},
    }
    return method.updated(short.get(method.name, {}))
