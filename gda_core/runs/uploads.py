"""Uploaded files, kept in the store so that a run's command still finds them later."""

import hashlib
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

from gda_core.data.readers.archive import is_litter
from gda_core.data.readers.limits import MAX_UPLOAD_BYTES
from gda_core.errors import BadData
from gda_core.files import atomic, digest
from gda_core.runs.store import Store

_LONGEST_NAME = 150  # In bytes; file systems allow 255.
_DEEPEST = 8
_DEVICES = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\.|$)")


def keep_upload(store: Store, files: Sequence[tuple[str, bytes]], folders: bool = False) -> Path:
    """Store names and contents under their hash. The path is the file's, or a folder of several.

    With `folders`, the names are paths inside one folder, and keep their subfolders.
    """
    if folders and not (files := [file for file in files if not is_litter(file[0])]):
        raise BadData("The folder holds no files. Check that it is the right one.")
    store.check_upload([content for _, content in files])
    named: dict[str, bytes] = {}
    taken = set()
    for given, content in sorted(files):
        if len(content) > MAX_UPLOAD_BYTES:
            raise BadData(
                f"{given} is over {MAX_UPLOAD_BYTES // 1024**2} MB, the limit for an upload. "
                "Give its path instead."
            )
        parents = re.split(r"[/\\]", given)[:-1][-_DEEPEST:] if folders else []
        name = "/".join(map(safe_name, [*parents, given]))
        stem, suffix = os.path.splitext(name)
        copy = 1
        while name.casefold() in taken:
            copy += 1
            name = f"{stem} ({copy}){suffix}"
        taken.add(name.casefold())
        named[name] = content
    hashes = {name: hashlib.sha256(content).hexdigest() for name, content in named.items()}
    folder = store.uploads / digest(hashes)
    tops = {name.partition("/")[0] for name in named}
    inside = _common_name(list(named)) if len(tops) > 1 else ""
    if folder.is_dir():
        with suppress(OSError):
            os.utime(folder)  # Where uploads expire, they do so by their age.
    else:
        store.check_room(sum(map(len, named.values())))
        with atomic(folder) as scratch:
            for name, content in named.items():
                (scratch / inside / name).parent.mkdir(parents=True, exist_ok=True)
                (scratch / inside / name).write_bytes(content)
    return folder / (inside or tops.pop())


def safe_name(name: str) -> str:
    """A file name that every system accepts. It changes little, since labels may refer to it."""
    name = re.split(r"[/\\]", name)[-1].encode(errors="replace").decode()
    name = re.sub(r'[\x00-\x1f\x7f<>:"|?*]', "_", name)
    name = name.encode()[-_LONGEST_NAME:].decode(errors="ignore").lstrip(".~ ").rstrip(". ")
    return f"_{name}" if _DEVICES.match(name) else name or "upload"


def _common_name(names: list[str]) -> str:
    """What to call a data set of several files."""
    letters = zip(*(Path(name).stem for name in names), strict=False)
    shared = takewhile(lambda column: len(set(column)) == 1, letters)
    start = "".join(column[0] for column in shared).rstrip("0123456789 ._-(")
    return safe_name(start.replace(".", "_")) if len(start) > 2 else "My graphs"
