"""A user's own code: a hash of all that it depends on, and its errors with their place."""

import functools
import re
import sys
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from types import CellType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from gda_core.errors import GdaError, TrainingFailed
from gda_core.files import digest

SOURCES: dict[str, str] = {}
"""The text of each plug-in file, by its path."""
PACKAGES: set[str] = set()
"""The installed packages that are plug-ins. Any other installed package is a library."""
ORIGINS: dict[str, str] = {}
"""For each `NAME@HASH` that a worker can load too: its file, or nothing for a package."""

_FILES: set[str] = set()
_GENERATED = ("__repr__", "__eq__", "__hash__", "__setattr__", "__delattr__", "__annotate__")
_BOOKKEEPING = re.compile(r"__\w+__|_abc_impl")


def fingerprint(thing: Any) -> str:
    """A hash of a function, a class or an object, with the user's code and values that it reaches.

    It reads the code that would run and not a file, which may have changed since its import.
    """
    return digest(_described(thing, {}))[:10]


def slug(title: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", title.lower()).strip("-")[:40] or "function"


def absent(name: str) -> TrainingFailed:
    return TrainingFailed(
        f"This needs the plug-in {name!r} as it was when the run was made, and that is not loaded. "
        "Give its file with --plugin, or define it again in Python. If you changed it, train again."
    )


@contextmanager
def blamed(title: str) -> Iterator[None]:
    """Report an error in the enclosed call with the last line of the user's that it passed."""
    try:
        yield
    except (GdaError, MemoryError):
        raise
    except Exception as error:
        if "out of memory" in str(error):
            raise
        frames = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in frames if frame.filename in _FILES | SOURCES.keys()]
        place = f" at {own[-1].filename}, line {own[-1].lineno} ({own[-1].line})" if own else ""
        reason = " ".join(str(error).split())[:400]
        raise TrainingFailed(f"{title} failed{place}: {type(error).__name__}: {reason}") from error


def _described(thing: Any, seen: dict[int, Any]) -> Any:
    if thing is None or isinstance(thing, bool | int | float | complex | str | bytes):
        return repr(thing)
    if id(thing) in seen:
        return f"again {seen[id(thing)][0]}"
    seen[id(thing)] = len(seen), thing  # Held, so that no later object gets its id.

    def each(*things: Any) -> list[Any]:
        return [_described(one, seen) for one in things]

    if isinstance(thing, list | tuple):
        return each(*thing)
    if isinstance(thing, set | frozenset):
        return sorted(map(fingerprint, thing))
    if isinstance(thing, Mapping):
        return [each(key, value) for key, value in thing.items()]
    if hasattr(type(thing), "detach") and hasattr(type(thing), "numpy"):
        lazy = "Uninitialized" in type(thing).__name__
        return "lazy" if lazy else digest(thing.detach().cpu().to_dense().double().numpy())
    if isinstance(thing, np.ndarray):
        return each(*thing.tolist()) if thing.dtype == object else digest(thing)
    if isinstance(thing, CodeType):
        return [thing.co_code.hex(), thing.co_names, each(*thing.co_consts)]
    if isinstance(thing, ModuleType):
        return [thing.__name__, _version(thing.__name__)]
    if isinstance(thing, MethodType | property | staticmethod | classmethod):
        return each(*(getattr(thing, part, None) for part in ("__func__", "__self__", "fget")))
    if isinstance(thing, FunctionType | type) and _is_library(thing.__module__):
        cells = _cells(thing) if isinstance(thing, FunctionType) else []
        return [thing.__qualname__, _version(thing.__module__), each(*cells)]
    if isinstance(thing, FunctionType):
        code = thing.__code__
        _FILES.add(code.co_filename)
        # A file's text gives one hash on every version of Python, which its bytecode does not.
        body = (
            [SOURCES[code.co_filename], thing.__qualname__] if code.co_filename in SOURCES else code
        )
        defaults = thing.__defaults__, thing.__kwdefaults__
        return each(body, *defaults, *_cells(thing), *_reached(thing))
    if isinstance(thing, type):
        members = {
            name: one
            for name, one in vars(thing).items()
            if not _BOOKKEEPING.fullmatch(name) or _is_written(one)
        }
        return each(thing.__name__, *thing.__bases__, members)
    try:
        return each(type(thing), getattr(thing, "__wrapped__", None), *_state(thing))
    except TypeError:  # It has no state that can be read, as an open file or a lock.
        return each(type(thing))


def _state(thing: Any) -> list[Any]:
    """What copying would use. Nothing is pickled."""
    reduced = thing.__reduce_ex__(4)
    if isinstance(reduced, str):
        return [reduced]
    return [list(part) if isinstance(part, Iterator) else part for part in reduced[1:]]


def _is_written(member: Any) -> bool:
    """Whether it is a method that someone wrote, unlike most that `dataclass` makes."""
    return isinstance(member, FunctionType) and member.__name__ not in _GENERATED


def _cells(function: FunctionType) -> list[Any]:
    return [cell.cell_contents for cell in function.__closure__ or () if cell != CellType()]


def _reached(function: FunctionType) -> list[Any]:
    """The globals that it names, and what it names of any module of the user's."""
    names, codes = set(), [function.__code__]
    for code in codes:
        names |= set(code.co_names)
        codes += [one for one in code.co_consts if isinstance(one, CodeType)]
    found, spaces = [], [function.__globals__]
    for space in spaces:
        for one in (space[name] for name in sorted(names) if name in space):
            if not isinstance(one, ModuleType) or _is_library(one.__name__):
                found.append(one)
            elif not any(vars(one) is other for other in spaces):
                spaces.append(vars(one))
    return found


def _is_library(module: str | None) -> bool:
    top = (module or "").partition(".")[0]
    if top in PACKAGES or top == "__main__":
        return False
    file = getattr(sys.modules.get(top), "__file__", None) or ""
    installed = not {"site-packages", "dist-packages"}.isdisjoint(Path(file).parts)
    return installed or top in sys.stdlib_module_names or top == "gda_core"


@functools.cache
def _version(module: str) -> str:
    """That of PyG, whose models and transforms are the user's method. Others are left out."""
    return version("torch-geometric") if module.startswith("torch_geometric") else ""
