"""`gda corruption`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from gda_core.cli.options import Assignments, Json, RunArgument, assignments, flags
from gda_core.cli.output import print_json, print_table, progress_bar
from gda_core.files import format_of
from gda_core.plotting import export
from gda_core.runs.store import Store
from gda_core.studies import corruption as study
from gda_core.training.scores import score_text


@flags("options", "Export", export.ExportOptions)
@flags("settings", "Corruption", study.CorruptionSettings)
def corruption(
    run: RunArgument,
    rates: Annotated[
        str | None, typer.Option(help="Such as 0,0.1,0.2.", show_default="0 to 0.5")
    ] = None,
    beside: Annotated[
        str | None, typer.Option(help="A second network: a method to train, or a run's id.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(help="A .csv file for the scores, or a picture such as .pdf.")
    ] = None,
    rate: Annotated[
        float | None, typer.Option(help="The rate of the picture's map.", show_default="0.2")
    ] = None,
    repair: Annotated[bool, typer.Option("--repair", help="Draw the repair too.")] = False,
    assigned: Assignments = None,
    json: Json = False,
    *,
    options: dict[str, str],
    settings: dict[str, str],
) -> None:
    """Score a run at rising rates of corruption, as it was trained and after a repair."""
    if out is not None:
        format_of(out, export.FORMATS)
    page, chosen = export.ExportOptions.from_dict(options), settings | assignments(assigned)
    with progress_bar() as progress:
        found = study.measure(run, rates, rate, beside, repair, chosen, Store.default(), progress)
    if out is not None:
        export.save(replace(found.figure, table=found.table), out, page)
    if json:
        print_json(found.summary | {"out": out and str(out)})
        return
    _describe(found)
    if out is not None:
        print(f"Wrote {out}")


def _describe(found: study.Robustness) -> None:
    results, run = found.results, found.results.run
    rows = []
    for rate in results.rates:
        outcomes = [model.corrupted for model in results.models(rate)]
        scores = [score_text(outcome.score, run.metric) for outcome in outcomes]
        rows.append([study.rate_text(rate), f"{outcomes[0].outside.mean():.0%}", *scores])
    titles = [model.title for model in results.models(found.rate)]
    title = f"{run.spec.title}: {run.task.metric_title(run.metric)}, {results.settings.title}"
    print_table(["Rate", "Outside", *titles], rows, title)
    print(found.conclusion)
