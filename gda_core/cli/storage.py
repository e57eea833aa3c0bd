"""`gda datasets` and `gda clean`."""

from typing import Annotated

import typer

from gda_core.cli.options import Json
from gda_core.cli.output import print_json, print_table
from gda_core.runs import removal
from gda_core.runs.datasets import list_datasets
from gda_core.text import file_size, plural


def datasets(
    delete: Annotated[
        str | None,
        typer.Option(metavar="DATA", help="Remove it from the store, with all made from it."),
    ] = None,
    json: Json = False,
) -> None:
    """List the data sets. Any other set of the TU collection loads by its name too."""
    gone = None if delete is None else removal.delete_dataset(delete)
    found = list_datasets()
    if json:
        print_json({"datasets": found} | ({"deleted": gone} if gone else {}))
    elif gone:
        runs, models = plural(len(gone["runs"]), "run"), plural(len(gone["models"]), "model")
        print(f"Deleted {delete}, {runs} and {models}, which freed {file_size(gone['bytes'])}.")
    else:
        rows = [
            (d["name"], d["source"], "yes" if d["offline"] else "no", d["description"])
            for d in found
        ]
        print_table(("Name", "Load as", "On this machine", "What"), rows)


def clean(json: Json = False) -> None:
    """Remove what can be computed again. Runs, models and your labelled data sets stay."""
    gone = removal.clean()
    if json:
        print_json(gone)
    else:
        print(f"Freed {file_size(gone['bytes'])}. Runs, models and your data sets are still there.")
