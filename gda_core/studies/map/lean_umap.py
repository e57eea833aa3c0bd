"""UMAP without its minute of compiling.

Importing umap-learn compiles hundreds of functions that a map never calls, and a fit compiles
parallel loops that a seeded map runs on one thread. The copy that is imported here compiles a
function at its first call, and for one thread.
"""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from types import FunctionType, ModuleType
from typing import Any
from unittest.mock import patch

_PACKAGES = ("umap", "pynndescent")
_TYPED = ("umap.layouts.rdist", "umap.utils.tau_rand_int")
"""A fit calls these, and their declared types decide its random numbers and its round-off."""

_ours: dict[str, ModuleType] = {}


@contextmanager
def lean_umap() -> Iterator[ModuleType]:
    """The module `umap`, for use inside the block. A program's own `import umap` is untouched."""
    numba = import_module("numba")
    theirs = _take_modules()
    sys.modules.update(_ours)
    try:
        with patch.object(numba, "njit", partial(_on_first_call, numba.njit)):
            module = import_module("umap")
        yield module
    finally:
        _ours.update(_take_modules())
        sys.modules.update(theirs)


def _take_modules() -> dict[str, ModuleType]:
    names = [name for name in list(sys.modules) if name.partition(".")[0] in _PACKAGES]
    return {name: sys.modules.pop(name) for name in names}


def _on_first_call(njit: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
    """Takes the place of `numba.njit`, whose first argument is a function or its signature."""

    def decorate(function: Callable[..., Any], *signature: Any) -> Any:
        if function.__module__.partition(".")[0] not in _PACKAGES:
            return njit(*signature, **options)(function)
        if f"{function.__module__}.{function.__name__}" not in _TYPED:
            signature = ()
        # Numba's files on disk do not record these options, so other programs would load ours.
        return njit(*signature, **options | {"parallel": False, "cache": False})(function)

    if arguments and isinstance(arguments[0], FunctionType):
        return decorate(arguments[0])
    return lambda function: decorate(function, *arguments)
