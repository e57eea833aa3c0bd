import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm

from gda_core.plotting.description import Note
from gda_core.studies.influence.density import Curve, density, density_panel, reach

scores = st.lists(
    st.sampled_from([0.0, 1e-300, -1e-9, 0.5, 1e12]) | st.floats(-100, 100), min_size=1, max_size=60
).map(np.array)


@given(scores)
def test_each_side_has_the_area_that_was_counted_there(scores):
    limit = reach(scores)
    x, y = density(scores, limit)
    seen, half = np.abs(scores) <= limit, len(x) // 2
    assert seen.mean() >= 0.9
    assert np.trapezoid(y[half:], x[half:]) == pytest.approx(np.mean(seen & (scores > 0)))
    assert np.trapezoid(y[:half], x[:half]) == pytest.approx(np.mean(seen & (scores <= 0)))


def test_a_normal_sample_gives_the_normal_density():
    x, y = density(norm.ppf(np.linspace(0, 1, 20_000)[1:-1], 0.3), 4)
    # Smoothing each side alone flattens the slope within a kernel's width of zero.
    assert (np.abs(y - norm.pdf(x, 0.3)) < np.where(np.abs(x) < 0.3, 0.025, 0.01)).all()


def test_outliers_leave_the_axis_alone_and_are_still_counted():
    panel = density_panel([Curve(np.array([0.01] * 70 + [0] * 8 + [-0.02] * 20 + [-1e9] * 2))])
    assert panel.x.range[1] < 0.03
    notes = {note.corner: note.text for note in panel.layers if isinstance(note, Note)}
    assert notes == {"top left": "← hurts\n22%", "top right": "helps →\n70%"}
