"""What one visitor of a classroom may ask for. A setting's own cap stands with the setting."""

import gzip
import io
import zipfile
import zlib
from collections.abc import Sequence
from contextlib import suppress

from gda_core.errors import BadData
from gda_core.runs.caps import MB, Caps

CLASSROOM = "GDA_CLASSROOM"
"""The environment variable by which `gda app --classroom` tells the server."""
KEPT_HOURS = 24
CAPS = Caps(
    "this classroom",
    on_settings=True,
    graphs=10_000,
    nodes=500_000,
    upload_bytes=10 * MB,
    unpacked_bytes=30 * MB,
    stored_bytes=200 * MB,
    trainings=100,
    planned_runs=2_000,
    waiting=120,
    waiting_in_all=4_000,
    job_seconds=600,
    spare_workers=1,
)


def check_upload(contents: Sequence[bytes], caps: Caps) -> None:
    if (size := sum(map(len, contents))) > caps.upload_bytes:
        raise BadData(
            f"The upload has {size / MB:.1f} MB, and this classroom takes up to "
            f"{caps.upload_bytes / MB:g} MB. Use a sample of the graphs."
        )
    left = caps.unpacked_bytes
    for content in contents:
        if (left := left - _unpacked_size(content, int(left) + 1)) < 0:
            raise BadData(
                f"The upload unpacks to more than {caps.unpacked_bytes / MB:g} MB, the limit in "
                "this classroom. Use a sample of the graphs."
            )


def _unpacked_size(content: bytes, enough: int) -> int:
    """A damaged archive counts as it is, and its reader says what is wrong."""
    with suppress(OSError, EOFError, ValueError, RuntimeError, zlib.error, zipfile.BadZipFile):
        if content.startswith(b"\x1f\x8b"):
            return len(gzip.GzipFile(fileobj=io.BytesIO(content)).read(enough))
        archive, size = zipfile.ZipFile(io.BytesIO(content)), 0
        for entry in archive.infolist():
            size += entry.file_size
            if size < enough and entry.filename.lower().endswith(".gz"):
                with suppress(OSError, EOFError, zlib.error):
                    size += len(gzip.GzipFile(fileobj=archive.open(entry)).read(enough - size))
        return size
    return len(content)
