import re
from dataclasses import replace

import pytest

from gda_core.studies.compare import precomputed, settling
from gda_core.studies.compare.paper import EXPERIMENTS, Experiment
from gda_core.studies.compare.reproduction import Reproduction
from gda_ui import services
from tests.comparing import invented
from tests.pages import after_jobs, open_page, press, rerun, text_of

pytestmark = pytest.mark.slow

QUICK = {"epochs": 3, "folds": 3, "methods": "gmm"}


@pytest.fixture(autouse=True)
def empty_store(tmp_path, monkeypatch):
    monkeypatch.setenv("GDA_HOME", str(tmp_path / "store"))


def tables_of(app):
    return "".join(one.proto.body for one in app.get("html") if "<table" in one.proto.body)


def url_of(app):
    return {name: v[0] if isinstance(v, list) else v for name, v in app.query_params.items()}


def test_a_comparison_runs_and_is_read_from_the_store_by_a_new_visitor():
    app = open_page("compare", **QUICK, controls="class-weights", **{"gmm.k": 2})
    assert "12 of 12 runs to do" in text_of(app)
    assert "Run sets GMM-GDA against its control on 3 folds of MUTAG" in text_of(app)
    assert "Precomputed example" in text_of(app)
    assert not tables_of(app)
    assert "--methods none,gmm,class-weights --folds 3 --epochs 3 --set gmm.k=2" in text_of(app)
    app = after_jobs(press(app, "Run"))
    assert re.search(r"GMM-GDA (against|brings no gain over) Head refit", text_of(app))
    assert tables_of(app).count("<td>Head refit</td>") == 2
    assert "Precomputed example" not in text_of(app)
    assert "All 9 runs are in the store" in text_of(open_page("compare", **QUICK, **{"gmm.k": 2}))


def test_a_running_comparison_is_followed_under_other_settings_and_can_be_cancelled():
    started = press(open_page("compare", **QUICK | {"epochs": 10_000}), "Run")
    app = open_page("compare", **url_of(started) | {"epochs": 5})
    assert "--epochs 5 " in text_of(app)
    assert "Another comparison is running" in text_of(app)
    assert app.button(key="start-comparison").disabled
    app = after_jobs(press(app, "Cancel"))
    assert not app.button(key="start-comparison").disabled
    assert services.store().runs()[0] == []


def test_an_impossible_pairing_is_refused_on_the_page():
    app = press(open_page("compare", **QUICK, **{"gmm.k": "1,2,3"}), "Run")
    assert "k lists 3 values for 2 classes" in app.error[0].value
    assert services.training_pool.jobs(services.store()) == []


def test_fewer_labels_and_a_fixed_split_change_the_plan():
    app = open_page("compare", **QUICK, split="size", **{"compare.vary": "label_share"})
    assert "75 of 75 runs to do" in text_of(app)
    assert "--vary label_share=0.05,0.1,0.25,0.5,1.0" in text_of(app)


def test_precomputed_scores_show_at_once_with_their_command(tmp_path, monkeypatch):
    monkeypatch.setattr(precomputed, "FOLDER", tmp_path)
    (tmp_path / "gmm.json").write_text('{"format": 1, "cells": {}}')
    part = Reproduction("gmm-1", ["MUTAG"], ["dropedge"])
    part.record(invented(part.plan(), none=[0.5, 1.0] * 5, dropedge=[0.5, 1.0] * 5))
    app = open_page("compare", compare="paper")
    assert "**Precomputed.**" in text_of(app)
    assert part.command in text_of(app)
    assert tables_of(app).count("<b>75.0 ± 26.4</b>") == 2
    assert "<i>not run</i><small>paper 73.0 ± 4.9" in tables_of(app)


def test_a_papers_table_leads_with_its_claims_and_marks_what_differs():
    shown = tables_of(open_page("compare", compare="paper", paper_data="MUTAG"))
    assert shown.index("not confirmed") < shown.index("paper 88.8 ± 5.7 <mark")
    assert shown.count("† differs") == 1


