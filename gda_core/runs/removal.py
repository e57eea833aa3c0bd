"""Taking a data set, or all that can be computed again, out of the store. No torch here."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gda_core.data import catalog
from gda_core.errors import BadSetting, StoreError
from gda_core.runs.store import MADE_FROM, RUN_RECORD, Store, is_id, remove


@dataclass(frozen=True)
class Removal:
    """What would go. Nothing does before `carry_out`."""

    store: Store
    fingerprints: Sequence[str]
    folders: Sequence[Path]

    @property
    def runs(self) -> list[str]:
        return [folder.name for folder in self.folders if folder.parent.name == "runs"]

    @property
    def size(self) -> int:
        """In bytes."""
        size = 0
        for folder in (*self.folders, *map(self.store.data.folder_of, self.fingerprints)):
            with suppress(OSError):
                size += sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
        return size

    def carry_out(self) -> dict[str, Any]:
        """The data goes last, so that what an interruption leaves can still be named."""
        report = {"data": list(self.fingerprints), "runs": self.runs, "bytes": self.size}
        for folder in self.folders:
            remove(folder)
        for fingerprint in self.fingerprints:
            self.store.data.delete(fingerprint)
        return report


def delete_dataset(data: str | Path, store: Store | None = None) -> dict[str, Any]:
    """Remove a data set from the store, with all that was made from it.

    Parameters
    ----------
    data
        Its name, path or fingerprint. The file that it was read from is not touched.
    store
        Where results are kept. By default it is the user's store.

    Returns
    -------
    dict
        The `data` sets' fingerprints, the `runs` and the `bytes` that went.
    """
    store = store or Store.default()
    return of_data(store, _named(store.private, str(data))).carry_out()


def clean(store: Store | None = None) -> dict[str, Any]:
    """Remove what can be computed again, and the copies of inputs that nothing refers to.

    Parameters
    ----------
    store
        Where results are kept. By default it is the user's store.

    Returns
    -------
    dict
        The `data`, `runs` and `bytes` that went.
    """
    return of_leftovers(store or Store.default()).carry_out()


def of_data(store: Store, fingerprints: Sequence[str]) -> Removal:
    store = store.private
    records = _entries(store, "runs") + _entries(store, "encoders")
    folders = [folder for folder in records if _mentions(folder, fingerprints)]
    gone = {folder.name for folder in folders}
    mapped = {run.embeddings for run in store.runs()[0] if run.id not in gone}
    folders += [folder for folder in _entries(store, "maps") if folder.name not in mapped]
    for folder in _entries(store, "shared") + _entries(store, "models"):
        sources = {mark.name.removeprefix(MADE_FROM) for mark in folder.glob(f"{MADE_FROM}*")}
        if not sources or sources & set(fingerprints):  # An entry with no mark may be this data's.
            folders.append(folder)
    folders += _uploads(store, fingerprints) - _uploads(
        store, _origins(store).keys() - fingerprints
    )
    return Removal(store, fingerprints, folders)


def of_leftovers(store: Store) -> Removal:
    store = store.private
    runs, origins = _entries(store, "runs"), _origins(store)
    unused = [
        fingerprint
        for fingerprint, origin in origins.items()
        if not (store.data.is_listed(fingerprint) or origin.get("source") in catalog.BUILT_IN)
        and not any(_mentions(run, [fingerprint]) for run in runs)
    ]
    folders = [f for shelf in ("encoders", "maps", "shared") for f in _entries(store, shelf)]
    folders += set(_entries(store, "uploads")) - _uploads(store, origins.keys() - unused)
    return Removal(store, unused, folders)


def _named(store: Store, name: str) -> list[str]:
    """One file may have been read in several ways, and each reading is a set of its own."""
    origins, entry = _origins(store), catalog.built_in(name)
    if name in origins:
        return [name]
    sources = {os.path.realpath(os.path.expanduser(name))}
    named = {
        one.origin.get("source", one.fingerprint): one
        for one in store.data.listing()
        if one.name == name
    }
    if len(named) > 1:
        choices = ", ".join(f"{one.fingerprint} ({source})" for source, one in named.items())
        raise BadSetting(f"Several data sets are called {name!r}. Name one of: {choices}.")
    if named or entry:
        sources = set(named) or {entry.name if entry else ""}
    found = [at for at, origin in origins.items() if origin.get("source", at) in sources]
    if not found:
        raise StoreError(f"The store holds no data set {name!r}. `gda datasets` lists them.")
    return found


def _origins(store: Store) -> dict[str, dict[str, str]]:
    """Every stored set, listed or not."""
    origins: dict[str, dict[str, str]] = {
        folder.name: {} for folder in _entries(store, "data/sets")
    }
    for fingerprint in origins:
        with suppress(StoreError):
            origins[fingerprint] = store.data.origin(fingerprint)
    return origins


def _uploads(store: Store, fingerprints: Iterable[str]) -> set[Path]:
    """The uploads that these sets were read from. A relative origin keeps only the file's name."""
    origins = _origins(store)
    given = {value for at in fingerprints for value in origins.get(at, {}).values()}
    files = (path for folder in _entries(store, "uploads") for path in folder.iterdir())
    return {path.parent for path in files if {str(path), f"./{path.name}"} & given}


def _entries(store: Store, shelf: str) -> list[Path]:
    return sorted(path for path in store.root.glob(f"{shelf}/*") if is_id(path.name))


def _mentions(folder: Path, fingerprints: Sequence[str]) -> bool:
    """By its bytes, so that a damaged run is found too."""
    with suppress(OSError):
        record = (folder / RUN_RECORD).read_bytes()
        return any(fingerprint.encode() in record for fingerprint in fingerprints)
    return False
