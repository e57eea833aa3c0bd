import zlib

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gda_core.data.corruption import Corruption, NestedCorruption
from gda_core.data.splits import SplitSettings, make_split
from gda_core.errors import BadSetting
from tests.graphs import easy_set, edge_set, encoded, graph_set, random_graphs, seeds

MODES = ["both", "remove", "add"]


@given(seeds, st.floats(0, 1), st.sampled_from(MODES))
def test_exactly_the_budget_changes_and_graphs_stay_simple(seed, budget, mode):
    graphs = random_graphs(seed, bonds=True, weighted=True)
    before = graphs.topology.edges.copy()
    damaged = Corruption(budget, corrupt_mode=mode).damage(graphs, np.arange(len(graphs)), seed)
    for old, new in zip(graphs, damaged, strict=True):
        had, has, nodes = edge_set(old), edge_set(new), len(old.x)
        wanted, free = int(budget * len(had) + 0.5), nodes * (nodes - 1) // 2 - len(had)
        assert len(had ^ has) == (min(wanted, free) if mode == "add" else wanted)
        assert {"both": True, "remove": has <= had, "add": has >= had}[mode]
        assert len(has) == len(new.edges) == len(new.edge_x) == len(new.weights)
        assert all(0 <= low < high < nodes for low, high in has)
    assert np.array_equal(graphs.topology.edges, before)


@pytest.mark.parametrize(
    ("mode", "budget", "cycle", "complete"),
    [("remove", 0.2, 8, 8), ("remove", 1, 0, 0), ("add", 0.2, 12, 10), ("add", 1, 20, 10)],
)
def test_real_counts_on_a_cycle_and_a_complete_graph(mode, budget, cycle, complete):
    graphs = encoded(graph_set([nx.cycle_graph(10), nx.complete_graph(5)]))
    damaged = Corruption(budget, corrupt_mode=mode).damage(graphs, np.arange(2), 0)
    assert damaged.topology.edge_counts.tolist() == [cycle, complete]
    assert damaged.topology.node_counts.tolist() == [10, 5]
    assert np.array_equal(damaged.nodes.kinds, np.minimum(damaged.topology.degrees, 4))


def test_every_free_pair_is_as_likely_to_be_added():
    graphs, counts = encoded(graph_set([nx.path_graph(5)], [1])), {}
    for seed in range(600):
        damaged = Corruption(0.25, corrupt_mode="add").damage(graphs, np.arange(1), seed)
        (pair,) = edge_set(damaged[0]) - edge_set(graphs[0])
        counts[pair] = counts.get(pair, 0) + 1
    assert len(counts) == 6
    assert all(70 < count < 130 for count in counts.values())


@pytest.mark.parametrize(
    ("kind", "target"),
    [
        ("edges", "train"),
        ("edges", "test"),
        ("features", "train"),
        ("features", "test"),
        ("labels", "train"),
    ],
)
def test_only_the_target_part_changes(kind, target):
    source = easy_set()
    graphs, split = encoded(source), make_split(source, SplitSettings())
    damaged = Corruption(0.5, kind, corrupt_target=target).apply(graphs, split, 0)

    def same(old, new):
        return edge_set(old) == edge_set(new) and (old.x == new.x).all() and (old.y == new.y).all()

    for name, members in split.parts.items():
        assert all(same(graphs[g], damaged[g]) for g in members) == (name != target)


def test_label_noise_changes_exactly_its_share():
    graphs = encoded(easy_set(100))
    damaged = Corruption(0.2, "labels").damage(graphs, np.arange(100), 0)
    assert (damaged.labels != graphs.labels).sum() == 20


def test_a_preview_of_one_graph_shows_what_the_run_sees():
    graphs, corruption = encoded(easy_set()), Corruption(0.3)
    alone, together = (corruption.damage(graphs, g, 7) for g in (np.array([5]), np.arange(60)))
    assert edge_set(alone[5]) == edge_set(together[5]) != edge_set(graphs[5])


def test_test_labels_cannot_be_corrupted():
    with pytest.raises(BadSetting, match="falsify"):
        Corruption(0.1, "labels", corrupt_target="test")


@given(seeds, st.floats(0, 1), st.floats(0, 1), st.sampled_from(MODES))
def test_a_higher_nested_rate_adds_to_the_changes_of_a_lower_one(seed, one, other, mode):
    graphs, (low, high) = random_graphs(seed, bonds=True, weighted=True), sorted((one, other))
    nested = NestedCorruption(graphs, "edges", mode, np.random.default_rng(seed))
    plain = Corruption(high, corrupt_mode=mode).damage(graphs, np.arange(len(graphs)), seed)
    for old, less, more, like in zip(graphs, nested.at(low), nested.at(high), plain, strict=True):
        had, has = edge_set(old), edge_set(more)
        assert had ^ edge_set(less) <= had ^ has
        assert len(had ^ has) == len(had ^ edge_set(like))
        assert {"both": True, "remove": has <= had, "add": has >= had}[mode]
        assert len(has) == len(more.edges) == len(more.edge_x) == len(more.weights)


@pytest.mark.parametrize("shape", [nx.cycle_graph(8), nx.turan_graph(8, 6)], ids=["ring", "dense"])
def test_nested_and_plain_corruption_change_each_pair_equally_often(shape):
    graphs = encoded(graph_set([shape] * 1500, [0, 1] * 750))
    nested = NestedCorruption(graphs, "edges", "both", np.random.default_rng(0)).at(0.2)
    plain = Corruption(0.2).damage(graphs, np.arange(1500), 0)
    shares = [np.mean([graph.adjacency() for graph in one], axis=0) for one in (nested, plain)]
    np.testing.assert_allclose(*shares, atol=0.05)


def test_nested_features_keep_the_changes_of_a_lower_rate():
    graphs = random_graphs(0)
    nested = NestedCorruption(graphs, "features", "both", np.random.default_rng(0))
    clean, less, more = (nested.at(rate).nodes.kinds for rate in (0, 0.3, 0.8))
    assert 0 < (less != clean).sum() < (more != clean).sum() <= round(0.8 * len(clean))
    assert np.array_equal(more[less != clean], less[less != clean])


def test_stored_runs_keep_their_damage():
    """The digests are those of release 0.1. Other damage would need other ids for the runs."""
    graphs, digests = encoded(graph_set([nx.karate_club_graph(), nx.cycle_graph(9)])), []
    for kind, mode in [("edges", mode) for mode in MODES] + [("features", "both")]:
        damaged = Corruption(0.3, kind, mode).damage(graphs, np.arange(2), 7)
        digests.append(zlib.crc32(np.r_[damaged.topology.edges.ravel(), damaged.nodes.kinds]))
    assert digests == [378987439, 4271898874, 1512773702, 146412280]
