from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import gda_core as gda
from gda_core.studies.compare import comparison_figure
from gda_core.studies.compare.findings import Estimate, GainUnit, find
from gda_core.studies.compare.reproduction import Reproduction
from gda_core.studies.compare.sentences import remedy
from tests.comparing import invented, planned

BASE = np.array([0.7, 0.75, 0.8, 0.7, 0.75, 0.8, 0.7, 0.75, 0.8, 0.75])
NOISE = np.array([1, -1, 0, 2, -2, 1, -1, 0, 1, -1]) / 100


def test_the_interval_is_the_plain_corrected_one_in_a_table_of_any_size():
    scores = {"none": BASE, "dropedge": BASE + 4 * NOISE + 0.01, "dropnode": BASE - 3 * NOISE}
    row = invented(planned("dropedge,dropnode"), **scores).to_dict()["rows"][1]
    error = np.sqrt((1 / 10 + 19 / 150) * np.var(4 * NOISE, ddof=1))
    assert row["interval_95"] == pytest.approx(stats.t.interval(0.95, 9, 0.01, error))
    assert row["p_value"] == pytest.approx(2 * stats.t.sf(0.01 / error, 9))


@given(st.lists(st.floats(-6, 6), min_size=1, max_size=8, unique_by=abs))
def test_better_and_worse_are_the_rejections_of_holms_steps(ratios):
    estimates = [Estimate(ratio / 100, 0.01, 9) for ratio in ratios]
    p_values, rejected = [2 * stats.t.sf(abs(ratio), 9) for ratio in ratios], set()
    for step, place in enumerate(np.argsort(p_values)):
        if p_values[place] >= 0.05 / (len(ratios) - step):
            break
        rejected.add(place)
    for place, one in enumerate(estimates):
        word = find(one, np.delete(p_values, place)).word
        unclear = "no gain" if one.interval[1] < 0.02 else "open"
        assert word == (("better" if one.mean > 0 else "worse") if place in rejected else unclear)


@pytest.mark.parametrize(
    ("scores", "margin", "word", "words"),
    [
        (BASE + NOISE + 0.1, 0.02, "better", "above plain training: use it."),
        (BASE + NOISE - 0.1, 0.02, "worse", "so keep plain training."),
        (BASE + NOISE, 0.02, "no gain", "any gain is under 1.8 points"),
        (BASE + NOISE, 0.01, "open", "at least 4 fresh seeds per fold"),
        (BASE, 0.01, "open", "at least 3 fresh seeds per fold"),
        (BASE + 12 * NOISE, 0.02, "open", "Only more graphs can settle it."),
    ],
)
def test_each_finding_ends_in_something_to_do(scores, margin, word, words):
    found = invented(planned("dropedge", margin=margin), none=BASE, dropedge=scores)
    assert [row["finding"] for row in found.to_dict()["rows"]] == [None, word]
    assert words in found.sentence


@given(st.lists(st.tuples(st.floats(0, 1), st.floats(0, 1)), min_size=3, max_size=5))
def test_no_interval_reaches_beyond_what_a_score_can_be(pairs):
    ours, theirs = zip(*pairs, strict=True)
    found = invented(planned("dropedge", split="size", seeds=len(ours)), none=theirs, dropedge=ours)
    finding = found.rows[1].finding
    low, high = found.interval_of_mean(found.rows[0].measured)
    assert 0 <= low <= high <= 1
    assert -high - 1e-9 <= finding.interval[0] <= finding.difference
    assert finding.difference <= finding.interval[1] <= 1 - low + 1e-9


def test_the_sentence_names_a_control_that_leads():
    scores = {"none": BASE, "head_refit": BASE, "gmm": BASE, "forest": BASE + NOISE + 0.14}
    found = invented(planned("gmm,forest"), **scores)
    assert found.to_dict()["best"] == "forest"
    assert "forest scores best (89.0%), a clear 14.0 points above plain" in found.sentence
    assert (
        invented(planned("gmm"), none=BASE, head_refit=BASE, gmm=BASE).to_dict()["best"] == "none"
    )


def test_methods_are_ranked_only_on_the_data_that_all_of_them_share():
    scores = {"dropedge": BASE + NOISE + 0.05, "dropnode": {"a": BASE + NOISE + 0.1}}
    found = invented(planned("dropedge,dropnode", "ab"), none=BASE, **scores)
    assert "DropNode scores best on the 1 data set that all methods share" in found.sentence
    apart = {"dropedge": {"a": BASE}, "dropnode": {"b": BASE}}
    assert (
        invented(planned("dropedge,dropnode", "ab"), none=BASE, **apart).to_dict()["best"] is None
    )


