"""Results go to standard output and progress to standard error. Users' text is never markup."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from rich import box
from rich import progress as bars
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from gda_core.cli.reporting import with_reading
from gda_core.progress import Progress, Step


def print_json(record: Mapping[str, Any]) -> None:
    """With the keys of whatever data the command has read."""
    print(json.dumps(with_reading(record), indent=2, allow_nan=False))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], title: str = "") -> None:
    columns = [Column(Text(name), overflow="fold") for name in header]
    heading = Text(title, style="bold") if title else None
    table = Table(*columns, title=heading, title_justify="left", box=box.SIMPLE_HEAD)
    for row in rows:
        table.add_row(*(Text(str(cell)) for cell in row))
    console = Console(highlight=False)
    if not console.is_terminal:  # A file or a pipe has no width to wrap at.
        console.width = 200
    console.print(table)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar in a terminal, and one line per stage in a log."""
    console = Console(stderr=True, markup=False, highlight=False)
    display = bars.Progress(
        bars.SpinnerColumn(),
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.TaskProgressColumn(),
        bars.TimeRemainingColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=not console.is_terminal,
    )

    def report(step: Step) -> None:
        if not display.tasks or display.tasks[0].description != step.stage:
            for task in display.task_ids:
                display.remove_task(task)
            display.add_task(step.stage, total=step.total)
            if not console.is_terminal:
                console.print(f"{step.stage}...")
        display.update(display.task_ids[0], completed=step.done, total=step.total)

    with display:
        yield report
