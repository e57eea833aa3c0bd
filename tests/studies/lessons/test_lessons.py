"""The lessons' numbers, against the engine's own, and their pages without a browser."""

import json
from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import multivariate_normal

import gda_core as gda
from gda_core.cli import main
from gda_core.data.catalog import BUILT_IN
from gda_core.methods.embedding.gmm import GaussianMixtures
from gda_core.plotting.export import render
from gda_core.runs.store import Store
from gda_core.studies.compare import amount
from gda_core.studies.lessons import Preparation
from gda_core.studies.lessons.course import Course
from gda_core.studies.lessons.dropped import COPIES, Dropped
from gda_core.studies.lessons.materials import MATERIALS, NETWORK, REPEATS, SHIFTS
from gda_core.studies.lessons.network import node_states, separation
from gda_core.studies.lessons.scenes.em import em_scene, first_guess
from gda_core.studies.lessons.scenes.four_steps import steps_scene
from gda_core.studies.lessons.scenes.influence import influence_scene
from gda_core.studies.lessons.scenes.real_gain import gain_scene
from gda_core.studies.lessons.scenes.shifts import dropping_scene
from gda_core.studies.lessons.shifted import RATES
from gda_core.studies.map.projection import fit_pca
from gda_ui import services
from gda_ui.lessons.page import LESSONS
from gda_ui.widgets import escaped
from tests.pages import open_page, press, text_of

pytestmark = pytest.mark.slow

