import itertools
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from scipy.stats import multivariate_normal
from sklearn.mixture import GaussianMixture

from gda_core.errors import BadSetting
from gda_core.methods.base import Embedded
from gda_core.methods.controls.head_refit import ClassWeights, HeadRefit
from gda_core.methods.embedding.base import OPTIMISTIC
from gda_core.methods.embedding.em import em_steps, fit_mixture
from gda_core.methods.embedding.gmm import GaussianMixtures
from gda_core.methods.embedding.mixture import COVARIANCES, Mixture
from gda_core.models.head import Head
from gda_core.training.context import Context
from tests.graphs import TWO_CLASSES, seeds
from tests.stored_runs import blobs


@pytest.mark.parametrize("covariance", COVARIANCES)
def test_density_and_bic_equal_the_plain_formulas(covariance):
    points = 5 + 20 * blobs((60, 60, 60))[1].train.points
    fitted = GaussianMixture(3, covariance_type=covariance, random_state=0).fit((points - 5) / 20)
    mixture = Mixture.of(fitted, np.full(4, 5.0), 20)
    components = zip(mixture.weights, mixture.means, mixture.covariances, strict=True)
    plain = np.log(sum(w * multivariate_normal(m, c).pdf(points) for w, m, c in components))
    np.testing.assert_allclose(mixture.log_density(points), plain)
    in_its_units = plain.sum() + points.size * np.log(20)
    bic = mixture.parameters(covariance) * np.log(len(points)) - 2 * in_its_units
    assert bic == pytest.approx(fitted.bic((points - 5) / 20))


@pytest.mark.parametrize("covariance", COVARIANCES)
@settings(max_examples=10)
@given(seeds)
def test_em_equals_scikit_learn(covariance, seed):
    points = blobs((70, 50, 9), width=6, seed=seed, spread=2)[1].train.points
    k, centre = 1 + seed % 12, points.mean(axis=0)
    model = GaussianMixture(k, covariance_type=covariance, reg_covar=1e-3, random_state=seed)
    theirs = Mixture.of(model.fit((points - centre) / 2), centre, 2)
    ours = fit_mixture(points, k, covariance, 1e-3, 2, seed)
    for name in ("weights", "means", "covariances"):
        np.testing.assert_allclose(getattr(ours, name), getattr(theirs, name), atol=1e-7)


@pytest.mark.parametrize("covariance", COVARIANCES)
def test_the_likelihood_never_falls_from_one_iteration_to_the_next(covariance):
    steps = em_steps(blobs((80, 80), spread=3)[1].train.points, 3, covariance, floor=0, seed=0)
    likelihoods = [likelihood for likelihood, _ in itertools.islice(steps, 30)]
    assert np.diff(likelihoods).min() >= -1e-12
    assert likelihoods[-1] > likelihoods[0]


def test_many_samples_reproduce_the_mean_and_the_covariance():
    points = blobs((50, 150))[1].train.points @ np.triu(np.ones((4, 4)))
    mixture = fit_mixture(points, 3, "full", 1e-8, 1, 0)
    drawn, components = mixture.sample(200_000, np.random.default_rng(0))
    # EM's mixture has exactly the mean and the covariance of its data.
    np.testing.assert_allclose(drawn.mean(axis=0), points.mean(axis=0), atol=0.03)
    np.testing.assert_allclose(np.cov(drawn.T), np.cov(points.T, bias=True), rtol=0.03, atol=0.05)
    np.testing.assert_allclose(np.bincount(components) / len(drawn), mixture.weights, atol=0.01)


@pytest.mark.parametrize("head", ["adam", "converged"])
def test_zero_samples_give_exactly_the_control(head):
    start, data = blobs()
    method = GaussianMixtures(samples=0, head=head, head_epochs=30)
    ours, control = (m.refit(start, data, Context()).head for m in (method, method.as_control()))
    assert np.array_equal(ours.weight, control.weight)
    assert not np.array_equal(ours.weight, start.weight)


def test_validation_graphs_change_no_mixture_parameter():
    head, data = blobs()
    moved = replace(
        data, validation=Embedded(data.validation.points + 9, 1 - data.validation.labels)
    )
    first, second = (GaussianMixtures().refit(head, d, Context()) for d in (data, moved))
    assert np.array_equal(first.mixtures[0].covariances, second.mixtures[0].covariances)
    assert np.array_equal(first.head.weight, second.head.weight)


def test_k_is_lowered_for_each_class_and_reported():
    head, data = blobs((40, 3, 1))
    refit = GaussianMixtures(k=5).refit(head, data, Context())
    assert [len(mixture) for mixture in refit.mixtures.values()] == [5, 3, 1]
    assert "'b': K was lowered from 5 to 3" in refit.notices[0]
    assert "'c': K was lowered from 5 to 1" in refit.notices[1]


