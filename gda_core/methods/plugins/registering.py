"""Names for a user's objects. A name stands for the latest version, and `NAME@HASH` for one."""

import inspect
import json
import os
import re
import sys
import threading
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache, lru_cache
from importlib.metadata import entry_points
from importlib.util import cache_from_source, decode_source
from pathlib import Path
from types import ModuleType
from typing import Any

import torch

from gda_core import user_code
from gda_core.errors import BadSetting, TrainingFailed
from gda_core.files import digest
from gda_core.methods import registry
from gda_core.methods.base import Method
from gda_core.methods.plugins import kinds
from gda_core.models.backbones import BACKBONES, VECTORS, foreign
from gda_core.user_code import blamed, fingerprint, is_library, slug

FILES = "GDA_PLUGINS"
"""The environment variable that lists the plug-in files, which is how workers learn of them."""
ENTRY_POINTS = "gda_explorer.plugins"

_OURS = frozenset((*registry.METHODS, *BACKBONES, VECTORS))
_lock = threading.RLock()
_loading: list[str] = []
_helpers: dict[str, tuple[Path, bytes]] = {}
"""The modules that plug-in files imported from their own folders, each with its file's content."""


def register(thing: Any, name: str | None = None) -> Any:
    """Give your own method or model a name, which then works wherever one of ours does.

    Parameters
    ----------
    thing
        A PyG transform, or any function from `Data` to `Data` or from a list of them to a list; a
        subclass of `Method`, such as one of `LossMethod`; or a backbone, which is a pretrained
        module, or a function of `inputs` and `width` that returns a PyG model.
    name
        Letters, digits and hyphens. By default it is the name of the class or the function.

    Returns
    -------
    object
        `thing`, so that this works as a decorator.
    """
    title = name or _title(thing)
    name = name.strip().lower() if name else getattr(thing, "name", None) or slug(title)
    if not isinstance(name, str) or not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,39}", name):
        raise BadSetting(f"A name has up to 40 letters, digits and hyphens, unlike {name!r}.")
    if name in _OURS:
        raise BadSetting(f"{name!r} is the name of one of ours. Choose another: name='my-{name}'.")
    if _is_backbone(thing):
        handle = foreign.NAMED[name] = foreign.adopt(thing, title)
    else:
        registry.add(registry.VERSIONS[handle := _adopt(thing, name, title)])
    if _loading:
        user_code.ORIGINS[handle] = _loading[-1]
    return thing


def names_of(methods: Iterable[Any]) -> list[str]:
    """Names for names, for objects, and for pairs such as `(MyTransform(), "gmm")`."""
    load_plugins()
    taken: dict[str, str] = {}

    def named(one: Any) -> str:
        if isinstance(one, str):
            return one
        if isinstance(one, tuple | list):
            return "+".join(map(named, one))
        if _is_backbone(one):
            raise BadSetting(f"{_title(one)} looks like a model. Give it as `backbone=`.")
        title = _title(one)
        title = f"My {title}" if slug(title) in _OURS else title
        revision, first = fingerprint(one), title
        while taken.setdefault(slug(title), revision) != revision:
            title = f"{first} {sum(name.startswith(slug(first)) for name in taken) + 1}"
        return _adopt(one, slug(title), title)

    return list(map(named, methods))


def revived(name: str, record: Mapping[str, Any]) -> type[Method]:
    """The plug-in that a run recorded or, if that is not loaded, a stand-in."""
    load_plugins()
    found = registry.VERSIONS.get(f"{name}@{record['revision']}")
    return found or _stand_in(name, json.dumps(record))


@lru_cache(maxsize=256)
def _stand_in(name: str, record: str) -> type[Method]:
    return kinds.stand_in(name, json.loads(record))


def use_plugins(*paths: str | Path) -> None:
    """Import plug-in files, as `--plugin` does, so that workers get them too.

    Parameters
    ----------
    *paths
        Python files that call `register`. One that changes is imported again at its next use, as it
        is when a module beside it changes.
    """
    files = [os.path.abspath(os.path.expanduser(path)) for path in paths]
    _forget_if_helpers_changed()
    for file in files:
        _load_file(file)
    os.environ[FILES] = os.pathsep.join(dict.fromkeys([*_files(), *files]))


