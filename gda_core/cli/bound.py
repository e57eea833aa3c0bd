"""`gda bound`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from gda_core.cli.options import Assignments, Json, RunArgument, assignments, flags
from gda_core.cli.output import print_json, print_table, progress_bar
from gda_core.files import format_of
from gda_core.plotting import export
from gda_core.runs.run_files import open_run
from gda_core.runs.store import Store
from gda_core.studies.bound import AUGMENTATIONS, VIEWS, BoundSettings, GraphMetric, estimate

_OF = (
    f"The augmentation, by default the run's own: {', '.join(AUGMENTATIONS)}. "
    "Distances take several, with commas."
)
_AGAINST = "What varies: graphs, delta, strength, or the method's main setting, such as k or rate."
_COLUMNS = {
    "terms": ("complexity_term", "confidence_term", "distance_term", "bound", "vacuous"),
    "complexity": ("complexity", "augmented_complexity", "error", "ceiling", "slack"),
    "distances": ("outputs", "distance_term", "matched", "source", "aligned", "known"),
}


@flags("options", "Export", export.ExportOptions)
@flags("metric", "Distances between graphs", GraphMetric)
@flags("settings", "Terms and complexity", BoundSettings)
def bound(
    run: RunArgument,
    view: Annotated[str, typer.Option(help=f"One of {', '.join(VIEWS)}.")] = "terms",
    of: Annotated[str, typer.Option(help=_OF)] = "",
    against: Annotated[str, typer.Option(help=_AGAINST)] = "strength",
    out: Annotated[
        Path | None, typer.Option(help="A .csv file for the numbers, or a picture such as .pdf.")
    ] = None,
    assigned: Assignments = None,
    json: Json = False,
    *,
    options: dict[str, str],
    settings: dict[str, str],
    metric: dict[str, str],
) -> None:
    """Estimate the generalisation bound for a run, and compare augmenters by their distances."""
    if out is not None:
        format_of(out, export.FORMATS)
    page = export.ExportOptions.from_dict(options)
    store, chosen = Store.default(), settings | metric | assignments(assigned)
    with progress_bar() as progress:
        found = estimate(open_run(run, store), view, of, against, chosen, store, progress)
    if out is not None:
        export.save(found.figure, out, page)
    facts = found.summary
    if json:
        print_json(facts | {"out": out and str(out)})
        return
    names = (facts.get("against", "method"), *_COLUMNS[view.strip().lower()])
    header = [name.replace("_", " ").capitalize() for name in names]
    rows = [[_cell(row, name) for name in names] for row in facts["rows"]]
    print_table(header, rows, found.figure.title)
    print(
        *filter(None, [facts.get("sentence"), *facts["notices"], out and f"Wrote {out}"]), sep="\n"
    )


def _cell(row: dict[str, Any], name: str) -> str:
    value, margin = row[name], row.get(f"{name}_margin")
    if isinstance(value, bool):
        return "yes" if value else "no"
    if not isinstance(value, float):
        return "" if value is None else str(value)
    return f"{value:.3g}" + ("" if margin is None else f" ± {margin:.2g}")
