import os
import socket
from pathlib import Path

# Tests run two at a time and start workers of their own, so each keeps to one thread.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def isolated(tmp_path_factory):
    """Keep every test away from the user's store and from the network."""
    with socket.socket() as refusing, pytest.MonkeyPatch.context() as patch:
        refusing.bind(("127.0.0.1", 0))  # Ours, and never listening.
        patch.setenv("GDA_MIRROR", f"http://127.0.0.1:{refusing.getsockname()[1]}")
        patch.setenv("GDA_HOME", str(tmp_path_factory.mktemp("home")))
        yield


@pytest.fixture(scope="session")
def benchmark_data():
    """The folder of real benchmark files that GDA_DATA names."""
    folder = os.environ.get("GDA_DATA")
    if not folder:
        pytest.skip("needs the benchmark files: set GDA_DATA to their folder")
    return Path(folder).resolve()


@pytest.fixture
def store(tmp_path, monkeypatch):
    """An empty store, which is also the default one."""
    from gda_core.runs.store import Store

    monkeypatch.setenv("GDA_HOME", str(tmp_path / "store"))
    return Store.default()
