"""`gda compare`."""

from typing import Annotated

import typer

from gda_core.cli.data import reading_flags
from gda_core.cli.options import (
    Assignments,
    Device,
    Json,
    Preset,
    Threads,
    assignments,
    flags,
)
from gda_core.cli.output import progress_bar
from gda_core.cli.sweeping import DryRun, Outputs, Scheduler, Workers, announce_and_run, present
from gda_core.data.catalog import built_in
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
    comparison_report,
    plan_comparison,
    plan_on,
)


@reading_flags
@flags("settings", "Split, corruption, backbone and training", *GROUPS.values(), without=["fold"])
@flags("protocol", "The comparison", Protocol)
def compare(
    data: Annotated[
        list[str],
        typer.Argument(metavar="DATA...", help="Names or paths. Several are pooled."),
    ],
    methods: Annotated[str, typer.Option(help="With commas; see `gda methods`.")] = "none,gmm",
    assigned: Assignments = None,
    vary: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=A,B,C", help="A row for each value; the figure is the curve."),
    ] = None,
    search: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=A,B,C", help="Tune over these values. It can be repeated."),
    ] = None,
    label_shares: Annotated[
        str, typer.Option(help=f"Repeat at these shares of the labels: {as_text(LABEL_SHARES)}.")
    ] = "",
    budgets: Annotated[str, typer.Option(help="Repeat at these corruption rates: 0,0.1,0.2.")] = "",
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
    """Judge methods against their controls on the same folds. Stored runs are not repeated.

    --backbone may list several, with commas.
    """
    store = Store.default()
    lists = {"vary": vary or (), "search": search or (), "label_shares": label_shares}
    asked = methods, {**protocol, **settings, **assignments(assigned), **lists, "budgets": budgets}
    plan_comparison(draft("none", {}, "cpu"), *asked)  # Mistakes show before loading.
    for path in out or ():
        format_of(path, FORMATS)
    # Among files, a built-in data set is read as always.
    own = [source for source in data if not built_in(source)] or data
    with open_executor(workers, scheduler, threads) as executor:
        device = executor.device(device)
        with progress_bar() as progress:
            options = {source: reading if source in own else {} for source in data}
            sets = [read(*pair, store=store, progress=progress) for pair in options.items()]
        plan = plan_on(sets, *asked, preset=preset, device=device, store=store)
        sweep = Sweep(store, plan.specs())
        announce_and_run(sweep, executor, dry_run, json)
    comparison = Comparison.of(plan, sweep).with_repeats(store)
    present(comparison_report(comparison), out, json, bool(comparison.failures))
