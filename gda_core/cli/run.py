"""`gda run` and `gda methods`."""

from dataclasses import asdict
from functools import partial
from typing import Annotated, Any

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
from gda_core.cli.output import print_json, print_table, progress_bar
from gda_core.methods.listing import list_methods
from gda_core.runs.api import load_and_run
from gda_core.runs.cautions import run_cautions
from gda_core.runs.command_line import command
from gda_core.runs.datasets import read
from gda_core.runs.derived import controls as controls_of
from gda_core.runs.prepared import graphs_of
from gda_core.runs.result import RunResult
from gda_core.runs.spec import GROUPS
from gda_core.runs.store import Store
from gda_core.text import duration, settings_text
from gda_core.training.scores import METRICS, NumberScores


def methods(json: Json = False) -> None:
    """List the methods. One that acts on embeddings can follow another: dropedge+gmm."""
    found = list_methods()
    if json:
        return print_json({"methods": found})
    rows = [
        (
            m["name"],
            f"{m['title']} (control)" if m["control"] else m["title"],
            m["stage"],
            settings_text(m["settings"]),
        )
        for m in found
    ]
    print_table(("Name", "Method", "Acts on", "Settings"), rows)
    return print("To change a setting, give --set NAME=VALUE.")


@reading_flags
@flags("settings", "Split, corruption, backbone and training", *GROUPS.values())
def run(
    data: DataArgument,
    method: Annotated[str, typer.Option(help="See `gda methods`.")] = "gmm",
    assigned: Assignments = None,
    preset: Preset = None,
    device: Device = "auto",
    threads: Threads = 1,
    json: Json = False,
    *,
    settings: dict[str, str],
    reading: dict[str, str],
) -> None:
    """Train one method on one fold and store the run. A stored run is read back."""
    store, settings = Store.default(), settings | assignments(assigned)
    with progress_bar() as progress:
        loader = partial(read, data, reading, store=store, progress=progress)
        result = load_and_run(loader, method, settings, preset, device, threads, store, progress)
    spec, graphs = result.spec, graphs_of(result, store)
    controls, notices = controls_of(result), run_cautions(result, graphs, with_test=True)
    if json:
        print_json(_record(result, controls, notices))
        return
    rows = [(_TITLES[name], other) for name, other in controls.items()]
    print_table(
        (METRICS[result.metric], "Validation", "Test"),
        [
            (title, _score(one, "validation"), _score(one, "test"))
            for title, one in [*rows, (spec.method_title, result)]
        ],
        title=spec.title,
    )
    for notice in notices:
        print(notice)
    how = "read from the store" if result.cached else "stored"
    took = f"trained in {duration(result.seconds['train'])} on {result.hardware}"
    print(f"Run {result.id}, {how}; {took}.")
    print("One fold cannot show a gain. `gda compare` gives the interval.")


_TITLES = {"trained": "As trained", "head-refit": "Head refit (control)"}


def _score(run: RunResult, part: str) -> str:
    scores, score_text = run.scores(part), run.task.score_text
    text = score_text(scores.value(run.metric), run.metric)
    if isinstance(scores, NumberScores):
        others = (name for name in run.task.metrics if name != run.metric)
        listed = "; ".join(f"{METRICS[n]} {score_text(scores.value(n), n)}" for n in others)
        return f"{text} ({listed})"
    return f"{text} ({scores.correct} of {scores.total} correct)"


def _record(run: RunResult, controls: dict[str, RunResult], notices: list[str]) -> dict[str, Any]:
    return {
        "run": run.id,
        "method": run.spec.method_name,
        "task": run.task.kind,
        "metric": run.metric,
        "validation": run.validation,
        "test": run.test,
        "controls": {n: {"validation": c.validation, "test": c.test} for n, c in controls.items()},
        "scores": {part: asdict(run.scores(part)) for part in run.split.parts},
        "best_epoch": run.history.best_epoch,
        "seconds": {name: run.seconds[name] for name in ("load", "train", "augment")},
        "device": run.spec.device,
        "cached": run.cached,
        "notices": notices,
        "command": command(run.spec),
    }
