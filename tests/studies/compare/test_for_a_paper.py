"""Sensitivity curves, a rival as the baseline, several backbones, and tuning over given values."""

import io
import shlex

import numpy as np
import pandas as pd
import pytest

import gda_core as gda
from gda_core.cli import main
from gda_core.errors import BadSetting
from gda_core.plotting.description import Points
from gda_core.runs.store import Store
from gda_core.studies.compare import comparison_figure, plan_on, repeat_command
from tests.comparing import invented, planned
from tests.graphs import easy_set

BASE = np.linspace(0.6, 0.7, 10)
NOISE = np.array([1, -1, 0, 2, -2, 1, -1, 0, 1, -1]) / 100
FIXED = {"learning_rate": 0.01, "dropout": 0.5, "weight_decay": 0.0, "head_epochs": 30}


def baselines(plan):
    titles = {entry.spec: entry.title for entry in plan.entries}
    return {entry.title: titles.get(entry.control) for entry in plan.entries}


def test_each_value_of_a_methods_setting_is_a_row_and_a_point_of_the_curve():
    plan = planned("dropedge,gmm", vary="samples=2,0.5,1")
    gains = {"GMM-GDA (samples=0.5)": 0.01, "GMM-GDA (samples=1.0)": 0.04, "DropEdge": -0.02}
    gains["GMM-GDA (samples=2.0)"] = 0.03
    scores = {title: BASE + NOISE + gain for title, gain in gains.items()}
    found = invented(plan, none=BASE, head_refit=BASE, **scores)
    rows = [row for row in found.to_dict()["rows"] if row["method"] == "gmm"]
    assert [row["settings"]["samples"] for row in rows] == [2, 0.5, 1]  # 1 is the default.
    assert found.planned[0] == 4
    assert "gmm.samples=2.0,0.5,1.0" in " ".join(gda.comparison_report(found).notes)
    panel = comparison_figure(found).panels[1]
    level, curve = (layer for layer in panel.layers if isinstance(layer, Points))
    assert (panel.x.label, panel.x.categories) == ("Samples per graph", ["0.5", "1.0", "2.0"])
    assert curve.y == pytest.approx([1, 4, 3])
    assert np.transpose(curve.y_interval)[1] == pytest.approx(
        100 * np.array(rows[2]["interval_95"])
    )
    assert level.y == pytest.approx([-2, -2])


def test_a_shared_setting_varies_with_its_controls_and_is_pooled_value_by_value():
    plan = planned("dropedge", "ab", vary={"depth": [2, 3]})
    assert all(
        entry.control.architecture.depth == entry.spec.architecture.depth
        for entry in plan.entries
        if entry.control
    )
    found = invented(plan, none=BASE, dropedge=BASE + NOISE)
    assert [line.to_dict()["settings"] for line in found.pooled] == [{"depth": 2}, {"depth": 3}]
    assert found.planned == (4, 2)
    assert list(gda.comparison_report(found).table["Setting"][:3]) == [
        "Pooled, depth=2",
        "Pooled, depth=3",
        "a, depth=2",
    ]


def test_a_rival_is_added_and_is_the_baseline_of_every_other_row():
    plan = planned("gmm", versus="DropEdge", **{"dropedge.rate": 0.3})
    assert baselines(plan) == {
        "No augmentation": "DropEdge",
        "Head refit": "DropEdge",
        "GMM-GDA": "DropEdge",
        "DropEdge": None,
    }
    found = invented(plan, none=BASE, head_refit=BASE, dropedge=BASE, gmm=BASE + NOISE + 0.1)
    assert found.sentence.startswith("GMM-GDA is better than DropEdge (+10.0 points)")
    assert "Gain over DropEdge" in comparison_figure(found).panels[0].x.label


def test_backbones_share_a_table_and_each_has_its_own_controls():
    plan = planned("dropedge", backbone="gcn,gin")
    judged = [entry for entry in plan.entries if entry.control]
    assert [entry.control.architecture.backbone for entry in judged] == ["gcn", "gin"]
    tex = gda.comparison_report(invented(plan, none=BASE, dropedge=BASE)).render("tex").decode()
    assert tex.index(r"\textit{GCN}") < tex.index("DropEdge &") < tex.index(r"\textit{GIN}")


