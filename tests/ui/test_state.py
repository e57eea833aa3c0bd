"""A setting acts only where the visitor can see it."""

import pytest

import gda_core as gda
from gda_core.runs.spec import GROUPS
from tests.pages import key_of, open_page, press, rerun, text_of, tick

pytestmark = pytest.mark.usefixtures("store")


def go(app, page):
    return rerun(app.switch_page(f"pages/{page}.py"))


def command(app):
    return app.code[-1].value


def test_a_methods_setting_stays_on_the_page_where_it_was_moved():
    app = open_page("augmenters")
    app.slider(key="choice-dropedge.rate").set_value(1.0)
    assert "DropEdge Rate = 1.0" in text_of(rerun(app))
    assert "rate" not in command(go(app, "compare"))
    for page in ("compare", "train"):
        assert "dropedge.rate" not in go(app, page).query_params
    assert go(app, "augmenters").slider(key=key_of(app, "dropedge.rate")).value == 1.0


def test_a_link_keeps_its_meaning_and_the_page_names_and_resets_its_settings():
    app = open_page("compare", **{"dropedge.rate": 0.4, "schedule": "cosine", "alpha": 1})
    assert "dropedge.rate=0.4" in command(app)
    assert "--schedule cosine" in command(app)
    (named,) = [line for line in text_of(app).splitlines() if line.startswith("**Changed")]
    assert named == "**Changed:** Schedule = cosine · DropEdge Rate = 0.4"
    press(app, "Reset")
    assert command(app) == command(open_page("compare"))
    assert "**Changed" not in text_of(app)


def test_a_page_that_ends_early_names_its_settings_too():
    assert "Epochs = 7" in text_of(open_page("mixture", epochs=7))


def test_a_reopened_runs_settings_go_with_its_data_and_the_visitors_own_stay():
    run = gda.run("Motif", "none", epochs=1, schedule="cosine", waiting=0.5, label_share=0.05)
    app = press(tick(rerun(tick(open_page("runs"), 0)), 0), "Open")
    assert "--schedule cosine" in command(go(app, "compare"))
    app.slider(key="choice-depth").set_value(3)
    rerun(app).selectbox(key="choice-data").set_value("MUTAG")
    assert command(rerun(app)) == command(open_page("compare", data="MUTAG", depth=3))
    assert run.id not in str(app.query_params)


def test_every_setting_of_a_training_has_a_control():
    app = open_page("train", split="column", data="ChEMBL")
    keys = {key.removeprefix("choice-") for key in app.session_state}
    names = {name for group in GROUPS.values() for name in group.declared()}
    # A column's split has no fold, and only a backbone of the user's can be frozen.
    assert names - keys == {"fold", "freeze", *GROUPS["corruption"].declared()}
