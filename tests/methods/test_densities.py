"""The densities that can stand in for the Gaussian mixture."""

import numpy as np
import pytest
from scipy.stats import spearmanr

from gda_core.data.task import Classification
from gda_core.errors import Cancelled
from gda_core.methods.base import Embedded, EmbeddedData
from gda_core.methods.embedding.copula import Copula
from gda_core.methods.embedding.gan import Adversarial
from gda_core.methods.embedding.kde import KernelDensity
from gda_core.methods.embedding.mixture import COVARIANCES
from gda_core.methods.embedding.vbgmm import VariationalMixtures
from gda_core.training.context import Context

pytestmark = pytest.mark.slow


def embedded(*classes):
    labels = np.repeat(np.arange(len(classes)), [len(points) for points in classes])
    part = Embedded(np.vstack(classes).astype(float), labels)
    return EmbeddedData(part, part, Classification(tuple("abcd"[: len(classes)])))


def drawn(method, data, label=0, count=4000):
    return method.fit_density(data, Context()).sample(label, count, np.random.default_rng(1))[0]


@pytest.mark.parametrize(
    "method",
    [VariationalMixtures(), KernelDensity(), Copula(), Adversarial()],
    ids=lambda m: m.name,
)
def test_samples_have_their_own_class_mean_and_covariance(method):
    rng = np.random.default_rng(0)
    shapes = np.array([[[1, 0.8, 0], [0, 0.6, 0]], [[0.6, -0.8, 0], [0, 0.6, 0]]])
    classes = [rng.normal(size=(500, 2)) @ shape + 5 * c for c, shape in enumerate(shapes)]
    density = method.fit_density(embedded(*classes), Context())
    for label, points in enumerate(classes):
        samples = density.sample(label, 4000, rng)[0]
        np.testing.assert_allclose(samples.mean(axis=0), points.mean(axis=0), atol=0.15)
        np.testing.assert_allclose(np.cov(samples.T), np.cov(points.T), atol=0.25)


@pytest.mark.parametrize(
    "method",
    [
        *(VariationalMixtures(covariance=form) for form in COVARIANCES),
        *(KernelDensity(), Copula(), Adversarial(steps=20)),
    ],
    ids=lambda method: f"{method.name}{method.changed()}",
)
def test_degenerate_classes_give_finite_samples_in_the_number_asked(method):
    rng = np.random.default_rng(0)
    wide = rng.random((40, 2)) @ rng.random((2, 8)) * rng.choice([1, 2000], (40, 1))
    data = embedded(wide, wide[:3], wide[:1], np.tile(wide[0], (12, 1)))
    density = method.fit_density(data, Context())
    for label in range(4):
        for count in (0, 7):
            points, components = density.sample(label, count, rng)
            assert (points.shape, components.shape) == ((count, 8), (count,))
            assert np.isfinite(points).all()


def test_the_variational_mixture_says_how_many_components_it_needs():
    points = np.random.default_rng(0).normal(size=(200, 2)) + np.repeat([[0, 0], [12, 0]], 100, 0)
    density = VariationalMixtures(k=6).fit_density(embedded(points), Context())
    assert len(density.mixtures[0]) == 6
    assert "2 of 6 components keep" in density.notices[0]


def test_the_kernel_follows_the_scale_of_the_data_and_the_bandwidth():
    points = np.random.default_rng(0).normal(size=(30, 3))
    plain = drawn(KernelDensity(), embedded(points))
    np.testing.assert_allclose(drawn(KernelDensity(), embedded(points / 1000)), plain / 1000)
    narrow = drawn(KernelDensity(bandwidth=0.01), embedded(points))
    gaps = [np.linalg.norm(s[:, None] - points, axis=2).min(axis=1).max() for s in (narrow, plain)]
    assert 0 < gaps[0] < 0.05 < gaps[1]


def test_the_copula_keeps_marginals_and_rank_correlation():
    rng = np.random.default_rng(0)
    base = rng.normal(size=400)
    points = np.column_stack([np.exp(base), (base + rng.normal(size=400)).clip(0), np.full(400, 3)])
    samples, levels = drawn(Copula(), embedded(points)), [0.1, 0.3, 0.7, 0.9]
    np.testing.assert_allclose(
        *(np.quantile(p, levels, axis=0) for p in (samples, points)), rtol=0.1
    )
    np.testing.assert_allclose(*(spearmanr(p[:, :2])[0] for p in (samples, points)), atol=0.1)
    assert (samples[:, 2] == 3).all()
    assert ((points.min(axis=0) <= samples) & (samples <= points.max(axis=0))).all()


def test_the_gan_reports_progress_and_can_be_cancelled():
    def cancel(step):
        if step.done:
            raise Cancelled

    assert Adversarial.slow
    with pytest.raises(Cancelled):
        Adversarial().fit_density(embedded(np.eye(3)), Context(progress=cancel))
