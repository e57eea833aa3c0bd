"""`gda compare`."""

from dataclasses import replace
from typing import Annotated

import typer

from gda_core.cli.data import reading_flags
from gda_core.cli.options import (
    Assignments,
    DataArgument,
    Device,
    Json,
    Preset,
    Threads,
    assignments,
    flags,
)
from gda_core.cli.output import progress_bar
from gda_core.cli.sweeping import DryRun, Outputs, Scheduler, Workers, announce_and_run, present
from gda_core.files import format_of
from gda_core.jobs.sweeps.executors import open_executor
from gda_core.jobs.sweeps.sweep import Sweep
from gda_core.plotting.reports import FORMATS
from gda_core.runs.api import draft
from gda_core.runs.datasets import read
from gda_core.runs.spec import GROUPS
from gda_core.runs.store import Store
from gda_core.settings import as_text
from gda_core.studies.compare import (
    LABEL_SHARES,
    Comparison,
    Protocol,
    compared_on,
    comparison_report,
    plan_comparison,
)


@reading_flags
@flags("settings", "Split, corruption, backbone and training", *GROUPS.values(), without=["fold"])
@flags("protocol", "The comparison", Protocol)
def compare(
    data: DataArgument,
    methods: Annotated[str, typer.Option(help="With commas; see `gda methods`.")] = "none,gmm",
    assigned: Assignments = None,
    label_shares: Annotated[
        str, typer.Option(help=f"Repeat at these shares of the labels: {as_text(LABEL_SHARES)}.")
    ] = "",
    budgets: Annotated[
        str, typer.Option(help="Repeat at these corruption budgets: 0,0.1,0.2.")
    ] = "",
    preset: Preset = None,
    out: Outputs = None,
    device: Device = "auto",
    threads: Threads = 1,
    workers: Workers = None,
    scheduler: Scheduler = None,
    dry_run: DryRun = False,
    json: Json = False,
    *,
    protocol: dict[str, str],
    settings: dict[str, str],
    reading: dict[str, str],
) -> None:
    """Judge methods against their controls on the same folds. Stored runs are not repeated."""
    store, base = Store.default(), draft("none", {}, "cpu")
    settings = protocol | settings | assignments(assigned)
    plan_comparison(base, methods, settings, label_shares, budgets)  # Mistakes show before loading.
    for path in out or ():
        format_of(path, FORMATS)
    with open_executor(workers, scheduler, threads) as executor:
        base = replace(base, device=executor.device(device))
        with progress_bar() as progress:
            graphs = read(data, reading, store=store, progress=progress)
        base, settings = compared_on(base, graphs, methods, settings, preset, store)
        plan = plan_comparison(base, methods, settings, label_shares, budgets)
        sweep = Sweep(store, plan.specs())
        announce_and_run(sweep, executor, dry_run, json)
    comparison = Comparison.of(plan, sweep)
    present(comparison_report(comparison), out, json, bool(comparison.failures))
