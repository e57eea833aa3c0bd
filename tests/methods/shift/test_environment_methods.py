"""IRM, GroupDRO and VREx."""

import math
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from torch.nn.functional import cross_entropy

from gda_core.methods.controls.plain import NoAugmentation
from gda_core.methods.shift.base import variance
from gda_core.methods.shift.groupdro import GroupDRO, tilted
from gda_core.methods.shift.irm import IRM, irm_penalty
from gda_core.methods.shift.vrex import VREx
from gda_core.training.context import Context, TrainingData, TrainingSettings
from gda_core.training.loop import plain_loss
from tests.graphs import seeds
from tests.shifting import ARCHITECTURE, LATE, built, gradients, learner_of, motifs


def risks(logits, batch):
    groups = [batch.environments == one for one in batch.environments.unique()]
    return torch.stack([cross_entropy(logits[own], batch.y[own]) for own in groups])


def test_zero_logits_cost_the_log_of_the_classes_and_no_penalty():
    network, batch = built(IRM())
    torch.nn.init.zeros_(network.head.weight), torch.nn.init.zeros_(network.head.bias)
    assert plain_loss(network, batch).item() == pytest.approx(math.log(3))
    assert irm_penalty(network(batch), batch) == 0


@pytest.mark.parametrize("method", [IRM(penalty=0), VREx(penalty=0)], ids=str)
def test_without_its_penalty_it_trains_exactly_like_erm(method):
    data, run = TrainingData(motifs(), motifs()), Context(TrainingSettings(epochs=3))
    ours, plain = (m.fit(ARCHITECTURE, data, run) for m in (method, NoAugmentation()))
    np.testing.assert_allclose(ours.predict(data.train), plain.predict(data.train), atol=1e-4)


@pytest.mark.parametrize("method", [IRM(), VREx(), GroupDRO(tilt=1)], ids=str)
def test_its_term_changes_the_gradient(method):
    network, batch = built(method)
    ours, plain = method.loss(network, batch, LATE), plain_loss(network, batch)
    assert not gradients(ours, network)["head.weight"].allclose(
        gradients(plain, network)["head.weight"]
    )


@pytest.mark.parametrize("method", [VREx(), GroupDRO(tilt=5)], ids=str)
def test_a_single_environment_gives_erm(method):
    network, batch = built(method, replace(motifs(), environments=np.full(12, 7)))
    torch.testing.assert_close(method.loss(network, batch, LATE), plain_loss(network, batch))


@given(seed=seeds)
def test_the_irm_penalty_equals_automatic_differentiation(seed):
    _, batch = built(IRM(), seed=seed % 3)
    logits, scale = torch.tensor(np.random.default_rng(seed).normal(size=(12, 3))), torch.ones(())
    slopes = torch.func.jacrev(lambda w: risks(w * logits, batch))(scale.double())
    torch.testing.assert_close(irm_penalty(logits, batch), slopes.square().mean())
    assert irm_penalty(logits, batch) >= 0


@given(seed=seeds)
def test_groupdro_lies_between_the_mean_and_the_worst(seed):
    values = torch.tensor(np.random.default_rng(seed).exponential(size=4), requires_grad=True)
    torch.testing.assert_close(tilted(values, 0), values.mean())
    torch.testing.assert_close(tilted(values, 1e9), values.max())
    assert values.mean() <= tilted(values, 0.7) <= values.max()
    (weights,) = torch.autograd.grad(tilted(values, 0.7), values)
    torch.testing.assert_close(weights, (0.7 * values.detach()).softmax(dim=0))


def test_persistent_weights_multiply_from_batch_to_batch():
    method = GroupDRO(tilt=2, persistent=True)
    network, batch = built(method)
    learner, own = learner_of(method, network), risks(network(batch), batch)
    for batches in (1, 2, 3):
        torch.testing.assert_close(learner.loss(network, batch), tilted(own, 2 * batches))


def test_vrex_adds_the_sample_variance_of_the_risks():
    assert variance(torch.tensor([1.0, 3.0])) == 2
    assert variance(torch.tensor([2.0, 2.0, 2.0])) == variance(torch.tensor([5.0])) == 0
    network, batch = built(VREx())
    expected = plain_loss(network, batch) + 10 * risks(network(batch), batch).var()
    torch.testing.assert_close(VREx().loss(network, batch, LATE), expected)


def test_without_labels_the_environments_are_blocks_of_size():
    graphs = replace(motifs(40), environments=None)
    network, _ = built(VREx(), graphs)
    (batch,) = VREx().epochs(network, TrainingData(graphs, graphs), Context())(0)
    by_size = batch.environments[batch.pool.sizes[:, 0].argsort()]
    assert (by_size.diff() >= 0).all()
    assert len(by_size.unique()) > 5
