"""OOD-GNN and StableGNN."""

import numpy as np
import pytest
import torch
from hypothesis import given, settings

from gda_core.methods.shift.base import Epoch
from gda_core.methods.shift.oodgnn import OODGNN, Reweighter, off_diagonal
from gda_core.methods.shift.reweighting import fitted_logits, objective
from gda_core.methods.shift.stablegnn import StableGNN, hsic
from gda_core.training.loop import plain_loss
from tests.graphs import seeds
from tests.shifting import LATE, built, changed_by, learner_of


def drawn(seed, *shape):
    rng = np.random.default_rng(seed)
    return torch.tensor(rng.normal(size=shape)), torch.tensor(rng.dirichlet(np.ones(shape[-2])))


@given(seed=seeds)
def test_the_dependence_equals_numpys_weighted_covariance(seed):
    features, weights = drawn(seed, 9, 4)
    covariance = np.cov(features.T, aweights=weights, bias=True)
    expected = np.square(covariance - np.diag(np.diag(covariance))).sum()
    assert off_diagonal(features, weights).item() == pytest.approx(expected)


@settings(max_examples=10)
@given(seed=seeds)
def test_small_inner_steps_lower_the_objective(seed):
    torch.manual_seed(seed)
    points, _ = drawn(seed, 16, 5)
    dependence, start = (
        Reweighter(OODGNN(restraint=0.1)).dependence(points),
        torch.ones(16).double(),
    )
    values = [
        objective(
            fitted_logits(start.clone(), dependence, lambda x, _: x.sub_(0.05 * x.grad), n),
            dependence,
        )
        for n in (0, 1, 5)
    ]
    assert values[0] > values[1] > values[2]


def test_oodgnns_weights_are_shares_and_its_memory_takes_short_batches():
    weigh, (points, _) = Reweighter(OODGNN(restraint=0.1)), drawn(0, 8, 5)
    weights = weigh(points)
    assert weights.min() > 0
    assert weights.sum().item() == pytest.approx(1)
    assert weights.std() > 1e-3
    assert len(weigh(points[:3] + 10)) == 3
    torch.testing.assert_close(weigh.memory[0], torch.cat([points[:3] + 1, points[3:]]))
    assert len(weigh(points.repeat(2, 1))) == 16


@pytest.mark.parametrize("kind", [OODGNN, StableGNN])
def test_the_inner_loop_reweights_and_leaves_the_network_alone(kind):
    method = kind(restraint=0.01)
    network, batch = built(method)
    plain, found = plain_loss(network, batch), []

    def loss(method):
        found.append(learner_of(method, network, LATE.number).loss(network, batch))

    assert not changed_by(lambda: loss(method), network, weights_only=True)
    assert all(weight.grad is None for weight in network.parameters())
    loss(kind(inner_steps=0))
    assert not found[0].allclose(plain)
    torch.testing.assert_close(found[1], plain)


@given(seed=seeds)
def test_hsic_equals_its_formula(seed):
    clusters, weights = drawn(seed, 3, 7, 4)
    clusters[2] = clusters[0]
    scaled, centring = clusters * weights[:, None], torch.eye(7).double() - 1 / 7
    kernels = (-torch.cdist(scaled, scaled).square() / 2).exp()
    plain = [[(a @ centring @ b @ centring).trace() / 36 for b in kernels] for a in kernels]
    ours = hsic(clusters @ clusters.mT, weights)
    torch.testing.assert_close(ours, torch.tensor(plain), atol=1e-9, rtol=1e-6)
    torch.testing.assert_close(ours, ours.T)
    assert (ours >= 0).all()
    assert ours[0, 2] > 0
    clusters[1] = 0
    assert not hsic(clusters @ clusters.mT, weights)[1].any()


def test_stablegnn_assigns_shares_and_weighs_only_when_it_can():
    network, batch = built(StableGNN())
    shares = network.assignment(batch, network.encoder(batch))
    torch.testing.assert_close(shares.sum(dim=1), torch.ones(len(shares)).double())
    torch.testing.assert_close(
        StableGNN().loss(network, batch, Epoch(4, 10)), plain_loss(network, batch)
    )
    points, _ = drawn(0, 4, 14)
    assert StableGNN(clusters=1).weights(points).tolist() == [0.25] * 4
    assert StableGNN().weights(points[:1]).tolist() == [1]
