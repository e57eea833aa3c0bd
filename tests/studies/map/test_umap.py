"""The only tests that run UMAP itself, which compiles for some seconds."""

import sys
from types import ModuleType

import numba
import numpy as np
import pytest

from gda_core.studies.map.lean_umap import lean_umap
from gda_core.studies.map.projection import MapSettings, fit_pca, fit_umap, nearest, warm_umap

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module", autouse=True)
def warm():
    warm_umap()


def test_a_map_keeps_clusters_and_copies_together_and_repeats():
    rng = np.random.default_rng(0)
    labels = np.arange(90) % 3
    distinct = 1e-4 * (rng.normal(size=(90, 8)) + 12 * np.eye(8)[labels])
    embeddings = np.vstack([distinct, distinct[:10] * (1 + 1e-7)])
    projection = fit_umap(embeddings)
    at = projection.coordinates
    assert (projection.kind, projection.notice) == ("umap", "")
    assert np.array_equal(at[90:], at[:10])
    assert all((labels[nearest(at[:90], at[i], 5)[0]] == labels[i]).all() for i in range(90))
    assert np.array_equal(fit_umap(embeddings).coordinates, at)
    for change in ({"neighbours": 5}, {"min_distance": 0.3}):
        assert not np.allclose(fit_umap(embeddings, MapSettings(**change)).coordinates, at)


@pytest.mark.parametrize(
    "embeddings",
    [np.arange(12.0)[:, None], np.outer(np.arange(12.0), np.ones(4)), np.eye(10)],
    ids=["one column", "on a line", "equidistant"],
)
@pytest.mark.parametrize("settings", [MapSettings(2, 0.0), MapSettings(200, 1.0)], ids=str)
def test_degenerate_sets_get_a_finite_map_at_the_extreme_settings(embeddings, settings):
    projection = fit_umap(embeddings, settings)
    assert (projection.kind, projection.notice) == ("umap", "")
    assert np.isfinite(projection.coordinates).all()
    assert len(np.unique(projection.coordinates, axis=0)) == len(embeddings)


@pytest.mark.parametrize("value", [np.nan, 1.0], ids=["not finite", "one spot"])
def test_a_failed_layout_gives_pca_and_says_so(value, monkeypatch):
    with lean_umap() as umap:
        monkeypatch.setattr(umap.UMAP, "fit_transform", lambda _, x: np.full((len(x), 2), value))
    embeddings = np.eye(12) * np.arange(1, 13)
    projection = fit_umap(embeddings)
    assert "UMAP found no layout" in projection.notice
    assert np.array_equal(projection.coordinates, fit_pca(embeddings).coordinates)


def test_a_map_compiles_only_what_it_calls_and_leaves_a_programs_own_umap_alone(monkeypatch):
    theirs, njit = ModuleType("umap"), numba.njit
    monkeypatch.setitem(sys.modules, "umap", theirs)
    with lean_umap():
        ours = [m for name, m in sys.modules.items() if name.startswith(("umap", "pynndescent"))]
    functions = {f for m in ours for f in vars(m).values() if numba.extending.is_jitted(f)}
    assert 0 < sum(bool(f.signatures) for f in functions) < 15 < 300 < len(functions)
    assert fit_umap(np.eye(12) * np.arange(1, 13)).kind == "umap"
    assert (sys.modules["umap"], numba.njit) == (theirs, njit)
    assert "umap.layouts" not in sys.modules
