"""The method classes that are made for a user's transform, for their subclass, and for neither."""

import copy
import functools
import inspect
import random
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, fields, make_dataclass, replace
from typing import Any

import numpy as np
import torch

from gda_core.data.graphs import Graphs
from gda_core.errors import BadSetting
from gda_core.methods.base import EmbeddingMethod, GraphMethod, Method, NetworkMethod
from gda_core.methods.controls.head_refit import RefitsHead
from gda_core.methods.embedding.base import DensityMethod
from gda_core.methods.graph.base import EveryEpoch, Example, Once
from gda_core.methods.plugins.transforms import mixed, takes_list, transformed
from gda_core.settings import Setting, setting
from gda_core.training.context import Context
from gda_core.user_code import absent, blamed

_ENTRIES = ("check", "fit", "refit", "augment", "fit_density", "refit_from")
_EXAMPLE_PAIRS = 10
_STAGES: dict[str, type[Method]] = {
    "density": DensityMethod,
    "head": RefitsHead,
    "embeddings": EmbeddingMethod,
    "network": NetworkMethod,
    "model": GraphMethod,
}


@dataclass(frozen=True)
class _OfList(Once):
    sources = 2

    def _example(
        self, train: Graphs, sources: tuple[int, ...], rng: np.random.Generator, share: float | None
    ) -> Example:
        """Copies of the pair are given, since a mixup may make one graph for every so many."""
        made = self.augment(train.take(np.tile(sources, _EXAMPLE_PAIRS)), rng)
        if not len(made):
            raise BadSetting(f"{self.title} makes no graph from these two. Choose another pair.")
        return Example(made[int(made.y.max(axis=1).argmin())], sources)  # The most mixed.


def of_transform(thing: Any, facts: dict[str, Any]) -> type[Method]:
    """A transform of one graph acts in every epoch, and one of a list adds graphs once.

    Its plain arguments become settings.
    """
    with blamed(facts["title"]):
        original = thing() if isinstance(thing, type) else copy.deepcopy(thing)
    arguments, base = _arguments(original), _OfList if takes_list(original) else EveryEpoch
    defaults = {n: v for n, v in arguments.items() if _is_plain(n, v) and not hasattr(base, n)}

    def augment(self: Method, graphs: Any, rng: np.random.Generator, progress: Any = None) -> Any:
        if not (changed := self.changed()):
            function = copy.deepcopy(original)
        elif inspect.isfunction(original):
            function = functools.partial(original, **changed)
        else:
            function = type(original)(**arguments | changed)
        return (mixed if base is _OfList else transformed)(graphs, function, self.title)

    own = original if inspect.isfunction(original) else type(original)
    summary = " ".join((own.__doc__ or "").partition("\n\n")[0].split())
    facts = facts | {"summary": summary or "Your own transform.", "augment": _guarded(augment)}
    return _made(base, _settings(defaults), facts | {"seconds_per_graph": 2.5e-4})


def of_subclass(thing: Any, facts: dict[str, Any]) -> type[Method]:
    """An instance's values become the defaults."""
    kind = thing if isinstance(thing, type) else type(thing)
    if "__dataclass_fields__" not in vars(kind):
        kind = dataclass(frozen=True)(kind)
    if not issubclass(kind, GraphMethod | EmbeddingMethod) or inspect.isabstract(kind):
        lacking = ", ".join(sorted(getattr(kind, "__abstractmethods__", ()))) or "augment or refit"
        raise BadSetting(f"{kind.__name__} is not a whole method yet. It must define {lacking}.")
    with blamed(facts["title"]):
        given = kind() if isinstance(thing, type) else thing
    values = {one.name: getattr(given, one.name) for one in fields(kind)}
    declared = _settings({n: v for n, v in values.items() if _is_plain(n, v)}) | {
        name: replace(one, default=values[name]) for name, one in kind.declared().items()
    }
    facts = facts | {"summary": getattr(kind, "summary", "Your own method.")}
    facts |= {name: _guarded(getattr(kind, name)) for name in _ENTRIES if hasattr(kind, name)}
    others = {name: value for name, value in values.items() if name not in declared}
    return _made(kind, declared, facts, others)


