"""`gda sweep`."""

from pathlib import Path
from typing import Annotated

import typer

from gda_core.cli.options import Device, Json, Threads
from gda_core.cli.output import progress_bar
from gda_core.cli.sweeping import DryRun, Scheduler, Workers, announce_and_run, present
from gda_core.files import format_of
from gda_core.jobs.sweeps.api import plan_sweep, sweep_report
from gda_core.jobs.sweeps.executors import open_executor
from gda_core.jobs.sweeps.grid import Grid
from gda_core.plotting.reports import TABLE_FORMATS
from gda_core.runs.store import Store


def sweep(
    file: Annotated[Path, typer.Argument(help="The sweep, as a TOML file.")],
    out: Annotated[
        list[Path] | None,
        typer.Option(help="Every run as .csv or .json, or their means as .md or .tex."),
    ] = None,
    device: Device = "auto",
    threads: Threads = 1,
    workers: Workers = None,
    scheduler: Scheduler = None,
    dry_run: DryRun = False,
    json: Json = False,
) -> None:
    """Run every combination that a TOML file lists. Stored runs are not repeated."""
    grid = Grid.read(file)
    for path in out or ():
        format_of(path, TABLE_FORMATS)
    with open_executor(workers, scheduler, threads) as executor:
        with progress_bar() as progress:
            runs = plan_sweep(grid, Store.default(), executor.device(device), progress)
        announce_and_run(runs, executor, dry_run, json)
    report = sweep_report(runs)
    present(report, out, json, failed=report.record["failed"] > 0)
