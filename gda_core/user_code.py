"""A user's own code: a hash of all that it depends on, and its errors with their place."""

import dis
import functools
import re
import sys
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, redirect_stdout, suppress
from importlib.metadata import version
from importlib.util import find_spec, resolve_name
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
    """Run the user's code. An error or a `sys.exit` becomes a failure that names their line.

    What the code prints goes to standard error, since a command's results go to standard output.
    """
    try:
        with redirect_stdout(sys.stderr):
            yield
    except (GdaError, MemoryError):
        raise
    except (Exception, SystemExit) as error:
        if "out of memory" in str(error):
            raise
        frames = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in frames if frame.filename in _FILES | SOURCES.keys()]
        place = f" at {own[-1].filename}, line {own[-1].lineno} ({own[-1].line})" if own else ""
        reason = f"{type(error).__name__}: {' '.join(str(error).split())[:400]}"
        if isinstance(error, SystemExit):
            reason = f"it called sys.exit({error.code!r:.400})."
        raise TrainingFailed(f"{title} failed{place}: {reason}") from error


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
    if isinstance(thing, FunctionType | type) and is_library(thing.__module__):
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
    values, spaces = [], [function.__globals__]
    spaces += [vars(module) for code in codes for module in _imported(code, function.__globals__)]
    for space in spaces:
        for value in (space[name] for name in sorted(names) if name in space):
            if not isinstance(value, ModuleType) or is_library(value.__name__):
                values.append(value)
            elif not any(vars(value) is other for other in spaces):
                spaces.append(vars(value))
    return values


def _imported(code: CodeType, space: dict[str, Any]) -> list[ModuleType]:
    """The user's modules that the code imports as it runs. They are imported now."""
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    imports = [  # The two steps before an import give its level and the names that it takes.
        ("." * steps[at - 2].argval + step.argval, steps[at - 1].argval)
        for at, step in enumerate(steps)
        if step.opname == "IMPORT_NAME"
    ]
    if {"import_module", "__import__"} & set(code.co_names):
        texts = (text for text in code.co_consts if isinstance(text, str))
        imports += [(text, None) for text in texts if all(map(str.isidentifier, text.split(".")))]
    modules: list[ModuleType] = []
    for written, taken in imports:
        # An import that fails is reported when the function runs, with its line.
        with suppress(Exception, SystemExit):
            if not is_library(name := resolve_name(written, space.get("__package__"))):
                modules += dict.fromkeys([__import__(name, fromlist=taken), sys.modules[name]])
    return modules


def is_library(module: str | None) -> bool:
    """Whether it is installed, standard or ours, and so not the user's. It imports nothing."""
    top = (module or "").partition(".")[0]
    if top in PACKAGES or top == "__main__":
        return False
    if top in sys.stdlib_module_names or top in ("gda_core", "gda_ui"):
        return True
    file = getattr(sys.modules.get(top), "__file__", None)
    if top and top not in sys.modules and (spec := find_spec(top)):
        file = spec.origin or next(iter(spec.submodule_search_locations or ()), None)
    return not {"site-packages", "dist-packages"}.isdisjoint(Path(file or "").parts)


@functools.cache
def _version(module: str) -> str:
    """That of PyG, whose models and transforms are the user's method. Others are left out."""
    return version("torch-geometric") if module.startswith("torch_geometric") else ""
