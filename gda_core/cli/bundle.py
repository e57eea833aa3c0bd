"""`gda bundle` and `gda import`."""

from pathlib import Path
from typing import Annotated

import typer

from gda_core.cli.options import Json, RunArgument
from gda_core.cli.output import print_json
from gda_core.runs.run_files import open_run
from gda_core.runs.store import Store
from gda_core.studies.sharing import add_file, export_bundle


def bundle(
    run: RunArgument,
    out: Annotated[Path, typer.Option(help="The bundle, such as run.gda.")],
    json: Json = False,
) -> None:
    """Write a run as one file for a colleague. It holds all of the run's data."""
    found = open_run(run)
    size = export_bundle(found, out).stat().st_size
    if json:
        print_json({"run": found.id, "out": str(out), "bytes": size})
    else:
        print(f"Wrote {out} ({size / 1024**2:.2f} MB). `gda import` and the Runs page open it.")


def import_(
    file: Annotated[Path, typer.Argument(metavar="BUNDLE", help="A file from `gda bundle`.")],
    json: Json = False,
) -> None:
    """Add a bundle's run to the store, with its data and its maps. Nothing is replaced."""
    store = Store.default()
    run, new = add_file(file, store)
    spec = open_run(run, store).spec
    if json:
        print_json({"run": run, "new": new, "title": spec.title, "data": spec.data.fingerprint})
    else:
        print(f"{spec.title!r} is {'now' if new else 'already'} in the store, as run {run}.")
