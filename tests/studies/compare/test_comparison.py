from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

import gda_core as gda
from gda_core.data.splits import SplitSettings, make_split
from gda_core.errors import BadSetting
from gda_core.jobs.sweeps.sweep import Sweep
from gda_core.methods.registry import METHODS
from gda_core.runs.api import draft
from gda_core.runs.spec import DataRef
from gda_core.runs.store import Store
from gda_core.studies.compare import Comparison, plan_on, settling
from gda_core.studies.compare.figures import comparison_figure
from gda_core.studies.compare.paper import EXPERIMENTS
from gda_core.studies.compare.planning import plan_comparison
from gda_core.studies.compare.published import published_score
from gda_core.studies.compare.reproduction import Reproduction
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


def unscored(store, graphs, **settings):
    plan = plan_on([graphs], "dropedge", settings, device="cpu", store=store)
    return Comparison.of(plan, Sweep(store, plan.specs()))


def test_a_rare_class_brings_class_weights_and_balanced_accuracy_before_any_score(store):
    assert list(pairings("dropedge", rare=0.1)) == ["none", "class-weights", "dropedge"]
    waiting = unscored(store, easy_set(), rare=0.1)
    assert {row["metric"] for row in waiting.to_dict()["rows"]} == {"balanced_accuracy"}
    assert unscored(store, easy_set(), rare=0.1, metric="roc_auc").metric == "roc_auc"


def test_an_error_says_its_unit_wherever_it_stands(store):
    graphs = easy_set()
    sizes = graphs.topology.node_counts.astype(float)
    graphs = gda.load(gda.to_pyg(graphs), sizes + np.linspace(0, 0.5, len(sizes)))
    graphs = replace(graphs, task=replace(graphs.task, name="IC50 (nM)"))
    assert unscored(store, graphs).metric_title == "RMSE in nM"
    found = compare(store, "dropedge", graphs, folds=3)
    report, best = gda.comparison_report(found), found.best[0]
    assert " nM in RMSE (95% interval" in found.sentence
    assert f"scores best ({graphs.task.score_text(best.mean, 'rmse')})" in found.sentence
    assert "RMSE in nM" in report.table
    assert b"Test RMSE in nM," in report.render("tex")
    assert comparison_figure(found).title.endswith("test RMSE in nM")
    assert set(report.numbers["unit"]) == {"nM"}


def test_a_finished_repeat_reaches_the_headline_the_table_and_every_download(store, monkeypatch):
    monkeypatch.setattr(settling, "seeds_on_one_split", lambda *_: 4)
    asked = {"split": "size-reversed", "margin": 0.0, "rate": 0.01}
    first = compare(store, "dropedge", seeds=3, **asked)
    assert (first.rows[1].finding.word, first.rows[1].more_seeds) == ("open", 4)
    compare(store, "dropedge", seeds=3, seed=3, **asked)
    assert compare(store, "dropedge", seeds=3, **asked).rows[1].repeat is None  # One is missing.
    alone = compare(store, "dropedge", seeds=4, seed=3, **asked)
    found = compare(store, "dropedge", seeds=3, **asked)
    row, report = found.rows[1], gda.comparison_report(found)
    assert row.finding == alone.rows[1].finding != first.rows[1].finding
    assert (row.measured.scores, row.more_seeds) == (first.rows[1].measured.scores, None)
    assert "from a repeat on fresh seeds" in found.sentence
    assert report.table["Finding"][1].endswith("in a repeat on 4 fresh seeds")
    assert report.record["rows"][1]["repeat"]["differences"] == alone.rows[1].differences
    assert tuple(report.numbers.iloc[1][["low", "high"]]) == row.finding.interval
    assert b"tested on fresh seeds" in report.render("tex")
    assert "--seeds 4" in report.notes[-1]


@pytest.mark.parametrize(
    ("methods", "settings", "message"),
    [
        ("", {}, "nothing to compare"),
        ("gmn", {}, "Did you mean 'gmm'"),
        ("gmm,dropedge", {"gmm.kk": 3}, "Unknown gmm setting"),
        ("gmm", {"folds": 11}, "from 1 to 10"),
        ("gmm", {"fold": 2}, "number of `folds`"),
        ("gmm", {"split": "size", "folds": 3}, "Repeat it with `seeds`"),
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


def test_rows_hold_the_runs_test_scores_and_the_corrected_p_value(store):
    rows = {row["method"]: row for row in compare(store, folds=3).to_dict()["rows"]}
    for name, row in rows.items():
        runs = [
            gda.run(easy_set(), name, store=store, device="cpu", fold=f, **QUICK) for f in range(3)
        ]
        assert all(run.cached for run in runs)
        assert row["scores"] == [run.test for run in runs]
    differences = np.subtract(rows["gmm"]["scores"], rows["head-refit"]["scores"])
    error = np.sqrt((1 / 3 + 6 / 48) * max(differences.var(ddof=1), (1 / 6) ** 2 / 3))
    expected = 2 * stats.t.sf(abs(differences.mean()) / error, 2)
    assert rows["gmm"]["p_value"] == pytest.approx(expected)
    assert {rows["none"][key] for key in ("versus", "difference", "interval_95", "p_value")} == {
        None
    }
    assert not {"verdict", "interval", "detectable"} & rows["gmm"].keys()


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


def test_label_shares_are_one_table_with_one_correction(store):
    found = compare(store, folds=3, label_shares=[0.25, 1.0])
    assert [row.measured.training_graphs for row in found.rows] == [12] * 3 + [48] * 3
    assert found.planned[0] == 2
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
    papers = MUTAG.updated({"split": "random"})
    assert published_score(papers.using("gmm").updated({"backbone": "gin", "k": 2})).mean == 0.8883
    for change in ({"epochs": 50}, {"label_share": 0.5}, {"corrupt": 0.1}, {"split": "distinct"}):
        assert published_score(papers.updated(change)) is None
    assert (
        published_score(replace(papers, data=DataRef("0", "MUTAG", {"source": "a/MUTAG"}))) is None
    )


@pytest.mark.parametrize("table", EXPERIMENTS)
def test_every_cell_of_the_paper_has_its_published_figure(table):
    for entry in Reproduction(table).plan().entries:
        ours_only = entry.name == "head-refit" or (table, entry.name) == ("gmm-3", "none")
        ours_only |= table.startswith("aia") and entry.spec.refit is not None
        assert (published_score(entry.spec) is None) == ours_only
