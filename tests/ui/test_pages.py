"""The pages of the main job, without a browser."""

from dataclasses import replace

import pytest
from sklearn.metrics import log_loss

import gda_core as gda
from gda_core.data.catalog import BUILT_IN
from gda_core.data.task import Classification
from gda_ui import navigation, services
from tests.graphs import easy_set
from tests.pages import (
    after_jobs,
    gesture,
    key_of,
    live_view,
    open_page,
    press,
    rerun,
    side_of,
    text_of,
    tick,
)

pytestmark = [pytest.mark.usefixtures("store"), pytest.mark.slow]
PAGES = [name for section in navigation.SECTIONS.values() for name, _ in section]


@pytest.fixture
def run():
    return gda.run("MUTAG", "none", epochs=10)


def mixture_page(run, **url):
    return open_page("mixture", run=run.id, projection="pca", **url)


def widget(app, name):
    key = f"choice-{name}"
    kinds = ("slider", "selectbox", "select_slider", "number_input", "toggle")
    return next(one for kind in kinds for one in getattr(app, kind) if one.key == key)


@pytest.mark.parametrize("page", PAGES)
def test_no_page_is_empty_or_broken_on_an_empty_store(page):
    app = open_page(page, projection="pca")
    assert app.title
    assert not app.error
    assert len(app.button) > 0 or "Train a model" in [link.label for link in app.get("page_link")]


@pytest.mark.parametrize("page", PAGES)
def test_a_mangled_link_breaks_no_page(page, run):
    url = {"k": "-3", "fold": "x", "split": "scaffold", "data": "/etc/passwd", "beside": "../x"}
    url |= {"colour": "column:?", "density": "?", "device": "tpu", "method": "?", "show": "?"}
    assert not open_page(page, run=run.id, projection="pca", **url).error


def test_without_mutag_the_app_opens_on_chembl(monkeypatch):
    monkeypatch.setenv("GDA_DATA", "")
    assert open_page("data").metric[0].value == "188"
    monkeypatch.setenv("GDA_HOME", str(services.store().root / "elsewhere"))
    monkeypatch.setitem(BUILT_IN, "MUTAG", replace(BUILT_IN["MUTAG"], packaged=""))
    assert widget(open_page("data"), "data").value == "ChEMBL"


def test_a_failed_download_says_where_the_file_goes_and_leaves_a_way_back(monkeypatch):
    monkeypatch.setenv("GDA_DATA", "")
    for page in ("data", "train"):
        app = open_page(page, data="PROTEINS")
        assert "PROTEINS.zip" in app.error[0].value
        widget(app, "data").select("MUTAG")
        assert not rerun(app).error


def test_the_train_page_trains_what_its_controls_say(store):
    app = open_page("train", epochs=3, label_share=0.5, method="dropedge", **{"dropedge.rate": 0.4})
    widget(app, "backbone").select("gin")
    app = after_jobs(press(rerun(app), "Train"))
    (summary,) = store.runs()[0]
    assert summary.settings == {"label_share": 0.5, "backbone": "gin", "epochs": 3, "rate": 0.4}
    assert "on CPU" in text_of(app) or "on GPU" in text_of(app)
    assert "--label-share 0.5" in app.code[0].value


def test_a_cancelled_run_is_never_shown_and_can_be_tried_again(store):
    app = press(open_page("train", epochs=10_000), "Train")
    assert next(button for button in app.button if button.label == "Train").disabled
    app = after_jobs(press(app, "Cancel"))
    assert "was cancelled" in text_of(app)
    assert store.runs() == ([], {})
    app = press(app, "Try again")
    assert "Cancel" in [button.label for button in app.button]
    after_jobs(press(app, "Cancel"))


def test_scores_come_with_their_control_and_the_test_score_only_on_request(run):
    app, tuned = mixture_page(run, k=2, samples=3), gda.tune(run, k=2, samples=3)
    on = tuned.embedded("validation")
    loss = log_loss(on.labels, tuned.head.probabilities(on.points))
    assert f"With samples | {tuned.validation:.1%} | {loss:.3f}" in side_of(app)
    assert "Head refit (control)" in side_of(app)
    assert "Test, " not in side_of(app)
    assert "Test, " in side_of(gesture(app, "reveal"))
    assert "Test, " not in side_of(gesture(app, "slide", 2))
    app = open_page("train", run=run.id)
    assert "| Test" not in text_of(app)
    assert "| Test" in text_of(press(app, "Show the test score"))


