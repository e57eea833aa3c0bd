"""M-Mixup, NoisyGNN and FLAG."""

import copy

import numpy as np
import pytest
import torch
from torch.nn.functional import cross_entropy

from gda_core.methods.controls.plain import NoAugmentation
from gda_core.methods.model.flag import FLAG, Perturbation
from gda_core.methods.model.mmixup import ManifoldMixup, mixed_loss
from gda_core.methods.model.noisygnn import NoisyGNN
from gda_core.models.network import Architecture, Dimensions, Network
from gda_core.training.context import Context, TrainingData, TrainingSettings
from gda_core.training.loop import Learner, plain_loss
from tests.graphs import random_graphs


def network_and_batch(bonds=False):
    graphs = random_graphs(0, count=10, bonds=bonds)
    torch.manual_seed(0)
    network = Network(Architecture(dropout=0), Dimensions.of(graphs))
    return network, network.packer("packed").pack(graphs)


def test_no_share_or_no_partner_gives_the_plain_loss():
    network, batch = network_and_batch()
    for partners, share in ((torch.arange(10).roll(1), 0.0), (torch.arange(10), 0.3)):
        loss = mixed_loss(network, batch, partners, share)
        torch.testing.assert_close(loss, plain_loss(network, batch))


def test_the_mixed_label_gives_the_two_term_loss_and_its_gradients():
    (network, batch), partners = network_and_batch(), torch.arange(10).roll(3)
    embeddings = network.embed(batch)
    logits = network.head(0.7 * embeddings + 0.3 * embeddings[partners])
    two = 0.7 * cross_entropy(logits, batch.y) + 0.3 * cross_entropy(logits, batch.y[partners])
    losses = (mixed_loss(network, batch, partners, 0.3), two)
    torch.testing.assert_close(
        *((x, torch.autograd.grad(x, [*network.parameters()])) for x in losses)
    )


@pytest.mark.parametrize("method", [ManifoldMixup(), NoisyGNN(), FLAG(step_size=0.1)], ids=str)
def test_it_changes_training_and_leaves_evaluation_alone(method):
    graphs, run = random_graphs(0, count=10), Context(TrainingSettings(epochs=3))
    fitted, plain = (
        m.fit(Architecture(dropout=0), TrainingData(graphs, graphs), run)
        for m in (method, NoAugmentation())
    )
    assert not np.allclose(*(fit.history.curves["train_loss"] for fit in (fitted, plain)), atol=0)
    plain.network.load_state_dict(fitted.network.state_dict())
    assert np.array_equal(fitted.predict(graphs), plain.predict(graphs))


def test_noise_of_zero_is_the_plain_network_and_other_noise_is_new_in_every_pass():
    network, batch = network_and_batch()
    assert NoisyGNN(noise=0).loss(network, batch) == plain_loss(network, batch)
    assert NoisyGNN().loss(network, batch) != NoisyGNN().loss(network, batch)


def test_the_noise_has_the_size_asked():
    torch.manual_seed(0)
    added = NoisyGNN(noise=0.3).perturb(torch.ones(100_000)) - 1
    assert (added.mean().item(), added.std().item()) == pytest.approx((0, 0.3), abs=0.005)


@pytest.mark.parametrize("bonds", [False, True])
@pytest.mark.parametrize("ascents", [1, 4])
def test_flag_without_a_step_size_makes_one_plain_update(ascents, bonds):
    network, batch = network_and_batch(bonds)
    plain = Learner(copy.deepcopy(network), Context())
    flag = FLAG(step_size=0, ascents=ascents).learner(network, Context())
    torch.testing.assert_close(flag.step(batch), plain.step(batch))
    torch.testing.assert_close(*([p.grad for p in x.network.parameters()] for x in (flag, plain)))
    assert {steps.item() for *_, steps in flag.optimiser.state} == {1}


def test_flag_leaves_the_stored_features_alone():
    network, batch = network_and_batch()
    before = batch.x.clone()
    FLAG(step_size=0.5).learner(network, Context()).step(batch)
    assert torch.equal(batch.x, before)


def test_the_perturbation_stays_small_and_raises_a_linear_models_loss():
    torch.manual_seed(0)
    x, y, model = torch.randn(20, 3), torch.arange(20) % 2, torch.nn.Linear(3, 2)
    perturbation, losses = Perturbation(0.1), []
    for step in range(1, 5):
        losses.append(cross_entropy(model(perturbation(x)), y))
        losses[-1].backward()
        assert perturbation.delta.abs().max() <= 0.1 * step + 1e-6
    assert (torch.stack(losses).diff() > 0).all()
