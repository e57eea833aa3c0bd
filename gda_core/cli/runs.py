"""`gda runs`."""

import sys
from dataclasses import asdict
from typing import Annotated

import typer

from gda_core.cli.options import Json
from gda_core.cli.output import print_json, print_table
from gda_core.runs.store import RunSummary, Store
from gda_core.text import percent, settings_text, value_text


def score(run: RunSummary) -> str:
    is_error = run.metric == "rmse" and run.validation is not None
    return f"RMSE {value_text(run.validation or 0.0)}" if is_error else percent(run.validation)


def runs(
    delete: Annotated[
        list[str] | None, typer.Option(metavar="RUN", help="Delete this run.")
    ] = None,
    json: Json = False,
) -> None:
    store = Store.default()
    if delete:
        store.delete(*map(store.find, delete))
    found, damaged = store.runs()
    if json:
        listed = [{"name": run.id, **asdict(run)} for run in found]
        print_json({"runs": listed, "damaged": damaged})
        return
    rows = [
        (r.id, r.data, r.backbone, r.method, settings_text(r.settings), score(r)) for r in found
    ]
    print_table(("Run", "Data", "Backbone", "Method", "Settings", "Validation"), rows)
    for run, reason in damaged.items():
        print(f"Run {run} cannot be read: {reason}", file=sys.stderr)
