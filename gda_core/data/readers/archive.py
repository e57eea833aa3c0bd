"""The files behind a path: one file, a folder, a zip or a gzip. Nothing is unpacked to disk."""

import gzip
import hashlib
import io
import lzma
import os
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

from gda_core.data.readers import limits
from gda_core.errors import BadData

_FAULTS = (OSError, EOFError, RuntimeError, ValueError, zipfile.BadZipFile)
_CHUNK = 1024**2
_PACKED = re.compile(r"(?i)(?<!\.tar)(?<!\.nii)\.gz$")
TU_PART = re.compile(
    r"(.*)_(a|graph_indicator|(?:graph|node|edge)_(?:labels|attributes))\.txt", re.IGNORECASE
)


@dataclass(frozen=True)
class File:
    """One file, wherever it lies."""

    name: str
    """Its path inside the folder or archive, with forward slashes."""
    open: Callable[[], Any]
    encoding: str = ""
    """The one that the user named."""
    encodings: list[str] = field(default_factory=list, compare=False)
    """Where `text_of` notes the encoding that it used. The files of a data set share the list."""

    @classmethod
    def at(cls, path: Path, name: str = "") -> "File":
        return cls(
            os.fsencode(name or path.name).decode(errors="replace"), partial(path.open, "rb")
        )

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix.lower()

    @property
    def stem(self) -> str:
        return PurePosixPath(self.name).stem

    def read(self, size: int = -1) -> bytes:
        with _readable(self.name), self.open() as stream:
            return bytes(stream.read(size))


@contextmanager
def opened(path: Path) -> Iterator[list[File]]:
    """The files at `path` in natural order, less those that operating systems leave behind."""
    with ExitStack() as stack:
        files = _on_disk(path)
        if len(files) == 1 and not path.is_dir():
            start = files[0].read(4)
            if start.startswith(b"\x1f\x8b"):
                files = [_gunzipped(files[0], {})]
            elif start in (b"PK\x03\x04", b"PK\x05\x06") or files[0].suffix == ".zip":
                with _readable(path.name):
                    archive = stack.enter_context(zipfile.ZipFile(path))
                if "xl/workbook.xml" not in archive.namelist():
                    files = members(archive, path.name)
        if not files:
            raise BadData(f"{path.name} holds no files. Check that it is the right one.")
        sizes: dict[str, int] = {}
        twins = {f"{file.name}.gz" for file in files}
        files = [file for file in files if file.name not in twins]
        yield [_gunzipped(file, sizes) if _PACKED.search(file.name) else file for file in files]


def members(archive: zipfile.ZipFile, name: str) -> list[File]:
    """The files in a zip. `zipfile` never returns more than the sizes that are checked here."""
    entries = [entry for entry in archive.infolist() if entry.filename and not entry.is_dir()]
    limits.check_graphs(len(entries))
    packed = sum(entry.compress_size for entry in entries)
    limits.check_bytes(sum(entry.file_size for entry in entries), name, packed)
    if any(entry.flag_bits & 1 for entry in entries):
        raise BadData(f"{name} is protected by a password. Pack it again without one.")
    files = [File(e.filename.replace("\\", "/"), partial(archive.open, e)) for e in entries]
    return sorted((file for file in files if not is_litter(file.name)), key=_natural)


def content_hash(path: Path) -> str:
    """A hash of the names and the bytes of everything that `opened` would read."""
    hasher = hashlib.sha256()
    for file in _on_disk(path):
        with _readable(file.name), file.open() as stream:
            hasher.update(file.name.encode() + hashlib.file_digest(stream, "sha256").digest())
    return hasher.hexdigest()


def _on_disk(path: Path) -> list[File]:
    with _readable(str(path)):
        if path.is_file():
            limits.check_bytes(path.stat().st_size, path.name)
            return [File.at(found) for found in _with_siblings(path)]
        if not path.is_dir():
            raise BadData(f"There is no file or folder {path}. Check the path.")
        files, size = [], 0
        for folder, subfolders, names in os.walk(path):
            subfolders[:] = [name for name in subfolders if not is_litter(name)]
            for found in (Path(folder, name) for name in names if not is_litter(name)):
                if found.is_file():
                    files.append(File.at(found, found.relative_to(path).as_posix()))
                    size += found.stat().st_size
            limits.check_graphs(len(files))
            limits.check_bytes(size, str(path))
        return sorted(files, key=_natural)


def _with_siblings(path: Path) -> list[Path]:
    """One file of a TU data set stands for all of them."""
    if not (own := TU_PART.fullmatch(path.name)):
        return [path]
    matches = (TU_PART.fullmatch(name) for name in sorted(os.listdir(path.parent)))
    parts = {m[2].lower(): path.with_name(m[0]) for m in matches if m and m[1] == own[1]}
    return list(parts.values()) if "graph_indicator" in parts else [path]


def _gunzipped(file: File, sizes: dict[str, int]) -> File:
    """`sizes` collects the unpacked sizes of a data set's files, as each is first opened."""

    def unpack() -> Any:
        packed = file.read()
        if not packed.startswith(b"\x1f\x8b"):  # Browsers unpack a download and keep its name.
            return io.BytesIO(packed)
        # A gzip header gives no size that can be trusted, so unpack once just to count.
        if file.name not in sizes:
            size, others = 0, sum(sizes.values())
            with gzip.open(io.BytesIO(packed)) as stream:
                while chunk := stream.read(_CHUNK):
                    size += len(chunk)
                    limits.check_bytes(size, file.name, len(packed))
                    limits.check_bytes(size + others, "The data")
            sizes[file.name] = size
        return gzip.open(io.BytesIO(packed))

    return File(re.sub(r"(?i)\.gz$", "", file.name), unpack)


def is_litter(name: str) -> bool:
    parts = [part.lower() for part in name.split("/") if part not in (".", "..")]
    return any(
        part.startswith((".", "~$")) or part in ("__macosx", "thumbs.db", "desktop.ini")
        for part in parts
    )


def _natural(file: File) -> tuple[str, str]:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), file.name.lower()), file.name


@contextmanager
def _readable(name: str) -> Iterator[None]:
    try:
        yield
    except BadData:
        raise
    except (*_FAULTS, zlib.error, lzma.LZMAError) as error:
        reason = getattr(error, "strerror", None) or error
        raise BadData(
            f"{name} cannot be read: {reason}. If it is damaged, copy or pack it again."
        ) from error
