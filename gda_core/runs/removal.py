"""Taking a data set, or all that can be computed again, out of the store. No torch here.

Equal graphs are stored once, under any number of names. Deleting a name takes what was made under
it, unless another name asked for that too. The graphs and all the rest go with their last name.
"""

import filecmp
import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gda_core.data import catalog
from gda_core.data.entries import (
    NamedData,
    StoredSet,
    entry_of,
    fingerprint_of,
    is_stored_id,
    loads_by_name,
)
from gda_core.errors import BadSetting, Cancelled, StoreError
from gda_core.files import mentions, remove
from gda_core.runs.searches import MADE_FROM, SEARCH_RECORD, read_search
from gda_core.runs.store import RUN_RECORD, Store, data_of, is_id, relabel


@dataclass(frozen=True)
class Removal:
    """What would go. Nothing does before `carry_out`."""

    store: Store
    entries: Sequence[StoredSet]
    fingerprints: Sequence[str]
    """Of the graphs that lose their last name."""
    folders: Sequence[Path]
    heirs: Mapping[Path, StoredSet] = field(default_factory=dict)
    """The runs and searches that stay, each with the other name that asked for it."""

    @property
    def runs(self) -> list[str]:
        return self._on("runs")

    @property
    def models(self) -> list[str]:
        return self._on("models")

    @property
    def size(self) -> int:
        """In bytes."""
        cache = self.store.data
        folders = [*self.folders, *map(cache.folder_of, self.fingerprints)]
        folders += [cache.entry_folder(entry.id) for entry in self.entries]
        size = 0
        for path in {path for folder in folders for path in folder.rglob("*")}:
            with suppress(OSError):
                size += path.stat().st_size if path.is_file() else 0
        return size

    def carry_out(self) -> dict[str, Any]:
        """The data goes last, so that what an interruption leaves can still be named."""
        data = [*self.fingerprints, *(entry.fingerprint for entry in self.entries)]
        report = {"data": list(dict.fromkeys(data)), "runs": self.runs, "models": self.models}
        size = self.size
        self._clear()
        for source in (*(entry.id for entry in self.entries), *self.fingerprints):
            self.store.data.delete(source)
        return report | {"bytes": size}

    def _clear(self) -> None:
        for folder, heir in self.heirs.items():
            relabel(folder, heir)
        for folder in self.folders:
            remove(folder)

    def _on(self, shelf: str) -> list[str]:
        return [folder.name for folder in self.folders if folder.parent.name == shelf]


def delete_dataset(data: str | Path, store: Store | None = None) -> dict[str, Any]:
    """Remove a data set from the store, with all that was made from it, and stop its jobs.

    Parameters
    ----------
    data
        Its name, path or fingerprint. The file that it was read from is not touched.
    store
        Where results are kept. By default it is the user's store.

    Returns
    -------
    dict
        The `data` sets' fingerprints, the `runs`, the `models` and the `bytes` that went.
    """
    store = (store or Store.default()).private
    return delete_entries(store, _entries_named(store, str(data)))


def clean(store: Store | None = None) -> dict[str, Any]:
    """Remove what can be computed again, and the copies of inputs that nothing refers to.

    Parameters
    ----------
    store
        Where results are kept. By default it is the user's store.

    Returns
    -------
    dict
        The `data`, `runs`, `models` and `bytes` that went.
    """
    return of_leftovers(store or Store.default()).carry_out()


def delete_entries(store: Store, entries: Sequence[StoredSet]) -> dict[str, Any]:
    planned = of_data(store, entries)
    report = planned.carry_out()
    # A job may have stored something since the plan. One that does so later removes it itself.
    discard_results(store, [entry.id for entry in planned.entries])
    return report


def discard_results(store: Store, entries: Collection[str]) -> None:
    """Remove what jobs have stored for entries that are deleted."""
    store = store.private
    gone = [at for at in set(map(fingerprint_of, entries)) if not store.data.has(at)]
    Removal(store, (), (), *_results(store, entries, gone))._clear()


