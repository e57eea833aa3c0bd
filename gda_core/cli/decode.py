"""`gda decode`."""

from json import dumps
from pathlib import Path
from typing import Annotated

import typer

from gda_core.cli.options import Json, RunArgument, flags
from gda_core.cli.output import print_json, print_table, progress_bar
from gda_core.files import atomic, format_of
from gda_core.plotting import export
from gda_core.studies import decode as study


@flags("options", "Export", export.ExportOptions)
def decode(
    run: RunArgument,
    count: Annotated[int, typer.Option(min=1, help="How many samples, spread over all.")] = 25,
    sample: Annotated[
        list[int] | None, typer.Option(help="One sample's number, instead. It may be repeated.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(help="A .csv or .json file, or a picture such as .pdf.")
    ] = None,
    json: Json = False,
    *,
    options: dict[str, str],
) -> None:
    """Turn a run's samples into graphs, by small edits of the nearest training graphs."""
    format = None if out is None else format_of(out, [*export.FORMATS, "json"])
    chosen = export.ExportOptions.from_dict(options)
    with progress_bar() as progress:
        found = study.decode(run, count, samples=sample or None, progress=progress)
    if out is not None and format == "json":
        with atomic(out.expanduser()) as scratch:
            scratch.write_text(dumps(found.summary()), encoding="utf-8")
    elif out is not None:
        export.save(found.figure, out, chosen)
    if json:
        print_json(found.summary() | {"out": out and str(out)})
        return
    _describe(found)
    if out is not None:
        print(f"Wrote {out}")


def _describe(found: study.Decoding) -> None:
    table = found.table
    columns = {
        "Sample": table["sample"],
        "Label": table["label"],
        "From": table["source_name"],
        "Distance": table["distance"].map("{:.3g}".format),
        "Nearest real": table["nearest_distance"].map("{:.3g}".format),
        "Edits": table["edits"].replace("", "none"),
    }
    if "smiles" in table:
        columns["SMILES"] = table["smiles"]
    print_table(list(columns), zip(*columns.values(), strict=True))
    print(found.conclusion)