def test_save_stores_the_state_on_screen_and_trains_nothing(run, store):
    app = mixture_page(run, colour="size")
    widget(app, "k_mode").select("each")
    widget(gesture(rerun(app), "k-1", 8), "balance").set_value(True)
    press(press(rerun(app), "Resample"), "Save")
    saved = gda.open_run(store.runs()[0][0].id)
    assert saved.spec.changed() == {"epochs": 10, "balance": True, "draw": 1, "k": (5, 8)}
    assert gda.figure(saved).colour_bar()[0].title == "Nodes"
    assert services.training_pool.jobs(store) == []

    reopened = open_page("mixture", run=saved.id)
    assert "K for mutagenic 8" in side_of(reopened)
    assert widget(reopened, "colour").value == "size"


def test_pin_keeps_a_state_while_the_live_one_moves(run):
    app = press(mixture_page(run, k=2, numbers=1), "Pin")
    url = gesture(app, "slide", 19).query_params
    assert gda.open_run(url["beside"]).spec.refit.k == 2
    assert "--set k=20" in app.code[0].value


def test_the_runs_page_reopens_and_deletes(run, store):
    newest = gda.run("MUTAG", epochs=2, backbone="gin", k=7)
    app = press(tick(rerun(tick(open_page("runs", k=3, projection="pca"), 0)), 0), "Open")
    assert (app.query_params["run"], live_view(app, "map")[1]["at"] + 1) == (newest.id, 7)
    app = open_page("runs")
    assert not app.get("download_button")  # Nothing is ticked in advance.
    assert not rerun(tick(app, 0, 1)).get("download_button")
    assert f"- {newest.id}: MUTAG, GIN, gmm" in text_of(rerun(tick(app, 0)))
    assert run.id not in text_of(app)
    press(tick(app, 0), "Yes, delete")
    assert [summary.id for summary in store.runs()[0]] == [run.id]
    assert "not in the store" in text_of(open_page("mixture", run=newest.id))


def test_runs_lists_a_comparison_as_one_row_and_a_search_as_another(run, store):
    gda.compare("MUTAG", ["dropedge"], epochs=1, folds=2, workers=1)
    summary = {"winner": "Trees", "metric": "accuracy", "estimate": 0.8, "settings": {}}
    store.put_search("a" * 12, b"model", run.spec.data, **summary, complete=False)
    app = open_page("runs")
    table = app.dataframe[0].value
    rows = {name: at for at, name in enumerate(table["Run"])}
    assert rows.keys() == {run.id, "Comparison, 4 runs", "a" * 12}
    assert table["Method"][rows["a" * 12]] == "Trees (ran out of time)"
    group = rows["Comparison, 4 runs"]
    assert table["Settings"][group] == "2 folds, epochs=1"
    assert len(rerun(tick(app, group)).dataframe[1].value) == 4
    assert "Delete 4 runs and 1 model for good?" in text_of(rerun(tick(app, group, rows["a" * 12])))
    press(tick(app, group, rows["a" * 12]), "Yes, delete")
    assert ([one.id for one in store.runs()[0]], store.searches()) == ([run.id], ([], {}))


def test_a_damaged_run_is_listed_and_can_be_deleted(run, store):
    (store.run_folder(run.id) / "run.json").write_text("{")
    assert "damaged" in open_page("mixture", run=run.id).error[0].value
    assert not open_page("data", run=run.id).error
    press(open_page("runs"), "Delete it")
    assert store.runs() == ([], {})


def test_users_words_stay_words():
    graphs = replace(easy_set(name="**my** <b>set"), task=Classification((":red[x]", "$y$")))
    app = mixture_page(gda.run(graphs, "none", epochs=2), k="40,41")
    assert r"\*\*my\*\* \<b\>set" in text_of(app)
    assert "K for :red[x] 40" in side_of(app)  # The live view sets it as plain text.


def test_a_number_out_of_range_becomes_the_limit_and_says_so(store):
    app = open_page("train")
    next(box for box in app.number_input if box.label == "Epochs").set_value(0)
    assert next(box for box in rerun(app).number_input if box.label == "Epochs").value == 1
    assert "so it is now 1" in app.toast[0].value


def test_a_set_that_was_made_for_a_shift_opens_on_it(store):
    app = open_page("data")
    app.selectbox(key="choice-data").set_value("Motif-size")
    assert rerun(app).selectbox(key=key_of(app, "split")).value == "size"
    app.selectbox(key="choice-data").set_value("Motif")
    assert rerun(app).selectbox(key=key_of(app, "split")).value == "distinct"


def test_what_start_chose_is_not_called_changed_and_the_strong_baseline_is_a_backbone(store):
    app = after_jobs(open_page("corruption"))
    assert "Changed" not in text_of(rerun(app.switch_page("pages/train.py")))
    app.selectbox(key="choice-backbone").set_value("strong")
    strong = gda.run("MUTAG", "none", preset="strong")
    assert press(rerun(app), "Train").query_params["run"] in (strong.id, [strong.id])
    assert "Depth = 3" in text_of(app)
    app.selectbox(key="choice-backbone").set_value("gcn")
    assert "Depth = 3" not in text_of(rerun(app))
