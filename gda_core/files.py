"""Writing that is all or nothing, and reading that never unpickles."""

import hashlib
import json
import os
import shutil
import time
import uuid
import zipfile
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np

from gda_core.errors import BadSetting, StoreError
from gda_core.outputs import spare_inputs

FORMAT_VERSION = 1
SCRATCH, DOOMED = ".partial-", ".deleted-"
RENAME_PAUSES = (0.01, 0.05, 0.2, 0.5, 1.0)


class NewerFormat(StoreError):
    """A later release wrote this. It is not damaged, so it must not be mended."""


@contextmanager
def atomic(target: Path) -> Iterator[Path]:
    """Yield a scratch path, to be made a file or a folder, and rename it to `target` at the end.

    A file replaces an existing one. An existing folder is kept: folders are named after their
    content, so it is the same work, finished first by another process.
    """
    scratch = target.with_name(f"{SCRATCH}{uuid.uuid4().hex[:12]}{target.suffix}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        yield scratch
        try:
            renamed(scratch, target)
        except OSError:
            if not (scratch.is_dir() and target.is_dir()):
                raise
    except OSError as error:
        raise StoreError(
            f"Could not write {target}: {error.strerror or error}. "
            "Check that the folder is writable and that the disk has room."
        ) from error
    finally:
        if os.path.isdir(scratch):
            shutil.rmtree(scratch, ignore_errors=True)
        elif os.path.exists(scratch):
            scratch.unlink()


def renamed(source: Path, target: Path) -> None:
    """Windows refuses a rename for a moment while a virus scanner or a reader has the file open."""
    for pause in RENAME_PAUSES:
        try:
            return os.replace(source, target)
        except PermissionError:
            if target.is_dir():
                raise
            time.sleep(pause)
    return os.replace(source, target)


def remove(folder: Path) -> None:
    """Delete a folder, renaming it first so that nobody sees half of it."""
    doomed = folder.with_name(f"{DOOMED}{uuid.uuid4().hex[:12]}")
    try:
        renamed(folder, doomed)
    except FileNotFoundError:
        return
    except OSError as error:
        raise StoreError(f"Could not delete {folder}: {error.strerror}.") from error
    shutil.rmtree(doomed, ignore_errors=True)


def mentions(path: Path, text: str) -> bool:
    """Whether the file's bytes contain the text. It works on a damaged record too."""
    with suppress(OSError):
        return text.encode() in path.read_bytes()
    return False


def write_record(path: Path, record: Mapping[str, Any]) -> None:
    """Write a JSON object stamped with the format version."""
    path.write_text(json.dumps({"format": FORMAT_VERSION, **record}), encoding="utf-8")


def read_record(path: Path) -> dict[str, Any]:
    """Read what `write_record` wrote, refusing a format from a later release."""
    with reading(path):
        record: dict[str, Any] = json.loads(path.read_text(encoding="utf-8"))
        if (version := record.pop("format")) > FORMAT_VERSION:
            raise NewerFormat(
                f"{path} has format {version}, and this release reads up to {FORMAT_VERSION}. "
                "Upgrade GDA Explorer to open it."
            )
    return record


def write_arrays(path: Path, arrays: Mapping[str, np.ndarray | None]) -> None:
    """Write the arrays that are not None as one `.npz` file."""
    present: dict[str, Any] = {name: a for name, a in arrays.items() if a is not None}
    with path.open("wb") as file:
        np.savez(file, allow_pickle=False, **present)


def read_arrays(path: Path) -> dict[str, np.ndarray]:
    with reading(path), path.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
        return dict(arrays)


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Report whatever goes wrong while interpreting `path` as damage to that file."""
    faults = (OSError, EOFError, ValueError, LookupError, TypeError, AttributeError)
    try:
        yield
    except (*faults, zipfile.BadZipFile) as error:
        raise StoreError(f"{path} is missing or damaged ({error}).") from error


def digest(*parts: Any) -> str:
    """A 16-digit hash of arrays and JSON values, the same on every machine."""
    hasher = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            hasher.update(f"{part.dtype}{part.shape}".encode())
            hasher.update(part.tobytes())
        else:
            hasher.update(json.dumps(part, sort_keys=True).encode())
        hasher.update(b"\0")
    return hasher.hexdigest()[:16]


def format_of(path: str | Path, formats: Collection[str]) -> str:
    """What an output's suffix names. Ask before the work, so that a wrong name costs no time."""
    spare_inputs(path)
    if (format := Path(path).suffix.lower()[1:]) not in formats:
        raise BadSetting(
            f"Cannot write {Path(path).name!r}, with the suffix {format!r}. "
            f"End the name with one of {', '.join(f'.{name}' for name in formats)}."
        )
    return format
