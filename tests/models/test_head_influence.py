import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from gda_core.data.task import Classification
from gda_core.models import influence
from gda_core.models.influence import ConvergedHead
from tests.graphs import seeds


def blobs(rng, count, classes=2, gap=1.5):
    labels = np.arange(count) % classes
    return rng.normal(size=(count, 4)) + gap * np.eye(4)[labels], labels


@pytest.mark.parametrize("most", [500, 0], ids=["factorised", "conjugate gradients"])
def test_the_head_is_the_optimum_and_its_scores_are_those_of_autograd(monkeypatch, most):
    monkeypatch.setattr(influence, "MOST_FACTORISED", most)
    rng = np.random.default_rng(0)
    train, on, drawn = blobs(rng, 45, 3), blobs(rng, 9, 3), blobs(rng, 6, 3)
    head = ConvergedHead.fit(*train, Classification.numbered(3))

    def loss(theta, points, labels):
        phi = torch.tensor(np.c_[(points - head.centre) / head.scale, np.ones(len(points))])
        return torch.nn.functional.cross_entropy(phi @ theta.view(3, -1).T, torch.tensor(labels))

    def objective(theta):
        return loss(theta, *train) + head.damping / 2 * theta.square().sum()

    theta, gradient = torch.tensor(head.theta.ravel()), torch.func.grad(loss)
    assert torch.func.grad(objective)(theta).abs().max() < 1e-9
    hessian = torch.autograd.functional.hessian(objective, theta)
    direction = torch.linalg.solve(hessian, gradient(theta, *on))
    plain = [gradient(theta, x[None], y[None]) @ direction for x, y in zip(*drawn, strict=True)]
    np.testing.assert_allclose(head.influence(*drawn, *on), plain, rtol=1e-7)


@given(seeds, st.integers(2, 4))
def test_scores_are_the_rate_at_which_a_refit_lowers_the_loss(seed, classes):
    rng, weight = np.random.default_rng(seed), 1e-7
    train, on, one = blobs(rng, 40, classes), blobs(rng, 10, classes), blobs(rng, 1)
    head = ConvergedHead.fit(*train, Classification.numbered(classes))
    change = head.with_added(*one, weight).losses(*on).mean() - head.losses(*on).mean()
    assert -change / weight == pytest.approx(head.influence(*one, *on)[0], rel=1e-2, abs=1e-4)


def test_a_flipped_label_scores_lower_on_average():
    rng = np.random.default_rng(1)
    train, on, (points, labels) = blobs(rng, 30), blobs(rng, 400), blobs(rng, 400)
    head = ConvergedHead.fit(*train, Classification.numbered(2), damping=0.1)
    assert head.influence(points, 1 - labels, *on).mean() < 0
    assert head.influence(points, labels, *on).mean() > 0


@given(seeds, st.sampled_from([1e-6, 1.0, 1e6]))
def test_scores_do_not_depend_on_the_unit_or_the_origin(seed, unit):
    rng = np.random.default_rng(seed)
    sets = [blobs(rng, count) for count in (30, 5, 8)]
    moved = [((points + 7) * unit, labels) for points, labels in sets]
    scores = [
        ConvergedHead.fit(*a, Classification.numbered(2)).influence(*b, *c)
        for a, b, c in (sets, moved)
    ]
    np.testing.assert_allclose(*scores, rtol=1e-5, atol=1e-8)


@given(seeds, st.sampled_from([0.0, 1e4]))
def test_ten_graphs_with_duplicates_give_finite_scores_at_the_lowest_damping(seed, size):
    """They are perfectly separable, or with size 0 all the same."""
    rng = np.random.default_rng(seed)
    points, labels = blobs(rng, 4, gap=50)
    copies = np.arange(10) % 4
    head = ConvergedHead.fit(
        size * points[copies], labels[copies], Classification.numbered(2), damping=1e-6
    )
    far = size * 100 * points
    assert np.isfinite(head.influence(far, 1 - labels, size * points, 1 - labels)).all()
    assert not size or head.losses(size * points, labels).max() < 1e-3


def test_a_head_too_large_to_factorise_reaches_the_same_optimum(monkeypatch):
    rng = np.random.default_rng(0)
    points, labels = rng.normal(size=(90, 200)) * rng.uniform(0, 3, 200), np.arange(90) % 3
    solved = ConvergedHead.fit(points, labels, Classification.numbered(3))
    assert solved.theta.size > influence.MOST_FACTORISED
    monkeypatch.setattr(influence, "MOST_FACTORISED", solved.theta.size)
    factorised = ConvergedHead.fit(points, labels, Classification.numbered(3))
    np.testing.assert_allclose(solved.theta, factorised.theta, atol=1e-6)
