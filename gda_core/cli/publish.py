"""`gda publish`."""

from pathlib import Path
from typing import Annotated

import typer

from gda_core.cli.options import Json
from gda_core.cli.output import print_json, progress_bar
from gda_core.studies import publish as study


def publish(
    out: Annotated[Path, typer.Option(help="A new folder, or one with an earlier site.")],
    run: Annotated[
        str | None, typer.Argument(help="A run to show, in place of the demo and the lessons.")
    ] = None,
    size: Annotated[
        str, typer.Option(help="full, or small for a quick trial on undertrained networks.")
    ] = "full",
    json: Json = False,
) -> None:
    """Write a static site: the lessons, the map and the live corruption. It needs no server."""
    with progress_bar() as progress:
        site = study.publish(out, run, size=size, progress=progress)
    if json:
        print_json(
            {"out": str(out), "files": [*site.files], "bytes": site.size, "holds": site.holds}
        )
    else:
        print(f"Wrote {site.size / 1e6:.1f} MB. Open {out / 'index.html'}.\n{site.holds}")
