"""No output may replace an input. `files.format_of` asks here for every file that a user names."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from gda_core.errors import BadSetting

_READ_BACK = (".csv", ".json", ".zip")
"""Of what we write, only these can be part of a folder of data."""

_inputs: set[Path] = set()


def protect(values: Iterable[str]) -> None:
    """Note the paths among the values of a data set's `origin`, for as long as the process runs."""
    _inputs.update(Path(value) for value in values if os.path.isabs(value))


@contextmanager
def command_inputs(words: Iterable[str]) -> Iterator[None]:
    """Protect the files that a command line names, before any of them has been read."""
    before = set(_inputs)
    parts = [
        part for word in words for part in (word.split("=", 1) if word[:2] == "--" else [word])
    ]
    given = [part for flag, part in zip(["", *parts], parts, strict=False) if flag != "--out"]
    paths = (os.path.abspath(os.path.expanduser(part)) for part in given)
    protect(filter(os.path.isfile, paths))
    try:
        yield
    finally:
        _inputs.intersection_update(before)


def spare_inputs(output: str | Path) -> None:
    target = Path(os.path.realpath(os.path.expanduser(output)))
    if not os.path.isfile(target):
        return
    places = [target, *target.parents] if target.suffix.lower() in _READ_BACK else [target]
    for source in list(_inputs):
        if os.path.exists(source) and any(source.samefile(place) for place in places):
            raise BadSetting(
                f"{output} is an input ({source}), and would be overwritten. "
                "Give the output another name."
            )
