"""A classroom visitor's store: a private folder, laid over what the whole class shares.

A visitor reads both, and writes to the private folder. Data that is loaded by name belongs to the
common store, and so do the jobs on it. Such a job is not given the private folder, so it cannot
carry anything out of it.
"""

import hashlib
import os
import re
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import ClassVar

from gda_core.classroom.limits import CAPS, KEPT_HOURS, check_upload
from gda_core.data.cache import DataCache, StoredSet
from gda_core.data.catalog import BUILT_IN
from gda_core.data.graphset import GraphSet
from gda_core.data.readers.options import FILE_OPTIONS
from gda_core.errors import BadData, StoreError
from gda_core.files import read_record, reading
from gda_core.runs.caps import MB, Caps
from gda_core.runs.store import RUN_RECORD, RunSummary, Store, remove

_FILES = ("source", *FILE_OPTIONS)
_FOLDERS = re.compile(r"""(?<![^\s'"])(?:[A-Za-z]:)?[/\\](?:[^\s/\\]+[/\\])+""")


@dataclass(frozen=True)
class VisitorCache(DataCache):
    """The visitor's own data sets, and those of the common store that were loaded by name."""

    common: DataCache
    uploads: Path

    @property
    def downloads(self) -> Path:
        return self.common.downloads

    def is_shared(self, fingerprint: str) -> bool:
        try:
            return _is_named_set(self.common, fingerprint, self.common.stamp(fingerprint))
        except StoreError:
            return False

    def folder_of(self, fingerprint: str) -> Path:
        return self._holder(fingerprint).folder_of(fingerprint)

    def get(self, fingerprint: str) -> GraphSet:
        holder = self._holder(fingerprint)
        return _within_caps(_opened(holder, fingerprint, holder.stamp(fingerprint)))

    def put(self, graphs: GraphSet, listed: bool = True) -> str:
        if self.is_shared(graphs.fingerprint):
            return graphs.fingerprint
        return self._own.put(_as_private(graphs), listed)

    def listing(self) -> list[StoredSet]:
        shared = [stored for stored in self.common.listing() if self.is_shared(stored.fingerprint)]
        return self._own.listing() + shared

    def remember(self, key: str, graphs: GraphSet, listed: bool) -> None:
        if _is_named(graphs.origin):
            self.common.remember(key, graphs, listed)
            _within_caps(graphs)
        else:
            self._own.remember(key, _as_private(graphs), listed)

    def remembers(self, key: str) -> bool:
        return self.common.remembers(key) or self._own.remembers(key)

    def recall(self, key: str, origin: Mapping[str, str]) -> GraphSet | None:
        """Every load asks this first, so here the server's own files are refused."""
        if _is_named(origin):
            if (graphs := self.common.recall(key, origin)) is not None:
                return _within_caps(graphs)
            if (entry := BUILT_IN.get(origin["source"])) is not None and entry.most_bytes:
                raise BadData(
                    f"{entry.name} is too large for a visitor to fetch or build. Choose another "
                    f"data set, such as {entry.name}-stand-in."
                )
            return None
        for path in (origin[name] for name in _FILES if name in origin):
            if not Path(path).is_relative_to(self.uploads):
                raise BadData("A classroom reads no file from its server. Upload the file instead.")
        return self._own.recall(key, _without_folders(origin))

    @property
    def _own(self) -> DataCache:
        return DataCache(self.folder)

    def _holder(self, fingerprint: str) -> DataCache:
        return self.common if self.is_shared(fingerprint) else self._own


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

    def owner_of_data(self, fingerprint: str) -> Store:
        return self.common if self.data.is_shared(fingerprint) else self

    def owner_of_run(self, run: str) -> Store:
        return self.common if self._is_shared("runs", run) else self

    def summary(self, run: str) -> RunSummary:
        return replace(super().summary(run), shared=self._is_shared("runs", run))

    def check_upload(self, contents: Sequence[bytes]) -> None:
        check_upload(contents, self.caps)

    def delete(self, *runs: str) -> None:
        if others := [run for run in runs if self._is_shared("runs", run)]:
            raise StoreError(
                f"Run {others[0]} belongs to the whole class, so no visitor can delete it."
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

    def _ids(self) -> list[str]:
        shared = [run for run in self.common._ids() if self._is_shared("runs", run)]
        return sorted({*shared, *self.private._ids()})

    def _entry(self, shelf: str, key: str) -> Path:
        return (self.common if self._is_shared(shelf, key) else self.private)._entry(shelf, key)

    def _is_shared(self, shelf: str, key: str) -> bool:
        """Runs on the lecturer's own files are not. The rest is found only by its hash."""
        if not (folder := self.common._entry(shelf, key)).is_dir():
            return False
        try:
            return shelf != "runs" or self.data.is_shared(_data_of_run(folder))
        except StoreError:
            return False


def expire(common: Store) -> None:
    """Remove old uploads, and all that belongs to visitors who have stayed away."""
    oldest = time.time() - 3600 * KEPT_HOURS
    for pattern in ("visitors/[!.]*", "visitors/*/uploads/[!.]*"):
        for folder in list(common.root.glob(pattern)):
            with suppress(OSError, StoreError):
                if folder.stat().st_mtime < oldest:
                    remove(folder)


def _is_named(origin: Mapping[str, str]) -> bool:
    """Whether the data came by a name, such as MUTAG, and from nobody's file."""
    files = [origin[name] for name in _FILES if name in origin]
    return bool(files) and not any(re.search(r"[/\\]", file) for file in files)


def _without_folders(origin: Mapping[str, str]) -> dict[str, str]:
    """So that commands and reports name the file as it lies on the visitor's machine."""
    return {
        name: f"./{Path(value).name}" if name in _FILES and os.path.isabs(value) else value
        for name, value in origin.items()
    }


def _as_private(graphs: GraphSet) -> GraphSet:
    return replace(_within_caps(graphs), origin=_without_folders(graphs.origin))


def _within_caps(graphs: GraphSet) -> GraphSet:
    VisitorStore.caps.check_data(graphs)
    return graphs


@lru_cache(maxsize=256)
def _is_named_set(cache: DataCache, fingerprint: str, stamp: object) -> bool:
    return _is_named(cache.origin(fingerprint))


@lru_cache(maxsize=32)
def _opened(cache: DataCache, fingerprint: str, stamp: object) -> GraphSet:
    """One copy in memory for the whole class, so that what is derived from it is shared too."""
    return cache.get(fingerprint)


@lru_cache(maxsize=16_384)
def _data_of_run(folder: Path) -> str:
    with reading(folder):
        return str(read_record(folder / RUN_RECORD)["spec"]["data"]["fingerprint"])
