import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit

from gda_core.data.task import Classification
from gda_core.methods.base import Embedded
from gda_core.models.head import Head
from gda_core.studies.bound.distances import match
from gda_core.studies.bound.terms import (
    Heads,
    confidence_term,
    estimate,
    graphs_needed,
    lipschitz,
    suprema,
)
from tests.graphs import seeds


def problem(seed, graphs=20, classes=3, width=4, outputs=30, size=1.0):
    rng = np.random.default_rng(seed)
    real, made = (
        Embedded(5 + rng.normal(size=(count, width)), np.arange(count) % classes)
        for count in (graphs, outputs)
    )
    weight = size * rng.normal(size=(classes, width))
    return Head(
        weight, rng.normal(size=classes) - 5 * weight.sum(axis=1), Classification.numbered(classes)
    ), match(real, made)


def test_the_confidence_term_alone_is_vacuous_below_220_graphs():
    assert graphs_needed(0.05) == 220
    assert confidence_term(219, 0.05) > 1 > confidence_term(220, 0.05)
    assert confidence_term(50, 4 / np.e**4) == pytest.approx(2)


@given(seeds, st.integers(2, 5))
def test_no_loss_is_steeper_than_the_lipschitz_constant(seed, classes):
    head, _ = problem(seed, classes=classes, outputs=0)
    rng = np.random.default_rng(seed)
    points, steps = 5 + rng.normal(size=(500, 4)), 0.1 * rng.normal(size=(500, 4))
    changes = np.abs(head.probabilities(points + steps) - head.probabilities(points))
    widest = max(np.linalg.norm(a - b) for a, b in itertools.combinations(head.weight, 2))
    assert lipschitz(head.weight) == pytest.approx(widest / 4)
    assert (changes.max(axis=1) <= widest / 4 * np.linalg.norm(steps, axis=1)).all()


def test_the_lipschitz_constant_is_reached_on_the_boundary_of_two_classes():
    head = Head(np.array([[3.0, 0], [0, 4]]), np.zeros(2), Classification.numbered(2))
    step = 1e-6 * np.array([[0.6, -0.8]])
    assert (head.probabilities(step)[0, 0] - 0.5) / 1e-6 == pytest.approx(lipschitz(head.weight))


@given(seeds)
def test_the_class_holds_the_fitted_head_and_no_larger_or_steeper_one(seed):
    head, matching = problem(seed, outputs=0)
    real = matching.real
    heads = Heads.within(head, real.points)
    np.testing.assert_allclose(heads.projected(heads.fitted[None])[0], heads.fitted)
    losses = 1 - head.probabilities(real.points)[np.arange(20), real.labels]
    each = heads.sums(np.repeat(heads.fitted[None], 20, axis=0), real, np.eye(20))
    np.testing.assert_allclose(each, losses, atol=1e-9)
    others = heads.projected(9 * np.random.default_rng(seed).normal(size=(30, 3, 5)))
    assert np.linalg.norm(others, axis=(1, 2)).max() <= np.linalg.norm(heads.fitted) + 1e-9
    assert lipschitz(others[:, :, :-1] / heads.scale).max() <= lipschitz(head.weight) + 1e-9


@pytest.mark.parametrize("size", [0.5, 3.0])
def test_the_ascent_comes_close_to_a_search_of_every_head_from_below(size):
    head, matching = problem(1, graphs=7, classes=2, width=1, outputs=10, size=size)
    real, heads = matching.real, Heads.within(head, matching.real.points)
    signs = np.array(list(itertools.product([-1.0, 1.0], repeat=7)))
    # Two classes on a line: a head is a slope and an offset, within a disc cut at the fitted slope.
    slope, offset = heads.fitted[1] - heads.fitted[0]
    slopes, shares = np.meshgrid(np.linspace(-slope, slope, 161), np.linspace(-1, 1, 161))
    offsets = shares * np.sqrt(np.maximum(slope**2 + offset**2 - slopes**2, 0))

    def losses(of):
        x = (of.points[:, :1] - real.points.mean()) / real.points.std()
        return expit((1 - 2 * of.labels[:, None]) * (x * slopes.ravel() + offsets.ravel()))

    tables = losses(real), matching.shares @ losses(matching.copies)
    for found, table in zip(suprema(heads, matching, signs), tables, strict=True):
        searched = np.abs(signs @ table / 7).max(axis=1)
        assert (found <= searched + 1e-3).all()
        assert found.mean() >= 0.97 * searched.mean()


@settings(max_examples=15)
@given(seeds, st.sampled_from([0.001, 0.1, 1.0, 3.0]), st.sampled_from([0.1, 1.0, 100.0]))
def test_the_estimates_obey_the_second_inequality(seed, strength, size):
    found = estimate(*problem(seed, size=size), graphs=20, strength=strength, draws=4)
    gap = abs(found.augmented_complexity - found.complexity)
    assert gap <= found.lipschitz * found.mean_distance + 1e-9
    assert found.slack >= 0
    assert 0 <= found.augmented_complexity <= 1


def test_the_distance_term_is_smallest_with_no_augmentation_and_grows_with_the_strength():
    none, half, whole = (estimate(*problem(0), 20, strength, 4) for strength in (0, 0.5, 1))
    assert none.terms(0.05)["distance"] == 0
    assert none.augmented_complexity == pytest.approx(none.complexity)
    assert none.slack == pytest.approx(0, abs=1e-12)
    assert whole.terms(0.05)["distance"] == pytest.approx(2 * half.terms(0.05)["distance"])
    assert whole.terms(0.05)["distance"] == pytest.approx(2 * whole.lipschitz * whole.mean_distance)


def test_more_graphs_lower_the_complexity_until_the_bound_says_something():
    head, matching = problem(0, graphs=2000, classes=2, outputs=0)
    few, many = (estimate(head, matching, graphs, 1, 8) for graphs in (80, 2000))
    assert 3 < few.complexity / many.complexity < 8  # √25 = 5.
    assert few.vacuous(0.05)
    assert not many.vacuous(0.05)


def test_a_flat_head_has_the_complexity_of_one_constant_loss():
    _, matching = problem(0, classes=2)
    heads = Heads.within(
        Head(np.zeros((2, 4)), np.zeros(2), Classification.numbered(2)), matching.real.points
    )
    signs = np.random.default_rng(0).choice([-1.0, 1.0], (5, 20))
    for found in suprema(heads, matching, signs):
        np.testing.assert_allclose(found, np.abs(signs.mean(axis=1)) / 2, atol=1e-12)
