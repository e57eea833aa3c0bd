"""Batches that are gathered on the device equal the host's, shown on the CPU."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from gda_core.methods.registry import METHODS
from gda_core.models.backbones import BACKBONES
from gda_core.models.network import Architecture, Dimensions, Network
from gda_core.models.packing import Packer
from gda_core.models.resident import ResidentGraphs
from gda_core.training.context import Context, TrainingData, TrainingSettings
from tests.graphs import random_graphs


def outputs_and_gradients(network, batch):
    logits = network(batch)
    return logits, torch.autograd.grad(logits.sin().sum(), network.parameters(), allow_unused=True)


def draws(rng):
    return lambda count: torch.from_numpy(rng.random(count))


@pytest.mark.parametrize("backbone", BACKBONES)
@pytest.mark.parametrize("name", ["none", "dropedge", "dropnode"])
@settings(max_examples=5)
@given(seed=st.integers(0, 999), bonds=st.booleans(), rate=st.sampled_from([0.2, 0.29, 0.7, 1.0]))
def test_a_gathered_batch_gives_the_hosts_outputs_and_gradients(backbone, name, seed, bonds, rate):
    graphs = random_graphs(seed, count=9, largest=12, bonds=bonds, weighted=seed % 2 == 0)
    members = np.random.default_rng(seed).permutation(len(graphs))[:6]
    torch.manual_seed(seed)
    network = Network(Architecture(backbone, width=8, dropout=0), Dimensions.of(graphs)).double()
    packer = network.packer("packed")
    resident = ResidentGraphs.of(graphs, packer.like)
    gathered, taken = resident.gather(next(resident.in_order(members, 6))), graphs.take(members)
    if name != "none":
        method = METHODS[name](rate=rate)
        taken = method.augment(taken, np.random.default_rng(seed))
        gathered = method.changed_batch(gathered, draws(np.random.default_rng(seed)))
    torch.testing.assert_close(
        outputs_and_gradients(network, packer.finish(gathered)),
        outputs_and_gradients(network, packer.pack(taken)),
        rtol=1e-6,
        atol=1e-6,
    )


@pytest.mark.parametrize("backbone", ["gcn", "gin", "sage"])
@pytest.mark.parametrize("name", ["none", "dropedge", "dropnode", "submix"])
def test_the_devices_path_trains_the_same_model(monkeypatch, backbone, name):
    graphs = random_graphs(1, count=40, largest=15, weighted=True)
    # The host drops in the data's order and the device in the batch's, so those must agree.
    size = 40 if name.startswith("drop") else 16
    chosen = TrainingSettings(epochs=6, batch_size=size, waiting=0.9, gradients="autograd")
    order = Context(chosen).rng("batches").permutation(40)

    def trained(train):
        data, model = TrainingData(train, graphs), Architecture(backbone, width=8, dropout=0)
        return METHODS[name]().fit(model, data, Context(chosen)).predict(graphs)

    on_host = trained(graphs.take(order) if size == 40 else graphs)
    monkeypatch.setattr(Packer, "on_device", True)
    monkeypatch.setattr(Context, "uniform", lambda run, stream: draws(run.rng(stream)))
    np.testing.assert_allclose(trained(graphs), on_host, atol=2e-3)
    assert np.abs(on_host - after_one_epoch(graphs, backbone, chosen)).max() > 0.01


def after_one_epoch(graphs, backbone, chosen):
    """The predictions after one epoch, to show that the tolerance means something."""
    data, model = TrainingData(graphs, graphs), Architecture(backbone, width=8, dropout=0)
    return METHODS["none"]().fit(model, data, Context(replace(chosen, epochs=1))).predict(graphs)
