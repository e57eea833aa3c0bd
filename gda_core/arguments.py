"""A plain message for a wrong kind of argument to a public function."""

import functools
import inspect
import os
import types
import typing
from collections.abc import Callable
from pathlib import PurePath
from typing import Any

from gda_core.errors import BadSetting

_WORDS = {
    "RunResult": "a run, as gda.run returns it",
    "Model": "a model, as gda.fit returns it",
    "GraphSet": "a data set, as gda.load returns it",
    "Figure": "a figure, as gda.figure returns it",
    "Comparison": "a comparison, as gda.compare returns it",
    "Store": "a gda.Store",
    "str": "a string",
    "Path": "a path",
    "NoneType": "None",
}


@functools.cache
def checked(function: Callable[..., Any]) -> Callable[..., Any]:
    """`function`, which first checks those arguments that must be our objects, text or paths."""
    signature = inspect.signature(function)
    expected = {
        name: (kinds, parameter.kind is parameter.VAR_POSITIONAL)
        for name, parameter in signature.parameters.items()
        if parameter.kind is not parameter.VAR_KEYWORD and (kinds := _kinds(parameter.annotation))
    }

    @functools.wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Any:
        given = signature.bind_partial(*arguments, **keywords).arguments
        for name in (name for name in given if name in expected):
            kinds, is_many = expected[name]
            accepted = (*kinds, os.PathLike) if str in kinds else kinds
            for value in given[name] if is_many else [given[name]]:
                if not isinstance(value, accepted):
                    raise BadSetting(_message(function.__name__, name, kinds, value, is_many))
        return function(*arguments, **keywords)

    return call


def _kinds(annotation: Any) -> tuple[type, ...]:
    """Nothing where duck typing is meant, as for numbers, iterables and `Any`."""
    is_union = typing.get_origin(annotation) in (typing.Union, types.UnionType)
    kinds = typing.get_args(annotation) if is_union else (annotation,)
    return kinds if all(isinstance(kind, type) and _is_strict(kind) for kind in kinds) else ()


def _is_strict(kind: type) -> bool:
    is_ours = kind.__module__.startswith("gda_core.")
    return is_ours or kind in (str, types.NoneType) or issubclass(kind, PurePath)


def _message(function: str, name: str, kinds: tuple[type, ...], value: Any, is_many: bool) -> str:
    wanted = ", or ".join(_WORDS.get(kind.__name__, f"a {kind.__name__}") for kind in kinds)
    kind = type(value).__name__
    found = _WORDS.get(kind, f"a {kind}").partition(",")[0]
    advice = f" Pass several one by one: gda.{function}(*items)." if is_many else ""
    return f"In gda.{function}(), `{name}` must be {wanted}. It was given {found}.{advice}"
