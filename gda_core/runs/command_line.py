"""The command line that repeats a run."""

import shlex
from collections.abc import Mapping
from typing import Any

from gda_core.runs.spec import GROUPS, DataRef, RunSpec
from gda_core.settings import as_text


def command(spec: RunSpec) -> str:
    """The command line that repeats a run."""
    words = ["gda", "run", *data_arguments(spec.data), "--method", spec.method_name]
    words += ["--backbone", spec.architecture.backbone]
    settings = {name: value for name, value in spec.changed().items() if name != "backbone"}
    return shlex.join([*words, *setting_arguments(settings), "--device", spec.device])


def data_arguments(data: DataRef) -> list[str]:
    """The words of a command line that load this data again."""
    options = dict(data.origin)
    words = [options.pop("source", data.fingerprint)]
    return words + [word for name, value in options.items() for word in (flag(name), value)]


def setting_arguments(settings: Mapping[str, Any]) -> list[str]:
    """Settings as words of a command line: a flag each, or `--set` for those of a method."""
    flags = {name for group in GROUPS.values() for name in group.declared()}
    words = []
    for name, value in settings.items():
        text = as_text(value)
        words += [flag(name), text] if name in flags else ["--set", f"{name}={text}"]
    return words


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")
