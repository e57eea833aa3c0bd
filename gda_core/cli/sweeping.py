"""What the commands that run many runs share: their options, the estimate and the output."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from gda_core.cli.output import print_json, print_table, progress_bar
from gda_core.jobs.sweeps.cost import estimate, quickest
from gda_core.jobs.sweeps.executors import Executor
from gda_core.jobs.sweeps.sweep import Sweep
from gda_core.plotting.reports import Report
from gda_core.progress import Progress
from gda_core.text import duration, plural

Workers = Annotated[
    int | None, typer.Option(min=1, max=1024, help="Local processes.", show_default="all cores")
]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
]
Outputs = Annotated[
    list[Path] | None,
    typer.Option(
        "--out", help="A .csv, .json, .md or .tex table, or a .pdf, .svg, .png or .html figure."
    ),
]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Check, estimate the time, and stop.")]


@contextmanager
def resumable() -> Iterator[Progress]:
    """A progress bar, and a word of comfort after Ctrl-C."""
    try:
        with progress_bar() as progress:
            yield progress
    except KeyboardInterrupt:
        print("Stopped. Finished runs are stored; the same command resumes.", file=sys.stderr)
        raise typer.Exit(130) from None


def announce_and_run(sweep: Sweep, executor: Executor, dry_run: bool, json: bool) -> None:
    """Say how long it will take before starting. A dry run ends the command there."""
    executor = quickest(executor, sweep)
    missing, workers = sweep.missing(), executor.workers
    seconds = estimate(sweep.store, missing, workers)
    text = f"{len(sweep):,} runs, of which {len(sweep) - len(missing):,} are in the store."
    if missing:
        text += f" Estimated time: {duration(seconds)} on {plural(workers, 'worker')}."
    print(text, file=sys.stdout if dry_run and not json else sys.stderr, flush=True)
    if dry_run:
        sweep.check()
        if json:
            print_json({"runs": len(sweep), "missing": len(missing), "estimated_seconds": seconds})
        raise typer.Exit
    with resumable() as progress:
        sweep.run(executor, progress)


def present(report: Report, outputs: Sequence[Path] | None, json: bool, failed: bool) -> None:
    """Write the report's files, and print it. The exit status is 1 if any run failed."""
    for path in outputs or ():
        report.save(path)
        print(f"Wrote {path}", file=sys.stderr)
    if json:
        print_json(report.record)
    else:
        cells = report.table.map(lambda cell: f"{cell:.4g}" if isinstance(cell, float) else cell)
        print_table(list(cells.columns), cells.to_numpy().tolist(), report.title)
        print("\n".join(report.notes))
    if failed:
        raise typer.Exit(1)
