"""`gda inspect`."""

from gda_core.cli.options import DataArgument, Json, flags
from gda_core.cli.output import print_json, print_table, progress_bar
from gda_core.data.readers.options import ReadOptions
from gda_core.runs import datasets as api

reading_flags = flags("reading", "Reading a file", ReadOptions)


@reading_flags
def inspect(data: DataArgument, json: Json = False, *, reading: dict[str, str]) -> None:
    with progress_bar() as progress:
        graphs = api.read(data, reading, strict=False, progress=progress)
    report = api.inspect(graphs)
    if json:
        return print_json(report)
    if not graphs.is_vectors:
        print(f"In all: {report['nodes']:,} nodes and {report['edges']:,} edges.")
    if report["classes"]:
        print_table(("Class", "Graphs"), report["classes"].items())
    if report["skipped"]:
        rows = [(skip["row"], skip["reason"]) for skip in report["skipped"]]
        print_table(("Skipped row", "Reason"), rows)
    for notice in report["notices"][len(graphs.notices) :]:
        print(notice)
    return None
