"""The tasks' losses against autograd and plain loops, and the rules that follow from a task."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given

import gda_core as gda
from gda_core.data.task import Classification, Regression, imputed, stored_task
from gda_core.methods.base import EmbeddingMethod, Refit, Samples
from gda_core.models.head import Head
from gda_core.models.influence import ConvergedHead
from gda_core.models.network import Classifier
from gda_core.runs.derived import with_refit
from tests.assays import assay
from tests.graphs import easy_set, seeds

CENSORED = Regression("y", censored=True)


@given(seeds)
def test_the_censored_loss_is_one_for_arrays_and_networks(seed):
    rng = np.random.default_rng(seed)
    y = np.column_stack([rng.normal(5, 2, 12), rng.integers(-1, 2, 12)])
    outputs, task = rng.normal(size=(12, 1)), CENSORED.fit_target_scaler(y)
    expected = []
    for output, (value, bound) in zip(outputs[:, 0], y, strict=True):
        error = output - (value - y[:, 0].mean()) / y[:, 0].std()
        is_beyond = (bound == 1 and error > 0) or (bound == -1 and error < 0)
        expected.append(0 if is_beyond else error**2 / 2)
    np.testing.assert_allclose(task.losses(outputs, task.encode_targets(y)), expected)
    network, tensor = Classifier(2, CENSORED, 0), torch.tensor(outputs, requires_grad=True)
    network.fit_target_scaler(y)
    (risk := network.risk(tensor, torch.tensor(y))).backward()
    assert risk.item() == pytest.approx(np.mean(expected))
    np.testing.assert_allclose(task.gradients(outputs, task.encode_targets(y)) / 12, tensor.grad)


def test_both_heads_recover_a_line_whose_upper_half_is_censored():
    x = np.random.default_rng(0).normal(size=(400, 1))
    y = np.column_stack([np.minimum(2 * x[:, 0], 0), x[:, 0] > 0])
    start = Head(np.ones((1, 1)), np.zeros(1), CENSORED)
    for head in (ConvergedHead.fit(x, y, CENSORED).head, start.fine_tuned(x, y, np.ones(400), 600)):
        assert (head.weight[0, 0], head.bias[0]) == pytest.approx((2, 0), abs=0.05)


def test_a_bound_is_imputed_by_the_mean_of_what_it_hides():
    values = np.random.default_rng(0).normal(3, 2, 40_000)
    bounds = np.select([values > 4, values < 0], [1, -1], 0)
    filled = imputed(np.column_stack([values.clip(0, 4), bounds]))
    for side in (-1, 0, 1):
        assert filled[bounds == side].mean() == pytest.approx(
            values[bounds == side].mean(), abs=0.1
        )


@pytest.mark.parametrize(
    ("counts", "facts", "metric"),
    [
        ([50, 50], {}, "accuracy"),
        ([125, 63], {}, "accuracy"),
        ([70, 30], {}, "roc_auc"),
        ([50, 50], {"molecules": True}, "roc_auc"),
        ([30, 30, 30], {"molecules": True}, "accuracy"),
        ([60, 30, 10], {}, "balanced_accuracy"),
        ([50, 50], {"molecules": True, "made_rare": True}, "balanced_accuracy"),
    ],
)
def test_accuracy_is_only_for_balanced_classes(counts, facts, metric):
    labels = np.repeat(np.arange(len(counts)), counts)
    task = Classification.numbered(len(counts))
    assert task.default_metric(labels, **{"molecules": False} | facts) == metric


def test_a_run_and_a_comparison_take_that_metric_and_it_can_choose_the_epoch(store):
    graphs = easy_set(120, labels=np.minimum(np.arange(120) % 6, 2))
    run = gda.run(graphs, "none", epochs=6, select="score")
    curve = run.history.curves["validation_balanced_accuracy"]
    assert (run.metric, run.history.best_epoch) == ("balanced_accuracy", np.argmax(curve) + 1)
    assert gda.compare(graphs, "none", epochs=1, folds=1, workers=1).metric == run.metric


@pytest.mark.parametrize(
    ("task", "text"),
    [
        (Regression("IC50 (nM)", log=True), "0.940 log₁₀ units, or 8.7-fold"),
        (Regression("Half-life [h]"), "0.940 h"),
        (Regression("logD"), "0.940 units of logD"),
    ],
)
def test_an_error_says_its_unit(task, text):
    assert task.score_text(0.94, "rmse") == text
    assert stored_task({"task": task.to_dict()}, is_number=False) == task


class Backwards(EmbeddingMethod):
    name = title = "backwards"
    tasks = ("classes", "number")

    def refit(self, head, data, run):
        return Refit(replace(head, weight=-5 * head.weight), Samples.none(head.weight.shape[1]))


@pytest.mark.parametrize("graphs", [lambda: easy_set(200), lambda: assay("solubility")])
def test_a_refit_that_wrecks_the_model_is_not_kept(store, graphs):
    run = gda.run(graphs(), "none", epochs=30)
    refitted = with_refit(run, Backwards())
    assert np.array_equal(refitted.probabilities, run.probabilities)
    assert refitted.notices[-1].startswith("The trained head was kept")
    assert not np.array_equal(gda.tune(run, "head-refit").probabilities, run.probabilities)


def test_the_control_follows_that_rule_and_test_graphs_do_not_decide(store):
    run = gda.run(easy_set(200), "none", epochs=30)

    def with_flipped(part):
        labels = run.labels.copy()
        labels[run.split.parts[part]] ^= 1
        return replace(run, labels=labels)

    for method in ("gmm", "head-refit"):
        misled, tested = (
            gda.tune(with_flipped(p), method, head="converged") for p in ("train", "test")
        )
        assert np.array_equal(misled.probabilities, run.probabilities)
        assert not np.array_equal(tested.probabilities, run.probabilities)


def test_label_noise_works_on_embeddings(store):
    points, labels = np.random.default_rng(0).normal(size=(100, 3)), np.arange(100) % 2
    run = gda.from_embeddings(points, labels, corrupt=0.25, corrupt_kind="labels")
    assert (run.labels != labels).sum() == 0.25 * len(run.split.train)
    with pytest.raises(gda.GdaError, match="needs graphs"):
        gda.from_embeddings(points, labels, corrupt=0.25)
