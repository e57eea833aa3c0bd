from dataclasses import replace

import numpy as np
from scipy.stats import multivariate_normal

import gda_core as gda
from gda_core.methods.base import Embedded
from gda_core.methods.embedding.em import fit_mixture
from gda_core.studies.predict.calibration import least_familiar
from gda_core.studies.predict.reference import ClassDensity, held_out_densities
from tests.predicting import degree_model, degree_run


def blobs(count, seed):
    labels = np.arange(count) % 2
    return Embedded(
        np.random.default_rng(seed).normal(size=(count, 16)) + 6 * labels[:, None], labels
    )


def fit(on):
    return {c: fit_mixture(on.points[on.labels == c], 3, "full", 1e-3, 1.0, 0) for c in (0, 1)}


def test_the_score_is_the_likelier_class_density():
    mixtures, points = fit(blobs(400, 0)), blobs(6, 1).points
    densities = [
        sum(
            weight * multivariate_normal(mean, covariance).pdf(points)
            for weight, mean, covariance in zip(m.weights, m.means, m.covariances, strict=True)
        )
        for m in mixtures.values()
    ]
    np.testing.assert_allclose(
        ClassDensity(mixtures).log_density(points), np.log(np.max(densities, 0))
    )


def test_an_overfitted_mixture_does_not_flag_ordinary_points():
    train, fresh = blobs(200, 0), blobs(1000, 1).points
    density = ClassDensity(fit(train)).log_density
    threshold = least_familiar(held_out_densities(train, fit), 0)
    assert (density(fresh) < density(train.points).min()).mean() > 0.3
    assert (density(fresh) < threshold).mean() < 0.05
    assert (density(fresh + np.tile([8, -8], 8)) < threshold).all()


def test_test_graphs_do_not_move_the_threshold():
    run = degree_run()
    embeddings, labels = run.embeddings.copy(), run.labels.copy()
    embeddings[run.split.test] += 100
    labels[run.split.test] ^= 1
    changed = replace(run, labels=labels, encoder=replace(run.trained, embeddings=embeddings))
    assert gda.load_model(changed).calibration == degree_model().calibration
