from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gda_core as gda
from gda_core.data.duplicates import find_duplicates
from gda_core.data.molecules import scaffolds
from gda_core.data.splits import FOLDS, SplitSettings, cross_validation, leaks, make_split
from gda_core.errors import BadData, BadSetting
from tests.graphs import easy_set, graph_set, seeds


def paths(sizes, labels=None, **extra):
    return graph_set([nx.path_graph(size) for size in sizes], labels, **extra)


def unlike(labels):
    """Graphs of which no two are copies."""
    return paths([1] * len(labels), labels, tags=map(str, range(len(labels))))


@given(st.lists(st.integers(3, 40), min_size=4, max_size=5), seeds)
def test_folds_partition_the_graphs_and_are_stratified(sizes, seed):
    labels = np.repeat(np.arange(len(sizes)), sizes)
    graphs = unlike(labels)
    splits = [make_split(graphs, SplitSettings(fold=f, split_seed=seed)) for f in range(FOLDS)]
    everything = list(range(len(graphs)))
    assert sorted(np.concatenate([split.test for split in splits])) == everything
    for split in splits:
        assert sorted(np.concatenate(list(split.parts.values()))) == everything
    counts = np.array([np.bincount(labels[s.test], minlength=len(sizes)) for s in splits])
    assert np.ptp(counts, axis=0).max() <= 1
    assert np.ptp(counts.sum(axis=1)) <= 1


def test_smaller_label_shares_nest_and_leave_the_other_parts_alone():
    graphs = easy_set(200)
    small, large, whole = (make_split(graphs, SplitSettings(label_share=s)) for s in (0.01, 0.5, 1))
    assert set(small.train) < set(large.train) < set(whole.train)
    assert (len(small.train), len(large.train), len(whole.train)) == (2, 80, 160)
    assert np.array_equal(small.test, whole.test)
    assert np.array_equal(small.validation, whole.validation)


@pytest.mark.parametrize(("kind", "sign"), [("size", 1), ("size-reversed", -1)])
def test_a_size_split_orders_its_parts(kind, sign):
    graphs = easy_set(100)
    split, sizes = make_split(graphs, SplitSettings(kind)), sign * graphs.topology.node_counts
    assert sizes[split.train].max() <= sizes[split.validation].min()
    assert sizes[split.validation].max() <= sizes[split.test].min()
    assert not split.notices


def test_a_size_split_of_equal_graphs_reports_the_empty_shift():
    assert "no shift" in make_split(paths([5] * 30), SplitSettings("size")).notices[0]


@given(st.integers(3, FOLDS), st.integers(20, 90), seeds)
def test_fewer_folds_test_each_graph_once_and_validate_on_about_a_tenth(count, size, seed):
    graphs = unlike(np.arange(size) % 2)
    splits = cross_validation(graphs, SplitSettings(fold_count=count, split_seed=seed))
    assert sorted(np.concatenate([split.test for split in splits])) == list(range(size))
    for fold, split in enumerate(splits):
        assert sorted(np.concatenate(list(split.parts.values()))) == list(range(size))
        assert 0 < len(split.validation) <= size / 10 + count
        alone = make_split(graphs, SplitSettings(fold=fold, fold_count=count, split_seed=seed))
        assert np.array_equal(alone.train, split.train)


@given(st.lists(st.integers(2, 14), min_size=20, max_size=40), seeds)
def test_no_folds_but_the_random_ones_part_copies_or_subjects(sizes, seed):
    sizes = [*sizes, *range(20, 50)]
    subjects = tuple(
        f"s{at // 2}" if at < 8 or at >= len(sizes) - 8 else "" for at in range(len(sizes))
    )
    sites = tuple(str(size % 25) for size in sizes)
    graphs = paths(sizes, columns={"subject": subjects, "site": sites}, group_column="subject")
    for settings in ({}, {"split": "group", "split_column": "site"}):
        for split in cross_validation(
            graphs, SplitSettings(split_seed=seed, fold_count=4, **settings)
        ):
            for keys in (np.array(sizes), np.array(subjects)):
                parts = [set(keys[part]) - {""} for part in split.parts.values()]
                assert sum(map(len, parts)) == len(set(keys) - {""})


def test_the_default_folds_keep_copies_together():
    graphs = paths([size for size in range(2, 22) for _ in range(4)])
    duplicates = find_duplicates(graphs)
    assert "flatters the score" in leaks(graphs, make_split(graphs, SplitSettings("random")))[0]
    assert leaks(graphs, make_split(graphs, SplitSettings())) == []
    assert duplicates.repeats == 60
    assert "80 graphs" in duplicates.conflicts()[0]


