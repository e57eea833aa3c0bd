"""A classroom visitor's store: a private folder, laid over what the whole class shares.

A visitor reads both, and writes to the private folder. Data that is loaded by name belongs to the
common store, and so do the jobs on it. Such a job is not given the private folder, so it cannot
carry anything out of it.
"""

import hashlib
import os
import re
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import ClassVar

from gda_core.classroom.limits import CAPS, KEPT_HOURS, check_upload
from gda_core.data.cache import DataCache
from gda_core.data.catalog import BUILT_IN
from gda_core.data.entries import (
    PATH_KEYS,
    NamedData,
    StoredSet,
    entry_of,
    fingerprint_of,
    is_stored_id,
    loads_by_name,
)
from gda_core.data.graphset import GraphSet
from gda_core.errors import BadData, StoreError
from gda_core.files import remove
from gda_core.runs.caps import MB, Caps
from gda_core.runs.searches import SearchSummary, read_search
from gda_core.runs.store import RUN_RECORD, RunSummary, Store, data_of

_FOLDERS = re.compile(r"""(?<![^\s'"])(?:[A-Za-z]:)?[/\\](?:[^\s/\\]+[/\\])+""")


@dataclass(frozen=True)
class _UploadsCache(DataCache):
    """A visitor's own data sets."""

    def _recorded(self, origin: Mapping[str, str]) -> dict[str, str]:
        """Without folders, so that commands and reports name the file as its owner knows it."""
        return {
            key: f"./{Path(value).name}" if key in PATH_KEYS and os.path.isabs(value) else value
            for key, value in origin.items()
        }


@dataclass(frozen=True)
class VisitorCache(DataCache):
    """The visitor's own data sets, and those of the common store that were loaded by name."""

    common: DataCache
    uploads: Path

    @property
    def downloads(self) -> Path:
        return self.common.downloads

    def is_shared(self, source: str) -> bool:
        """Whether it is an entry that loads by name, or the fingerprint of one."""
        entries = self._shared_entries(source) if is_stored_id(source) else []
        return any(source in (entry.id, entry.fingerprint) for entry in entries)

    def folder_of(self, source: str) -> Path:
        return self._holder(source).folder_of(source)

    def has(self, source: str) -> bool:
        return self.is_shared(source) or self._own.has(source)

    def is_deleted(self, entry: str) -> bool:
        if self.is_shared(entry) or not self._own.has(fingerprint_of(entry)):
            return not self.is_shared(entry)
        return self._own.is_deleted(entry)

    def get(self, source: str) -> GraphSet:
        if (entry := self.entry(source)) is None:
            return self._own.get(source)
        holder = self._holder(entry.id)
        return _within_caps(_opened(holder, entry.id, holder.stamp(entry.id)))

    def put(self, graphs: GraphSet, listed: bool = True) -> str:
        if self.is_shared(entry_of(graphs)):
            return graphs.fingerprint
        return self._own.put(_within_caps(graphs), listed)

    def entries(self, source: str | None = None) -> list[StoredSet]:
        return self._own.entries(source) + self._shared_entries(source)

    def remember(self, key: str, graphs: GraphSet, listed: bool) -> None:
        if loads_by_name(graphs.origin):
            self.common.remember(key, graphs, listed)
            _within_caps(graphs)
        else:
            self._own.remember(key, _within_caps(graphs), listed)

    def remembers(self, key: str) -> bool:
        return self.common.remembers(key) or self._own.remembers(key)

    def recall(self, key: str, origin: Mapping[str, str]) -> GraphSet | None:
        """Every load asks this first, so here the server's own files are refused."""
        if loads_by_name(origin):
            if (graphs := self.common.recall(key, origin)) is not None:
                return _within_caps(graphs)
            if (entry := BUILT_IN.get(origin["source"])) is not None and entry.most_bytes:
                raise BadData(
                    f"{entry.name} is too large for a visitor to fetch or build. Choose another "
                    f"data set, such as {entry.name}-stand-in."
                )
            return None
        for path in (origin[key] for key in PATH_KEYS if key in origin):
            if not Path(path).is_relative_to(self.uploads):
                raise BadData("A classroom reads no file from its server. Upload the file instead.")
        return self._own.recall(key, origin)

    @property
    def _own(self) -> DataCache:
        return _UploadsCache(self.folder)

    def _shared_entries(self, source: str | None) -> list[StoredSet]:
        return [entry for entry in self.common.entries(source) if loads_by_name(entry.origin)]

    def _holder(self, source: str) -> DataCache:
        return self.common if self.is_shared(source) else self._own


