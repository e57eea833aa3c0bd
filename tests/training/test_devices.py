import numpy as np
import pytest
import torch

import gda_core as gda
from gda_core.errors import BadSetting, TrainingFailed
from gda_core.methods.registry import METHODS
from gda_core.models.backbones import BACKBONES
from gda_core.models.network import Architecture, Dimensions, Network
from gda_core.training.device import choose_device
from tests.graphs import easy_set, random_graphs

cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")


@pytest.mark.parametrize(("gpus", "chosen"), [(0, "cpu"), (1, "cuda")])
def test_cuda_is_chosen_where_there_is_one(monkeypatch, gpus, chosen):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: bool(gpus))
    monkeypatch.setattr(torch.cuda, "device_count", lambda: gpus)
    assert (str(choose_device()), str(choose_device("CPU"))) == (chosen, "cpu")
    with pytest.raises(BadSetting, match=f"sees {gpus} CUDA"):
        choose_device("cuda:1")
    with pytest.raises(BadSetting, match="Unknown device"):
        choose_device("tpu")


def test_running_out_of_gpu_memory_gives_advice(store, monkeypatch):
    def exhausted(*arguments):
        raise torch.OutOfMemoryError("CUDA out of memory")

    monkeypatch.setattr(Network, "embed", exhausted)
    with pytest.raises(TrainingFailed, match="Lower the batch size"):
        gda.run(easy_set(), epochs=1)
    assert store.runs() == ([], {})


@cuda
@pytest.mark.parametrize("layout", ["merged", "packed", "general"])
@pytest.mark.parametrize("backbone", BACKBONES)
def test_outputs_and_gradients_on_cuda_equal_the_cpu(backbone, layout):
    graphs, results = random_graphs(0, count=30, largest=40, bonds=True, weighted=True), []
    for device in ("cpu", "cuda"):
        torch.manual_seed(0)
        network = Network(Architecture(backbone, dropout=0), Dimensions.of(graphs))
        network = network.double().to(device)
        logits = network(network.packer(layout).pack(graphs))
        results.append([logits, *torch.autograd.grad(logits.sin().sum(), network.parameters())])
    assert results[1][0].is_cuda
    torch.testing.assert_close(*results, check_device=False)


@cuda
@pytest.mark.parametrize("backbone", ["gcn", "gin"])
def test_a_run_on_cuda_equals_the_cpu(store, backbone):
    settings = {"backbone": backbone, "epochs": 5, "dropout": 0, "k": 1}
    cpu, gpu = (gda.run(easy_set(), device=device, **settings) for device in ("cpu", "cuda"))
    assert gpu.hardware.startswith("GPU")
    assert cpu.id != gpu.id
    np.testing.assert_allclose(gpu.probabilities, cpu.probabilities, atol=0.02)


@cuda
@pytest.mark.parametrize("method", sorted(METHODS.keys() - {"forest"}))
def test_every_method_runs_on_cuda(store, method):
    assert np.isfinite(gda.run(easy_set(), method, device="cuda", epochs=2).probabilities).all()
