"""The shift estimate, the damage to a motif, and the masks' AUC."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from scipy.stats import gaussian_kde
from sklearn.metrics import roc_auc_score

import gda_core as gda
from gda_core.data import motif
from gda_core.data.graphs import Graph
from gda_core.studies.shift.damage import least_damage, tracked_damage
from gda_core.studies.shift.gcs import CALIBRATED, GaussianKde, Overlap, calibrated, matched
from gda_core.studies.shift.masks import Mask, masked, motif_auc
from tests.graphs import easy_set, encoded, seeds

pytestmark = pytest.mark.slow


def gaussians(seed, width, distance, count=300):
    rng = np.random.default_rng(seed)
    p, q = rng.normal(size=(2, count, width))
    q[:, 0] += distance
    return p, q, rng


@settings(max_examples=10)
@given(seed=seeds)
def test_the_density_equals_scipys(seed):
    points, places, rng = gaussians(seed, 1 + seed % 4, 1, count=40)
    points = points @ (np.eye(points.shape[1]) + 0.3)
    theirs, ours = gaussian_kde(points.T), GaussianKde(points)
    np.testing.assert_allclose(ours(places), theirs(places.T), rtol=1e-8)
    spread = np.cov(points.T, bias=True) + theirs.covariance
    np.testing.assert_allclose(np.cov(ours.sample(40_000, rng).T), spread.squeeze(), atol=0.15)


def test_copies_of_one_point_have_a_finite_density():
    p, q = np.zeros((40, 2)), np.ones((40, 2))
    rng = np.random.default_rng(0)
    assert Overlap.of(p, p, 500, rng).shift(1e-6) == 0
    assert Overlap.of(p, q, 4000, rng).shift(1e-6) == pytest.approx(1, abs=0.15)


@pytest.mark.parametrize("width", [2, 8])
def test_it_reads_zero_for_one_set_and_one_for_distant_sets(width):
    p, q, rng = gaussians(0, width, 20)
    assert Overlap.of(p, p, 1000, rng).shift(1e-3) == 0
    apart = Overlap.of(p, q, 4000, rng)
    assert apart.shift(0) == 0
    assert apart.shift(1e-12) == pytest.approx(1, abs=0.1)


@settings(max_examples=10)
@given(seed=seeds)
def test_it_is_symmetric_and_grows_with_the_threshold(seed):
    p, q, rng = gaussians(seed, 2, 3, count=60)
    overlap, thresholds = Overlap.of(p, q, 500, rng), (1e-12, 1e-8, 1e-4, 1e-2, 1)
    values = [overlap.shift(threshold) for threshold in thresholds]
    assert values == sorted(values)
    assert values == [replace(overlap, p=overlap.q, q=overlap.p).shift(t) for t in thresholds]


def test_calibration_tames_eight_dimensions():
    pairs = [Overlap.of(p, q, 2000, rng) for p, q, rng in (gaussians(s, 8, 0) for s in range(3))]
    assert np.mean([pair.shift(1e-6) for pair in pairs]) > 0.1
    threshold = calibrated(pairs)
    assert CALIBRATED[0] <= np.mean([pair.shift(threshold) for pair in pairs]) <= CALIBRATED[1]


@given(seed=seeds)
def test_matching_removes_label_shift(seed):
    rng = np.random.default_rng(seed)
    sides = rng.integers(2, size=200)
    labels = rng.binomial(2, 0.25 + 0.4 * sides)
    pair = matched(sides, labels, 1000, rng)
    assert (sides[pair] == [[0], [1]]).all()
    assert np.array_equal(*labels[pair])
    assert len(np.unique(pair)) == pair.size
    fewest = np.minimum(*(np.bincount(labels[sides == s], minlength=3) for s in (0, 1)))
    assert np.array_equal(np.bincount(labels[pair[0]], minlength=3), fewest)
    half = np.bincount(labels[pair[0, : pair.shape[1] // 2]], minlength=3)
    assert np.abs(half - fewest / 2).max() <= 2


def test_motifs_base_shift_is_seen_and_a_random_split_is_not(store):
    shifted, random = (
        gda.shift("Motif", split, repeats=2).measured for split in ("base", "random")
    )
    assert shifted.gcs >= 0.3
    assert shifted.domain_accuracy > 0.9
    assert max(random.gcs, random.gcs_without_shift, shifted.gcs_without_shift) <= 0.1


def test_too_few_graphs_give_a_reason_and_no_number(store):
    result = gda.shift(easy_set(), "size")
    assert result.gcs is None
    assert "fewer than 60" in result.notices[-1]


def clean_motifs():
    graphs = motif.training_set(30)
    named = np.array(graphs.classes)[graphs.labels] == np.array(graphs.columns["motif"])
    return encoded(graphs).take(np.flatnonzero(named))


def test_tracked_damage_counts_what_the_motif_lost():
    graphs = clean_motifs().take(np.array([0]))
    source, nodes = graphs[0], np.arange(len(graphs[0].x))
    inside = (source.edges >= len(nodes) - 5).all(axis=1)
    assert tracked_damage(source, graphs.keep_edges(inside)[0], nodes) == 0
    assert tracked_damage(source, graphs.keep_edges(~inside)[0], nodes) == 2 * inside.sum()
    degree = (source.edges[inside] == nodes[-1]).sum()
    assert (
        tracked_damage(source, graphs.keep_nodes(nodes < nodes[-1])[0], nodes[:-1])
        == 2 * degree + 1
    )
    halved = masked(graphs, Mask(np.full(len(nodes), 0.5), np.full(len(inside), 0.5)))[0]
    assert tracked_damage(source, halved, nodes) == 0.25 * (2 * inside.sum() + 5)


def test_the_search_finds_every_whole_motif():
    assert [least_damage(graph, np.ones(1)) for graph in clean_motifs()] == [0] * len(
        clean_motifs()
    )


@settings(max_examples=5)
@given(seed=seeds)
def test_the_search_equals_trying_every_five_nodes(seed):
    rng = np.random.default_rng(seed)
    edges = np.argwhere(np.triu(rng.random((7, 7)) < 0.6, 1))
    made = Graph(rng.uniform(0.7, 1, (7, 1)), edges, np.eye(3)[seed % 3], rng.random(len(edges)))
    source = Graph(np.ones((5, 1)), np.array([*motif.MOTIFS.values()][seed % 3]), made.y)
    places = set(itertools.permutations([0, 1, 2, 3, 4, -1, -1]))
    plain = min(tracked_damage(source, made, np.array(chosen)) for chosen in places)
    assert least_damage(made, np.ones(1)) == pytest.approx(plain)


def test_the_mask_auc_equals_scikit_learns():
    shape, rng = clean_motifs().topology, np.random.default_rng(0)
    inside = motif.motif_nodes(shape)
    edges = inside[shape.edges[:, 0]] & inside[shape.edges[:, 1]]
    mask = Mask(inside + rng.normal(size=len(inside)), edges + rng.normal(size=len(edges)))
    expected = {
        "nodes": roc_auc_score(inside, mask.nodes),
        "edges": roc_auc_score(edges, mask.edges),
    }
    assert motif_auc(mask, shape) == pytest.approx(expected)
    assert motif_auc(Mask(None, edges * 1.0), shape) == {"edges": 1}
