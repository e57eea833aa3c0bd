import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.path import Path

from gda_core.data.task import Classification
from gda_core.models.head import Head
from gda_core.studies.map.plane import Plane
from gda_core.studies.map.projection import fit_pca


def plane_and_head(seed, classes, width=5):
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(30, width)) * rng.uniform(0.2, 3, width) + 1
    head = Head(
        rng.normal(size=(classes, width)),
        rng.normal(size=classes),
        Classification.numbered(classes),
    )
    return Plane(fit_pca(points)), head, rng


@given(st.integers(0, 10**6), st.integers(2, 5))
def test_a_place_lies_in_the_region_of_the_class_that_is_predicted_there(seed, classes):
    plane, head, rng = plane_and_head(seed, classes)
    places = rng.uniform(*plane.box, size=(50, 2))
    np.testing.assert_allclose(plane.projection.place(plane.lift(places))[0], places, atol=1e-9)
    predicted = head.probabilities(plane.lift(places)).argmax(axis=1)
    for label, corners in enumerate(plane.regions(head)):
        inside = Path(corners).contains_points(places) if len(corners) else np.zeros(50, bool)
        np.testing.assert_array_equal(inside, predicted == label)


@given(st.integers(0, 10**6), st.integers(2, 5))
def test_the_two_likeliest_classes_tie_along_the_boundary(seed, classes):
    plane, head, _ = plane_and_head(seed, classes)
    boundary = plane.boundary(head)
    assert len(boundary) >= sum(len(corners) > 0 for corners in plane.regions(head)) - 1
    ranked = np.sort(head.probabilities(plane.lift(boundary.mean(axis=1))), axis=1)
    assert ranked[:, -1] == pytest.approx(ranked[:, -2])


def test_a_slice_is_faithful_only_while_the_head_looks_along_it():
    plane, head, _ = plane_and_head(1, 2)
    basis, centre = plane.projection.basis, plane.lift(np.zeros((1, 2)))[0]
    along = head.weight @ basis @ basis.T
    across = head.weight - 0.99 * along
    assert plane.faithful(Head(along, -along @ centre, Classification.numbered(2))).all()
    assert not plane.faithful(Head(across, -across @ centre, Classification.numbered(2))).all()
