"""`gda reproduce`."""

import sys
from typing import Annotated

import typer

from gda_core.cli.options import Device, Json, Threads, flags
from gda_core.cli.output import progress_bar
from gda_core.cli.sweeping import DryRun, Outputs, Scheduler, Workers, announce_and_run, present
from gda_core.errors import BadSetting
from gda_core.files import format_of
from gda_core.jobs.sweeps.executors import open_executor
from gda_core.jobs.sweeps.sweep import Sweep
from gda_core.plotting.reports import FORMATS
from gda_core.runs.store import Store
from gda_core.studies.compare import EXPERIMENTS, GRID, Comparison, Protocol, Reproduction, listed


@flags("repeats", "Folds, seeds and findings", Protocol, without=["metric", "tune", "versus"])
def reproduce(
    table: Annotated[str, typer.Argument(help=f"One of {', '.join(EXPERIMENTS)}, {GRID}.")],
    data: Annotated[str, typer.Option(help="Only these data sets, with commas.")] = "",
    methods: Annotated[str, typer.Option(help="Only these methods, and their controls.")] = "",
    split: Annotated[
        str, typer.Option(help="random, as in the authors' code, or size, as in their text.")
    ] = "random",
    preset: Annotated[str, typer.Option(help="For aia-1: the size, quick or paper.")] = "quick",
    out: Outputs = None,
    precomputed: Annotated[
        bool, typer.Option("--precomputed", help="Show the scores that ship with the package.")
    ] = False,
    stored: Annotated[
        bool, typer.Option("--stored", help="Show what is in the store, and run nothing.")
    ] = False,
    record: Annotated[
        bool, typer.Option("--record", help="For maintainers: ship the finished cells' scores.")
    ] = False,
    device: Device = "auto",
    threads: Threads = 1,
    workers: Workers = None,
    scheduler: Scheduler = None,
    dry_run: DryRun = False,
    json: Json = False,
    *,
    repeats: dict[str, str],
) -> None:
    """Run a paper's table or "When does it help?", with findings. It resumes from the store."""
    store = Store.default()
    asked = Reproduction(table, listed(data), listed(methods), split, repeats, preset)
    parts = asked.parts()
    for part in parts:
        part.plan()  # Mistakes show before the data is loaded.
    for path in out or ():
        format_of(path, FORMATS)
    if precomputed:
        if stored or record or dry_run:
            raise BadSetting("--precomputed only shows scores. Leave out the other modes.")
        return present(asked.report_of_parts(asked.shipped()), out, json, failed=False)
    with open_executor(workers, scheduler, threads) as executor:
        with progress_bar() as progress:
            plans = [part.plan(store, executor.device(device), progress) for part in parts]
        sweep = Sweep(store, [spec for plan in plans for spec in plan.specs()])
        if dry_run or not stored:
            announce_and_run(sweep, executor, dry_run, json)
    found = [Comparison.of(plan, sweep) for plan in plans]
    if record:
        count = sum(part.record(one, store) for part, one in zip(parts, found, strict=True))
        print(f"Recorded {count} finished cells.", file=sys.stderr)
    failed = any(one.failures for one in found)
    return present(asked.report_of_parts(found, store), out, json, failed)