def test_the_best_of_aias_table_has_the_highest_mean_where_all_have_run():
    record = gda.reproduce("aia-1", precomputed=True).record
    means = pd.DataFrame(record["rows"]).pivot(
        index="method", columns=["data", "split"], values="mean"
    )
    assert record["best"] == means.dropna(axis=1).mean(axis=1).idxmax() != "aia"


def test_a_loss_that_misses_holms_correction_is_shown_as_lower_and_never_as_equal():
    scores = {"dropedge": BASE + 10 * NOISE - 0.15, "dropnode": BASE + NOISE / 2}
    found = invented(planned("dropedge,dropnode,submix,subgraph"), none=BASE, **scores)
    loss, level = found.rows[1].finding, found.rows[2].finding
    assert loss.interval[1] < 0
    assert (loss.label, loss.is_equivalent) == ("lower", False)
    assert (level.label, level.is_equivalent) == ("no gain", True)
    assert found.sentence.startswith("DropEdge scores lower than its control (−15.0 points")
    report = gda.comparison_report(found)
    assert report.table["Finding"][1].startswith("lower")
    lines = {line.split(" &")[0]: line for line in report.render("tex").decode().splitlines()}
    assert r"(\downarrow)" in lines["DropEdge"]
    assert ("=" in lines["DropEdge"], "=" in lines["DropNode"]) == (False, True)
    assert "Lower" in [key.label for key in comparison_figure(found).legend()]
    error = Estimate(0.3, 0.12, 9, scale=GainUnit("rmse", 2.0))
    assert find(error, [1.0] * 3).label == "higher error"


@pytest.mark.parametrize(
    ("first", "again", "best"), [(0.03, -0.1, "none"), (-0.01, 0.1, "dropedge")]
)
def test_the_best_row_follows_a_repeat(first, again, best):
    plan = planned("dropedge")
    found = invented(plan, none=BASE, dropedge=BASE + 4 * NOISE + first)
    repeat = invented(plan.repeat(plan.entries[1], 3), none=BASE, dropedge=BASE + NOISE + again)
    found = replace(found, repeats={plan.entries[1].spec: repeat})
    assert found.to_dict()["best"] == best
    assert ("use it" in found.sentence) == (best == "dropedge")


def test_advice_and_repeats_follow_the_number_of_folds():
    def found(**settings):
        plan = planned("dropedge", fold_count=5, margin=0.01, **settings)
        folds = plan.protocol.folds
        return invented(plan, none=BASE[:folds], dropedge=(BASE + NOISE / 2)[:folds])

    assert "fresh seeds per fold" in found().sentence
    assert "on all 5 folds" in found(folds=3).sentence
    plan = found(folds=3).plan
    assert {spec.split.fold for spec in plan.repeat(plan.entries[1], 2).specs()} == set(range(5))


def test_pooling_averages_the_data_sets_and_adds_their_variances():
    gains = {"a": 0.03 + 2 * NOISE, "b": 0.05 - 5 * NOISE, "c": 0.01 + 3 * NOISE[::-1]}
    scores = {name: BASE + gain for name, gain in gains.items()}
    found = invented(planned("dropedge,dropnode", "abc"), none=BASE, dropedge=scores)
    (pooled,) = found.to_dict()["pooled"]
    variances = np.array([(1 / 10 + 19 / 150) * gain.var(ddof=1) for gain in gains.values()])
    freedom = 9 * variances.sum() ** 2 / (variances**2).sum()
    expected = stats.t.interval(0.95, freedom, 0.03, np.sqrt(variances.sum()) / 3)
    assert pooled["interval_95"] == pytest.approx(expected)
    assert (pooled["method"], pooled["finding"], pooled["data"]) == ("dropedge", "better", [*"abc"])
    assert comparison_figure(found).panels[0].y.categories == [*"abc", "Pooled"]
    report = gda.comparison_report(found)
    assert list(report.table.iloc[0][["Setting", "Finding"]]) == ["Pooled", "better"]
    assert report.numbers.iloc[-1]["low"] == pytest.approx(expected[0])


def test_an_open_pooled_finding_says_how_many_data_sets_it_needs():
    def finding_on(count):
        plan = planned("dropedge", [f"set {number}" for number in range(count)])
        found = invented(plan, none=BASE, dropedge=BASE + 4 * NOISE)
        return gda.comparison_report(found).table["Finding"][0]

    assert finding_on(3) == "inconclusive: it would take about 13 such data sets"
    assert finding_on(13).startswith("no gain")


