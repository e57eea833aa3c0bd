import networkx as nx
import numpy as np
import pytest
from hypothesis import given

from gda_core.data.graphs import Graphs
from gda_core.data.recipe import FeatureRecipe
from gda_core.errors import BadData
from tests.graphs import edge_set, graph_set, random_graphs, seeds


def test_the_degree_width_comes_from_the_training_graphs():
    graphs = graph_set([nx.star_graph(3), nx.star_graph(50)])
    recipe = FeatureRecipe.fit(graphs, np.array([0]))
    assert recipe.encode(graphs)[1].x[0].tolist() == [0, 0, 0, 1]
    assert recipe.unseen(graphs) == {1: ["degrees above 3 are read as that degree"]}


def test_an_unseen_tag_leaves_its_block_empty():
    graphs = graph_set([nx.path_graph(3)] * 2, tags=["C", "N", "O", "C", "Se", "O"])
    recipe = FeatureRecipe.fit(graphs, np.array([0]))
    assert recipe.encode(graphs)[1].x.tolist() == [[1, 0, 0], [0, 0, 0], [0, 0, 1]]
    assert recipe.unseen(graphs) == {1: ["tag Se is read as unknown"]}


def test_tags_and_numbers_are_both_used_and_scaled_on_training_graphs_only():
    values = {"mass": np.array([1, 3, 100, 100], np.float32)}
    graphs = graph_set([nx.path_graph(2)] * 2, tags="CNCN", node_values=values)
    features = FeatureRecipe.fit(graphs, np.array([0])).encode(graphs).nodes.dense()
    assert features.tolist() == [[1, 0, -1], [0, 1, 1], [1, 0, 98], [0, 1, 98]]


def test_graphs_without_a_needed_property_are_refused():
    recipe = FeatureRecipe.fit(graph_set([nx.path_graph(2)], tags="CN"), np.array([0]))
    with pytest.raises(BadData, match="node property 'tag'"):
        recipe.encode(graph_set([nx.path_graph(2)]))


@given(seeds)
def test_taking_joining_and_storing_graphs_keeps_each_one(seed):
    graphs = random_graphs(seed, weighted=True, bonds=True)
    order = np.random.default_rng(seed).integers(len(graphs), size=9)
    joined = Graphs.join(
        [graphs.take(order[:4]), Graphs.of([graphs[g] for g in order[4:]], graphs.task)]
    )
    for source, copy in zip(
        order, Graphs.from_arrays(joined.to_arrays(), graphs.task), strict=True
    ):
        original = graphs[source]
        assert edge_set(copy) == edge_set(original)
        for name in ("x", "y", "weights", "edge_x"):
            assert np.array_equal(getattr(copy, name), getattr(original, name))
