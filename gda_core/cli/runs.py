"""`gda runs`."""

import sys
from dataclasses import asdict
from typing import Annotated

import typer

from gda_core.cli.options import Json
from gda_core.cli.output import print_json, print_table
from gda_core.data.task import Regression
from gda_core.runs.store import Store
from gda_core.text import percent, settings_text, value_text


def runs(
    delete: Annotated[
        list[str] | None, typer.Option(metavar="RUN", help="Delete this run or search.")
    ] = None,
    json: Json = False,
) -> None:
    store = Store.default()
    if delete:
        store.delete(*(_id_of(prefix, store) for prefix in delete))
    (stored, damaged), (searches, damaged_searches) = store.runs(), store.searches()
    damaged |= damaged_searches
    if json:
        listed = [{"name": run.id, **asdict(run)} for run in stored]
        print_json({"runs": listed, "searches": list(map(asdict, searches)), "damaged": damaged})
        return
    rows = [
        (
            run.id,
            run.data,
            run.backbone,
            run.method,
            settings_text(run.settings),
            _score(run.validation, run.metric),
        )
        for run in stored
    ]
    if rows or not searches:
        print_table(("Run", "Data", "Backbone", "Method", "Settings", "Validation"), rows)
    if searches:
        lines = [
            (
                search.id,
                search.data,
                search.title,
                settings_text(search.settings),
                _score(search.estimate, search.metric),
            )
            for search in searches
        ]
        print_table(("Search", "Data", "Winner", "Settings", "Estimate"), lines)
    for key, reason in damaged.items():
        print(f"Run {key} cannot be read: {reason}", file=sys.stderr)


def _id_of(prefix: str, store: Store) -> str:
    model = store.find_model(prefix)
    return store.find(prefix) if model is None else model.parent.name


def _score(value: float | None, metric: str) -> str:
    if metric in Regression.metrics and value is not None:
        return f"{Regression.metrics[metric]} {value_text(value)}"
    return percent(value)