def test_samples_that_only_balance_are_not_preferred_to_class_weights():
    scores = {"none": BASE, "head_refit": BASE, "class_weights": BASE + 0.1}
    found = invented(planned("gmm", balance=True), **scores, gmm=BASE + 0.101 + NOISE)
    assert found.sentence.endswith("use it, or class weights, which do as well.")


def test_a_table_carries_its_settings_into_every_form():
    found = invented(planned("dropedge", epochs=7), none=BASE, dropedge=BASE + NOISE + 0.1)
    report = gda.comparison_report(found)
    assert all(b"epochs=7" in report.render(form) for form in ("csv", "md", "tex"))
    assert rb"\textbf{85.0}" in report.render("tex")
    assert "use it" in found._repr_html_()
    assert repr(found) == "<Comparison: MUTAG, GCN, 2 rows>"


def test_seeds_cannot_settle_what_differs_between_folds():
    plan = planned("dropedge", seeds=2)

    def with_seeds(between, within):
        found = invented(plan, none=BASE, dropedge=BASE + between)
        spreads = 0 * BASE, within
        measured = {
            spec: replace(one, by_seed=np.c_[one.scores + spread, one.scores - spread].tolist())
            for (spec, one), spread in zip(found.measurements.items(), spreads, strict=True)
        }
        found = replace(found, measurements=measured)
        return remedy(found, found.rows[1])

    assert with_seeds(2 * NOISE, 0 * NOISE) == "only more graphs can settle it"
    assert with_seeds(2 * NOISE, 2.2 * NOISE) == "it would take about 8 fresh seeds per fold"


def test_a_repeat_has_that_row_alone_on_all_folds_and_unused_seeds():
    plan = planned("dropedge,gmm", folds=4, seeds=2, seed=5, margin=0.03)
    repeat = plan.repeat(plan.entries[1], 3)
    assert [entry.name for entry in repeat.entries] == ["none", "dropedge"]
    assert {spec.training.seed for spec in repeat.specs()} == {7, 8, 9}
    assert (repeat.protocol.folds, repeat.protocol.margin) == (10, 0.03)


def test_a_filter_does_not_change_a_finding():
    """Alone, this gain would be called better."""
    part = Reproduction("gmm-1", ["MUTAG"], ["dropedge"])
    alone = invented(part.plan(), none=BASE, dropedge=BASE + 2 * NOISE + 0.035)
    assert alone.rows[1].finding.word == "better"
    row = part.report(alone).record["rows"][1]
    assert (row["finding"], row["p_value"]) == ("open", alone.rows[1].finding.p_value)


@pytest.mark.parametrize("limit", [{"methods": "submix"}, {"data": "MUTAG,PROTEINS"}])
def test_a_part_of_a_shipped_table_has_the_findings_of_the_whole(limit):
    whole, part = (gda.reproduce("gmm-2", precomputed=True, **one).record for one in ({}, limit))
    names = ("data", "method", "finding", "interval_95")
    rows = [[[row[name] for name in names] for row in one["rows"]] for one in (whole, part)]
    assert all(row in rows[0] for row in rows[1])
    assert part["claims"] == whole["claims"]
    assert "data" in limit or all(line in whole["pooled"] for line in part["pooled"])


def test_a_claim_needs_each_rival_beaten():
    part = Reproduction("gmm-1", ["MUTAG"])
    rivals = dict.fromkeys(("dropedge", "dropnode", "submix", "g_mixup", "geomix"), BASE)
    scores = {"none": BASE, "head_refit": BASE + 0.1, "gmm": BASE + NOISE + 0.1, **rivals}

    def statuses(**changed):
        return [one.status for one in part.rulings(invented(part.plan(), **scores | changed))]

    assert statuses() == ["confirmed", "not confirmed", "confirmed"]
    assert statuses(submix=BASE + 0.19)[2] == "contradicted"
    assert statuses(submix=None)[2] == "open"


def test_the_shipped_table_marks_what_does_not_reproduce():
    report = gda.reproduce("gmm-1", precomputed=True)
    cells = report.table.set_index("Method")["MUTAG"]
    assert [method for method, cell in cells.items() if "†" in cell] == ["G-Mixup"]
    assert {line["finding"] for line in report.record["pooled"]} == {"no gain"}
    assert [claim["status"] for claim in report.record["claims"]] == ["not confirmed"] * 3