SMALL = {"lesson.size": "small"}
PREPARE = ["prepare", "--size", "small", "--no-umap", "--json"]


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    """Prepared by the command, with no GDA_DATA and no network."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GDA_DATA", "")
        patch.setattr("gda_core.studies.shift.gcs.FEWEST_STEPS", 1)  # No test here reads a GCS.
        patch.setenv("GDA_HOME", str(tmp_path_factory.mktemp("lessons")))
        with pytest.raises(SystemExit, match="0"):
            main(PREPARE)
        yield Course.open(Store.default(), "small")


def test_preparing_again_computes_nothing_but_what_is_damaged(course, capsys):
    Preparation(NETWORK.name, course).path(course.store).write_text("cut short")
    with pytest.raises(SystemExit, match="0"):
        main(PREPARE)
    report = json.loads(capsys.readouterr().out)
    assert report["data"] == "MUTAG"
    assert [step["cached"] for step in report["steps"]] == [False] + [True] * (len(MATERIALS) - 1)
    assert NETWORK.ready(course)


def test_an_unknown_size_is_refused(capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["prepare", "--size", "huge"])
    assert "full, small" in capsys.readouterr().err


def test_the_mean_of_the_node_states_is_the_embedding(course):
    for graph in (0, 115):
        states = node_states(course, graph)
        assert [one.shape[1] for one in states] == [7, 32, 32]
        np.testing.assert_allclose(states[-1].mean(axis=0), course.run.embeddings[graph], atol=1e-4)


def test_the_epochs_end_at_the_stored_run(course):
    run, found = course.run, NETWORK.arrays(course)
    assert found["epochs"][[0, -1]].tolist() == [0, run.history.best_epoch]
    places = fit_pca(run.embeddings).coordinates
    places -= places.mean(axis=0)
    places /= np.sqrt(places.var(axis=0).sum())
    np.testing.assert_allclose(found["places"][-1], places[found["graphs"]], atol=1e-6)


def test_separation_is_the_variance_that_the_labels_explain():
    rng = np.random.default_rng(0)
    labels = rng.integers(2, size=50)
    points = rng.normal(size=(50, 1)) + labels[:, None]
    assert separation(points, labels) == pytest.approx(np.corrcoef(points[:, 0], labels)[0, 1] ** 2)
    assert separation(np.ones((50, 3)), labels) == 0


@pytest.mark.parametrize("k", [1, 4, 12])
def test_the_steps_of_em_are_those_of_the_mixture_page(course, k):
    last, guess = em_scene(course, k, 3).figure, first_guess(course, 3)
    tuned = gda.tune(course.run, k=k, edits=[guess, ("em", guess.label, len(last.table) - 1)])
    whole, train = tuned.mixtures[guess.label], tuned.embedded("train")
    points = train.points[train.labels == guess.label]
    parts = zip(whole.weights, whole.means, whole.covariances, strict=True)
    plain = np.log(sum(w * multivariate_normal(m, c).pdf(points) for w, m, c in parts)).mean()
    assert last.table["log_likelihood"].iloc[-1] == pytest.approx(plain)
    ellipses = gda.ellipses(tuned, projection="pca").groupby("label", sort=False)
    centres = [layer.shapes[0].mean(axis=0) for layer in last.panels[0].layers[:-1]]
    np.testing.assert_allclose(centres, list(ellipses)[guess.label][1][["x", "y"]], atol=1e-9)


def test_the_predicted_effect_is_the_slope_of_the_real_one(course, monkeypatch):
    monkeypatch.setattr("gda_core.studies.lessons.dropped.COPIES", (0.0, 1e-4))
    for label in (0, 1):
        dropped = Dropped(course.run, label, course.plane.box.mean(axis=0))
        slope = dropped.predicted(dropped.place[None])[0]
        assert dropped.real / 1e-4 == pytest.approx([0, slope], rel=0.02, abs=1e-7)


def test_the_real_effect_is_shown_only_on_request_and_exports(course):
    hidden, shown = (influence_scene(course.run, 1, 0.0, 0.0, a).picture for a in (False, True))
    assert list(hidden.table) == ["weight", "predicted_change"]
    assert shown.table["real_change"].count() == len(COPIES)
    assert b"<image" in render(shown, "svg")


def test_without_samples_the_fourth_step_is_its_control(course):
    scene = steps_scene(course, GaussianMixtures(samples=0))
    control, after = scene.picture.frames[-1].figure.panels[1].layers[-2:]
    np.testing.assert_array_equal(control.ends, after.ends)
    assert "change 0 of 188" in scene.notices["Judge samples against the refit"]


@pytest.mark.parametrize("over", ["folds", "seeds"])
def test_the_finding_is_that_of_the_compare_command(course, over):
    repeats = {"folds": 1, "seeds": 1} | {over: 3}
    finding = gda.compare("MUTAG", "gmm", backbone="gin", epochs=20, **repeats).rows[-1].finding
    notices = gain_scene(course, over, 3).notices
    assert amount(finding) in notices[f"The finding: {finding.label}"]
    assert "no interval" in gain_scene(course, over, 2).notices["The finding: inconclusive"]


@pytest.mark.parametrize("number", LESSONS)
def test_a_prepared_lesson_survives_a_mangled_link_and_starts_no_job(course, number):
    names = ("k", "x", "frame", "graph_frame", "graph", "part", "count", "label", "gamma", "rate")
    mangled = {f"lesson{number}.{name}": "-1e999" for name in names} | {"lesson3.frame": "9" * 99}
    app = open_page("lessons", lesson=number, depth=7, present=1, **SMALL, **mangled)
    assert not app.error
    assert "What to notice" in text_of(app)
    assert not services.training_pool.jobs(course.store)
    if number == "1":  # Its map would ask for UMAP.
        return
    app = press(app, "Open in the full tool")
    assert app.title[0].value != "Lessons"
    assert not app.error
    assert not [b for b in app.button if b.label.startswith(("Train", "Run")) and not b.disabled]
    assert not services.training_pool.jobs(course.store)
    assert "present" in app.query_params
    assert "depth" not in app.query_params


def test_a_motif_survives_dropping_as_often_as_chance_says(course):
    intact, other, right, spared = SHIFTS.arrays(course)["dropping"].T
    kept = 1 - RATES
    assert intact == pytest.approx((2 * kept**6 + kept**5) / 3, abs=0.08)
    assert other == pytest.approx(RATES * kept**5 / 3, abs=0.025)
    assert (intact[0], right[0]) == (1, spared[0])
    texts = [
        layer.text for layer in dropping_scene(course, 1).picture.layers() if hasattr(layer, "text")
    ]
    assert ["Now a cycle!"] in texts


def test_lesson_4s_sample_goes_along_into_the_full_tool(course):
    placed = {
        "lesson4.x": "0.25",
        "lesson4.y": "-0.5",
        "lesson4.label": "1",
        "lesson4.refit": "true",
    }
    app = open_page("lessons", lesson=4, **SMALL, **placed)
    app = press(app, "Open in the full tool")
    assert app.title[0].value == "Influence"
    for sentence in influence_scene(course.run, 1, 0.25, -0.5, True).notices.values():
        assert escaped(sentence) in text_of(app)


def test_without_mutag_the_lessons_are_taught_on_chembl(course, monkeypatch, tmp_path):
    monkeypatch.setitem(BUILT_IN, "MUTAG", replace(BUILT_IN["MUTAG"], packaged=""))
    monkeypatch.setenv("GDA_HOME", str(tmp_path))
    NETWORK.compute(chembl := Course.open(Store.default(), "small"))
    REPEATS["folds"].compute(chembl)
    states = node_states(chembl, 0)
    np.testing.assert_allclose(states[-1].mean(axis=0), chembl.run.embeddings[0], atol=1e-4)
    for number in "12347":
        app = open_page("lessons", lesson=number, **SMALL)
        assert not app.error
        assert "What to notice" in text_of(app)
    assert {run.data for run in Store.default().runs()[0]} == {"ChEMBL"}
