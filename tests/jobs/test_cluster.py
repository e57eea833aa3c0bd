"""Against a real scheduler and two worker processes on loopback, each with a store of its own."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from gda_core.errors import BadSetting
from gda_core.jobs.sweeps import cluster
from gda_core.jobs.sweeps.executors import Local, open_executor
from gda_core.jobs.sweeps.sweep import Sweep
from gda_core.methods.registry import METHODS
from gda_core.runs.store import Store
from tests.sweeping import Broken, base_spec, results

pytestmark = pytest.mark.slow

pytest.importorskip("distributed")

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


def until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


@contextmanager
def dask(home, *words):
    home.mkdir()
    environment = os.environ | {"GDA_HOME": str(home), "DASK_TEMPORARY_DIRECTORY": str(home)}
    command = [sys.executable, "-m", "dask", *words, *LOOPBACK]
    process = subprocess.Popen(command, cwd=home, env=environment)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def worker(home, address, *words):
    return dask(home, "worker", address, "--nthreads", "1", "--no-nanny", *words)


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    home = tmp_path_factory.mktemp("dask") / "scheduler"
    file = home / "scheduler.json"
    with dask(home, "scheduler", "--port", "0", "--scheduler-file", str(file)):
        until(lambda: file.exists() and file.read_text().endswith("}"))
        yield json.loads(file.read_text())["address"]


def test_a_scheduler_without_workers_is_refused(address, monkeypatch):
    monkeypatch.setattr(cluster, "JOIN_SECONDS", 0.2)
    with pytest.raises(BadSetting, match="has no workers"), open_executor(scheduler=address):
        pass


def test_results_equal_local_ones_although_a_worker_is_killed(address, tmp_path, monkeypatch):
    monkeypatch.setitem(METHODS, "broken", Broken)  # Only here: the workers fail on its name.
    caller, local, first, second = (
        Store(tmp_path / name) for name in ("caller", "local", "1", "2")
    )
    base = base_spec(caller).updated({"epochs": 40, "backbone": "gin"})  # A GCN's are one task.
    specs = [base.using(m).updated({"fold": fold}) for fold in range(6) for m in ("none", "gmm")]
    remote = Sweep(caller, [broken := base.using("broken"), *specs])
    with (
        worker(first.root, address) as doomed,
        worker(second.root, address),
        cluster.connect(address) as executor,
    ):
        executor._client.wait_for_workers(2, timeout=120)
        assert executor.device("auto") == "cpu"
        with pytest.raises(BadSetting, match="--resources GPU=1"):
            executor.device("cuda")
        remote.start(executor)
        # Nothing has been collected, so what this worker finished goes down with it.
        until(lambda: first.runs()[0])
        doomed.kill()
        until(lambda: not remote.active)
    assert remote.missing() == [broken]
    assert "Unknown method 'broken'" in remote.failure(broken)
    assert {run.id for run in first.runs()[0]} <= {run.id for run in second.runs()[0]}
    assert caller.encoder_folder(specs[0].id).is_dir()

    base_spec(local)
    expected = Sweep(local, specs)
    expected.run(Local())
    assert results(Sweep(caller, specs)) == results(expected)


def test_a_plug_in_file_reaches_a_worker_that_never_had_it(address, tmp_path):
    file = Path(shutil.copy(Path(__file__).parents[2] / "examples" / "my_plugin.py", tmp_path))
    words = [sys.executable, "-m", "gda_core.cli", "compare", "MUTAG", "--plugin", file, "--json"]
    words += [
        "--methods",
        "add-edges",
        "--backbone",
        "my-gin",
        "--epochs",
        "2",
        "--folds",
        "2",
        "--scheduler",
    ]
    with worker(tmp_path / "worker", address):
        rows = json.loads(subprocess.check_output([*words, address]))["rows"]
    assert rows[1]["finding"]
    assert "add-edges" in {run.method for run in Store(tmp_path / "worker").runs()[0]}


def test_gpu_runs_ask_for_a_declared_gpu(address, tmp_path):
    store = Store(tmp_path / "caller")
    with (
        worker(tmp_path / "gpu", address, "--resources", "GPU=1"),
        cluster.connect(address) as executor,
    ):
        assert (executor.device("auto"), executor.workers) == ("cuda", 1)
        spec = base_spec(store).from_dict(base_spec(store).to_dict() | {"device": "cuda"})
        task = executor.submit(store, [spec])

        def demands(dask_scheduler):
            return [t.resource_restrictions for t in dask_scheduler.tasks.values()]

        until(lambda: {"GPU": 1} in executor._client.run_on_scheduler(demands))
        task.cancel()
        assert not task.active


def test_an_unreachable_scheduler_is_a_clear_error(monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.5)
    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))  # Ours, and never listening.
        address = f"tcp://127.0.0.1:{refusing.getsockname()[1]}"
        with pytest.raises(BadSetting, match="No Dask scheduler answers"), cluster.connect(address):
            pass