def test_only_the_given_values_are_tuned_in_every_combination():
    plan = planned("gmm,dropedge", search=["k=1,2", "samples=1,3", "width=8,16"])
    trials = {entry.name: entry.trials for entry in plan.entries}
    assert {name: len(own) for name, own in trials.items()} == {
        "none": 2,
        "head-refit": 2,
        "gmm": 8,
        "dropedge": 2,
    }
    assert {name for trial in trials["gmm"] for name in trial.changed()} == {
        "k",
        "samples",
        "width",
    }
    assert {trial.encoder for trial in trials["gmm"]} == set(trials["none"])
    assert len(planned("gmm", search="k=1,2,3,4", tune=3).entries[-1].trials) == 3


def test_tuning_works_with_the_training_fixed_and_says_who_had_fewer_trials():
    plan = planned("gmm", tune=4, **FIXED)
    assert [len(entry.trials) for entry in plan.entries] == [1, 1, 4]
    note = gda.comparison_report(invented(plan, none=BASE)).notes[1]
    assert "4 trials" in note
    assert "No augmentation had 1 and Head refit had 1" in note


def test_the_values_that_validation_chose_are_in_every_table(store):
    asked = {"epochs": 3, "folds": 3, "workers": 1, "device": "cpu"}
    found = gda.compare(easy_set(), "gmm", search={"samples": [1, 5]}, **asked)
    row, chosen = found.rows[-1], []
    for (trials,) in found.plan.runs[row.entry]:
        runs = [gda.open_run(trial.id) for trial in trials]
        best = min(runs, key=lambda run: (-run.validation, run.scores("validation").loss))
        chosen.append(best.spec.refit.samples)
    report, usual = gda.comparison_report(found), max(chosen, key=chosen.count)
    assert report.record["rows"][-1]["tuned"] == {"samples": chosen}
    column = pd.read_csv(io.BytesIO(report.render("csv")))["chosen_samples"]
    assert column.iloc[-1] == " ".join(map(str, chosen))
    for form in ("md", "tex"):
        assert f"{usual} ({chosen.count(usual)} of 3)" in report.render(form).decode()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"vary": "k"}, "as in k=1,2,5"),
        ({"vary": {"k": 3}}, "as in k=1,2,5"),
        ({"vary": "kk=1,2"}, "Did you mean 'k'"),
        ({"vary": "samples=1,many"}, "must be a number"),
        ({"vary": "k=1,2", "budgets": "0,0.1"}, "one setting at a time"),
        ({"vary": "fold=1,2"}, "cannot vary"),
        ({"vary": "k=1,2", "search": "k=3,4"}, "both varied and tuned"),
        ({"vary": "k=1,2", "versus": "gmm"}, "must stay the same"),
        ({"versus": "gmn"}, "Did you mean 'gmm'"),
        ({"backbone": "gcn,gim"}, "Did you mean 'gin'"),
        ({"search": "rate=0.1,0.2"}, "Unknown gmm setting"),
        ({"search": "label_share=0.5,1"}, "cannot be tuned"),
        ({"search": {"k": range(1, 11), "width": range(8, 18)}}, "100 combinations"),
        (
            {
                "tune": 3,
                "k": 2,
                "samples": 1,
                "covariance": "full",
                "regularisation": 0.01,
                **FIXED,
            },
            "nothing left to tune",
        ),
    ],
)
def test_mistakes_are_explained(settings, message):
    with pytest.raises(BadSetting, match=message):
        planned("gmm", **settings)


@pytest.mark.parametrize(
    ("preset", "settings"),
    [
        (None, {"vary": "dropnode.rate=0.1,0.4", "versus": "dropedge", "dropedge.rate": 0.3}),
        (None, {"backbone": "gcn,gin", "fold_count": 5, "folds": 3, "metric": "roc_auc"}),
        (None, {"tune": 3, "dropout": 0.5, "seed": 4}),
        (None, {"search": "rate=0.1,0.3", "label_shares": "0.5,1"}),
        ("quick", {"tune": 3, "epochs": 7}),
    ],
)
def test_a_repeats_command_plans_the_repeats_own_runs(store, monkeypatch, preset, settings):
    asked = {"preset": preset, "device": "cpu", "store": Store.default()}
    plan = plan_on([gda.load("MUTAG")], "dropnode", settings, **asked)
    repeat = plan.repeat([entry for entry in plan.entries if entry.name == "dropnode"][-1], 2)
    swept = []
    monkeypatch.setattr("gda_core.cli.compare.announce_and_run", lambda one, *_: swept.append(one))
    with pytest.raises(SystemExit):
        main([*shlex.split(repeat_command(repeat))[1:], "--workers", "1"])
    assert {spec.id for spec in swept[0].specs} == {spec.id for spec in repeat.specs()}
