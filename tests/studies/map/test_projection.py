import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.decomposition import PCA

from gda_core.errors import BadData
from gda_core.files import read_arrays, write_arrays
from gda_core.studies.map.neighbours import Neighbours
from gda_core.studies.map.projection import Projection, fit_pca, fit_umap, nearest


def cloud(count, width=6, seed=0):
    return np.random.default_rng(seed).normal(size=(count, width))


def torn_map(embeddings):
    """A stand-in for UMAP that tears the cloud in two along its first coordinate."""
    coordinates = embeddings[:, :2] + np.outer(embeddings[:, 0] > 0, (30, 0))
    return Projection("umap", embeddings, coordinates, np.arange(len(embeddings)), ("a", "b"))


def test_pca_equals_scikit_learn():
    embeddings, new = cloud(50) * np.arange(1, 7), cloud(5, seed=1)
    ours, theirs = fit_pca(embeddings), PCA(2).fit(embeddings)
    np.testing.assert_allclose(abs(ours.coordinates), abs(theirs.transform(embeddings)), atol=1e-9)
    np.testing.assert_allclose(abs(ours.place(new)[0]), abs(theirs.transform(new)), atol=1e-9)
    np.testing.assert_allclose(ours.place(embeddings)[0], ours.coordinates, atol=1e-9)
    assert f"{theirs.explained_variance_ratio_[0]:.0%}" in ours.axis_labels[0]


@given(st.integers(1, 300), st.integers(0, 99))
def test_placing_follows_the_plain_rule_whatever_else_is_placed(count, seed):
    projection, points = torn_map(cloud(count, seed=seed)), cloud(21, seed=seed + 100)
    placed, distances = projection.place(points)
    for point, at, distance in zip(points, placed, distances, strict=True):
        rows, gaps = nearest(projection.embeddings, point, 5)
        anchors = projection.coordinates[rows]
        near = np.linalg.norm(anchors - anchors[0], axis=1) <= 0.05 * projection.diagonal
        np.testing.assert_allclose(at, np.average(anchors[near], 0, gaps[near] ** -2))
        assert distance == pytest.approx(gaps[0])
    assert np.array_equal(projection.place(points[7])[0], placed[7:8])


def test_a_real_point_is_placed_on_itself_and_no_points_are_no_trouble():
    projection = torn_map(cloud(40) + np.array([0, 0, 0, 0, 0, 1e4]))
    placed, distances = projection.place(projection.embeddings)
    np.testing.assert_allclose(placed, projection.coordinates)
    assert not distances.any()
    assert projection.place(np.empty((0, 6)))[0].shape == (0, 2)


@pytest.mark.parametrize(("count", "width"), [(1, 4), (2, 1), (3, 4), (5, 4)])
def test_a_tiny_set_falls_back_to_labelled_pca(count, width):
    projection = fit_umap(cloud(count, width))
    assert projection.kind == "pca"
    assert f"found {count}" in projection.notice
    assert projection.coordinates.shape == (count, 2)
    assert np.isfinite(projection.coordinates).all()


def test_copies_up_to_round_off_share_one_position():
    shapes = cloud(3) * np.array([[1e-3], [1], [1e4]])
    projection = fit_umap((np.tile(shapes, (20, 1)) * (1 + 3e-7 * cloud(60))).astype(np.float32))
    assert projection.kind == "pca"
    assert len(np.unique(projection.coordinates, axis=0)) == 3
    assert projection.copies.tolist() == [20] * 60
    assert projection.originals.tolist() == [0, 1, 2] * 20


@pytest.mark.parametrize("embeddings", [np.empty((0, 3)), np.array([[1, np.nan]]), np.ones(3)])
def test_unusable_embeddings_are_refused(embeddings):
    with pytest.raises(BadData):
        fit_pca(embeddings)


@pytest.mark.parametrize("fit", [fit_umap, torn_map])
def test_a_stored_map_places_points_as_before(fit, tmp_path):
    before = fit(cloud(8))
    write_arrays(tmp_path / "map.npz", before.to_arrays())
    after = Projection.from_arrays(read_arrays(tmp_path / "map.npz"))
    for name in ("kind", "axis_labels", "notice"):
        assert getattr(after, name) == getattr(before, name)
    assert np.array_equal(after.place(cloud(4, seed=1))[0], before.place(cloud(4, seed=1))[0])


def test_pca_maps_do_not_import_umap():
    code = "import sys, gda_core.studies.map.projection as p; p.fit_umap([[1.0], [2.0]]);"
    result = subprocess.run([sys.executable, "-c", code + "sys.exit('numba' in sys.modules)"])
    assert result.returncode == 0


def test_a_place_stands_for_the_point_in_the_plane_or_between_the_real_ones_there():
    embeddings, places = cloud(300, 2) @ cloud(2, seed=1) + 5, 0.5 * cloud(20, 2, seed=2)
    pca = fit_pca(embeddings)
    np.testing.assert_allclose(pca.lift(pca.coordinates), embeddings, atol=1e-9)
    np.testing.assert_allclose(pca.place(pca.lift(places))[0], places, atol=1e-9)

    umap = torn_map(cloud(300))
    np.testing.assert_allclose(umap.lift(umap.coordinates), umap.embeddings)
    for place, lifted in zip(places - (2, 0), umap.lift(places - (2, 0)), strict=True):
        rows, gaps = nearest(umap.coordinates, place, 5)
        np.testing.assert_allclose(lifted, np.average(umap.embeddings[rows], 0, gaps**-2))


@pytest.mark.parametrize("is_large", [False, True])
@pytest.mark.parametrize(("rank", "width"), [(3, 32), (32, 32), (3, 90), (40, 90)])
@pytest.mark.parametrize("count", [1, 5, 20])
def test_every_search_finds_the_neighbours_of_a_plain_sort(
    monkeypatch, is_large, rank, width, count
):
    if is_large:
        monkeypatch.setattr("gda_core.studies.map.neighbours._MOST_PAIRS", 0)
    flat = cloud(rank, width=width, seed=2)
    real, new = (cloud(n, rank, n) @ flat + 1e-4 * cloud(n, width, n + 1) for n in (400, 50))
    for point, *ours in zip(new, *Neighbours(real).of(new, count), strict=True):
        np.testing.assert_allclose(ours, nearest(real, point, count), atol=1e-9)
    assert Neighbours(real).of(real, count)[1][:, 0].max() == 0
