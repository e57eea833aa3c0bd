"""What the ellipses hold, and where a dragged one is drawn."""

from dataclasses import replace

import numpy as np
import pytest
from matplotlib import patches

import gda_core as gda
from gda_core.methods.embedding.mixture import Mixture
from gda_core.studies.map.ellipse_table import ellipses
from gda_core.studies.map.ellipses import RADIUS, mean_at, mixture_ellipses, tear_notice
from gda_core.studies.map.projection import MapSettings, fit_pca
from gda_core.studies.map.saved_views import save_with_view
from gda_core.studies.map.stored_maps import umap
from gda_core.studies.map.view import MapView
from tests.studies.map.test_projection import cloud, torn_map

pytestmark = pytest.mark.slow


def inside(row, places):
    patch = patches.Ellipse((row.x, row.y), row.width, row.height, angle=row.angle)
    return np.linalg.norm(patch.get_patch_transform().inverted().transform(places), axis=1) <= 1


def moved(mixture, component, mean):
    means = mixture.means.copy()
    means[component] = mean
    return replace(mixture, means=means)


def check_coverage(run, store):
    projection = umap(store, run.embeddings, MapSettings())
    for k in range(1, 21):
        tuned = gda.tune(run, k=k, head_epochs=1)
        table, samples = ellipses(tuned), tuned.samples
        places = projection.place(samples.points)[0]
        for label, mixture in tuned.mixtures.items():
            rows, own = table[table.label == run.classes[label]], samples.labels == label
            assert rows.component.tolist() == list(range(len(mixture)))
            held = np.column_stack([inside(row, places[own]) for row in rows.itertuples()])
            in_own = held[np.arange(own.sum()), samples.components[own]].mean()
            assert 0.70 <= in_own <= held.any(axis=1).mean() <= 0.95, (k, label)


def test_ellipses_on_mutag_hold_most_samples_follow_a_drag_and_keep_a_saved_map(store, monkeypatch):
    monkeypatch.delenv("GDA_DATA", raising=False)
    pytest.importorskip("grakel")
    run = gda.run("MUTAG", "gmm", backbone="gin", epochs=60)
    check_coverage(run, store)

    projection, mixture = umap(store, run.embeddings, MapSettings()), run.mixtures[0]
    misses = [
        mixture_ellipses(projection, moved(mixture, c, mean_at(projection, mixture, c, goal)))[
            c
        ].centre
        - goal
        for goal in (other.centre for other in mixture_ellipses(projection, run.mixtures[1]))
        for c in range(len(mixture))
    ]
    assert np.median(np.linalg.norm(misses, axis=1)) < 0.02 * projection.diagonal

    before = ellipses(run)
    save_with_view(run, MapView(neighbours=15, min_distance=0.6), store)
    assert ellipses(run.id).equals(ellipses(run, neighbours=15, min_distance=0.6))
    assert not ellipses(run.id).equals(before)


@pytest.mark.parametrize("name", ["PROTEINS", "IMDB-BINARY"])
def test_ellipses_on_the_benchmarks_hold_most_samples(name, store, benchmark_data):
    check_coverage(gda.run(name, "none", epochs=40), store)


def test_a_pca_ellipse_is_the_contour_of_the_projected_gaussian_and_moves_exactly():
    projection, root, mean = fit_pca(cloud(30)), cloud(6, seed=1), cloud(1, seed=2)
    mixture = Mixture(np.ones(1), mean, (root.T @ root)[None])
    (ellipse,) = mixture_ellipses(projection, mixture)
    draws = projection.place(mean + cloud(40_000, seed=3) @ root)[0]
    offsets = ellipse.outline - draws.mean(axis=0)
    radii = np.sqrt((offsets @ np.linalg.inv(np.cov(draws.T)) * offsets).sum(axis=1))
    np.testing.assert_allclose(radii, RADIUS, rtol=0.02)
    assert np.array_equal(ellipse.contains(draws), inside(ellipse, draws))

    new_mean = mean_at(projection, mixture, 0, np.array([7.0, -3.0]))
    (dragged,) = mixture_ellipses(projection, moved(mixture, 0, new_mean))
    np.testing.assert_allclose([*dragged.centre, dragged.width], [7, -3, ellipse.width])
    assert np.linalg.norm(new_mean - mean) == pytest.approx(np.hypot(*(ellipse.centre - (7, -3))))


def test_a_torn_component_is_reported_and_one_on_a_point_stays_visible():
    projection = torn_map(cloud(400, 2))
    means = np.array([[0.0, 0.0], [1.5, 0.0], [-1.0, 1.0]])
    spreads = np.array([0.3, 0.3, 0.0])[:, None, None] * np.eye(2)
    torn, whole, point = mixture_ellipses(projection, Mixture(np.ones(3) / 3, means, spreads))
    assert torn.width > 30 > 4 > whole.width > point.height > 0.01 * projection.diagonal
    assert "tears one component" in tear_notice([torn, whole, point])
    assert tear_notice([whole, point]) == ""