@dataclass(frozen=True)
class VisitorStore(Store):
    common: Store
    caps: ClassVar[Caps] = CAPS

    @classmethod
    def of(cls, common: Store, secret: str) -> "VisitorStore":
        """The folder's name does not give the secret away."""
        name = hashlib.sha256(secret.encode()).hexdigest()[:32]
        return cls(common.root / "visitors" / name, common)

    @property
    def public(self) -> Store:
        return self.common

    @property
    def private(self) -> Store:
        return Store(self.root)

    @property
    def data(self) -> VisitorCache:
        return VisitorCache(self.root / "data", self.common.data, self.uploads)

    def view_file(self, run: str) -> Path:
        return self.private._entry("views", run) / "view.json"

    def owner_of_data(self, data: NamedData) -> Store:
        """By the name, so that work on an uploaded copy of built-in data stays private."""
        return self.common if self.data.is_shared(entry_of(data)) else self

    def owner_of_run(self, run: str) -> Store:
        is_shared = self._is_shared("runs", run) or self._is_shared("models", run)
        return self.common if is_shared else self

    def summary(self, run: str) -> RunSummary:
        return replace(super().summary(run), shared=self._is_shared("runs", run))

    def search(self, search: str) -> SearchSummary:
        return replace(super().search(search), shared=self._is_shared("models", search))

    def note_use(self, data: NamedData, results: Iterable[str]) -> None:
        self.owner_of_data(data).private.note_use(data, results)

    def check_upload(self, contents: Sequence[bytes]) -> None:
        check_upload(contents, self.caps)

    def delete(self, *runs: str) -> None:
        if others := [run for run in runs if self.owner_of_run(run) != self]:
            raise StoreError(
                f"{others[0]} belongs to the whole class, so no visitor can delete it."
            )
        self.private.delete(*runs)

    def check_room(self, more: int = 0) -> None:
        used = 0
        for folder, _, names in os.walk(self.root):
            for name in names:
                with suppress(OSError):
                    used += os.path.getsize(os.path.join(folder, name))
        if used + more > self.caps.stored_bytes:
            raise StoreError(
                f"Your files and runs take {used / MB:.0f} MB, and this classroom keeps up to "
                f"{self.caps.stored_bytes / MB:g} MB for each visitor. Delete some runs, or wait "
                "for old uploads to expire."
            )

    def without_paths(self, text: str) -> str:
        """Of every path, only the last name is left."""
        if "/" not in text and "\\" not in text:
            return text
        for root in filter(None, (str(self.common.root), os.environ.get("GDA_DATA"))):
            if os.path.isabs(root):  # These may hold spaces, at which the pattern would stop.
                text = text.replace(root, "/./store")
        return _FOLDERS.sub("", text)

    def touch(self) -> None:
        """Note a visit, which puts off the expiry."""
        with suppress(OSError):
            os.utime(self.root)

    def _ids(self, shelf: str = "runs") -> list[str]:
        shared = [key for key in self.common._ids(shelf) if self._is_shared(shelf, key)]
        return sorted({*shared, *self.private._ids(shelf)})

    def _entry(self, shelf: str, key: str) -> Path:
        return (self.common if self._is_shared(shelf, key) else self.private)._entry(shelf, key)

    def _is_shared(self, shelf: str, key: str) -> bool:
        """Runs and searches on the lecturer's own files are not. The rest is found by its hash."""
        folder = self.common._entry(shelf, key)
        if not folder.is_dir() or self.private._entry(shelf, key).is_dir():
            return False
        try:
            if shelf == "runs":
                return _is_on_named_data(folder, (folder / RUN_RECORD).stat().st_mtime_ns)
            return shelf != "models" or self.data.is_shared(read_search(folder).entry)
        except (StoreError, OSError):
            return False


def expire(common: Store) -> None:
    """Remove old uploads, and all that belongs to visitors who have stayed away."""
    oldest = time.time() - 3600 * KEPT_HOURS
    for pattern in ("visitors/[!.]*", "visitors/*/uploads/[!.]*"):
        for folder in list(common.root.glob(pattern)):
            with suppress(OSError, StoreError):
                if folder.stat().st_mtime < oldest:
                    remove(folder)


def _within_caps(graphs: GraphSet) -> GraphSet:
    VisitorStore.caps.check_data(graphs)
    return graphs


@lru_cache(maxsize=32)
def _opened(cache: DataCache, entry: str, stamp: object) -> GraphSet:
    """One copy in memory for the whole class, so that what is derived from it is shared too."""
    return cache.get(entry)


@lru_cache(maxsize=16_384)
def _is_on_named_data(run: Path, stamp: int) -> bool:
    return loads_by_name(data_of(run).origin)
