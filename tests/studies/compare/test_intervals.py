import numpy as np
import pytest
from scipy import stats

from gda_core.studies.compare.findings import Estimate, find, standard_error
from tests.comparing import FOLDS, GRAPHS, OVERLAP, cross_validated


def finding(differences, overlap=0.0, step=0.0):
    error = standard_error(differences, overlap, step)
    return find(Estimate(np.mean(differences), error, len(differences) - 1))


def test_seeds_get_the_plain_paired_interval_and_p_value():
    differences = [0.02, -0.01, 0.04, 0.03, 0.0]
    expected = stats.ttest_1samp(differences, 0)
    assert finding(differences).interval == pytest.approx(tuple(expected.confidence_interval()))
    assert finding(differences).p_value == pytest.approx(expected.pvalue)


@pytest.mark.parametrize("differences", [[0.3], [0.3, 0.31]])
def test_under_three_pairs_there_is_no_interval(differences):
    found = finding(differences)
    assert (found.interval, found.p_value, found.label) == (None, None, "inconclusive")


def test_equal_differences_prove_nothing_unless_they_are_large():
    step = 1 / 19
    assert finding([0, 0, 0], OVERLAP, step).word == "open"
    assert finding([step, step, 1 / 18], OVERLAP, step).word == "open"
    assert finding([5 * step] * 10, OVERLAP, step).word == "better"


def differences_at(rng, advantage):
    return np.subtract(*cross_validated(rng, advantage, 0.0))


def test_equal_methods_are_rarely_told_apart_which_needs_the_correction():
    rng = np.random.default_rng(0)
    trials = [differences_at(rng, 0.0) for _ in range(1000)]
    corrected, plain = (
        np.mean([finding(d, overlap, FOLDS / GRAPHS).p_value < 0.05 for d in trials])
        for overlap in (OVERLAP, 0.0)
    )
    assert corrected <= 0.05 < plain


def test_a_large_real_difference_is_found():
    rng = np.random.default_rng(1)
    words = [finding(differences_at(rng, 2.0), OVERLAP).word for _ in range(200)]
    assert words.count("better") >= 0.95 * len(words)
