"""`gda influence`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from gda_core.cli.options import Assignments, Json, RunArgument, assignments, flags
from gda_core.cli.output import print_json, print_table, progress_bar
from gda_core.files import format_of
from gda_core.methods.registry import AUGMENTERS
from gda_core.plotting import export
from gda_core.runs.run_files import open_run
from gda_core.runs.store import Store
from gda_core.studies.influence import (
    CONVERGED,
    Influence,
    InfluenceSettings,
    SolverSettings,
    effect_sentence,
    on_text,
    refits_text,
    score,
    solver_text,
)
from gda_core.text import cell_text, percent

_OF = (
    "What to score: samples; training, which ranks suspect labels; or, through the whole network, "
    f"the graphs of one of {', '.join(AUGMENTERS)}."
)


@flags("options", "Export", export.ExportOptions)
@flags("solver", "Whole network", SolverSettings)
@flags("settings", "Scores", InfluenceSettings)
def influence(
    run: RunArgument,
    out: Annotated[
        Path | None, typer.Option(help="A .csv file for the scores, or a picture such as .pdf.")
    ] = None,
    of: Annotated[str, typer.Option(help=_OF)] = "samples",
    check: Annotated[
        bool, typer.Option("--check", help="Check the samples' scores against real refits.")
    ] = False,
    assigned: Assignments = None,
    json: Json = False,
    *,
    options: dict[str, str],
    settings: dict[str, str],
    solver: dict[str, str],
) -> None:
    """Score what helps. A positive influence lowers the loss of the evaluated graphs."""
    if out is not None:
        format_of(out, export.FORMATS)
    page = export.ExportOptions.from_dict(options)
    store, chosen = Store.default(), settings | solver | assignments(assigned)
    with progress_bar() as progress:
        found = score(open_run(run, store), of, check, chosen, store, progress)
    if out is not None:
        export.save(replace(found.figure, table=found.table), out, page)
    if json:
        print_json(found.summary | {"out": out and str(out)})
        return
    _describe(found)
    if out is not None:
        print(f"Wrote {out}")


def _describe(found: Influence) -> None:
    facts = found.summary
    things = "samples" if facts["of"] == "samples" else f"{facts['of']} graphs"
    print(
        f"{percent(facts['helping'])} of {facts['count']:,} {things} help {on_text(facts['on'])}."
    )
    print(effect_sentence(found.table["influence"].to_numpy()))
    if shares := facts["helping_by_class"].items():
        print_table(("Class", "Helping"), [(label, percent(share)) for label, share in shares])
    if "suspects" in facts:
        rows = [
            (
                row["graph"],
                cell_text(row["label"]),
                cell_text(row["predicted"]),
                f"{row['loss']:.3g}",
                f"{row['influence']:+.3g}",
            )
            for row in facts["suspects"]
        ]
        print_table(("Graph", "Label", "Predicted", "Loss", "Influence"), rows, "Suspect labels")
    if "refits" in facts:
        print(f"{refits_text(facts['rank_correlation'], facts['refits'])}.")
    if facts["covers"] == "head":
        print(CONVERGED)
    else:
        print(f"Scores describe the whole network, of {facts['parameters']:,} parameters.")
        print(solver_text(facts["residual"], facts["steps"], facts["converged"]))
    for notice in facts["notices"]:
        print(notice)
