import os
import socket
import zipfile
from importlib.util import find_spec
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


@pytest.fixture(scope="session", autouse=True)
def mutag(tmp_path_factory):
    """Most tests need GraKeL's MUTAG. Python 3.13 has no GraKeL, so GDA_DATA's copy stands in."""
    from gda_core.data.catalog import BUILT_IN, in_data_folder

    with pytest.MonkeyPatch.context() as patch:
        if find_spec("grakel") is None:
            if (packed := in_data_folder("MUTAG.zip")) is None:
                pytest.exit("Without GraKeL, set GDA_DATA to a folder that holds MUTAG.zip.")
            site = tmp_path_factory.mktemp("site")
            with zipfile.ZipFile(packed) as archive:
                archive.extractall((site / BUILT_IN["MUTAG"].packaged).parent)
            patch.syspath_prepend(site)
            patch.setenv("PYTHONPATH", str(site), prepend=os.pathsep)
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


@pytest.fixture
def forget(store):
    """Unloads every plug-in, as a new process would find it. That also follows the test."""
    from gda_core import user_code
    from gda_core.methods import registry
    from gda_core.methods.plugins.registering import FILES
    from gda_core.models.backbones import foreign

    tables = (
        *(registry.METHODS, registry.AUGMENTERS, registry.DENSITIES, registry.VERSIONS),
        *(foreign.MAKERS, foreign.NAMED, user_code.SOURCES, user_code.ORIGINS),
    )
    before = [dict(table) for table in tables]

    def unload():
        os.environ.pop(FILES, None)
        for table, kept in zip(tables, before, strict=True):
            table.clear()
            table.update(kept)

    yield unload
    unload()
