"""An entry: one name under which some graphs are stored. Equal graphs share one copy."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from gda_core.data.readers.options import FILE_OPTIONS
from gda_core.files import digest

PATH_KEYS = ("source", *FILE_OPTIONS)
"""The keys of an origin that may hold a path."""


class NamedData(Protocol):
    """A `GraphSet`, a `DataRef` or a `StoredSet`."""

    @property
    def fingerprint(self) -> str: ...

    @property
    def name(self) -> str: ...

    @property
    def origin(self) -> Mapping[str, str]: ...


@dataclass(frozen=True)
class StoredSet:
    """The record of one entry."""

    fingerprint: str
    name: str
    origin: Mapping[str, str]
    listed: bool = False
    """Whether it is among the user's own sets. Built-in and merely predicted graphs are not."""
    files: Sequence[str] = ()
    """Every path that it was ever read from."""
    graphs: int = 0
    nodes: int = 0
    edges: int = 0
    classes: Mapping[str, int] = field(default_factory=dict)

    @property
    def id(self) -> str:
        return entry_of(self)


def entry_of(data: NamedData) -> str:
    """The entry's id: the fingerprint, a hyphen, and a hash of the name."""
    return f"{data.fingerprint}-{digest(data.name, loads_by_name(data.origin))[:6]}"


def fingerprint_of(source: str) -> str:
    """The fingerprint in an entry's id. A fingerprint gives itself."""
    return source.partition("-")[0]


def is_stored_id(text: str) -> bool:
    """Whether it has the form of a fingerprint or of an entry's id."""
    return re.fullmatch(r"[0-9a-f]{16}(-[0-9a-f]{6})?", text) is not None


def loads_by_name(origin: Mapping[str, str]) -> bool:
    """Whether the data came by a name, such as MUTAG, and from nobody's file."""
    return "source" in origin and not paths_of(origin)


def paths_of(origin: Mapping[str, str]) -> list[str]:
    given = (origin.get(key, "") for key in PATH_KEYS)
    return [path for path in given if "/" in path or os.sep in path]
