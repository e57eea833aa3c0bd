"""`gda figure`."""

from pathlib import Path
from typing import Annotated

import typer

from gda_core.cli.options import Assignments, Json, RunArgument, assignments, flags
from gda_core.cli.output import print_json, progress_bar
from gda_core.files import format_of
from gda_core.plotting import export
from gda_core.runs.run_files import open_run
from gda_core.runs.store import Store
from gda_core.settings import unknown
from gda_core.studies.map import MapView
from gda_core.studies.sharing import FIGURES


@flags("view", "The map; by default, as it was saved", MapView)
@flags("options", "Export", export.ExportOptions)
def figure(
    run: RunArgument,
    name: Annotated[str, typer.Argument(help=f"One of {', '.join(FIGURES)}.")],
    out: Annotated[Path, typer.Option(help="A .pdf, .svg, .png, .html, .csv or .gif file.")],
    assigned: Assignments = None,
    json: Json = False,
    *,
    view: dict[str, str],
    options: dict[str, str],
) -> None:
    if name not in FIGURES:
        raise unknown("figure", name, FIGURES)
    # A wrong suffix or option is reported before UMAP has taken its time.
    format_of(out, export.ANIMATION_FORMATS)
    store, chosen = Store.default(), export.ExportOptions.from_dict(options)
    with progress_bar() as progress:
        drawn = FIGURES[name](open_run(run, store), store, view | assignments(assigned), progress)
    export.save(drawn, out, chosen)
    if json:
        print_json({"figure": name, "out": str(out)})
    else:
        print(f"Wrote {out}")
