import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from gda_core.studies.compare.verdicts import judge

FOLDS, GRAPHS = 10, 200
OVERLAP = 1 / 8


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


def cross_validated(rng, advantage):
    """Two 5-nearest-neighbour classifiers, each on its own features, on the same 8/1/1 folds.

    With no advantage they are equally good. The folds share training points, so their
    differences are correlated as real ones are.
    """
    labels, folds = np.arange(GRAPHS) // FOLDS % 2, np.arange(GRAPHS) % FOLDS
    held_out = (folds[None] - folds[:, None]) % FOLDS <= 1
    accuracies = []
    for separation in (0.8 + advantage, 0.8):
        x = rng.normal(size=GRAPHS) + separation * labels
        distances = np.where(held_out, np.inf, np.abs(x[:, None] - x))
        votes = labels[np.argpartition(distances, 5, axis=1)[:, :5]].mean(axis=1)
        accuracies.append(np.bincount(folds, (votes > 0.5) == labels) * FOLDS / GRAPHS)
    return accuracies[0] - accuracies[1]


def test_equal_methods_are_rarely_told_apart_which_needs_the_correction():
    rng = np.random.default_rng(0)
    trials = [cross_validated(rng, 0.0) for _ in range(1000)]
    corrected, plain = (
        np.mean([judge(d, overlap, step=FOLDS / GRAPHS).word != "cannot tell" for d in trials])
        for overlap in (OVERLAP, 0.0)
    )
    assert corrected <= 0.05 < plain


def test_a_large_real_difference_is_found():
    rng = np.random.default_rng(1)
    words = [judge(cross_validated(rng, 2.0), OVERLAP).word for _ in range(200)]
    assert words.count("better") >= 0.95 * len(words)
