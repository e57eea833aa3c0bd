import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm

from gda_core.plotting.description import Note, Points
from gda_core.studies.influence.density import ScoreGroup, SignedLog, density, density_panel

scores = st.lists(
    st.sampled_from([0.0, 1e-300, -1e-9, 0.5, 1e12]) | st.floats(-100, 100), min_size=1, max_size=60
).map(np.array)


@given(scores)
def test_the_axis_holds_every_score_in_order_and_the_density_has_area_one(scores):
    scale = SignedLog.of(scores)
    steps, (_, y) = scale.steps(np.sort(scores)), density(scores, scale)
    assert np.abs(steps).max() < scale.reach <= 5.5
    assert (np.diff(steps) >= -1e-12).all()
    assert y.sum() * scale.reach / (len(y) // 2) == pytest.approx(1)


def test_each_tick_stands_where_its_score_is_drawn():
    scale = SignedLog.of(np.array([0.001, 0.001, -0.5, 3]))
    marks = scale.axis().marks
    ticks = np.array([float(text.replace("−", "-")) for text in marks.values()])
    assert ticks.tolist() == [-1, -0.01, 0, 0.01, 1]
    np.testing.assert_allclose(scale.steps(ticks), list(marks), atol=1e-12)


def test_log_normal_scores_give_the_normal_density():
    logarithms = norm.ppf(np.linspace(0, 1, 20_000)[1:-1], 2, 0.5)
    x, y = density(10**logarithms, SignedLog(0, 6.0))
    np.testing.assert_allclose(y, norm.pdf(x - 1, 2, 0.5), atol=0.02)


def test_a_rug_of_many_scores_keeps_the_largest_and_the_shares_count_all():
    scores = np.array([0.01] * 7000 + [0] * 800 + [-0.02] * 2198 + [-1e3] * 2)
    panel = density_panel([ScoreGroup(scores, ids=np.arange(10_000))])
    ids = np.concatenate([one.ids for one in panel.layers if isinstance(one, Points)])
    assert {9998, 9999} < set(ids)
    assert len(ids) <= 1500
    notes = {note.corner: note.text for note in panel.layers if isinstance(note, Note)}
    assert notes == {"top left": "← hurts\n22%", "top right": "helps →\n70%"}
