"""Each lesson's stated point, at the size at which it is taught."""

from dataclasses import replace

import numpy as np
import pytest

from gda_core.methods.embedding.gmm import GaussianMixtures
from gda_core.methods.shift.aia import AIA
from gda_core.plotting.export import render
from gda_core.runs.derived import with_refit
from gda_core.runs.store import Store
from gda_core.studies import lessons
from gda_core.studies.lessons import GAME, MATERIALS, MOTIF, NETWORK, REPEATS, SHIFTS, Course
from gda_core.studies.lessons.dropped import COPIES, Dropped
from gda_core.studies.lessons.network import node_states
from gda_core.studies.lessons.scenes.em import _members, em_steps_of
from gda_core.studies.lessons.scenes.rivals import rival_findings
from gda_core.studies.lessons.shifted import RATES
from tests.pages import open_page, text_of

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    found = Course.open(Store(tmp_path_factory.mktemp("lessons")))
    NETWORK.compute(found)
    return found


@pytest.mark.parametrize("name", [name for name, one in MATERIALS.items() if one.linked])
def test_what_ships_is_what_today_would_compute(course, name):
    """If not, run `gda prepare --record`."""
    assert MATERIALS[name].packaged(course) is not None
    assert MATERIALS[name].packaged(replace(course, size_name="small")) is None


def test_a_revision_withdraws_what_ships(course, monkeypatch):
    monkeypatch.setattr(AIA, "revision", AIA.revision + 1)
    assert not GAME.ready(course)
    assert SHIFTS.ready(course)


@pytest.mark.parametrize(
    "choices", [{}, {"lesson5.part": "dropping"}, {"lesson5.part": "helps"}, {"lesson": 6}]
)
def test_the_slow_lessons_train_nothing_on_an_empty_store(store, choices):
    assert "What to notice" in text_of(open_page("lessons", **{"lesson": 5} | choices))
    assert store.runs() == ([], {})


def test_1_each_round_tells_more_nodes_apart(course):
    for graph in lessons.small_graphs(course):
        counts = [len(np.unique(one.round(3), axis=0)) for one in node_states(course, graph)]
        assert counts[0] < counts[1] <= counts[2]


@pytest.mark.parametrize("material", [NETWORK, MOTIF], ids=["demo", "Motif"])
def test_1_training_moves_the_classes_apart(course, material):
    apart = material.arrays(course)["separation"]
    assert (apart[-1] > apart[0]).all()


def test_2_em_climbs_and_the_closest_fit_is_not_the_best(course):
    for start in range(lessons.STARTS):
        assert (np.diff(em_steps_of(course, 5, start)[1]) > -1e-3).all()
    table = lessons.sizes_scene(course, 5, 0).figure.table
    assert table["training"].idxmin() == 1
    assert table["training"].idxmax() > table["validation"].idxmax()


def test_2_no_held_out_point_is_a_training_point(course):
    train, validation = (course.run.embeddings[part] for part in _members(course))
    assert len(validation)
    assert not (validation[:, None] == train).all(axis=2).any()


def test_3_only_the_head_changes_and_the_samples_change_little(course):
    method = GaussianMixtures(k=5)
    run, control = (with_refit(course.run, one) for one in (method, method.as_control()))
    np.testing.assert_array_equal(run.embeddings, course.run.embeddings)
    assert not np.array_equal(run.probabilities, control.probabilities)
    assert np.mean(run.probabilities.argmax(axis=1) != control.probabilities.argmax(axis=1)) < 0.05


def test_4_the_prediction_is_the_first_slope_and_holds_best_for_a_light_sample(course):
    """For a heavy sample, even the sign can differ. That depends on the network."""
    for label in (0, 1):
        dropped = Dropped(course.run, label, lessons.telling_place(course.run, 1 - label))
        predicted = dropped.predicted(dropped.place[None])[0] * np.array(COPIES[1:])
        shares = (dropped.real[1:] / predicted)[np.array(COPIES[1:]) <= 1]
        assert (np.diff(np.abs(shares - 1)) > 0).all()
        assert shares[0] == pytest.approx(1, abs=0.3)


def test_4_opens_where_the_prediction_holds(course):
    dropped = Dropped(course.run, 0, lessons.telling_place(course.run, 0))
    (predicted,) = dropped.predicted(dropped.place[None])
    assert dropped.real[COPIES.index(1.0)] == pytest.approx(predicted, rel=0.2)
    assert abs(predicted) > 1e-3


def test_6_the_attack_goes_for_the_motif_and_the_shield_turns_half_of_that_back(course):
    for (motif, base), (shielded, _) in MATERIALS["game"].arrays(course)["removed"][:-1]:
        assert motif > 2 * max(base, shielded)


def test_5_both_shifts_cost_accuracy_and_gcs_sees_only_one(course):
    correlation, covariate = (SHIFTS.arrays(course)[kind] for kind in ("correlation", "covariate"))
    for inside, outside, _, free in (correlation, covariate):
        assert outside < inside - 0.03
        assert free < 0.05
    assert correlation[2] < 0.05
    assert covariate[2] > 0.3


def test_5_dropping_hurts_less_where_the_motif_is_spared(course):
    intact, _, right, spared = SHIFTS.arrays(course)["dropping"][RATES > 0].T
    assert (np.diff(intact) <= 0).all()
    assert (spared > right).all()


def test_5_dropedge_helps_only_where_the_test_graphs_differ(course):
    usual, damaged, shifted = rival_findings(course)
    assert usual.word != "better"
    assert (damaged.word, shifted.word) == ("better", "better")
    assert b"DropEdge" in render(lessons.rivals_scene(course).figure, "svg")


def test_6_a_higher_price_makes_a_gentler_attack_and_the_shield_spares_the_motif(course):
    table = lessons.game_scene(course, 2.0).figure.table
    for name in ("transport_cost", "extra_loss", "motif_damage"):
        assert (table[name].diff().dropna() < 0).all(), name
    assert (table["motif_damage"] < table["damage_without_shield"] / 2).all()
    assert (table["gcs"] > table["gcs_without_shift"] + 0.1).iloc[:2].all()


def test_7_single_folds_show_differences_that_ten_do_not_bear_out(course):
    REPEATS["folds"].compute(course)
    scene = lessons.gain_scene(course, "folds", 10)
    assert np.abs(scene.figure.panels[1].layers[1].x).max() > 4
    assert next(iter(scene.notices)) in ("The finding: inconclusive", "The finding: no gain")
