import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from gda_core.studies.compare.verdicts import judge
from tests.comparing import FOLDS, GRAPHS, OVERLAP, cross_validated


def test_seeds_get_the_plain_paired_interval():
    differences = [0.02, -0.01, 0.04, 0.03, 0.0]
    expected = stats.ttest_1samp(differences, 0).confidence_interval(0.95)
    assert judge(differences).interval == pytest.approx(tuple(expected))


def test_folds_get_the_corrected_interval_at_the_tables_level():
    differences = np.random.default_rng(0).normal(0.01, 0.03, FOLDS)
    error = np.sqrt((1 / FOLDS + OVERLAP) * differences.var(ddof=1))
    expected = stats.t.interval(1 - 0.05 / 4, FOLDS - 1, differences.mean(), error)
    assert judge(differences, OVERLAP, comparisons=4).interval == pytest.approx(expected)


@pytest.mark.parametrize("differences", [[0.3], [0.3, 0.31]])
def test_under_three_pairs_there_is_no_interval(differences):
    verdict = judge(differences)
    assert (verdict.interval, verdict.word) == (None, "cannot tell")


def test_equal_differences_prove_nothing_unless_they_are_large():
    step = 1 / 19
    assert judge([0, 0, 0], OVERLAP, step=step).margin > 0
    assert judge([0, 0, 0], OVERLAP, step=step).word == "cannot tell"
    assert judge([step, step, 1 / 18], OVERLAP, step=step).word == "cannot tell"
    assert judge([5 * step] * 10, OVERLAP, step=step).word == "better"


@given(st.lists(st.integers(-20, 20), min_size=3, max_size=10), st.integers(1, 30))
def test_the_verdict_follows_the_interval_and_mirrors(counts, comparisons):
    differences = np.array(counts) / 20
    verdict, mirrored = (
        judge(d, OVERLAP, comparisons, 1 / 20) for d in (differences, -differences)
    )
    low, high = verdict.interval
    assert verdict.word == ("better" if low > 0 else "worse" if high < 0 else "cannot tell")
    assert (mirrored.word == "worse") == (verdict.word == "better")
    assert verdict.margin >= judge(differences).margin


def differences_at(rng, advantage):
    return np.subtract(*cross_validated(rng, advantage, 0.0))


def test_equal_methods_are_rarely_told_apart_which_needs_the_correction():
    rng = np.random.default_rng(0)
    trials = [differences_at(rng, 0.0) for _ in range(1000)]
    corrected, plain = (
        np.mean([judge(d, overlap, step=FOLDS / GRAPHS).word != "cannot tell" for d in trials])
        for overlap in (OVERLAP, 0.0)
    )
    assert corrected <= 0.05 < plain


def test_a_large_real_difference_is_found():
    rng = np.random.default_rng(1)
    words = [judge(differences_at(rng, 2.0), OVERLAP).word for _ in range(200)]
    assert words.count("better") >= 0.95 * len(words)