def record_of(kind: type[Method]) -> dict[str, Any]:
    """What a run keeps of its plug-in. It is no code, and enough for `stand_in`."""
    return {
        "revision": kind.revision,
        "title": kind.title,
        "stage": next(name for name, base in _STAGES.items() if issubclass(kind, base)),
        "control": kind.control,
        "own_network": getattr(kind, "build", NetworkMethod.build) is not NetworkMethod.build,
        "defaults": kind().to_dict(),
    }


def stand_in(name: str, record: Mapping[str, Any]) -> type[Method]:
    """It has the plug-in's settings and hash, so a stored run opens. It refuses to compute."""

    def refuse(*arguments: Any) -> Any:
        raise absent(name)

    facts = {"name": name, "title": str(record["title"])[:100], "revision": str(record["revision"])}
    facts |= {"summary": "A plug-in that is not loaded."}
    refused = ["fit", "refit", "fit_density", *["build"] * bool(record["own_network"])]
    base, defaults = _STAGES[record["stage"]], record["defaults"]
    if not all(key in base.declared() or _is_name(key, base) for key in defaults):
        raise ValueError("its plug-in's settings cannot be right")
    declared = {
        key: replace(base.declared().get(key, Setting(0, "", parse=_as_stored)), default=value)
        for key, value in _as_stored(defaults).items()
    }
    others = {"control": bool(record["control"]), "tasks": EveryEpoch.tasks}
    return _made(base, declared, facts | others | dict.fromkeys(refused, refuse))


def _as_stored(value: Any) -> Any:
    """JSON has no tuples, and a setting must be hashable."""
    if isinstance(value, Mapping):
        return {key: _as_stored(one) for key, one in value.items()}
    return tuple(value) if isinstance(value, list) else value


def _made(
    base: type,
    declared: Mapping[str, Setting],
    facts: dict[str, Any],
    others: Mapping[str, Any] | None = None,
) -> type[Method]:
    own = [(name, Any, setting(**vars(one))) for name, one in declared.items()]
    own += [
        (name, Any, field(default_factory=functools.partial(copy.copy, value), compare=False))
        for name, value in (others or {}).items()
    ]
    namespace = facts | {"is_plugin": True}
    return make_dataclass("Plugin", own, bases=(base,), namespace=namespace, frozen=True)


def _settings(defaults: Mapping[str, Any]) -> dict[str, Setting]:
    return {name: Setting(value, f"Its argument {name}.") for name, value in defaults.items()}


def _is_name(name: str, base: type) -> bool:
    return name.isidentifier() and name[0] != "_" and not hasattr(base, name)


def _is_plain(name: str, value: Any) -> bool:
    is_finite = type(value) is not float or bool(np.isfinite(value))
    is_typed = name == name.lower() and name[0] != "_"
    return is_typed and is_finite and type(value) in (bool, int, float, str)


def _arguments(thing: Any) -> dict[str, Any]:
    """A function's defaults, or those from which an object can be made again."""
    if inspect.isfunction(thing):
        rest = list(inspect.signature(thing).parameters.values())[1:]
        return {one.name: one.default for one in rest if one.default is not one.empty}
    if not inspect.isfunction(type(thing).__init__):
        return {}
    names = list(inspect.signature(type(thing)).parameters)
    return {n: getattr(thing, n) for n in names} if all(hasattr(thing, n) for n in names) else {}


def _guarded(function: Callable[..., Any]) -> Callable[..., Any]:
    """With its errors placed, and with the global generators set from the run's seed."""

    @functools.wraps(function)
    def call(self: Method, *arguments: Any) -> Any:
        streams = [one.rng("plug-in") if isinstance(one, Context) else one for one in arguments]
        rng = next((one for one in streams if isinstance(one, np.random.Generator)), None)
        with blamed(self.title), _seeded(0 if rng is None else int(rng.integers(2**32))):
            return function(self, *arguments)

    return call


@contextmanager
def _seeded(seed: int) -> Iterator[None]:
    legacy: Any = np.random
    before = random.getstate(), legacy.get_state()
    with torch.random.fork_rng([]):
        for set_seed in (random.seed, legacy.seed, torch.default_generator.manual_seed):
            set_seed(seed)
        try:
            yield
        finally:
            random.setstate(before[0])
            legacy.set_state(before[1])
