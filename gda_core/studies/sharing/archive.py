"""The zip file of a bundle. Nothing in it is trusted: not its names, its sizes or its content."""

import hashlib
import json
import math
import re
import shutil
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import IO, Any

import numpy as np

from gda_core import __version__
from gda_core.data.readers.limits import MAX_BYTES, MAX_PACKING, MAX_UPLOAD_BYTES
from gda_core.errors import BadData
from gda_core.files import NewerFormat
from gda_core.runs.uploads import safe_name

FORMAT = 1
MANIFEST = "bundle.json"
MAX_FILES = 1000
MAX_JSON_BYTES = 256 * 1024**2
MAX_MANIFEST_BYTES = 1024**2

_NAME = re.compile(r"(run|data|maps)(/[\w-]{1,60}){0,2}/\w[\w.-]{0,99}\.(json|np[yz]|safetensors)")


class NotABundle(Exception):
    """The file is something else altogether."""


def can_hold(name: str) -> bool:
    plain = name.isascii() and all(safe_name(part) == part for part in name.split("/"))
    return plain and _NAME.fullmatch(name) is not None


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def pack(target: IO[bytes], files: Mapping[str, Path]) -> None:
    if (size := sum(path.stat().st_size for path in files.values())) > MAX_BYTES:
        raise BadData(
            f"The run and its data take {_size(size)}, and a bundle holds up to "
            f"{_size(MAX_BYTES)}. Send the model instead, with `gda export`."
        )
    checksums = {name: checksum(path) for name, path in sorted(files.items())}
    manifest = {"format": FORMAT, "written_by": __version__, "files": checksums}
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as archive:
        with archive.open(MANIFEST, "w") as entry:
            entry.write(json.dumps(manifest, indent=1).encode())
        for name, path in sorted(files.items()):
            with path.open("rb") as file, archive.open(name, "w") as entry:
                shutil.copyfileobj(file, entry)


def unpack(source: IO[bytes], name: str, folder: Path, most_bytes: int) -> None:
    """Write the files under `folder`. Damage raises what the libraries raise, or `ValueError`."""
    packed = source.seek(0, 2)
    source.seek(0)
    if source.read(4) != b"PK\x03\x04":
        raise NotABundle
    _check_size(name, packed, most_bytes)
    if not zipfile.is_zipfile(source):
        raise ValueError("it is cut short")
    with zipfile.ZipFile(source) as archive:
        entries = archive.infolist()
        checksums = _manifest(archive)["files"]
        if len(entries) > MAX_FILES:
            raise ValueError(f"it has more than {MAX_FILES:,} files")
        _check_names([entry.filename for entry in entries], checksums)
        size = sum(entry.file_size for entry in entries)
        _check_size(name, size, most_bytes)
        if size > max(MAX_PACKING * packed, MAX_UPLOAD_BYTES // 4):
            raise ValueError(f"it unpacks to more than {MAX_PACKING} times its size")
        for listed, expected in checksums.items():
            (path := folder / listed).parent.mkdir(parents=True, exist_ok=True)
            with _opened(archive, listed, MAX_JSON_BYTES) as entry, path.open("wb") as file:
                shutil.copyfileobj(entry, file)
            if checksum(path) != expected:
                raise ValueError(f"{listed} does not match its checksum")
            _check_content(path)


def _manifest(archive: zipfile.ZipFile) -> dict[str, Any]:
    if MANIFEST not in archive.namelist():
        raise NotABundle
    with _opened(archive, MANIFEST, MAX_MANIFEST_BYTES) as entry:
        manifest: dict[str, Any] = json.loads(entry.read(MAX_MANIFEST_BYTES))
    if type(version := manifest["format"]) is not int or version < 1:
        raise ValueError("it has no format version")
    if version > FORMAT:
        raise NewerFormat(f"It has format {version}, and this release reads up to {FORMAT}.")
    return manifest


def _opened(archive: zipfile.ZipFile, name: str, most_json_bytes: int) -> IO[bytes]:
    """Reading stops at the size that the entry declares."""
    entry = archive.getinfo(name)
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) or entry.flag_bits & 1:
        raise ValueError(f"{name} is encrypted, or packed by an unknown method")
    if name.endswith(".json") and entry.file_size > most_json_bytes:
        raise ValueError(f"{name} is over {_size(most_json_bytes)}")
    return archive.open(entry)


def _check_names(names: list[str], listed: Mapping[str, str]) -> None:
    if len({name.casefold() for name in names}) < len(names):
        raise ValueError("two of its files have one name")
    for name in {*names, *listed} - {MANIFEST}:
        if not can_hold(name):
            raise ValueError(f"it holds {name[:80]!r}, which no bundle may hold")
    for name in sorted({*listed} ^ ({*names} - {MANIFEST})):
        raise ValueError(f"{name} is {'missing' if name in listed else 'not in its manifest'}")


def _check_size(name: str, size: int, most: int) -> None:
    if size > most:
        raise BadData(
            f"{name} holds {_size(size)}, and the limit for a bundle is {_size(most)}. "
            "Ask for a run on fewer graphs, or for its model file."
        )


def _check_content(path: Path) -> None:
    """An array must be as large as it claims, so that a small file cannot ask for much memory."""
    size = path.stat().st_size
    if path.suffix == ".json":
        json.loads(path.read_bytes())
    elif path.suffix == ".npy":
        with path.open("rb") as file:
            _check_array(file, size, path.name)
    elif path.suffix == ".npz":
        with zipfile.ZipFile(path) as arrays:
            entries = arrays.infolist()
            packed = any(entry.compress_type != zipfile.ZIP_STORED for entry in entries)
            if packed or sum(entry.file_size for entry in entries) > size:
                raise ValueError(f"{path.name} is packed a second time")
            for entry in entries:
                with arrays.open(entry) as array:
                    _check_array(array, entry.file_size, path.name)
    else:
        with path.open("rb") as file:
            if file.read(9)[8:] != b"{":
                raise ValueError(f"{path.name} holds no tensors")


def _check_array(file: IO[bytes], size: int, name: str) -> None:
    if np.lib.format.read_magic(file) != (1, 0):
        raise ValueError(f"{name} holds an array of an unknown kind")
    shape, _, kind = np.lib.format.read_array_header_1_0(file)
    if kind.hasobject:
        raise ValueError(f"{name} holds a pickle, which could run any code")
    if not kind.itemsize or math.prod(shape) * kind.itemsize != size - file.tell():
        raise ValueError(f"an array of {name} is not as large as it claims")


def _size(count: int) -> str:
    return f"{count / 1024**3:.3g} GB" if count >= 1024**3 else f"{count / 1024**2:,.4g} MB"
