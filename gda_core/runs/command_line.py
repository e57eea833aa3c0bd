"""The command line that repeats a run."""

import os
import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from gda_core.runs.spec import GROUPS, DataRef, RunSpec
from gda_core.settings import as_text
from gda_core.user_code import ORIGINS


def command(spec: RunSpec) -> str:
    """The command line that repeats a run."""
    words = ["gda", "run", *data_arguments(spec.data), "--method", spec.method_name]
    settings = {"backbone": spec.architecture.backbone} | spec.changed()
    words += [*setting_arguments(settings), *plugin_arguments(spec.plugins)]
    return command_text([*words, "--device", spec.device])


def command_text(words: Sequence[str]) -> str:
    """Quoted for this platform's shell."""
    if os.name != "nt":
        return shlex.join(words)
    # Double quotes mean the same to cmd and to PowerShell, which also splits at a comma.
    plain = re.compile(r"[\w.:/\\=+-]+").fullmatch
    return " ".join(w if plain(w) else '"' + w.replace('"', '""') + '"' for w in words)


def plugin_arguments(plugins: Iterable[str]) -> list[str]:
    files = dict.fromkeys(filter(None, map(ORIGINS.get, plugins)))
    return [word for file in files for word in ("--plugin", file)]


def data_arguments(data: DataRef) -> list[str]:
    """The words of a command line that load this data again."""
    options = dict(data.origin) if "source" in data.origin else {}
    words = [options.pop("source", data.fingerprint)]
    return words + [word for name, value in options.items() for word in (flag(name), value)]


def setting_arguments(settings: Mapping[str, Any]) -> list[str]:
    """Settings as words of a command line: a flag each, or `--set` for those of a method."""
    flags = {name for group in GROUPS.values() for name in group.declared()}
    words = []
    for name, value in settings.items():
        text = as_text(value).partition("@")[0] if name == "backbone" else as_text(value)
        words += [flag(name), text] if name in flags else ["--set", f"{name}={text}"]
    return words


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")
