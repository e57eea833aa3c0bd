import re

import numpy as np
import pytest

from gda_core.runs import runner
from gda_core.runs.api import run
from gda_core.runs.prepared import prepare, stored_graphs
from gda_core.studies.compare import precomputed, settling
from gda_core.studies.compare.measurement import Measurement
from gda_core.studies.compare.paper import EXPERIMENTS
from gda_core.studies.compare.reproduction import Reproduction
from gda_core.studies.compare.result import Comparison
from gda_ui import services
from gda_ui.compare import corruption as corruption_views
from tests.pages import after_jobs, open_page, press, rerun, text_of

QUICK = {"epochs": 3, "folds": 3, "methods": "gmm"}


@pytest.fixture(autouse=True)
def empty_store(tmp_path, monkeypatch):
    monkeypatch.setenv("GDA_HOME", str(tmp_path / "store"))


@pytest.fixture
def figures(monkeypatch):
    """The figures that the Corruption page draws, by key."""
    drawn = {}
    monkeypatch.setattr(corruption_views, "show", lambda f, key, **_: drawn.update({key: f}))
    return drawn


def tables_of(app):
    return "\n".join(element.proto.body for element in app.get("html"))


def url_of(app):
    return {name: v[0] if isinstance(v, list) else v for name, v in app.query_params.items()}


def test_a_comparison_runs_and_is_read_from_the_store_by_a_new_visitor():
    app = open_page("compare", **QUICK, controls="class-weights", **{"gmm.k": 2})
    assert "12 of 12 runs to do" in text_of(app)
    assert "--methods none,gmm,class-weights --folds 3 --epochs 3 --set gmm.k=2" in text_of(app)
    app = after_jobs(press(app, "Run"))
    assert re.search(r"GMM-GDA (beats|brings no gain over) Head refit", text_of(app))
    assert "not run" not in tables_of(app)
    assert "All 9 runs are in the store" in text_of(open_page("compare", **QUICK, **{"gmm.k": 2}))


def test_a_running_comparison_keeps_its_settings_over_a_reload_and_can_be_cancelled():
    started = press(open_page("compare", **QUICK | {"epochs": 10_000}), "Run")
    app = open_page("compare", **url_of(started) | {"epochs": 5})
    assert "--epochs 10000" in text_of(app)
    assert "settings have changed" in text_of(app)
    assert app.button(key="start-compare_job").disabled
    app = after_jobs(press(app, "Cancel"))
    assert not app.button(key="start-compare_job").disabled
    assert services.store().runs()[0] == []


def test_an_impossible_pairing_is_refused_on_the_page():
    app = press(open_page("compare", **QUICK, **{"gmm.k": "1,2,3"}), "Run")
    assert "k lists 3 values for 2 classes" in app.error[0].value
    assert services.training_pool.jobs(services.store()) == []


def test_fewer_labels_and_a_fixed_split_change_the_plan():
    app = open_page("compare", **QUICK, by_share="true", split="size")
    assert "75 of 75 runs to do" in text_of(app)
    assert "5% of labels" in tables_of(app)


def test_precomputed_scores_show_at_once_with_their_command(tmp_path, monkeypatch):
    monkeypatch.setattr(precomputed, "FOLDER", tmp_path)
    (tmp_path / "gmm.json").write_text('{"format": 1, "cells": {}}')
    part = Reproduction("gmm-1", ["MUTAG"], ["dropedge"])
    plan, scores = part.plan(), Measurement([0.5, 1.0] * 5, 1.0, 0.0, 150, 19, 0.66, 0.66, "CPU")
    part.record(Comparison(plan, {entry.spec: scores for entry in plan.entries}))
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


