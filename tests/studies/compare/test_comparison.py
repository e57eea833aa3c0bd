from dataclasses import replace

import numpy as np
import pytest

import gda_core as gda
from gda_core.data.splits import SplitSettings, make_split
from gda_core.errors import BadSetting
from gda_core.methods.registry import METHODS
from gda_core.runs.api import draft
from gda_core.runs.spec import DataRef
from gda_core.runs.store import Store
from gda_core.studies.compare.api import plan_comparison
from gda_core.studies.compare.figures import comparison_figure
from gda_core.studies.compare.paper import EXPERIMENTS
from gda_core.studies.compare.published import published_score
from gda_core.studies.compare.reproduction import Reproduction
from gda_core.studies.compare.verdicts import judge
from gda_core.studies.compare.wording import method_note
from tests.comparing import invented
from tests.graphs import easy_set
from tests.sweeping import QUICK

MUTAG = replace(draft("none", {}, "cpu"), data=DataRef("MUTAG", "MUTAG", {"source": "MUTAG"}))


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return Store(tmp_path_factory.mktemp("store"))


def compare(store, methods="gmm", graphs=None, **settings):
    graphs = easy_set() if graphs is None else graphs
    return gda.compare(graphs, methods, store=store, workers=1, device="cpu", **QUICK, **settings)


def pairings(methods, **settings):
    entries = plan_comparison(MUTAG, methods, settings).entries
    names = {entry.spec: entry.name for entry in entries}
    return {entry.name: names.get(entry.control) for entry in entries}


def test_controls_are_added_and_share_the_first_stage():
    assert pairings("dropnode,dropedge+gmm,structure-blind") == {
        "none": None,
        "dropnode": "none",
        "dropedge+head-refit": None,
        "dropedge+gmm": "dropedge+head-refit",
        "structure-blind": None,
    }


def test_each_head_setting_has_its_own_control_and_balancing_brings_class_weights():
    found = pairings("gmm,kde", **{"gmm.head_epochs": 7, "kde.balance": True})
    assert (found["gmm"], found["kde"]) == ("head-refit (head_epochs=7)", "head-refit")
    assert found["class-weights"] is None


def test_a_rare_class_brings_class_weights_and_balanced_accuracy():
    assert list(pairings("dropedge", rare=0.1)) == ["none", "class-weights", "dropedge"]
    assert plan_comparison(MUTAG, "gmm", {"rare": 0.1}).protocol.metric == "balanced_accuracy"
    assert (
        plan_comparison(MUTAG, "gmm", {"rare": 0.1, "metric": "roc_auc"}).protocol.metric
        == "roc_auc"
    )


@pytest.mark.parametrize(
    ("methods", "settings", "message"),
    [
        ("", {}, "nothing to compare"),
        ("gmn", {}, "Did you mean 'gmm'"),
        ("gmm,dropedge", {"gmm.kk": 3}, "Unknown gmm setting"),
        ("gmm", {"folds": 11}, "from 1 to 10"),
        ("gmm", {"fold": 2}, "number of `folds`"),
        ("gmm", {"split": "size", "folds": 3}, "Repeat it with `seeds`"),
        ("forest", {"tune": 7}, "only 6 different trials"),
    ],
)
def test_mistakes_are_explained(methods, settings, message):
    with pytest.raises(BadSetting, match=message):
        plan_comparison(MUTAG, methods, settings)


def test_every_method_gets_equally_many_different_trials():
    methods = [name for name in METHODS if name != "forest"]
    plan = plan_comparison(MUTAG, methods, {"tune": 12, "gmm.k": 3, "dropout": 0.1})
    trials = {entry.name: entry.trials for entry in plan.entries}
    assert {len({trial.id for trial in own}) for own in trials.values()} == {12}
    assert {(t.refit.k, t.architecture.dropout) for t in trials["gmm"]} == {(3, 0.1)}
    assert len({trial.refit.samples for trial in trials["gmm"]}) > 1
    controls = [replace(trial, refit=trial.refit.as_control()) for trial in trials["gmm"]]
    assert controls == list(trials["head-refit"])


