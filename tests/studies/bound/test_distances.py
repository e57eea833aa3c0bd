import itertools

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from gda_core.data.graphs import Graph
from gda_core.methods.base import Embedded
from gda_core.studies.bound.distances import GraphMetric, match
from tests.graphs import edges_of, random_graphs, seeds


def cloud(rng, labels):
    return Embedded(rng.normal(size=(len(labels), 3)), np.array(labels, dtype=np.int64))


def graph(shape, x=None):
    return Graph(np.ones((len(shape), 1)) if x is None else x, edges_of(shape), np.ones(1))


def least_of_all_permutations(first, second, metric):
    size = max(len(first.x), len(second.x))
    a, b = (np.pad(one.adjacency(), (0, size - len(one.x))) for one in (first, second))
    x, y = (
        np.pad(one.x.astype(float), ((0, size - len(one.x)), (0, 0))) for one in (first, second)
    )
    p = np.eye(size)[list(itertools.permutations(range(size)))]
    kind = "fro" if metric.norm == "frobenius" else 2
    edges, features = (np.linalg.norm(d, kind, (1, 2)) for d in (a - p @ b @ p.mT, x - p @ y))
    return (metric.alpha * edges + metric.beta * features).min()


@given(seeds, st.integers(1, 6), st.integers(1, 6))
def test_transport_equals_an_assignment_between_repeated_points(seed, graphs, outputs):
    rng = np.random.default_rng(seed)
    real, made = cloud(rng, [0] * graphs), cloud(rng, [0] * outputs)
    costs = cdist(real.points.repeat(outputs, axis=0), made.points.repeat(graphs, axis=0))
    cheapest = costs[linear_sum_assignment(costs)].mean()
    assert match(real, made).distances.mean() == pytest.approx(cheapest)


def test_copies_stay_in_their_class_and_a_class_without_any_is_its_own():
    rng = np.random.default_rng(0)
    real, made = cloud(rng, [0, 1, 2] * 4), cloud(rng, [1, 0, 0, 0, 3])
    matching = match(real, made)
    rows, columns = matching.shares.nonzero()
    assert (real.labels[rows] == matching.copies.labels[columns]).all()
    np.testing.assert_allclose(matching.shares.sum(axis=1), 1)
    assert ((matching.distances == 0) == (real.labels == 2)).all()


def test_blocks_give_an_upper_estimate_and_still_find_unchanged_copies(monkeypatch):
    rng = np.random.default_rng(0)
    real, made = cloud(rng, [0, 1] * 30), cloud(rng, [0, 1] * 45)
    exact = match(real, made).distances.mean()
    monkeypatch.setattr("gda_core.studies.bound.distances.LARGEST_PLAN", 200)
    assert exact < match(real, made).distances.mean() < 1.6 * exact
    assert not match(real, real).distances.any()


def test_known_distances_by_hand():
    cycle, path = graph(nx.cycle_graph(4)), graph(nx.path_graph(4))
    assert GraphMetric(alpha=3).between(cycle, path) == pytest.approx(3 * np.sqrt(2))
    assert GraphMetric("spectral").between(cycle, path) == pytest.approx(1)
    # Without its first node, the path loses one edge and one row of features.
    shorter, metric = graph(nx.path_graph(3)), GraphMetric(beta=0.5)
    assert metric.between(path, shorter, np.array([1, 2, 3])) == pytest.approx(np.sqrt(2) + 0.5)
    assert metric.between(shorter, path) == metric.between(path, shorter)


@pytest.mark.parametrize(
    "metric",
    [GraphMetric(), GraphMetric("spectral"), GraphMetric(beta=0), GraphMetric(alpha=0)],
    ids=str,
)
def test_alignment_is_an_upper_estimate_and_close_to_the_best_permutation(metric):
    graphs = list(random_graphs(0, count=30, weighted=True, loops=True, largest=6))
    pairs = list(zip(graphs[::2], graphs[1::2], strict=True))
    found = np.array([metric.aligned(*pair) for pair in pairs])
    least = np.array([least_of_all_permutations(*pair, metric) for pair in pairs])
    assert (least - 1e-9 <= found).all()
    assert (found <= [metric.between(*pair) for pair in pairs]).all()
    assert found.mean() <= 1.03 * least.mean()


@settings(max_examples=10)
@given(seeds)
def test_alignment_undoes_a_shuffle(seed):
    rng = np.random.default_rng(seed)
    first = graph(nx.gnp_random_graph(25, 0.25, seed), np.eye(3)[rng.integers(3, size=25)])
    order = rng.permutation(25)
    second = Graph(first.x[order], np.argsort(order)[first.edges], first.y)
    assert GraphMetric().aligned(first, second) == 0 < GraphMetric().between(first, second)
    assert GraphMetric(alpha=0, beta=0).aligned(first, second) == 0
