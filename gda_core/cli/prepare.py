"""`gda prepare`."""

from typing import Annotated

import typer

from gda_core.cli.options import Json
from gda_core.cli.output import print_json, print_table
from gda_core.text import duration


def prepare(
    size: Annotated[
        str, typer.Option(help="full, or small for a quick trial on undertrained networks.")
    ] = "full",
    umap: Annotated[bool, typer.Option(help="Compile UMAP and fit the lessons' maps.")] = True,
    record: Annotated[
        bool, typer.Option("--record", help="For maintainers: renew the results that ship.")
    ] = False,
    json: Json = False,
) -> None:
    """Compute all that the lessons and their links need, so that nothing waits in the lecture.

    It needs no network. What is already in the store is not computed again.
    """
    from gda_core.cli.sweeping import resumable
    from gda_core.studies.lessons import package_lessons, prepare_lessons

    if record:
        with resumable() as progress:
            renewed = package_lessons(progress)
        if json:
            print_json({"renewed": renewed})
        else:
            print(f"Renewed: {', '.join(renewed) or 'nothing'}.")
        return

    with resumable() as progress:
        report = prepare_lessons(size, with_umap=umap, progress=progress)
    if json:
        print_json(report)
        return
    rows = [
        (step["name"], "already stored" if step["cached"] else duration(step["seconds"]))
        for step in report["steps"]
    ]
    print_table(("Prepared", "Time"), rows)
    for notice in report["notices"]:
        print(notice)
    page = "Lessons" if size == "full" else f"/lessons?lesson.size={size}"
    print(f"The lessons on {report['data']} are ready. Start `gda app` and open {page}.")
