"""Options that commands share. Flags for settings are generated from their declarations."""

import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Annotated, Any

import typer

from gda_core.errors import BadSetting
from gda_core.settings import Setting, Settings, as_text

Command = Callable[..., None]

DataArgument = Annotated[str, typer.Argument(metavar="DATA", help="A data set's name, or a path.")]
RunArgument = Annotated[str, typer.Argument(metavar="RUN", help="A run's id, or the start of it.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
Device = Annotated[str, typer.Option(help="auto (CUDA if there is one), cpu, cuda or cuda:N.")]
Threads = Annotated[int, typer.Option(min=1, max=1024, help="CPU threads for each run.")]
Preset = Annotated[
    str | None,
    typer.Option(help="'strong' is the network of gda fit; 'quick' and 'paper' are AIA's."),
]
Assignments = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=VALUE", help="A setting, such as k=10 or gmm.k=10."),
]


def flags(
    parameter: str, panel: str, *groups: type[Settings], without: Sequence[str] = ()
) -> Callable[[Command], Command]:
    """Give a command one flag for each setting of `groups`.

    The flags that the user gave reach the keyword-only `parameter` as a dictionary of text.
    """
    declared = [s for group in groups for s in group.declared().values() if s.name not in without]

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def with_flags(**given: Any) -> None:
            values = {setting.name: given.pop(setting.name) for setting in declared}
            command(**given, **{parameter: {n: v for n, v in values.items() if v is not None}})

        kept = [p for p in inspect.signature(command).parameters.values() if p.name != parameter]
        return _taking(with_flags, [*kept, *(_flag(setting, panel) for setting in declared)])

    return decorate


def with_plugins(command: Command) -> Command:
    """Give a command `--plugin`."""

    @functools.wraps(command)
    def loading(plugin: list[str] | None, **given: Any) -> None:
        if plugin:
            from gda_core.methods.plugins.registering import use_plugins

            use_plugins(*plugin)
        command(**given)

    option = typer.Option(metavar="FILE.py", help="A file that calls gda.register. It is run.")
    kind, annotation = inspect.Parameter.KEYWORD_ONLY, Annotated[list[str] | None, option]
    plugin = inspect.Parameter("plugin", kind, default=None, annotation=annotation)
    return _taking(loading, [*inspect.signature(command).parameters.values(), plugin])


def _taking(command: Command, parameters: list[inspect.Parameter]) -> Command:
    vars(command)["__signature__"] = inspect.Signature(parameters)
    command.__annotations__ = {p.name: p.annotation for p in parameters}
    return command


def _flag(setting: Setting, panel: str) -> inspect.Parameter:
    choices = ", ".join(filter(None, map(as_text, setting.choices)))
    option = typer.Option(
        "--" + setting.name.replace("_", "-"),
        help=setting.help.rstrip(".") + (f": {choices}." if choices else "."),
        metavar="NUMBER" if type(setting.default) in (int, float) else "TEXT",
        show_default=as_text(setting.default) or False,
        rich_help_panel=panel,
    )
    kind = inspect.Parameter.KEYWORD_ONLY
    return inspect.Parameter(
        setting.name, kind, default=None, annotation=Annotated[str | None, option]
    )


def assignments(pairs: Sequence[str] | None) -> dict[str, str]:
    """The values of `--set`."""
    found = {}
    for pair in pairs or ():
        name, equals, value = pair.partition("=")
        if not equals:
            raise BadSetting(f"--set takes NAME=VALUE, such as k=10, and got {pair!r}.")
        found[name.strip()] = value
    return found