def test_duplicates_are_the_isomorphic_graphs_among_small_trees():
    trees = [nx.random_labeled_tree(7, seed=seed) for seed in range(40)]
    shapes = [nx.Graph(sorted(tree.edges)) for tree in trees]
    groups = find_duplicates(graph_set(shapes)).groups
    for first in range(40):
        for second in range(first):
            same = nx.is_isomorphic(shapes[first], shapes[second])
            assert (groups[first] == groups[second]) == same


def test_node_tags_tell_equal_shapes_apart():
    graphs = graph_set([nx.path_graph(3)] * 3, tags="CCN" + "NCC" + "CNC")
    assert find_duplicates(graphs).groups.tolist() == [0, 0, 1]


def test_a_group_split_keeps_groups_together_whatever_their_spelling():
    sites = tuple(f"{'Site' if n % 2 else ' site'} {n % 15}" for n in range(60))
    split = make_split(easy_set(columns={"Lab": sites}), SplitSettings("group", 3, "lab"))
    train, validation, test = ({n % 15 for n in part} for part in split.parts.values())
    assert not train & test
    assert not train & validation


def test_the_users_own_split_column():
    cells = ("Train",) * 40 + (" valid",) * 10 + ("TEST",) * 10
    settings = SplitSettings("column", split_column="set")
    split = make_split(easy_set(columns={"set": cells}), settings)
    assert [part[0] for part in split.parts.values()] == [0, 40, 50]

    split = make_split(easy_set(columns={"set": ("train",) * 54 + ("test",) * 6}), settings)
    assert (len(split.train), len(split.validation)) == (48, 6)
    assert "a ninth" in split.notices[0]

    with pytest.raises(BadData, match="'holdout' in row 60"):
        make_split(easy_set(columns={"set": (*cells[:-1], "holdout")}), settings)


def test_no_scaffold_is_in_two_parts(benchmark_data):
    graphs = gda.load("BBBP")
    split, keys = make_split(graphs, SplitSettings("scaffold")), np.array(scaffolds(graphs.smiles))
    assert [len(part) for part in split.parts.values()] == [1631, 204, 204]
    assert sum(len(set(keys[part])) for part in split.parts.values()) == len(set(keys))


@pytest.mark.parametrize(
    ("graphs", "settings", "message"),
    [
        (paths([3] * 6), {}, "at least 10 graphs"),
        (paths([3] * 20), {"split": "distinct"}, "form 1 group.*'random'"),
        (paths([3] * 6), {"split": "size"}, "validation part empty"),
        (paths(range(2, 22), [0] * 18 + [1] * 2), {"split": "size"}, "nothing to learn"),
        (paths([3] * 20), {"split": "scaffold"}, "needs molecules"),
        (paths([3] * 20), {"split": "group", "split_column": "x"}, "no column 'x'"),
        (paths([3] * 20), {"split": "size", "fold": 2}, "no fold 2"),
        (replace(paths([3] * 20), labels=np.full(20, -1)), {}, "no label"),
    ],
)
def test_an_impossible_split_says_why(graphs, settings, message):
    with pytest.raises((BadData, BadSetting), match=message):
        make_split(graphs, SplitSettings(**settings))


@given(st.lists(st.integers(30, 90), min_size=2, max_size=4), st.integers(0, FOLDS - 1))
def test_a_rare_class_is_thinned_in_training_and_validation_only(sizes, fold):
    labels = np.repeat(np.arange(len(sizes)), sizes)
    graphs, rare = unlike(labels), np.argmin(sizes)
    tiny, thin, whole = (
        make_split(graphs, SplitSettings(fold=fold, rare=r)) for r in (0.01, 0.2, 1)
    )
    assert np.array_equal(thin.test, whole.test)
    for part in ("train", "validation"):
        before, after = (np.bincount(labels[split.parts[part]]) for split in (whole, thin))
        assert np.array_equal(np.delete(after, rare), np.delete(before, rare))
        assert after[rare] == max(1, round(0.2 * np.delete(before, rare).max()))
        assert set(tiny.parts[part]) <= set(thin.parts[part]) < set(whole.parts[part])
        assert rare in labels[tiny.parts[part]]


def test_a_class_that_is_rare_already_is_left_whole_with_a_notice():
    graphs = unlike([0] * 100 + [1] * 10)
    split = make_split(graphs, SplitSettings(rare=0.5))
    assert len(split.train) == 88
    assert "already as rare" in split.notices[0]