@contextmanager
def unless_deleted(store: Store, data: Iterable[NamedData]) -> Iterator[None]:
    """Guard work that stores results: if its data is deleted, remove them and raise."""
    names = {entry_of(one): one.name for one in data}

    def check() -> None:
        if deleted := [entry for entry in names if store.data.is_deleted(entry)]:
            discard_results(store, deleted)
            raise Cancelled(f"The data set {names[deleted[0]]} is no longer stored. Load it again.")

    check()
    try:
        yield
    finally:
        check()


def other_readings(store: Store, entry: StoredSet) -> list[StoredSet]:
    """The user's other sets from the same file, such as one with another label column."""
    sources = set(_sources(entry))
    listing = store.private.data.listing()
    return [other for other in listing if other.id != entry.id and sources & set(_sources(other))]


def of_data(store: Store, entries: Sequence[StoredSet]) -> Removal:
    """Those entries go, with any copies of their files that were only predicted or uploaded."""
    store, chosen = store.private, {entry.id for entry in entries}
    others = [entry for entry in store.data.entries() if entry.id not in chosen]
    kept = [entry for entry in others if _is_kept(entry)]
    paths = [path for entry in entries for path in entry.files]
    uploads = _with_copies(store, paths) - _uploads_of(store, kept)
    sources = {source for entry in entries for source in _sources(entry)}
    sources -= {source for entry in kept for source in _sources(entry)}
    fingerprints = {entry.fingerprint for entry in entries}
    doomed = list(entries) + [
        entry
        for entry in others
        if not _is_kept(entry)
        and (
            entry.fingerprint in fingerprints
            or sources & set(_sources(entry))
            or uploads & _uploads_of(store, [entry])
        )
    ]
    gone = _last_named(store, doomed)
    folders, heirs = _results(store, [entry.id for entry in doomed], gone)
    return Removal(store, doomed, gone, [*folders, *uploads], heirs)


def of_leftovers(store: Store) -> Removal:
    store = store.private
    results, entries = _shelf(store, "runs") + _shelf(store, "models"), store.data.entries()
    unused = [
        entry
        for entry in entries
        if not _is_kept(entry) and not any(_is_of(folder, entry.fingerprint) for folder in results)
    ]
    folders = [f for shelf in ("encoders", "maps", "shared") for f in _shelf(store, shelf)]
    used = _uploads_of(store, [entry for entry in entries if entry not in unused])
    folders += set(_shelf(store, "uploads")) - used
    return Removal(store, unused, _last_named(store, unused), folders)


def _entries_named(store: Store, name: str) -> list[StoredSet]:
    """One file may have been read in several ways, and each reading is an entry of its own."""
    entries = store.data.entries()
    if is_stored_id(name) and store.data.folder_of(name).is_dir():
        if not store.data.entries(name):  # Its records are damaged.
            return [StoredSet(fingerprint_of(name), name, {})]
        found = [entry for entry in entries if name in (entry.id, entry.fingerprint)]
        found = [entry for entry in found if entry.listed] or found
        is_ambiguous = len(found) > 1
    elif found := [entry for entry in entries if entry.listed and entry.name == name]:
        is_ambiguous = len(found) > 1 and not set.intersection(*(set(_sources(e)) for e in found))
    else:
        built_in, path = catalog.built_in(name), os.path.expanduser(name)
        sources = {built_in.name} if built_in else {os.path.abspath(path), os.path.realpath(path)}
        found = [entry for entry in entries if sources & set(_sources(entry))]
        is_ambiguous = False
    if is_ambiguous:
        choices = ", ".join(f"{one.id} ({one.origin.get('source', one.name)})" for one in found)
        raise BadSetting(f"Several data sets are called {name!r}. Name one of: {choices}.")
    if not found:
        raise StoreError(f"The store holds no data set {name!r}. `gda datasets` lists them.")
    return found


def _sources(entry: StoredSet) -> list[str]:
    """The name or the paths of its graphs, without any table of labels, which sets may share."""
    if not (source := entry.origin.get("source")):
        return []
    paths = [path for path in entry.files if Path(path).name == Path(source).name]
    return paths or [source]


