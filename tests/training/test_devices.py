import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

import gda_core as gda
from gda_core.errors import BadSetting, TrainingFailed
from gda_core.jobs.sweeps import executors
from gda_core.models import streaming
from gda_core.models.network import Architecture, Dimensions, Network
from gda_core.runs.store import Store
from gda_core.training import device
from gda_core.training.device import choose_device
from tests.graphs import easy_set, random_graphs

CARD = "NVIDIA GeForce RTX 3060"


@pytest.fixture
def machine(monkeypatch):
    """Sets what torch and the driver say. Each answer is otherwise kept for the process."""
    kept = (device._cuda_failure, device.unused_gpu_notice, device._report_unused_gpu)

    def having(gpus=1, cuda_build=True, failure=None, card=CARD):
        def trial(*arguments, **options):
            if failure:
                raise failure
            return torch.zeros(2)

        def nvidia_smi(query, **options):
            if not card:
                raise FileNotFoundError(query[0])
            return subprocess.CompletedProcess(query, 0, f"{card}\n")

        monkeypatch.setattr(torch.backends.cuda, "is_built", lambda: cuda_build)
        monkeypatch.setattr(torch.cuda, "device_count", lambda: gpus)
        monkeypatch.setattr(torch, "ones", trial)
        monkeypatch.setattr(subprocess, "run", nvidia_smi)
        for answer in kept:
            answer.cache_clear()

    yield having
    for answer in kept:
        answer.cache_clear()


@pytest.mark.parametrize(("gpus", "chosen"), [(0, "cpu"), (1, "cuda")])
def test_cuda_is_chosen_where_there_is_one(machine, caplog, gpus, chosen):
    machine(gpus, card=CARD if gpus else "")
    assert (str(choose_device()), str(choose_device("CPU"))) == (chosen, "cpu")
    assert device.device_names()[0] == chosen
    assert not device.unused_gpu_notice()
    assert not caplog.messages
    with pytest.raises(BadSetting, match=f"sees {gpus} CUDA"):
        choose_device("cuda:1")
    with pytest.raises(BadSetting, match="Unknown device"):
        choose_device("tpu")


@pytest.mark.parametrize(
    ("state", "reason"),
    [
        ({"failure": RuntimeError("The NVIDIA driver is too old.\nA trace")}, "driver is too old."),
        ({"failure": torch.cuda.DeferredCudaCallError("no kernel image")}, "no kernel image"),
        ({"gpus": 0, "cuda_build": False}, "is a CPU build"),
        ({"gpus": 0}, "sees 0 CUDA devices"),
    ],
)
def test_a_card_that_cannot_be_used_leaves_the_cpu_and_says_why_once(
    machine, caplog, state, reason
):
    machine(**state)
    assert [str(choose_device()) for _ in range(2)] == device.device_names() * 2 == ["cpu"] * 2
    assert caplog.messages == [notice := device.unused_gpu_notice()]
    assert CARD in notice
    assert reason in notice
    assert "trace" not in notice
    assert str(device.device_or_cpu("cuda")) == "cpu"
    with pytest.raises(BadSetting, match=reason):
        choose_device("cuda")


@pytest.mark.parametrize(
    ("name", "threads", "workers"), [("auto", 1, 2), ("cuda", 16, 1), ("cpu", 1, 16), ("cpu", 4, 4)]
)
def test_few_workers_share_a_gpu(machine, monkeypatch, name, threads, workers):
    machine()
    monkeypatch.setattr(executors, "usable_cores", lambda: 16)
    with executors.open_executor(threads=threads, device=name) as executor:
        assert executor.workers == workers
    with executors.open_executor(workers=5, device=name) as executor:
        assert executor.workers == 5


@pytest.mark.parametrize("allocate", [torch.empty, np.empty])
def test_running_out_of_main_memory_gives_advice(allocate):
    with pytest.raises(TrainingFailed, match="This machine ran out"), device.computing(1):
        allocate(2**55)


def test_another_error_is_not_taken_for_a_lack_of_memory():
    with pytest.raises(RuntimeError, match="size"), device.computing(1):
        torch.ones(2) + torch.ones(3)


def test_running_out_of_gpu_memory_gives_advice(store, monkeypatch):
    def exhausted(*arguments):
        raise torch.OutOfMemoryError("CUDA out of memory")

    monkeypatch.setattr(Network, "embed", exhausted)
    with pytest.raises(TrainingFailed, match="Lower the batch size"):
        gda.run(easy_set(), epochs=1)
    assert store.runs() == ([], {})


@pytest.mark.parametrize("method", ["none", "aia"])
def test_streamed_batches_give_the_same_run(tmp_path, monkeypatch, method):
    settings = {"epochs": 5, "batch_size": 16, "device": "cpu"}
    resident = gda.run(easy_set(), method, store=Store(tmp_path / "a"), **settings)
    trips, move, room = [], streaming.moved, iter([True, True])
    monkeypatch.setattr(streaming, "has_room", lambda device: next(room, False))
    monkeypatch.setattr(streaming, "moved", lambda *trip: trips.append(trip) or move(*trip))
    streamed = gda.run(easy_set(), method, store=Store(tmp_path / "b"), **settings)
    assert len(trips) > settings["epochs"]
    assert np.array_equal(streamed.probabilities, resident.probabilities)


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


BARE_MACHINE = """
import sys
absent = "defusedxml grakel hypothesis matplotlib openpyxl ot platformdirs plotly pooch rdkit rich"
sys.modules.update(dict.fromkeys([*absent.split(), "safetensors", "skimage", "streamlit", "typer"]))
from benchmarks import gpu
from tests.training.test_cuda import graph_set, probabilities
probabilities(graph_set("bonds"), "dropedge+gmm", "cpu", epochs=1)
print(*gpu.row((20, 8), "none", {"epochs": 2}, "cpu", 0.01), sep=",")
"""


def test_the_cuda_tests_and_the_gpu_benchmark_need_few_packages():
    root = Path(__file__).parents[2]
    done = subprocess.run([sys.executable, "-c", BARE_MACHINE], cwd=root, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    assert all(float(time) > 0 for time in done.stdout.split(b",")[3:7])
