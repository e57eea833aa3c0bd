import numpy as np
from sklearn.metrics import balanced_accuracy_score

import gda_core as gda
from gda_core.studies.map import saved_view
from gda_ui import services
from tests.graphs import easy_set
from tests.pages import open_page, press, rerun, text_of


def test_a_rare_class_trains_again_and_is_scored_beside_class_weights(store):
    app = open_page("mixture", run=gda.run(easy_set(), "none", epochs=3).id, projection="pca")
    assert "Class weights" not in text_of(app)
    rare = gda.run(easy_set(), "none", epochs=3, rare=0.2)
    app.selectbox(key="choice-rare").select(0.2)
    assert (rerun(app).query_params["run"], app.toggle(key="choice-balance").value) == (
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
        assert f"| {title} | **{score:.1%}** |" in text_of(app)


def test_controls_without_an_effect_are_disabled(store):
    run = gda.run(easy_set(), "none", epochs=3)
    for url, off in (({}, False), ({"samples": 0, "head": "converged"}, True)):
        app = open_page("mixture", run=run.id, projection="pca", **url)
        (redraw,) = (button for button in app.button if button.label == "Redraw")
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
