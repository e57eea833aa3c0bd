from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import balanced_accuracy_score

import gda_core as gda
from gda_core.methods.embedding.edits import read_edits
from gda_core.runs.store import Store
from gda_core.studies.map import saved_view, score_notes, score_table
from gda_ui import services
from tests.graphs import easy_set
from tests.pages import gesture, key_of, live_view, open_page, press, rerun, side_of, text_of
from tests.stored_runs import assert_same_results

pytestmark = pytest.mark.slow


def test_a_rare_class_trains_again_and_is_scored_beside_class_weights(store):
    app = open_page("mixture", run=gda.run(easy_set(), "none", epochs=3).id, projection="pca")
    assert "Class weights" not in side_of(app)
    rare = gda.run(easy_set(), "none", epochs=3, rare=0.2)
    app.selectbox(key="choice-rare").select(0.2)
    assert (rerun(app).query_params["run"], app.toggle(key=key_of(app, "balance")).value) == (
        rare.id,
        True,
    )
    assert services.training_pool.jobs(store) == []

    held = np.setdiff1d(np.arange(60), np.concatenate([rare.split.train, rare.split.test]))
    assert len(held) > len(rare.split.validation)
    for title, run in (
        ("Class weights (control)", gda.tune(rare, "class-weights")),
        ("With samples", gda.tune(rare, balance=True)),
    ):
        score = balanced_accuracy_score(run.labels[held], run.probabilities[held].argmax(axis=1))
        assert f"{title} | {score:.1%} |" in side_of(app)


def test_the_note_under_a_rare_class_judges_the_graphs_of_the_table(store):
    """Its one validation graph is missed, but those that were left out are found."""
    run = gda.run(easy_set(), "none", epochs=30, rare=0.2)
    rare = np.bincount(run.labels[run.split.train]).argmin()
    embeddings, on = run.embeddings.copy(), run.split.validation
    embeddings[on] = embeddings[run.labels != rare][0]
    missed = replace(run, encoder=replace(run.trained, embeddings=embeddings))
    missed = gda.tune(missed, "class-weights")
    assert any("(50.0%) is no better" in notice for notice in missed.notices)
    assert float(score_table(missed).rows[-1][1].rstrip("%")) > 75
    assert not any("no better" in note for note in score_notes(missed, easy_set()))


def test_edits_are_in_the_link_the_saved_run_and_its_bundle_but_not_in_a_comparison(
    store, tmp_path
):
    run = gda.run(easy_set(), "none", epochs=3)
    app = open_page("mixture", run=run.id, projection="pca", k=2)
    for reported in (("move", 101, 0.01, 0.0), ("weight", 0.3), ("weight", 0.4), ("split",)):
        gesture(app, *reported)
    assert "Component 1 of" in side_of(app)
    link = dict(app.query_params)
    assert [edit.kind for edit in read_edits(link["edits"])] == ["move", "weight", "split"]
    tuned = gda.tune(run, k=2, edits=link["edits"])
    moved = gda.tune(run, k=2, edits=read_edits(link["edits"])[:1])
    centre = gda.ellipses(moved, projection="pca").iloc[3][["x", "y"]].tolist()
    assert centre == pytest.approx([0.01, 0.0], abs=1e-3)

    press(open_page("mixture", **link), "Save")
    other = Store(tmp_path / "other")
    gda.export_bundle(tuned.id, tmp_path / "run.gda")
    assert_same_results(gda.import_bundle(tmp_path / "run.gda", store=other), tuned)

    saved = open_page("mixture", run=tuned.id, projection="pca")
    assert side_of(saved) == side_of(gesture(app, "select", None))
    assert "by hand" not in side_of(gesture(saved, "reset"))
    assert "by hand" in side_of(gesture(saved, "undo"))
    assert len(read_edits(gesture(saved, "undo").query_params["edits"])) == 2

    gesture(app, "compare")
    assert app.title[0].value == "Compare"
    assert (app.query_params["gmm.k"], "gmm.edits" in app.query_params) == ("2", False)
    assert "edits" not in text_of(app)


def test_edits_go_with_their_fit_and_bad_ones_in_a_link_are_ignored(store):
    run = gda.run(easy_set(), "none", epochs=3)
    app = open_page("mixture", run=run.id, projection="pca", edits="split_0_0")
    app.button_group(key="choice-covariance").set_value("diag")
    assert "edits" not in rerun(app).query_params
    url = gesture(app, "undo").query_params
    assert (url["edits"], "covariance" in url) == ("split_0_0", False)
    other = gda.run(easy_set(), "none", epochs=4)
    assert "edits" not in open_page("mixture", **dict(url) | {"run": other.id}).query_params

    for text in ("split_0_77", "move_0_0_1", "<b>", "em_0_99999", "split_9_0"):
        app = open_page("mixture", run=run.id, projection="pca", edits=text)
        assert "ignored" in app.toast[0].value
        assert "edits" not in app.query_params
    app = open_page("mixture", run=run.id, projection="pca", k=1, **{"map.component": 0})
    assert "only component" in live_view(gesture(app, "delete"), "map")[1]["notice"]


def test_controls_without_an_effect_are_disabled(store):
    run = gda.run(easy_set(), "none", epochs=3)
    for url, off in (({}, False), ({"samples": 0, "head": "converged"}, True)):
        app = open_page("mixture", run=run.id, projection="pca", **url)
        (redraw,) = (button for button in app.button if button.label == "Resample")
        others = app.slider(key="choice-keep"), app.number_input(key="choice-head_epochs")
        assert [one.disabled for one in (redraw, *others)] == [off] * 3
        assert app.slider(key="choice-neighbours").disabled


def test_the_address_holds_the_chosen_point_and_a_bad_one_is_ignored(store):
    run = gda.run(easy_set(), "none", epochs=3)
    for text, shown in (("17", True), ("60", False), ("-1", False), ("9" * 5000, False)):
        app = open_page("mixture", run=run.id, projection="pca", **{"map.graph": text})
        assert ("Predicted" in text_of(app)) == shown
        assert ("Graph 17" in text_of(app)) == shown


def test_decision_regions_are_saved_with_the_view(store):
    run = gda.run(easy_set(), epochs=3)
    app = open_page("mixture", run=run.id, projection="pca")
    app.toggle(key="choice-regions").set_value(True)
    assert "slice of the embedding space" in text_of(press(rerun(app), "Save"))
    assert saved_view(run.id, store).regions