@pytest.mark.parametrize("covariance", COVARIANCES)
@settings(max_examples=8)
@given(seeds)
def test_degenerate_embeddings_give_finite_samples_at_any_scale(covariance, seed):
    rng = np.random.default_rng(seed)
    head, data = blobs((30, 12), width=8, seed=seed)
    flat = rng.lognormal(0, 2, (42, 2)) @ rng.random((2, 8)) * 10.0 ** rng.integers(-6, 7)
    flat[:, 3], flat[30:] = 0, flat[30]
    data = replace(data, train=Embedded(flat, data.train.labels))
    refit = GaussianMixtures(covariance=covariance, regularisation=1e-8).refit(
        head, data, Context()
    )
    assert np.isfinite(refit.samples.points).all()
    assert np.isfinite(refit.head.weight).all()
    assert np.abs(refit.samples.points[30:] - flat[30]).max() < 1e-2 * flat.std()


def test_draws_have_their_size_differ_and_repeat():
    head, data = blobs((7, 7))
    first, again, other = (
        GaussianMixtures(k=2, draw=draw).refit(head, data, Context()).samples for draw in (0, 0, 1)
    )
    assert np.bincount(first.labels).tolist() == np.bincount(other.labels).tolist() == [7, 7]
    assert np.array_equal(first.points, again.points)
    assert not np.isin(other.points, first.points).any()


def test_one_class_can_be_tuned_alone():
    head, data = blobs()
    first, second = (GaussianMixtures(k=k).refit(head, data, Context()) for k in ("2,3", (2, 7)))
    assert np.array_equal(first.samples.points[:40], second.samples.points[:40])
    assert len(second.mixtures[1]) == 7


@pytest.mark.parametrize(("samples", "each"), [(0, 50), (1, 100)])
def test_balancing_evens_the_classes(samples, each):
    head, data = blobs((50, 5))
    drawn = GaussianMixtures(samples=samples, balance=True).refit(head, data, Context()).samples
    assert np.bincount(np.concatenate([data.train.labels, drawn.labels])).tolist() == [each] * 2


def test_auto_finds_the_clusters_of_a_class():
    head, data = blobs((60, 60, 60, 60), spread=0.3)
    merged = [Embedded(p.points, p.labels // 3) for p in (data.train, data.validation)]
    data = replace(data, train=merged[0], validation=merged[1], task=TWO_CLASSES)
    refit = GaussianMixtures(k="auto").refit(
        Head(head.weight[:2], head.bias[:2], TWO_CLASSES), data, Context()
    )
    assert [len(mixture) for mixture in refit.mixtures.values()] == [3, 1]


def test_keeping_the_helpful_samples_lowers_the_validation_loss_and_says_it_is_optimistic():
    head, data = blobs(spread=4)

    def loss(refit):
        p = refit.head.probabilities(data.validation.points)
        return -np.log(p[np.arange(20), data.validation.labels]).mean()

    everything, best = (
        GaussianMixtures(head="converged", keep=keep).refit(head, data, Context())
        for keep in (1, 0.25)
    )
    assert np.bincount(best.samples.labels).tolist() == [10, 10]
    assert np.isin(best.samples.points, everything.samples.points).all()
    assert loss(best) < loss(everything)
    assert OPTIMISTIC in best.notices
    assert OPTIMISTIC not in everything.notices


@pytest.mark.parametrize("method", [HeadRefit(), ClassWeights()], ids=lambda method: method.name)
@pytest.mark.parametrize("largest_logit", [0, 2000])
def test_fine_tuning_equals_autograd_with_adam(method, largest_logit):
    head, data = blobs((30, 6, 9))
    head = replace(head, bias=head.bias + largest_logit * np.array([0, 1, 1]))
    x, y = torch.tensor(data.train.points), torch.tensor(data.train.labels)
    weight, bias = (torch.tensor(array, requires_grad=True) for array in (head.weight, head.bias))
    classes = 1 / torch.bincount(y).double() if method.name == "class-weights" else None
    optimiser = torch.optim.Adam([weight, bias], lr=0.01)
    for _ in range(100):
        optimiser.zero_grad()
        torch.nn.functional.cross_entropy(x @ weight.T + bias, y, classes).backward()
        optimiser.step()
    ours = method.refit(head, data, Context()).head
    np.testing.assert_allclose(ours.weight, weight.detach(), atol=1e-6)


@pytest.mark.parametrize("k", [0, -1, 2.5, "many", "3,", 101, None])
def test_a_bad_k_is_refused(k):
    with pytest.raises(BadSetting, match="k, unless"):
        GaussianMixtures(k=k)
