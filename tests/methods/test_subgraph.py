import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gda_core.methods.graph.subgraph import Subgraph
from tests.augmenting import identified, of_shapes, same_graphs
from tests.graphs import random_graphs, seeds


@given(seeds, st.floats(0, 1))
def test_the_piece_is_connected_and_as_large_as_its_component_allows(seed, size):
    graphs = identified(random_graphs(seed))
    pieces = Subgraph(size=size).augment(graphs, np.random.default_rng(seed))
    for whole, piece in zip(graphs, pieces, strict=True):
        start = int(piece.x[0, 0] - whole.x[0, 0])
        component = nx.node_connected_component(nx.from_numpy_array(whole.adjacency()), start)
        assert nx.is_connected(nx.from_numpy_array(piece.adjacency()))
        assert len(piece.x) == min(max(1, int(size * len(whole.x) + 1e-9)), len(component))


def test_all_of_a_connected_graph_is_the_graph_and_half_a_path_is_a_path():
    paths, rng = of_shapes([nx.path_graph(20)] * 20), np.random.default_rng(0)
    assert same_graphs(Subgraph(size=1).augment(paths, rng), paths)
    for piece in Subgraph(size=0.5).augment(paths, rng):
        assert piece.edges.tolist() == [[node, node + 1] for node in range(9)]


def test_each_node_is_kept_as_often_as_by_plain_frontier_growth():
    shape, rng, draws = nx.lollipop_graph(4, 4), np.random.default_rng(0), 4000
    plain = np.zeros(8)
    for _ in range(draws):
        chosen = {int(rng.integers(8))}
        while len(chosen) < 4:
            frontier = sorted({other for node in chosen for other in shape[node]} - chosen)
            chosen.add(frontier[rng.integers(len(frontier))])
        plain[[*chosen]] += 1 / draws
    kept = Subgraph(size=0.5).kept(of_shapes([shape]).take(np.zeros(draws, int)), rng)
    assert kept.reshape(draws, 8).mean(axis=0) == pytest.approx(plain, abs=0.035)
