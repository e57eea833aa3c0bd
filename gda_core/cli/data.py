"""`gda inspect`."""

from gda_core.cli.options import DataArgument, Json, flags
from gda_core.cli.output import print_json, print_table, progress_bar
from gda_core.data.readers.options import ReadOptions
from gda_core.runs import datasets as api

reading_flags = flags("reading", "Reading a file", ReadOptions)


@reading_flags
def inspect(data: DataArgument, json: Json = False, *, reading: dict[str, str]) -> None:
    with progress_bar() as progress:
        report = api.inspect(graphs := api.read(data, reading, progress=progress))
    if json:
        print_json(report)
        return
    print(
        f"{report['name']}: {report['graphs']:,} graphs, {report['nodes']:,} nodes, "
        f"{report['edges']:,} edges"
    )
    if number := report.get("number"):
        print("The label is a number: {name}, from {low:g} to {high:g}.".format(**number))
    else:
        print_table(("Class", "Graphs"), report["classes"].items())
    if report["skipped"]:
        rows = [(skip["row"], skip["reason"]) for skip in report["skipped"]]
        print_table(("Skipped row", "Reason"), rows)
    print(api.features_text(graphs))
    for notice in report["notices"]:
        print(notice)