def _is_kept(entry: StoredSet) -> bool:
    """Whether someone chose it, unlike graphs that were only predicted."""
    is_built_in = entry.origin.get("source") in catalog.BUILT_IN
    return entry.listed or is_built_in or loads_by_name(entry.origin)


def _last_named(store: Store, doomed: Sequence[StoredSet]) -> list[str]:
    """The fingerprints that no other entry has."""
    ids = {entry.id for entry in doomed}
    fingerprints = dict.fromkeys(entry.fingerprint for entry in doomed)
    return [at for at in fingerprints if all(one.id in ids for one in store.data.entries(at))]


def _results(
    store: Store, entries: Collection[str], fingerprints: Collection[str]
) -> tuple[list[Path], dict[Path, StoredSet]]:
    """The folders that go with these names and graphs, and those that pass to another name."""
    survivors = [
        other
        for fingerprint in set(map(fingerprint_of, entries))
        for other in store.data.entries(fingerprint)
        if other.id not in entries
    ]
    folders, heirs = [], {}
    for folder in _shelf(store, "runs") + _shelf(store, "encoders") + _shelf(store, "models"):
        if any(_is_of(folder, fingerprint) for fingerprint in fingerprints):
            folders.append(folder)
        elif survivors and _entry_behind(folder) in entries:
            users = [other for other in survivors if store.data.uses(other.id, folder.name)]
            if users and folder.parent.name != "encoders":
                heirs[folder] = users[0]
            else:
                folders.append(folder)
    runs = {folder.name for folder in folders if folder.parent.name == "runs"}
    mapped = {run.embeddings for run in store.runs()[0] if run.id not in runs}
    folders += [folder for folder in _shelf(store, "views") if folder.name in runs]
    folders += [folder for folder in _shelf(store, "maps") if folder.name not in mapped]
    for folder in _shelf(store, "shared"):
        is_marked = any(folder.glob(f"{MADE_FROM}*"))  # One with no mark may be this data's.
        if not is_marked or any(_is_of(folder, fingerprint) for fingerprint in fingerprints):
            folders.append(folder)
    return folders, heirs


def _is_of(folder: Path, fingerprint: str) -> bool:
    """Whether it was made from these graphs. A damaged record still tells."""
    records = (folder / RUN_RECORD, folder / SEARCH_RECORD)
    is_marked = (folder / f"{MADE_FROM}{fingerprint}").exists()
    return is_marked or any(mentions(record, fingerprint) for record in records)


def _entry_behind(folder: Path) -> str:
    with suppress(StoreError):
        return read_search(folder).entry if folder.parent.name == "models" else data_of(folder).id
    return ""


def _uploads_of(store: Store, entries: Iterable[StoredSet]) -> set[Path]:
    """By their ids, which still hold when the store has been moved."""
    parts = {part for entry in entries for path in entry.files for part in Path(path).parts}
    return {folder for folder in _shelf(store, "uploads") if folder.name in parts}


def _with_copies(store: Store, paths: Sequence[str]) -> set[Path]:
    """The uploads behind these paths, and those that have a file of the same name or content."""
    inside = {folder: _files_in(folder) for folder in _shelf(store, "uploads")}
    parts = {part for path in paths for part in Path(path).parts}
    originals = [file for folder in inside if folder.name in parts for file in inside[folder]]
    originals += [Path(path) for path in paths if os.path.isabs(path) and os.path.isfile(path)]
    names = {Path(path).name for path in paths}
    sizes: dict[int, list[Path]] = {}
    for original in originals:
        sizes.setdefault(original.stat().st_size, []).append(original)

    def is_copy(file: Path) -> bool:
        alike = sizes.get(file.stat().st_size, ())
        return file.name in names or any(filecmp.cmp(file, one, shallow=False) for one in alike)

    return {folder for folder, files in inside.items() if any(map(is_copy, files))}


def _files_in(folder: Path) -> list[Path]:
    return [path for path in folder.rglob("*") if path.is_file()]


def _shelf(store: Store, shelf: str) -> list[Path]:
    return sorted(path for path in store.root.glob(f"{shelf}/*") if is_id(path.name))
