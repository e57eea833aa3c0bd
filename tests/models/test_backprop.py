"""The written-out gradients against autograd, and when they are used."""

import copy
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from gda_core.data.task import Classification, Regression
from gda_core.errors import TrainingFailed
from gda_core.methods.controls.plain import NoAugmentation
from gda_core.methods.graph.dropedge import DropEdge
from gda_core.models import packing, sparse, tall
from gda_core.models.backprop import Backprop
from gda_core.models.batch import BlockHop
from gda_core.models.network import Architecture, Dimensions, Network
from gda_core.training.batching import rotating
from gda_core.training.context import Context, TrainingData, TrainingSettings
from gda_core.training.device import computing
from gda_core.training.loop import plain_loss
from tests.graphs import random_graphs, seeds

backbones = pytest.mark.parametrize("backbone", ["gcn", "gin"])
DATA = TrainingData(random_graphs(0, count=40), random_graphs(1))


@pytest.fixture(scope="module", autouse=True)
def same_draws():
    """Builds with MKL draw dropout's masks from another stream."""

    def dropout(values, rate, training, inplace=False):
        if not training:
            return values
        return values * (torch.rand(values.shape, dtype=torch.float64) < 1 - rate) / (1 - rate)

    with patch.object(torch.nn.functional, "dropout", dropout):
        yield


def network_for(graphs, seed, **model):
    torch.manual_seed(seed)
    network = Network(Architecture(width=5, **model), Dimensions.of(graphs)).double()
    network.fit_target_scaler(graphs.y)
    with torch.no_grad():
        for weights in network.parameters():  # A gain of 1 or a bias of 0 would hide a fault.
            weights += torch.randn_like(weights) / 4
    return network


def assert_equals_autograd(network, batch):
    ours = copy.deepcopy(network)
    backprop = Backprop(ours)
    torch.manual_seed(0)
    with torch.inference_mode():
        loss, gradients = backprop.gradients(batch)
        outputs = backprop.outputs(batch)
    torch.manual_seed(0)
    (expected := plain_loss(network, batch)).backward()
    found = dict(zip(backprop.parameters, gradients, strict=True))
    assert all(gradient.is_contiguous() for gradient in gradients)
    torch.testing.assert_close(
        (loss, [found[weights] for weights in ours.parameters()], outputs, ours.state_dict()),
        (
            expected,
            [p.grad for p in network.parameters()],
            network.eval()(batch),
            network.state_dict(),
        ),
    )


@backbones
@given(seeds, st.integers(1, 3), st.integers(0, 3), st.integers(1, 4), st.booleans())
def test_it_equals_autograd(backbone, seed, depth, merged_hops, outputs, weighted):
    rng = np.random.default_rng(seed)
    graphs = random_graphs(seed, int(rng.choice([1, 20])), weighted, loops=True)
    y = rng.dirichlet(np.ones(outputs), len(graphs)).astype(np.float32)
    graphs = replace(graphs, y=y, task=Classification.numbered(outputs))
    if outputs == 1:
        y = np.column_stack([rng.normal(9, 3, len(graphs)), rng.integers(-1, 2, len(graphs))])
        task = Regression("y", censored=weighted)
        graphs = replace(graphs, y=y[:, : 1 + weighted], task=task)
    network = network_for(
        graphs, seed, backbone=backbone, depth=depth, dropout=rng.choice([0, 0.5])
    )
    packer = network.packer(rng.choice(["merged", "merged", "packed"]))
    with patch.object(sparse, "DENSE_CELLS", rng.choice([0, 10**6])):
        batch = replace(packer, merged_hops=min(merged_hops, depth)).pack(graphs)
    assert_equals_autograd(network, batch)


@backbones
def test_it_equals_autograd_on_full_matrices(backbone, monkeypatch):
    monkeypatch.setattr(packing, "BLOCK_EDGES", 20)
    monkeypatch.setattr(packing, "BLOCK_FILL", 0)
    graphs = random_graphs(0, 20, weighted=True)
    network = network_for(graphs, 0, backbone=backbone)
    batch = network.packer().pack(graphs)
    assert isinstance(batch.hops[-1], BlockHop)
    assert_equals_autograd(network, batch)


