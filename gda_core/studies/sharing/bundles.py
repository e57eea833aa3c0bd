"""A run as one file that opens on another machine."""

import io
from pathlib import Path

from gda_core.errors import BadData
from gda_core.files import atomic, format_of
from gda_core.runs.result import RunResult
from gda_core.runs.run_files import open_run
from gda_core.runs.store import Store
from gda_core.studies.sharing.receiving import add_bundle
from gda_core.studies.sharing.sending import write_bundle

SUFFIXES = ("gda", "zip")


def export_bundle(run: RunResult | str, path: str | Path, *, store: Store | None = None) -> Path:
    """Write a run with its data and its maps, for someone else to import.

    Parameters
    ----------
    run
        A run, or its id.
    path
        A `.gda` file.
    store
        Where results are kept. By default it is the user's store.

    Returns
    -------
    Path
        The file.
    """
    store, path = store or Store.default(), Path(path).expanduser()
    format_of(path, SUFFIXES)
    found = open_run(run, store)
    with atomic(path) as scratch, scratch.open("wb") as file:
        write_bundle(found, store, file)
    return path


def import_bundle(path: str | Path, *, store: Store | None = None) -> RunResult:
    """Add a bundle's run to the store, under an id of its own.

    Parameters
    ----------
    path
        A `.gda` file.
    store
        Where results are kept. By default it is the user's store.

    Returns
    -------
    RunResult
        The run.
    """
    store = store or Store.default()
    return open_run(add_file(path, store)[0], store)


def bundle_bytes(run: RunResult, store: Store) -> bytes:
    buffer = io.BytesIO()
    write_bundle(run, store, buffer)
    return buffer.getvalue()


def add_file(path: str | Path, store: Store) -> tuple[str, bool]:
    """The run's id in the store, and whether it is new there."""
    path = Path(path).expanduser()
    try:
        if not path.is_file():
            raise BadData(f"There is no bundle {path}. Check the path.")
        file = path.open("rb")
    except OSError as error:
        raise BadData(f"{path} cannot be read: {error.strerror}.") from error
    with file:
        return add_bundle(file, path.name, store)