def test_one_button_repeats_an_open_row_on_fresh_seeds(monkeypatch):
    monkeypatch.setattr(settling, "seeds_on_one_split", lambda *_: 4)
    asked = {"epochs": 2, "methods": "dropedge", "split": "size", "seeds": 3, "margin": 0}
    app = after_jobs(press(open_page("compare", **asked), "Run"))
    app = after_jobs(press(app, "Repeat DropEdge on 4 fresh seeds"))
    assert "--methods dropedge --seeds 4 --margin 0.0 --split size --epochs 2 --seed 3" in text_of(
        app
    )
    assert "**DropEdge on 4 fresh seeds.**" in text_of(app)
    assert "not finished" not in text_of(app)
    assert {run.settings.get("seed", 0) for run in services.store().runs()[0]} == set(range(7))
    assert not [button for button in app.button if button.label.startswith("Repeat")]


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


@pytest.mark.parametrize("kind", ["edges", "features", "labels"])
def test_the_preview_shows_the_damage_that_a_run_meets(figures, kind):
    open_page("corruption", corrupt=0.3, corrupt_kind=kind)
    preview = figures["preview"]
    graph = int(preview.title.rpartition(" ")[2])
    spec = run("MUTAG", "none", epochs=1, corrupt=0.3, corrupt_kind=kind).spec
    graphs = stored_graphs(services.store(), spec.data.fingerprint)
    seen, clean = (prepare(graphs, s).graphs for s in (spec, spec.updated({"corrupt": 0})))
    left = preview.table.query("change != 'removed'")[["source", "target"]].to_numpy().tolist()
    assert sorted(left) == sorted(seen.topology.local_edges(graph).tolist())
    swapped = (seen[graph].x != clean[graph].x).any(axis=1).sum()
    expected = {
        "edges": f"After: {(preview.table['change'] == 'removed').sum()} removed",
        "features": f"After: {swapped} of",
        "labels": f"After: class {graphs.class_names[1 - clean.labels[graph]]}",
    }
    assert preview.panels[1].title.startswith(expected[kind])


def test_corrupted_test_graphs_move_without_retraining(figures):
    trained = run("MUTAG", "none", epochs=20)
    app = open_page("corruption", run=trained.id, corrupt_target="test", corrupt=0.5)
    damaged = trained.spec.updated({"corrupt": 0.5, "corrupt_target": "test"})
    score = runner.execute(damaged, services.store()).test
    assert f"{trained.test:.1%} → {score:.1%}" in text_of(app)
    assert figures["movement"].table["moved"].min() > 0
    app.slider(key="choice-corrupt").set_value(0)
    rerun(app)
    assert np.allclose(figures["movement"].table["moved"], 0, atol=1e-4)
    assert services.training_pool.jobs(services.store()) == []


def test_the_moving_graphs_are_those_of_the_chosen_backbone(figures):
    gcn, gin = (run("MUTAG", "none", epochs=3, backbone=name) for name in ("gcn", "gin"))
    asked = {"run": gcn.id, "corrupt_target": "test", "epochs": 3}
    assert "**GCN, No augmentation.**" in text_of(open_page("corruption", **asked))
    text = text_of(open_page("corruption", **asked, backbone="gin"))
    assert f"**GIN, No augmentation.** Accuracy on 19 test graphs: **{gin.test:.1%}" in text
    text = text_of(open_page("corruption", **asked, backbone="gat"))
    assert "Train one GAT" in text
    assert "19 test graphs" not in text


def test_the_budgets_that_run_are_the_ticked_ones(figures):
    app = open_page("corruption", corrupt=0.35, budgets=0.1)
    assert "--budgets 0.0,0.1 " in text_of(app)
    app.pills(key="choice-budgets").set_value([0.35])
    assert "--budgets 0.0,0.35 " in text_of(rerun(app))
    app.pills(key="choice-budgets").set_value([])
    assert "--budgets 0.0 " in text_of(rerun(app))
    assert "only clean graphs are run" in text_of(app)


def test_clean_runs_alone_are_not_called_corrupted(figures):
    run("MUTAG", "none", epochs=3)
    text = text_of(open_page("corruption", epochs=3, corrupt_target="test"))
    assert "MUTAG, GCN, clean graphs only, so far" in text
