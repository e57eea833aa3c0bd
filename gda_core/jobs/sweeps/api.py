"""Every combination of data sets, backbones, methods, settings, folds and seeds."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

import pandas as pd

from gda_core.data.task import Classification
from gda_core.jobs.sweeps.cost import quickest
from gda_core.jobs.sweeps.executors import open_executor
from gda_core.jobs.sweeps.grid import Grid
from gda_core.jobs.sweeps.sweep import Sweep
from gda_core.plotting.reports import Report
from gda_core.progress import Progress, silent
from gda_core.runs.api import draft, on_data
from gda_core.runs.auto_device import device_for
from gda_core.runs.datasets import read
from gda_core.runs.spec import RunSpec
from gda_core.runs.store import Store
from gda_core.text import settings_text
from gda_core.training.scores import METRICS, score_cell

NO_VERDICT = (
    "Scores of classes are in %, and all have their standard deviation. Choose settings by the "
    "validation score, and then use `gda compare` for a verdict: the best test score of a sweep "
    "is optimistic."
)


def sweep(
    grid: str | Path | Mapping[str, Any],
    *,
    device: str = "auto",
    threads: int = 1,
    workers: int | None = None,
    scheduler: str | None = None,
    store: Store | None = None,
    progress: Progress = silent,
) -> Report:
    """Run every combination of some data sets, methods and settings.

    Parameters
    ----------
    grid
        A TOML file, or a dictionary like it.
    device
        `auto`, `cpu`, `cuda` or one card, as in `cuda:1`.
    threads
        CPU threads for each run.
    workers
        How many processes train at once. By default, as many as suit the machine.
    scheduler
        The address of a Dask scheduler, to train on a cluster.
    store
        Where results are kept. By default it is the user's store.
    progress
        Is called with each step of the work.

    Returns
    -------
    Report
        Its `numbers` has a row for each run.
    """
    chosen = Grid.from_dict(grid) if isinstance(grid, Mapping) else Grid.read(Path(grid))
    with open_executor(workers, scheduler, threads) as executor:
        runs = plan_sweep(chosen, store or Store.default(), executor.device(device), progress)
        runs.run(quickest(executor, runs), progress)
    return sweep_report(runs)


def plan_sweep(grid: Grid, store: Store, device: str, progress: Progress = silent) -> Sweep:
    drafts, specs = grid.specs(draft("none", {}, "cpu")), []
    for entry in grid.data:
        options = {name: value for name, value in entry.items() if name != "source"}
        graphs = read(entry["source"], options, store=store, progress=progress)
        by_split = {spec.split.split: spec for spec in drafts}
        data = {split: on_data(spec, graphs, store).data for split, spec in by_split.items()}
        own = device_for(device, graphs, drafts)
        specs += [replace(spec, data=data[spec.split.split], device=own) for spec in drafts]
    return Sweep(store, specs)


def sweep_report(runs: Sweep) -> Report:
    records = [_record(runs, spec) for spec in runs.specs]
    repeats: dict[RunSpec, list[dict[str, Any]]] = {}
    for spec, record in zip(runs.specs, records, strict=True):
        repeats.setdefault(spec.updated({"fold": 0, "seed": 0}), []).append(record)
    table = pd.DataFrame(
        {
            "Data": spec.data.name,
            "Backbone": spec.architecture.title,
            "Method": spec.method_title,
            "Settings": settings_text(spec.changed()),
            "Runs": f"{sum(bool(run['metric']) for run in own)} of {len(own)}",
            "Metric": next((METRICS[run["metric"]] for run in own if run["metric"]), ""),
            "Validation": _spread(own, "validation"),
            "Test": _spread(own, "test"),
        }
        for spec, own in repeats.items()
    )
    failed = [run for run in records if run["error"]]
    reasons = dict.fromkeys(f"Failed: {r['data']}, {r['method']}: {r['error']}" for r in failed)
    numbers = pd.DataFrame(run | {"settings": settings_text(run["settings"])} for run in records)
    record = {"runs": records, "failed": len(failed)}
    return Report("Sweep", table, [NO_VERDICT, *reasons], numbers, record)


def _record(runs: Sweep, spec: RunSpec) -> dict[str, Any]:
    outcome, apart = runs.outcome(spec), ("backbone", "fold", "seed")
    metrics = outcome.task.metrics if outcome else Classification.metrics
    return {
        "run": spec.id,
        "data": spec.data.name,
        "backbone": spec.architecture.backbone,
        "method": spec.method_name,
        "settings": {name: value for name, value in spec.changed().items() if name not in apart},
        "fold": spec.split.fold,
        "seed": spec.training.seed,
        "metric": outcome and outcome.metric,
        "validation": outcome and outcome.validation.value(outcome.metric),
        "test": outcome and outcome.test.value(outcome.metric),
        **{f"test_{name}": outcome and outcome.test.value(name) for name in metrics},
        **{f"{name}_seconds": outcome and outcome.seconds[name] for name in ("train", "augment")},
        "error": runs.failure(spec) or None,
    }


def _spread(runs: list[dict[str, Any]], part: str) -> str:
    known = [run[part] for run in runs if run[part] is not None]
    metric = next((run["metric"] for run in runs if run["metric"]), "")
    shown = known if len(known) < 2 else [fmean(known), stdev(known)]
    return " ± ".join(score_cell(score, metric) for score in shown)
