import numpy as np
import pytest
from hypothesis import given
from scipy.stats import multinomial, t
from sklearn.metrics import roc_auc_score

from gda_core.studies.compare.findings import find
from gda_core.studies.compare.paired import accuracy_gain, area_gain
from tests.graphs import seeds


def outcome(wins, losses, graphs):
    places = np.arange(graphs)
    return accuracy_gain(places < wins, (places >= wins) & (places < wins + losses))


@pytest.mark.parametrize("graphs", [10, 19, 60])
def test_the_interval_covers_the_true_gain_over_all_possible_test_sets(graphs):
    counts = [(w, k, graphs - w - k) for w in range(graphs + 1) for k in range(graphs + 1 - w)]
    low, high = np.transpose([outcome(w, k, graphs).interval for w, k, _ in counts])
    for win, loss in [(0.01, 0.01), (0.1, 0.1), (0.3, 0.3), (0.1, 0.02), (0.3, 0.05), (0.05, 0.2)]:
        chances = multinomial.pmf(counts, graphs, [win, loss, 1 - win - loss])
        assert chances[(low <= win - loss) & (win - loss <= high)].sum() >= 0.945


def test_a_few_wins_prove_nothing_and_many_do():
    assert outcome(0, 0, 19).half_width > 0.1
    words = [
        find(outcome(*counts)).word for counts in [(4, 0, 19), (9, 0, 19), (5, 30, 200), (2, 0, 2)]
    ]
    assert words == ["open", "better", "worse", "open"]


@given(seeds)
def test_the_areas_gap_and_its_variance_equal_those_from_every_pair(seed):
    rng = np.random.default_rng(seed)
    ours, theirs = rng.integers(6, size=(2, 20)) / 6  # With ties.
    positive = rng.permutation(20) < 7
    ranked = [np.sign(s[positive, None] - s[~positive]) / 2 for s in (ours, theirs)]
    gaps = ranked[0] - ranked[1]
    variance = gaps.mean(axis=1).var(ddof=1) / 7 + gaps.mean(axis=0).var(ddof=1) / 13
    found = area_gain(ours, theirs, positive)
    areas = [roc_auc_score(positive, scores) for scores in (ours, theirs)]
    assert found.mean == pytest.approx(areas[0] - areas[1])
    assert found.half_width == pytest.approx(t.ppf(0.975, 6) * np.sqrt(variance))


def test_two_positive_graphs_give_no_interval_and_equal_models_no_winner():
    scores = np.linspace(0, 1, 10)
    assert area_gain(scores, 1 - scores, scores > 0.8).interval is None
    assert find(area_gain(scores, scores, scores > 0.5)).word == "open"
