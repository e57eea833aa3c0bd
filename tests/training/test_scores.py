import numpy as np
import pytest
from hypothesis import given
from sklearn import metrics

from gda_core.training.scores import ClassScores
from tests.graphs import seeds


@given(seeds)
def test_scores_equal_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    classes = 2 + seed % 3
    labels = np.concatenate([np.arange(classes), rng.integers(classes, size=30)])
    p = rng.dirichlet(np.ones(classes), 8)[rng.integers(8, size=len(labels))]  # With ties.
    ours, predicted = ClassScores.of(p, labels, largest_class=1), p.argmax(axis=1)
    area = metrics.roc_auc_score(labels, p[:, 1] if classes == 2 else p, multi_class="ovr")
    assert ours.accuracy == ours.correct / ours.total == metrics.accuracy_score(labels, predicted)
    assert ours.balanced_accuracy == pytest.approx(
        metrics.balanced_accuracy_score(labels, predicted)
    )
    assert ours.roc_auc == pytest.approx(area)
    assert ours.loss == pytest.approx(metrics.log_loss(labels, p))
    assert ours.majority == (labels == 1).mean()


def test_roc_auc_is_undefined_on_one_class():
    assert ClassScores.of(np.array([[0.2, 0.8], [0.6, 0.4]]), np.array([1, 1]), 0).roc_auc is None


@pytest.mark.parametrize("label", [0, 1])
def test_a_graph_without_probabilities_is_wrong_in_every_score(label):
    p = np.array([[0.9, 0.1], [0.0, 1.0], [np.nan, np.nan]])
    scores = ClassScores.of(p, np.array([0, 1, label]), 0)
    assert (scores.correct, scores.balanced_accuracy, scores.roc_auc) == (2, 0.75, 0.5)
    assert scores.loss == pytest.approx(-np.log(0.9 * 1e-12) / 3)
