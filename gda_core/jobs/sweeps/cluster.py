"""Sweeps on Dask. No disk is shared: data goes out, and runs come back, as zipped store entries."""

import io
import json
import os
import threading
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from gda_core.errors import BadSetting, DeviceLost, GdaError
from gda_core.files import atomic
from gda_core.jobs.sweeps import outcomes
from gda_core.methods.plugins.registering import load_source
from gda_core.progress import silent
from gda_core.runs.removal import unless_deleted
from gda_core.runs.spec import RunSpec
from gda_core.runs.store import Store
from gda_core.user_code import ORIGINS, SOURCES

CONNECT_SECONDS = 5
JOIN_SECONDS = 30
"""How long a scheduler without workers is given to get its first."""

_TRAINING = threading.Lock()
"""A worker's threads share torch's random generator, so they must take turns."""


@contextmanager
def connect(address: str, threads: int = 1) -> Iterator["Cluster"]:
    try:
        from distributed import Client
    except ImportError as error:
        raise BadSetting(
            "A scheduler needs Dask, which is not installed: pip install 'dask[distributed]'."
        ) from error
    if not address.strip():  # Dask would start a cluster of its own.
        raise BadSetting("The scheduler's address is empty. Give one such as tcp://HOST:8786.")
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, OverflowError) as error:
        raise BadSetting(
            f"No Dask scheduler answers at {address!r} ({error}). Start one with `dask scheduler` "
            "and give the address that it prints, or leave the scheduler out to run locally."
        ) from error
    with client:
        try:
            client.wait_for_workers(1, timeout=JOIN_SECONDS)
        except TimeoutError as error:
            raise BadSetting(
                f"The scheduler at {address!r} has no workers. Start some with "
                f"`dask worker {address} --nthreads 1`."
            ) from error
        yield Cluster(client, threads)


class Cluster:
    """Runs on a GPU go to the workers that declare the resource `GPU`, one at a time on each."""

    def __init__(self, client: Any, threads: int) -> None:
        self._client, self._threads = client, threads
        self._data: dict[str, Any] = {}
        workers = client.scheduler_info(n_workers=-1)["workers"].values()
        self._gpus = sum(bool(worker["resources"].get("GPU")) for worker in workers)
        self.workers: int = self._gpus or len(workers)

    def device(self, name: str) -> str:
        name = name.strip().lower()
        if name == "auto":
            return "cuda" if self._gpus else "cpu"
        if name not in ("cpu", "cuda"):
            raise BadSetting(f"On a cluster the device is auto, cpu or cuda, not {name!r}.")
        if name == "cuda" and not self._gpus:
            raise BadSetting(
                "No worker of this cluster declares a GPU. Start one worker for each GPU, with "
                "`--resources GPU=1`, or choose the device cpu."
            )
        return name

    def submit(self, store: Store, group: Sequence[RunSpec]) -> "_Remote":
        fingerprint = group[0].data.fingerprint
        if fingerprint not in self._data:
            # A task rather than scattered data: the scheduler can make it again for a new worker.
            packed = _pack(store, store.data.content_files(fingerprint))
            self._data[fingerprint] = self._client.submit(bytes, packed, pure=False)
        files = {ORIGINS.get(one, "") for spec in group for one in spec.plugins}
        future = self._client.submit(
            perform,
            json.dumps({spec.id: spec.to_dict() for spec in group}),
            self._data[fingerprint],
            _pack(store, _files_in(_products(store, group))),
            self._threads,
            {file: SOURCES[file] for file in files if file},
            pure=False,
            resources={"GPU": 1} if group[0].device == "cuda" else None,
        )
        return _Remote(future, store, group)


class _Remote:
    """A group on the cluster. Its runs are stored when it is first seen to be finished."""

    def __init__(self, future: Any, store: Store, group: Sequence[RunSpec]) -> None:
        self._future, self._store, self._group = future, store, group
        self.error = ""

    @property
    def active(self) -> bool:
        # A result that went down with its worker is "lost" until it has been computed again.
        if self._future is not None and self._future.status not in ("pending", "lost"):
            self._collect()
        return self._future is not None

    def cancel(self) -> None:
        if self.active:
            self._future.cancel()
            self._future = None

    def _collect(self) -> None:
        future, self._future = self._future, None
        try:
            packed, failures = future.result()
        except Exception as error:  # Whatever was raised there, or the loss of the scheduler.
            self.error = f"The cluster failed with {type(error).__name__}: {error}"
            return
        with unless_deleted(self._store, [self._group[0].data]):
            _unpack(self._store, _products(self._store, self._group), packed)
            for run_id, reason in json.loads(failures).items():
                outcomes.record_failure(self._store, run_id, reason)


def perform(
    request: str,
    data: bytes,
    finished: bytes,
    threads: int,
    plugins: Mapping[str, str] | None = None,
) -> tuple[bytes, str]:
    """On a worker, in its own store: the group's files, and the reasons for its failures."""
    store, records = Store.default(), json.loads(request)
    for file, source in (plugins or {}).items():
        load_source(file, source)
    group = [RunSpec.from_dict(record) for record in records.values()]
    if [spec.id for spec in group] != list(records):
        raise GdaError("This worker has another version of GDA Explorer. Install the same one.")
    with _TRAINING:
        _unpack(store, [store.data.folder_of(group[0].data.fingerprint)], data)
        _unpack(store, _products(store, group), finished)
        try:
            outcomes.run_group(store, silent, list(records.values()), threads)
        except DeviceLost:
            os._exit(1)  # Dask's nanny starts another worker, and the scheduler retries the task.
    failed = {run: outcomes.recorded_failure(store, run) for run in records if not store.has(run)}
    return _pack(store, _files_in(_products(store, group))), json.dumps(failed)


def _products(store: Store, group: Sequence[RunSpec]) -> list[Path]:
    encoders = dict.fromkeys(store.encoder_folder(spec.encoder.id) for spec in group)
    return [*encoders, *(store.run_folder(spec.id) for spec in group)]


def _files_in(folders: Sequence[Path]) -> list[Path]:
    return [file for folder in folders for file in folder.glob("[!.]*")]


def _pack(store: Store, files: Sequence[Path]) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for file in files:
            archive.write(file, file.relative_to(store.root).as_posix())
    return content.getvalue()


def _unpack(store: Store, folders: Sequence[Path], packed: bytes) -> None:
    """Write those of `folders` that the store lacks. Nothing else in the archive is touched."""
    with zipfile.ZipFile(io.BytesIO(packed)) as archive:
        for folder in folders:
            place = folder.relative_to(store.root)
            names = [name for name in archive.namelist() if Path(name).parent == place]
            if names and not folder.is_dir():
                with atomic(folder) as scratch:
                    scratch.mkdir()
                    for name in names:
                        (scratch / Path(name).name).write_bytes(archive.read(name))
