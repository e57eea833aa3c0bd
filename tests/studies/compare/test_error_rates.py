"""Findings on simulated scores whose truth is known. `pytest -s` prints the rates."""

import numpy as np
import pytest

from gda_core.studies.compare.findings import Estimate, find, standard_error
from gda_core.studies.compare.settling import seeds_on_one_split, seeds_per_fold
from tests.comparing import FOLDS, GRAPHS, OVERLAP, cross_validated, invented, planned

pytestmark = pytest.mark.slow

METHODS = ("dropedge", "dropnode", "subgraph", "submix")


@pytest.fixture(scope="module")
def classifiers():
    """(classifiers, folds): independent and equally good."""
    return cross_validated(np.random.default_rng(0), *[0.0] * 3000)


def estimate(differences, overlap=OVERLAP, step=FOLDS / GRAPHS):
    error = standard_error(differences, overlap, step)
    return Estimate(differences.mean(), error, len(differences) - 1)


def rate(name, events):
    print(f"\n{name}: {np.mean(events):.1%} of {len(events)}")
    return np.mean(events)


@pytest.mark.parametrize("sets", [1, 4])
def test_among_equal_methods_a_table_rarely_calls_any_better_or_worse(classifiers, sets):
    rng, wrong = np.random.default_rng(1), []
    for _ in range(1000):
        control, *methods = classifiers[rng.choice(len(classifiers), (7, sets), replace=False)]
        table = [Estimate.pooled([estimate(d) for d in one - control]) for one in methods]
        p_values = [one.p_value for one in table]
        words = {find(one, np.delete(p_values, n)).word for n, one in enumerate(table)}
        wrong.append(bool(words & {"better", "worse"}))
    assert rate(f"Tables of 6 on {sets} sets with a false finding", wrong) <= 0.05


@pytest.mark.parametrize("sets", [1, 4])
def test_a_gain_of_the_margin_is_covered_and_rarely_called_none(classifiers, sets):
    rng, found = np.random.default_rng(2), []
    for _ in range(1000):
        ours, theirs = classifiers[rng.choice(len(classifiers), (2, sets), replace=False)]
        found.append(find(Estimate.pooled([estimate(d + 0.02) for d in ours - theirs])))
    denied = [one.word in ("no gain", "worse") for one in found]
    covered = [one.interval[0] <= 0.02 <= one.interval[1] for one in found]
    assert rate(f"A true 2 points denied on {sets} sets", denied) <= 0.03
    assert rate(f"Intervals that cover it on {sets} sets", covered) >= 0.95


def test_the_cut_at_the_ceiling_keeps_the_intervals_honest():
    """Through the whole comparison: the control truly scores 96%, and the method 99%."""
    rng, plan = np.random.default_rng(3), planned("dropedge")
    found = [
        invented(
            plan, none=rng.binomial(19, 0.96, 10) / 19, dropedge=rng.binomial(19, 0.99, 10) / 19
        )
        .rows[1]
        .finding
        for _ in range(300)
    ]
    assert rate("Denied at the ceiling", [one.word == "no gain" for one in found]) <= 0.03
    covered = [one.interval[0] <= 0.03 <= one.interval[1] for one in found]
    assert rate("Covered at the ceiling", covered) >= 0.95


def test_the_best_of_equal_rows_is_rarely_recommended():
    rng, plan = np.random.default_rng(4), planned(",".join(METHODS), split="size")
    names = ("none", *METHODS)
    sentences = [
        invented(plan, **dict(zip(names, rng.normal(0.6, 0.05, (5, 5)), strict=True))).sentence
        for _ in range(200)
    ]
    assert rate("Best of 5 equals recommended", ["use it" in text for text in sentences]) <= 0.05


@pytest.mark.parametrize("by_folds", [False, True])
@pytest.mark.parametrize("gain", [0.0, 0.03])
def test_a_repeat_of_the_advised_size_mostly_settles_and_rarely_errs(by_folds, gain):
    rng, words = np.random.default_rng(5), []

    def run(seeds):
        differences = rng.normal(gain, 0.04, (FOLDS, seeds) if by_folds else (seeds, 1))
        return differences, estimate(differences.mean(axis=1), OVERLAP if by_folds else 0, 0)

    while len(words) < 500:
        differences, first = run(1 if by_folds else 5)
        if find(first).word == "open":
            count = seeds_on_one_split(first.mean, differences.var(ddof=1), 0.02)
            count = seeds_per_fold(differences, OVERLAP, 0, 0.02, FOLDS) if by_folds else count
            words += [find(run(count)[1]).word] if count else []
    about = f"Repeats by {'folds' if by_folds else 'seeds'} of a gain of {gain}"
    wrong = ("no gain", "worse") if gain else ("better", "worse")
    assert rate(f"{about} that settle", [word != "open" for word in words]) >= 0.6
    assert rate(f"{about} that err", [word in wrong for word in words]) <= 0.07