def test_several_data_sets_are_pooled():
    app = open_page("compare", **QUICK, **{"compare.also": "Motif"})
    assert "gda compare MUTAG Motif --methods" in text_of(app)
    app = after_jobs(press(app, "Run"))
    assert "Pooled over 2 data sets" in text_of(app)
    assert tables_of(app).count('class="pooled"') == 1


def test_one_button_repeats_an_inconclusive_row_and_a_fresh_load_shows_it_too(monkeypatch):
    monkeypatch.setattr(settling, "seeds_on_one_split", lambda *_: 4)
    asked = {"epochs": 2, "methods": "dropedge", "split": "size", "seeds": 3, "margin": 0}
    app = after_jobs(press(open_page("compare", **asked), "Run"))
    app = after_jobs(press(app, "Repeat DropEdge on 4 fresh seeds"))
    for shown in (app, open_page("compare", **asked)):
        text = text_of(shown)
        assert "--methods dropedge --seeds 4 --margin 0.0 --split size --epochs 2 --seed 3" in text
        assert "For DropEdge, that is from a repeat" in text
        assert "in a repeat on 4 fresh seeds" in tables_of(shown)
        assert not [button for button in shown.button if button.label.startswith("Repeat")]
    assert {run.settings.get("seed", 0) for run in services.store().runs()[0]} == set(range(7))


def test_a_cell_of_the_grid_opens_its_runs():
    cell = {"cell.condition": "when-few", "cell.method": "submix"}
    app = open_page("compare", compare="when", **cell)
    assert "gda reproduce when-few --methods submix" in text_of(app)
    assert tables_of(app).count("<td>SubMix</td>") == 5


def test_every_table_of_the_paper_opens_and_can_be_planned_here():
    app = open_page("compare", compare="paper", paper_data="MUTAG")
    for table in EXPERIMENTS:
        app.selectbox(key="choice-table").set_value(table)
        assert not rerun(app).error
    app = open_page(
        "compare", compare="paper", paper_data="MUTAG", table="gmm-figure-2", scores="here"
    )
    assert "6 of 6 runs to do" in text_of(app)


def test_a_table_shows_nothing_of_another_that_was_run_here(monkeypatch):
    table = replace(EXPERIMENTS["gmm-1"], methods=("none", "dropedge"))
    monkeypatch.setitem(EXPERIMENTS, "gmm-1", table)
    monkeypatch.setattr(Experiment, "repeats", lambda *_: {"folds": 1})
    app = open_page("compare", compare="paper", paper_data="MUTAG", scores="here")
    assert "Only MUTAG" in text_of(app)
    app = after_jobs(press(app, "Run"))
    assert "paper 73.9" in tables_of(app)
    app.selectbox(key="choice-table").set_value("gmm-2")
    assert not tables_of(rerun(app))
    assert "gda reproduce gmm-2" in text_of(app)
    assert "paper_data" not in app.query_params
    app.segmented_control(key="choice-compare").set_value("when")
    assert not tables_of(rerun(app))
    assert "gda reproduce when-rare --methods gmm --device" in text_of(app)


def test_the_form_gives_a_rival_a_curve_backbones_and_values_to_tune():
    asked = {"compare.versus": "none", "compare.vary": "gmm.k", "vary.gmm.k": "1,2"}
    asked |= {"compare.backbones": "gin", "compare.search": "gmm.samples"}
    app = open_page("compare", **QUICK, **asked, **{"search.gmm.samples": "1,2"})
    for words in ("--versus none", "--vary gmm.k=1,2", "--search gmm.samples=1,2", "gcn,gin"):
        assert words in text_of(app)
    app = after_jobs(press(app, "Run"))
    assert tables_of(app).count("<td>GMM-GDA (k=2)</td>") == 2
    assert "<th>Chosen</th>" in tables_of(app)
    app.text_input(key="choice-vary.gmm.k").set_value("1,x")
    assert "must be a whole number" in rerun(app).error[0].value
    assert not tables_of(app)