@settings(max_examples=15)
@given(st.sampled_from([3, 2048, 2049, 9000]), st.sampled_from([7, 32, 100]), st.integers(30, 34))
def test_tall_products_equal_torch_s(height, inner, width):
    torch.manual_seed(0)
    left, right, small = (
        torch.randn(size).double() for size in ((height, inner), (height, width), (width, inner))
    )
    with computing(threads=1), patch.object(tall, "HAS_KERNEL", True):
        torch.testing.assert_close(tall.times(left, small.T), left @ small.T)
        torch.testing.assert_close(tall.across(left, right), left.T @ right)


@pytest.mark.parametrize("kind", [NoAugmentation, DropEdge])
@backbones
def test_training_is_that_of_autograd(kind, backbone, monkeypatch):
    def fit(gradients):
        run = Context(TrainingSettings(epochs=4, batch_size=16, halving=2, gradients=gradients))
        return kind().fit(Architecture(backbone), DATA, run)

    with monkeypatch.context() as without:
        without.delattr(Backprop, "gradients")
        theirs = fit("autograd")
    monkeypatch.delattr(torch.Tensor, "backward")
    ours = fit("auto")
    assert ours.history.best_epoch == theirs.history.best_epoch
    torch.testing.assert_close(ours.history.curves, theirs.history.curves, rtol=0, atol=1e-3)


class OwnLoss(NoAugmentation):
    def learner(self, network, run):
        learner = super().learner(network, run)
        learner.loss = lambda network, batch: 0 * network(batch).sum()
        return learner


class OwnNetwork(NoAugmentation):
    def build(self, architecture, sizes):
        network = super().build(architecture, sizes)
        network.register_forward_hook(lambda module, inputs, outputs: 0 * outputs)
        return network


class OwnBatches(NoAugmentation):
    def epochs(self, network, data, run):
        return rotating(data.train, network.packer("general"), run)


def losses(method):
    fitted = method.fit(Architecture(), DATA, Context(TrainingSettings(epochs=2)))
    return fitted.history.curves["train_loss"]


def test_what_a_subclass_changes_takes_effect():
    assert losses(OwnLoss()) == [0, 0]
    assert losses(OwnNetwork()) == pytest.approx([np.log(2)] * 2)
    assert losses(OwnBatches()) == pytest.approx(losses(NoAugmentation()), abs=1e-5)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("has_kernel", [False, True])
def test_an_overflow_in_a_tall_product_ends_in_our_message(has_kernel, monkeypatch):
    monkeypatch.setattr(tall, "HAS_KERNEL", has_kernel)
    graphs = random_graphs(0, count=200, largest=40)
    huge = replace(graphs, nodes=replace(graphs.nodes, table=graphs.nodes.table * 3e38))
    run = Context(TrainingSettings(epochs=1))
    with computing(threads=1), pytest.raises(TrainingFailed, match="huge features"):
        NoAugmentation().fit(Architecture("gin"), TrainingData(huge, huge), run)


@backbones
@pytest.mark.parametrize("merged_hops", [0, 1, 2])
def test_a_large_batch_for_single_use_gives_the_general_layout_s_gradients(backbone, merged_hops):
    graphs = random_graphs(0, count=100, largest=30)
    network = network_for(graphs, 0, backbone=backbone, dropout=0.0).float()
    quick = replace(network.packer().for_single_use(graphs), merged_hops=merged_hops)
    backprop = Backprop(network)
    with torch.inference_mode():
        found = backprop.gradients(quick.pack(graphs))[1]
    loss = plain_loss(network.train(), network.packer("general").pack(graphs))
    wanted = torch.autograd.grad(loss, backprop.parameters)
    torch.testing.assert_close(found, list(wanted), rtol=1e-3, atol=1e-4)
