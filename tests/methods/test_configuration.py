import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gda_core.methods.graph.configuration import Configuration
from tests.augmenting import assert_sound, of_shapes, same_graphs
from tests.graphs import edge_set, random_graphs, seeds


@given(seeds, st.floats(0, 1))
def test_degrees_features_and_labels_stay_and_the_graph_stays_simple(seed, rate):
    graphs = random_graphs(seed, bonds=True, weighted=True)
    rewired = Configuration(rate=rate).augment(graphs, np.random.default_rng(seed))
    assert_sound(rewired, graphs)
    assert np.array_equal(rewired.topology.degrees, graphs.topology.degrees)
    assert (np.diff(rewired.topology.edges) > 0).all()
    assert np.array_equal(rewired.nodes.dense(), graphs.nodes.dense())
    assert np.array_equal(rewired.y, graphs.y)


@pytest.mark.parametrize(("shape", "rate"), [(nx.cycle_graph(10), 0), (nx.complete_graph(8), 1)])
def test_no_rate_or_no_room_changes_nothing(shape, rate):
    graphs = of_shapes([shape])
    assert same_graphs(Configuration(rate=rate).augment(graphs, np.random.default_rng(0)), graphs)


def test_the_rate_is_the_share_of_edges_that_move():
    graphs = of_shapes([nx.cycle_graph(3000)])
    rewired = Configuration(rate=0.2).augment(graphs, np.random.default_rng(0))
    assert len(edge_set(rewired[0]) - edge_set(graphs[0])) / 3000 == pytest.approx(0.2, abs=0.02)
