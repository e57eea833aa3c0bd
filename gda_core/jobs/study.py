"""Slow work that is looked up in the store, and else computed here or by a worker, and stored."""

import pkgutil
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

from gda_core.errors import StoreError
from gda_core.files import atomic, read_arrays, read_record, reading, write_arrays, write_record
from gda_core.jobs.pool import Job, Pool, import_name
from gda_core.methods.base import Method
from gda_core.methods.plugins.kinds import record_of
from gda_core.methods.plugins.registering import load_plugins, revived
from gda_core.progress import Progress, silent
from gda_core.runs.removal import unless_deleted
from gda_core.runs.result import RunResult
from gda_core.runs.run_files import open_run
from gda_core.runs.spec import DataRef
from gda_core.runs.store import Store
from gda_core.settings import Settings
from gda_core.training.device import computing

T = TypeVar("T")


class Study(ABC, Generic[T]):
    """A dataclass whose fields say what is asked: stored runs, dataclasses and JSON values."""

    @property
    @abstractmethod
    def key(self) -> str:
        """A hash of all that decides the result. Asking twice gives one job."""

    @property
    @abstractmethod
    def title(self) -> str: ...

    @abstractmethod
    def stored(self, store: Store) -> T | None:
        """The result, or None if it has not been computed or its file is damaged."""

    @abstractmethod
    def compute(self, store: Store, progress: Progress = silent) -> T:
        """The result, computed in this process if need be. A server calls `submit` instead."""

    def submit(self, pool: Pool, store: Store) -> Job:
        """The job is everyone's if all the runs and data that it starts from are."""
        parts = list(_parts(self))
        owners = {store.owner_of_run(p.id) for p in parts if isinstance(p, RunResult)}
        owners |= {store.owner_of_data(p) for p in parts if isinstance(p, DataRef)}
        return pool.submit(
            compute_task,
            store,
            {"study": _packed(self)},
            key=self.key,
            title=self.title,
            owner=owners.pop() if len(owners) == 1 else store,
            settings=[part for part in parts if isinstance(part, Settings)],
            data=_stored_data(self, store),
        )


class CachedStudy(Study[T]):
    """A study whose result is one file: arrays in a `.npz`, or else JSON."""

    file: ClassVar[str]

    @abstractmethod
    def measure(self, store: Store, progress: Progress) -> Mapping[str, Any]:
        """Do the work, and return what the file is to hold."""

    @abstractmethod
    def result(self, content: Mapping[str, Any]) -> T: ...

    def path(self, store: Store) -> Path:
        return store.shared_folder(self.key) / self.file

    def stored(self, store: Store) -> T | None:
        with suppress(StoreError), reading(path := self.path(store)):
            return self.result(read_arrays(path) if path.suffix == ".npz" else read_record(path))
        return None

    def compute(self, store: Store, progress: Progress = silent) -> T:
        if (found := self.stored(store)) is not None:
            return found
        with unless_deleted(store, data := _stored_data(self, store)):
            with computing(1):
                content = self.measure(store, progress)
            with atomic(self.path(store)) as scratch:
                (write_arrays if scratch.suffix == ".npz" else write_record)(scratch, content)
            store.mark(self.key, {one.fingerprint for one in data})
        return self.result(content)


def study_of(job: Job) -> Any:
    """The study that a job was submitted for."""
    return _unpacked(job.arguments["study"], job.store)


def compute_task(store: Store, progress: Progress, study: dict[str, Any]) -> str:
    load_plugins()
    asked: Study[Any] = _unpacked(study, store)
    asked.compute(store, progress)
    return asked.key


def _stored_data(study: Study[Any], store: Store) -> list[DataRef]:
    """The data sets that it starts from. A run that is given in Python may have none here."""
    parts = (part.spec.data if isinstance(part, RunResult) else part for part in _parts(study))
    return [
        part for part in parts if isinstance(part, DataRef) and store.data.has(part.fingerprint)
    ]


def _parts(value: Any) -> Iterator[Any]:
    yield value
    if is_dataclass(value) and not isinstance(value, RunResult):
        for field in fields(value):
            yield from _parts(getattr(value, field.name))


def _packed(value: Any) -> dict[str, Any]:
    """JSON for the worker, which has a store of its own and finds runs there."""
    if isinstance(value, Store):
        return {}
    if isinstance(value, RunResult):
        return {"run": value.id}
    if isinstance(value, Method) and value.is_plugin:
        return {"plugin": [value.name, record_of(type(value))], "settings": value.to_dict()}
    if not is_dataclass(value):
        return {"value": value}
    parts = {field.name: _packed(getattr(value, field.name)) for field in fields(value)}
    return {"kind": import_name(type(value)), "fields": parts}


def _unpacked(packed: dict[str, Any], store: Store) -> Any:
    if "plugin" in packed:
        return revived(*packed["plugin"]).from_dict(packed["settings"])
    if "kind" in packed:
        parts = {name: _unpacked(part, store) for name, part in packed["fields"].items()}
        return pkgutil.resolve_name(packed["kind"])(**parts)
    return open_run(packed["run"], store) if "run" in packed else packed.get("value", store)