def test_rows_hold_the_runs_test_scores_and_the_corrected_interval(store):
    rows = {row["method"]: row for row in compare(store, folds=3).to_dict()["rows"]}
    for name, row in rows.items():
        runs = [
            gda.run(easy_set(), name, store=store, device="cpu", fold=f, **QUICK) for f in range(3)
        ]
        assert all(run.cached for run in runs)
        assert row["scores"] == [run.test for run in runs]
    differences = np.subtract(rows["gmm"]["scores"], rows["head-refit"]["scores"])
    assert rows["gmm"]["interval"] == pytest.approx(judge(differences, 6 / 48, step=1 / 6).interval)
    assert [rows["none"][key] for key in ("versus", "difference", "interval", "verdict")] == [
        None
    ] * 4


def test_tuning_chooses_on_validation_whatever_the_test_labels(store):
    graphs = easy_set()
    labels, test = graphs.labels.copy(), make_split(graphs, SplitSettings("size")).test
    labels[test] = 1 - labels[test]
    settings = {"split": "size", "seeds": 1, "tune": 4}
    honest = compare(store, **settings)
    flipped = compare(store, graphs=replace(graphs, labels=labels), **settings)
    for row, other in zip(honest.rows, flipped.rows, strict=True):
        assert row.measured.chosen == other.measured.chosen
        assert row.mean == pytest.approx(1 - other.mean)
        runs = [gda.open_run(trial.id, store) for trial in row.entry.trials]
        (winner,) = (run for run in runs if run.spec.changed() == row.measured.chosen[0])
        assert winner.validation == max(run.validation for run in runs)


def test_a_fixed_split_repeats_seeds_and_explains_an_undefined_score(store):
    graphs = easy_set()
    labels = graphs.labels.copy()
    labels[make_split(graphs, SplitSettings("size")).test] = 0
    found = compare(store, graphs=replace(graphs, labels=labels), split="size", metric="roc_auc")
    assert [row.measured.scores for row in found.rows] == [[None] * 5] * 3
    assert "undefined in 5 of 5 seeds" in " ".join(found.notices)
    assert "training noise only" in method_note(found)
    assert b"undefined" in gda.comparison_report(found).render("md")


def test_label_shares_are_one_table_with_one_level(store):
    found = compare(store, folds=3, label_shares=[0.25, 1.0])
    assert [row.measured.training_graphs for row in found.rows] == [12] * 3 + [48] * 3
    assert found.level == 1 - 0.05 / 2
    assert comparison_figure(found).panels[0].x.categories == ["25%", "100%"]
    assert gda.comparison_report(found).render("svg").startswith(b"<?xml")


def test_the_sentence_and_the_warning_about_the_largest_class():
    plan = plan_comparison(MUTAG, "dropedge", {"folds": 4})
    low, high = [0.6, 0.65, 0.6, 0.7], [0.9, 0.95, 0.85, 0.95]
    assert "DropEdge is better than" in invented(plan, none=low, dropedge=high).sentence
    worse = invented(plan, none=high, dropedge=low)
    assert "DropEdge is worse than" in worse.sentence
    assert worse.notices == ["No better than always naming the largest class (66.0%): DropEdge."]
    assert "they tie in every fold" in invented(plan, none=high, dropedge=high).sentence
    partial = invented(plan, none=high, dropedge=[0.9, 0.9, None, None])
    assert "needs at least 3 folds" in partial.sentence
    assert "provisional" in partial.notices[0]


def test_a_published_figure_stands_only_beside_a_comparable_run():
    assert published_score(MUTAG.using("gmm").updated({"backbone": "gin", "k": 2})).mean == 0.8883
    for change in ({"epochs": 50}, {"label_share": 0.5}, {"corrupt": 0.1}, {"split": "distinct"}):
        assert published_score(MUTAG.updated(change)) is None
    assert (
        published_score(replace(MUTAG, data=DataRef("0", "MUTAG", {"source": "a/MUTAG"}))) is None
    )


@pytest.mark.parametrize("table", EXPERIMENTS)
def test_every_cell_of_the_paper_has_its_published_figure(table):
    for entry in Reproduction(table).plan().entries:
        ours_only = entry.name == "head-refit" or (table, entry.name) == ("gmm-3", "none")
        ours_only |= table.startswith("aia") and entry.spec.refit is not None
        assert (published_score(entry.spec) is None) == ours_only
