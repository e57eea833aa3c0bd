"""The `gda` command. Only the command that is asked for is imported, so that help is instant."""

import io
import pkgutil
import sys
from collections.abc import Collection, Sequence
from typing import Annotated

import typer

from gda_core import __version__
from gda_core.allocator import keep_freed_memory
from gda_core.cli.reporting import reporting_data
from gda_core.errors import GdaError
from gda_core.notices import as_flag, worded
from gda_core.outputs import command_inputs

COMMANDS = {
    "app": ("app:app", "Start the app in a browser."),
    "datasets": ("storage:datasets", "List the data sets, or delete one."),
    "methods": ("run:methods", "List the methods and their settings."),
    "runs": ("runs:runs", "List the stored runs, or delete some."),
    "clean": ("storage:clean", "Remove from the store what can be computed again."),
    "inspect": ("data:inspect", "Read a data set and report what it holds."),
    "run": ("run:run", "Train one method on one fold."),
    "compare": ("compare:compare", "Judge methods against their controls, over folds."),
    "reproduce": ("reproduce:reproduce", "Run a table of a paper, and show ours beside theirs."),
    "sweep": ("sweep:sweep", "Run every combination that a TOML file lists."),
    "influence": ("influence:influence", "Score which samples and graphs help or hurt."),
    "corruption": ("corruption:corruption", "Score a run under rising corruption, and repair it."),
    "shift": ("shift:shift", "Measure the covariate shift between the parts of a split."),
    "bound": ("bound:bound", "Estimate the terms of the generalisation bound for a run."),
    "decode": ("decode:decode", "Turn a run's samples into graphs."),
    "figure": ("figure:figure", "Export a figure of a run."),
    "fit": ("fit:fit", "Find the best model for labelled graphs."),
    "predict": ("predict:predict", "Predict new graphs with a run or a model file."),
    "export": ("predict:export", "Write a run's model as one file."),
    "report": ("report:report", "Write a run's report as one HTML file."),
    "bundle": ("bundle:bundle", "Write a run, with its data, as one file for a colleague."),
    "import": ("bundle:import_", "Add a bundle's run to the store."),
    "publish": ("publish:publish", "Write the lessons, or a run, as a static site."),
    "prepare": ("prepare:prepare", "Compute everything that the lessons need, before a lecture."),
}
"""Each command's function, as `module:name` within this package, and its line of help."""
_WITHOUT_METHODS = ("datasets", "runs", "clean", "inspect", "fit", "prepare")


def main(arguments: Sequence[str] | None = None) -> None:
    words = list(sys.argv[1:] if arguments is None else arguments)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # On Windows, a file would get a code page.
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")
    keep_freed_memory()
    try:
        with command_inputs(words), reporting_data(as_json="--json" in words):
            application(words[:1])(words, prog_name="gda")
    except GdaError as error:
        print(f"Error: {worded(error, as_flag)}", file=sys.stderr)
        raise SystemExit(2) from None


def application(loaded: Collection[str]) -> typer.Typer:
    """Every command by name. Those that are `loaded` have their options and can run."""
    cli = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
    cli.callback()(_root)
    for name, (function, summary) in COMMANDS.items():
        chosen = pkgutil.resolve_name(f"{__name__}.{function}") if name in loaded else _unused
        if name in loaded and name not in _WITHOUT_METHODS:
            chosen = pkgutil.resolve_name(f"{__name__}.options:with_plugins")(chosen)
        cli.command(name, help=chosen.__doc__ or summary, short_help=summary)(chosen)
    return cli


def _print_version(asked: bool) -> None:
    if asked:
        print(__version__)
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """See and test data augmentation for graph neural networks."""


def _unused() -> None:
    raise typer.BadParameter("the command must come first.")
