import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import torch

import gda_core as gda
from benchmarks.generated import sparse_set
from gda_core.errors import BadSetting, TrainingFailed
from gda_core.jobs.pool import Pool
from gda_core.jobs.sweeps import executors
from gda_core.models.network import Network
from gda_core.models.packing import Packer
from gda_core.runs.api import specify
from gda_core.runs.spec import DataRef, RunSpec
from gda_core.runs.store import Store
from gda_core.studies.compare import plan_on
from gda_core.training import batching, device, gpu_trial
from gda_core.training.device import choose_device
from tests.graphs import easy_set
from tests.jobs.tasks import losing_the_gpu, process_id

CARD = "NVIDIA GeForce RTX 3060"


@pytest.fixture
def machine(monkeypatch):
    """Sets what torch and the driver say. Each answer is otherwise kept for the process."""
    kept = (device._report_once, device._nvidia_smi)
    monkeypatch.setattr(gpu_trial, "tried_in_a_child", gpu_trial.tried_here)
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda index: CARD)

    def having(gpus=1, cuda_build=True, failure=None, card=CARD, failing=("cuda:0",)):
        def trial(*arguments, **options):
            if failure and options["device"] in failing:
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
        monkeypatch.setattr(device, "_trials", {})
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


def test_the_next_card_is_tried_and_a_failed_one_gets_another_trial(machine, monkeypatch):
    failing = ["cuda:0"]
    machine(gpus=2, failure=RuntimeError("out of memory"), failing=failing)
    assert (str(choose_device()), device.device_names()) == ("cuda:1", ["cuda:1", "cpu"])
    failing.clear()
    assert str(choose_device()) == "cuda:1"
    later = time.monotonic() + device.RETRY_SECONDS + 1
    monkeypatch.setattr(time, "monotonic", lambda: later)
    assert str(choose_device()) == "cuda"


def test_a_parent_leaves_the_trial_to_a_child(machine, monkeypatch):
    machine(failure=RuntimeError("a context in the parent"))
    monkeypatch.setattr(gpu_trial, "tried_in_a_child", lambda index: gpu_trial.CardTrial(CARD))
    assert device.describe_device(choose_device()) == f"GPU ({CARD})"


def test_the_child_reports_what_it_finds():
    assert gpu_trial.tried_in_a_child(99).failure.startswith("a trial operation on it failed: ")


@pytest.mark.parametrize(
    ("name", "card", "workers"),
    [("cuda", CARD, 2), ("cuda", "Exclusive_Process", 1), ("cpu", CARD, 16)],
)
def test_few_workers_share_a_gpu(machine, monkeypatch, store, name, card, workers):
    machine(card=card)
    monkeypatch.setattr(executors, "usable_cores", lambda: 16)
    monkeypatch.setattr(executors.Pool, "submit", lambda *arguments, **options: None)
    group = [RunSpec(DataRef.of(easy_set()), device=name)]
    for asked, expected in ((None, workers), (5, 5)):
        with executors.open_executor(asked) as executor:
            executor.submit(store, group)
            assert executor.workers == expected


@pytest.mark.parametrize(
    ("size", "settings", "chosen"),
    [
        ((188, 18), {}, "cpu"),
        ((188, 18), {"backbone": "gat"}, "cuda"),
        ((188, 18), {"depth": 3, "width": 128}, "cuda"),
        ((1100, 40), {}, "cuda"),
        ((1100, 40), {"batch_size": 32}, "cpu"),
    ],
)
def test_auto_takes_the_cpu_for_small_steps(machine, store, size, settings, chosen):
    machine()
    graphs = sparse_set(*size)
    assert specify(graphs, "gmm", settings, None, "auto", store).device == chosen
    plan = plan_on([graphs], ["dropedge"], settings, device="auto", store=store)
    assert {spec.device for spec in plan.specs()} == {chosen}
    assert specify(graphs, "gmm", settings, None, "cuda", store).device == "cuda"


def test_a_fatal_cuda_error_ends_the_worker_and_the_next_job_gets_a_new_one(store):
    with Pool(1) as pool:
        jobs = [
            pool.submit(task, store, {}, key=str(at), title="")
            for at, task in enumerate([process_id, process_id, losing_the_gpu, process_id])
        ]
        assert jobs[-1].finished.wait(120)
    first, second, fatal, last = jobs
    assert "illegal memory access" in fatal.error
    assert first.result == second.result != last.result is not None


USERS_PROCESS = """
import ctypes, warnings, torch, sklearn.cluster, pandas, scipy.special, scipy.sparse.linalg
from tests.graphs import easy_set
torch.set_default_dtype(torch.float64)
seeded, torch.cuda.manual_seed_all = [], lambda seed: seeded.append(seed)
load, ctypes.CDLL.__getattr__ = ctypes.CDLL.__getattr__, lambda lib, name: (
    seeded.append(name) if name == "mallopt" else load(lib, name))
filters = list(warnings.filters)
import gda_core as gda
run = gda.run(easy_set(), "dropedge", backbone="sage", epochs=30)
assert run.validation > 0.7
assert not seeded and warnings.filters == filters, (seeded, set(warnings.filters) - set(filters))
"""


def test_a_users_process_keeps_its_allocator_its_warning_filters_and_its_cuda_seed(store):
    root = Path(__file__).parents[2]
    done = subprocess.run([sys.executable, "-c", USERS_PROCESS], cwd=root, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()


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


@pytest.mark.parametrize("method", ["none", "dropedge", "aia"])
def test_batches_that_are_gathered_again_give_the_same_run(tmp_path, monkeypatch, method):
    settings = {"epochs": 5, "batch_size": 16, "device": "cpu", "gradients": "autograd"}
    monkeypatch.setattr(Packer, "on_device", True)
    kept = gda.run(easy_set(), method, store=Store(tmp_path / "a"), **settings)
    room = iter([True, True])
    monkeypatch.setattr(batching, "has_room", lambda device: next(room, False))
    gathered = gda.run(easy_set(), method, store=Store(tmp_path / "b"), **settings)
    assert next(room, None) is None
    assert np.array_equal(gathered.probabilities, kept.probabilities)


@pytest.mark.parametrize(("allocated", "room"), [(390, True), (410, False)])
def test_room_counts_what_other_programs_hold(monkeypatch, allocated, room):
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda device: (500, 8000))
    monkeypatch.setattr(torch.cuda, "memory_reserved", lambda device: 500)
    monkeypatch.setattr(torch.cuda, "memory_allocated", lambda device: allocated)
    assert batching.has_room(torch.device("cuda")) == room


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
