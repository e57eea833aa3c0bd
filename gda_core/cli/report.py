"""`gda report`."""

from pathlib import Path
from typing import Annotated

import typer

from gda_core.cli.options import Json, RunArgument
from gda_core.cli.output import print_json, progress_bar
from gda_core.runs.run_files import open_run
from gda_core.runs.store import Store
from gda_core.studies.compare import NO_FINDING, gains
from gda_core.studies.sharing import save_report, sentences


def report(
    run: RunArgument,
    out: Annotated[Path, typer.Option(help="The report, such as report.html.")],
    json: Json = False,
) -> None:
    """Write a run's report as one HTML file. A control that is not stored is trained first."""
    store = Store.default()
    found = open_run(run, store)
    with progress_bar() as progress:
        save_report(found, out, store=store, progress=progress)
    judged = gains(found, store)
    if not json:
        print(*sentences(found, judged), f"Wrote {out}", sep="\n")
        return
    finding = judged[0].finding if judged else None
    print_json(
        {
            "run": found.id,
            "out": str(out),
            "versus": judged[0].control.spec.method_name if judged else None,
            **(finding.to_dict() if finding else NO_FINDING),
        }
    )
