"""Fetching a named data set. A file appears whole and checked, or not at all."""

import difflib
import hashlib
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path

from gda_core.data.catalog import BUILT_IN, Entry
from gda_core.data.readers import limits
from gda_core.data.readers.archive import members
from gda_core.errors import DownloadFailed, GdaError
from gda_core.progress import Progress, Step, silent

TIMEOUT = 20.0
"""Seconds of silence from the server after which we give up."""
_HASHED = ("_A.txt", "_graph_indicator.txt", "_graph_labels.txt", "_node_labels.txt")


def fetch(entry: Entry, folder: Path, progress: Progress = silent) -> Path:
    """Download the entry's file into `folder`."""
    import pooch

    if not entry.base_url:
        raise DownloadFailed(
            f"{entry.name} is read from {entry.packaged}, which this installation lacks. "
            "Install that package from PyPI, or choose another data set."
        )
    target = folder / entry.file_name
    meter = _Meter(
        f"Downloading {entry.name}", progress, entry.most_bytes or limits.MAX_UPLOAD_BYTES
    )
    meter.update(0)

    def checked(url: str, scratch: str, _: object) -> None:
        download = pooch.HTTPDownloader(progressbar=meter, chunk_size=16_384, timeout=TIMEOUT)
        download(url, scratch, None)
        _check(Path(scratch), entry)
        if entry.sha256 and content_hash(Path(scratch), entry.suffix) != entry.sha256:
            raise ValueError("the server sent a file whose checksum is not that of the data set")

    pooch.get_logger().setLevel("WARNING")
    try:
        pooch.retrieve(entry.url, None, entry.file_name, folder, downloader=checked)
    except (OSError, ValueError) as error:
        raise DownloadFailed(_advice(entry, target, error)) from error
    return target


def content_hash(path: Path, suffix: str) -> str:
    """The SHA-256 of a table, or of a TU set's graphs and labels, whatever the white space.

    A mirror may have packed the files anew, or changed their line ends.
    """
    if suffix == ".zip":
        with zipfile.ZipFile(path) as archive:
            files = [file for file in members(archive, path.name) if file.name.endswith(_HASHED)]
            parts = [file.read() for file in sorted(files, key=lambda file: file.stem)]
    else:
        parts = [path.read_bytes()]
    return hashlib.sha256(b"".join(b"\n".join(part.split()) + b"\0" for part in parts)).hexdigest()


@dataclass
class _Meter:
    """The part of a tqdm bar that pooch calls."""

    stage: str
    progress: Progress
    limit: int
    total: int = 0
    done: int = 0

    def update(self, size: int) -> None:
        self.done = min(self.done + size, self.total or self.done + size)
        if max(self.done, self.total) > self.limit:
            raise ValueError(f"it is larger than {self.limit // 1024**2} MB")
        self.progress(Step(self.stage, self.done, self.total or None))

    def reset(self) -> None:
        """Keep the count: pooch resets a bar only to fill it."""

    def close(self) -> None:
        """Nothing is held open."""


def _check(path: Path, entry: Entry) -> None:
    """Refuse what a captive portal or a broken transfer sends in the file's place."""
    if entry.suffix == ".csv":
        with path.open("rb") as file:
            if b"smiles" not in file.readline(1000).lower().rstrip().split(b","):
                raise ValueError("the server sent something other than a table of molecules")
        return
    try:
        with zipfile.ZipFile(path) as archive:
            members(archive, entry.file_name)
            if archive.testzip() is not None:
                raise zipfile.BadZipFile
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise ValueError("the server sent something other than a whole zip file") from error


def _advice(entry: Entry, target: Path, error: Exception) -> str:
    status = getattr(getattr(error, "response", None), "status_code", None)
    if status:
        reason = f"the server answered {status}"
    elif isinstance(error, GdaError) or not isinstance(error, OSError) or error.strerror:
        reason = str(error).rstrip(".")
    elif "timed out" in str(error):
        reason = f"the server was silent for {TIMEOUT:g} s"
    else:
        reason = "the connection failed or broke off"
    hint = ""
    if entry.name not in BUILT_IN:
        close = difflib.get_close_matches(entry.name.upper(), BUILT_IN, n=1)
        hint = f" Did you mean {close[0]}?" if close else ""
        hint += (
            f" {entry.name!r} is no file here and none of {', '.join(BUILT_IN)}, so it was taken "
            "for a TU data set, whose letter case matters."
        )
    instead = ""
    if entry.stand_in:
        instead = f" {entry.stand_in} needs no download, but is other data, with other scores."
    return (
        f"Could not download {entry.name}: {reason}.{hint} Fetch {entry.url} yourself and save it "
        f"as {target}, or anywhere in the folder that GDA_DATA names.{instead}"
    )
