"""Every tensor is on the right device, shown without a GPU."""

from dataclasses import dataclass

import numpy as np
import pytest
import torch
from torch.nn.functional import cross_entropy

import gda_core as gda
from gda_core.methods.base import NetworkMethod
from gda_core.methods.registry import METHODS
from gda_core.models.backbones import BACKBONES
from gda_core.models.network import Architecture, Dimensions
from gda_core.training import batching
from gda_core.training.context import Context, TrainingData, TrainingSettings
from gda_core.training.loop import Learner
from tests.augmenting import quick, tiny
from tests.graphs import easy_set
from tests.simulated_cuda import Misplaced, simulated_gpu

CUDA = torch.device("cuda")
NETWORK_METHODS = [name for name, kind in METHODS.items() if issubclass(kind, NetworkMethod)]
ON_THE_HOST = {"subgraph", "submix", "s-mixup"}
"""They make each epoch's graphs on the host, and copy them over before its first step."""


@pytest.fixture
def gpu():
    with simulated_gpu() as simulated:
        yield simulated


def fitted(method, backbone="gcn", kind="molecular"):
    data, run = TrainingData(tiny(kind), tiny(kind)), Context(TrainingSettings(1), device=CUDA)
    model = quick(method).fit(Architecture(backbone, width=8), data, run)
    assert model.network.head.weight.is_cuda
    return model.predict(data.validation)


@dataclass(frozen=True)
class OwnMethod(NetworkMethod):
    """A method from outside the package, which changes the logits."""

    name = "own"
    change: object = None

    def learner(self, network, run):
        return Learner(network, run, lambda net, b: cross_entropy(self.change(net(b)), b.y))


@pytest.mark.parametrize(
    "fault",
    [
        lambda logits: logits + torch.randn(logits.shape),
        lambda logits: logits * torch.from_numpy(np.ones(2, np.float32)),
        lambda logits: torch.nn.Linear(2, 2)(logits),
        lambda logits: logits.cpu(),
        lambda logits: logits + torch.ones(8, 2)[logits.argmax(dim=1)].to(logits),
        lambda logits: logits * logits.detach().numpy().std(),
    ],
    ids=["noise", "array", "module", "result", "lookup", "numpy"],
)
def test_a_planted_fault_is_caught(gpu, fault):
    with pytest.raises(Misplaced):
        fitted(OwnMethod(fault))


@pytest.mark.parametrize(
    ("change", "waits"),
    [
        (lambda logits: logits + torch.randn_like(logits) * torch.tensor(2.0), 0),
        (lambda logits: logits / logits.max().item(), 1),
        (lambda logits: logits[logits > 0], 1),
        (lambda logits: logits[[1, 0]], 1),
        (lambda logits: logits + torch.ones(2).to(logits), 1),
    ],
)
def test_what_cuda_allows_passes_and_its_waits_are_counted(gpu, change, waits):
    assert change(torch.ones(2, 2, device=CUDA)).is_cuda
    assert len(gpu.waits) == waits


@pytest.mark.parametrize("name", NETWORK_METHODS)
@pytest.mark.parametrize(("turn", "kind"), [(0, "molecular"), (3, "weighted")])
def test_every_method_trains_and_predicts_on_the_gpu(gpu, name, turn, kind):
    """The backbones take turns."""
    backbone = [*BACKBONES][(NETWORK_METHODS.index(name) + turn) % len(BACKBONES)]
    assert np.isfinite(fitted(METHODS[name](), backbone, kind)).all()


@pytest.mark.parametrize("name", sorted(METHODS.keys() - {"forest", *NETWORK_METHODS}))
def test_every_second_stage_follows_a_run_on_the_gpu(gpu, store, name):
    settings = quick(METHODS[name]()).changed()
    run = gda.run(easy_set(20), name, device="cuda", epochs=1, head_epochs=2, **settings)
    assert run.hardware == "GPU (simulated)"
    assert np.isfinite(run.probabilities).all()


@pytest.mark.parametrize("name", ["none", "aia"])
def test_a_full_card_gathers_its_batches_again(gpu, monkeypatch, name):
    monkeypatch.setattr(batching, "has_room", lambda device: False)
    assert np.isfinite(fitted(METHODS[name]())).all()


def traffic_of_an_epoch(gpu, name, backbone, kind="molecular"):
    """The waits and the copies of the second epoch. The first prepares what all epochs share."""
    method, graphs, run = quick(METHODS[name]()), tiny(kind), Context(device=CUDA)
    network = method.build(Architecture(backbone, width=8), Dimensions.of(graphs)).to(CUDA)
    learner = method.learner(network, run)
    epochs = method.epochs(network, TrainingData(graphs, graphs), run)
    for epoch in range(2):
        learner.start_epoch(epoch)
        batches = list(epochs(epoch)) if name in ON_THE_HOST else epochs(epoch)
        gpu.waits.clear()
        gpu.copies.clear()
        for batch in batches:
            learner.step(batch)
    return {"waits": gpu.waits, "copies": gpu.copies}


NONE = {"waits": [], "copies": []}


@pytest.mark.parametrize("backbone", BACKBONES)
@pytest.mark.parametrize("name", ["none", "dropedge", "dropnode", "flag"])
def test_a_step_neither_copies_nor_waits_with_any_backbone(gpu, name, backbone):
    kind = "weighted" if name == "dropnode" else "molecular"
    assert traffic_of_an_epoch(gpu, name, backbone, kind) == NONE


@pytest.mark.parametrize("name", NETWORK_METHODS)
def test_nor_with_any_method(gpu, name):
    assert traffic_of_an_epoch(gpu, name, "gcn") == NONE


def test_nor_on_a_full_card(gpu, monkeypatch):
    monkeypatch.setattr(batching, "has_room", lambda device: False)
    assert traffic_of_an_epoch(gpu, "dropedge", "gcn", "weighted") == NONE


def test_a_copy_is_counted(gpu):
    torch.ones(2).to(CUDA, non_blocking=True)
    assert (len(gpu.copies), gpu.waits) == (1, [])