def load_plugins() -> None:
    """Import the installed plug-ins once, and the named files whenever they have changed."""
    with _lock:
        if not _loading:
            _load_packages()
            _forget_if_helpers_changed()
            for file in _files():
                _load_file(file)


def load_source(file: str, source: str) -> None:
    with _lock:
        if user_code.SOURCES.get(file) == source:
            return
        module = ModuleType(f"gda_plugin_{digest(Path(file).name)}")
        module.__file__, sys.modules[module.__name__] = file, module
        sys.path += {os.path.dirname(file)}.difference(sys.path)
        user_code.SOURCES[file] = source
        _loading.append(file)
        before = set(sys.modules)
        try:
            with blamed("The plug-in"):
                exec(compile(source, file, "exec"), vars(module))
        except BaseException:
            del user_code.SOURCES[file]
            raise
        finally:
            _loading.pop()
            _note_helpers(set(sys.modules) - before, Path(file).parent)


def _note_helpers(modules: Iterable[str], folder: Path) -> None:
    for name in modules:
        file = Path(getattr(sys.modules.get(name), "__file__", None) or "")
        if file.suffix == ".py" and file.is_relative_to(folder) and not is_library(name):
            _helpers[name] = file, _content(file)


def _forget_if_helpers_changed() -> None:
    """Have the files imported again. Their old versions go, since they would run new helpers."""
    with _lock:
        if all(_content(file) == content for file, content in _helpers.values()):
            return
        for name, (file, _) in _helpers.items():
            sys.modules.pop(name, None)
            with suppress(OSError):  # Python would miss an edit of equal length within a second.
                os.unlink(cache_from_source(str(file)))
        _helpers.clear()
        user_code.SOURCES.clear()
        for handle in [handle for handle, file in user_code.ORIGINS.items() if file]:
            registry.VERSIONS.pop(handle, None)
            foreign.MAKERS.pop(handle, None)


def _content(file: Path) -> bytes:
    with suppress(OSError):
        return file.read_bytes()
    return b""


def _files() -> list[str]:
    return list(filter(None, os.environ.get(FILES, "").split(os.pathsep)))


def _load_file(file: str) -> None:
    try:
        source = decode_source(Path(file).read_bytes())
    except (OSError, SyntaxError, ValueError) as error:
        raise BadSetting(f"Cannot read the plug-in {file}: {error}") from error
    load_source(file, source)
    if file not in user_code.ORIGINS.values():
        raise BadSetting(f"{file} registers nothing. Call gda.register in it.")


@cache
def _load_packages() -> None:
    for point in entry_points(group=ENTRY_POINTS):
        user_code.PACKAGES.add(point.module.partition(".")[0])
        _loading.append("")
        try:
            with blamed(f"The installed plug-in {point.name!r}"):
                if not isinstance(found := point.load(), ModuleType):
                    register(found, point.name)
        except (TrainingFailed, BadSetting) as error:  # It must not stop work that does not use it.
            print(error, file=sys.stderr)
        finally:
            _loading.pop()


def _adopt(thing: Any, name: str, title: str) -> str:
    is_method = issubclass(thing if isinstance(thing, type) else type(thing), Method)
    if not (is_method or callable(thing)):
        raise BadSetting(
            f"A method is a name, a function from Data to Data, or a Method, not {thing!r:.80}."
        )
    if (handle := f"{name}@{(revision := fingerprint(thing))}") not in registry.VERSIONS:
        facts = {"name": name, "title": title, "revision": revision}
        if is_method:
            facts["title"] = getattr(thing, "title", title)
        make = kinds.of_subclass if is_method else kinds.of_transform
        registry.VERSIONS[handle] = make(thing, facts)
    return handle


def _title(thing: Any) -> str:
    thing = getattr(thing, "func", thing)
    return str(getattr(thing, "__name__", type(thing).__name__)).replace("<lambda>", "Function")


def _is_backbone(thing: Any) -> bool:
    """A model, its class, or a function that needs two arguments. A transform needs one."""
    kind = thing if isinstance(thing, type) else type(thing)
    if issubclass(kind, torch.nn.Module):
        return isinstance(thing, type) or bool([*thing.parameters()])
    if isinstance(thing, type) or not callable(thing):
        return False
    plain = (inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD)
    parameters = inspect.signature(thing).parameters.values()
    return sum(one.kind in plain and one.default is one.empty for one in parameters) >= 2
