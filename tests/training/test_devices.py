import numpy as np
import pytest
import torch

import gda_core as gda
from gda_core.errors import BadSetting, TrainingFailed
from gda_core.methods.registry import METHODS
from gda_core.models import streaming
from gda_core.models.backbones import BACKBONES
from gda_core.models.network import Architecture, Dimensions, Network
from gda_core.runs.store import Store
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


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=cuda)])
@pytest.mark.parametrize("method", ["none", "aia"])
def test_streamed_batches_give_the_same_run(tmp_path, monkeypatch, method, device):
    settings = {"epochs": 5, "batch_size": 16, "device": device}
    resident = gda.run(easy_set(), method, store=Store(tmp_path / "a"), **settings)
    trips, move, room = [], streaming.moved, iter([True, True])
    monkeypatch.setattr(streaming, "has_room", lambda device: next(room, False))
    monkeypatch.setattr(streaming, "moved", lambda *trip: trips.append(trip) or move(*trip))
    streamed = gda.run(easy_set(), method, store=Store(tmp_path / "b"), **settings)
    assert len(trips) > settings["epochs"]
    tolerance = 0 if device == "cpu" else 0.02
    np.testing.assert_allclose(streamed.probabilities, resident.probabilities, 0, tolerance)


@pytest.mark.parametrize("layout", ["merged", "packed", "general"])
def test_a_moved_batch_leaves_no_tensor_behind(layout):
    def tensors(part):
        if isinstance(part, torch.Tensor):
            return [part]
        inside = part if isinstance(part, list | tuple) else getattr(part, "__dict__", {}).values()
        return [tensor for one in inside for tensor in tensors(one)]

    graphs = random_graphs(0, count=60, largest=40, bonds=True, weighted=True)
    batch = Network(Architecture(), Dimensions.of(graphs)).packer(layout).pack(graphs)
    before, after = tensors(batch), tensors(streaming.moved(batch, torch.device("meta")))
    assert [tensor.shape for tensor in after] == [tensor.shape for tensor in before]
    assert all(tensor.is_meta for tensor in after)
    assert len(set(map(id, after))) == len(set(map(id, before)))


@pytest.mark.parametrize(("allocated", "room"), [(390, True), (410, False)])
def test_room_counts_what_other_programs_hold(monkeypatch, allocated, room):
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda device: (500, 8000))
    monkeypatch.setattr(torch.cuda, "memory_reserved", lambda device: 500)
    monkeypatch.setattr(torch.cuda, "memory_allocated", lambda device: allocated)
    assert streaming.has_room(torch.device("cuda")) == room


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
