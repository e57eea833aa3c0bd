"""`gda predict` and `gda export`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from gda_core.cli.options import Json, RunArgument, flags
from gda_core.cli.output import print_json, progress_bar
from gda_core.data.readers.options import ReadOptions
from gda_core.errors import BadSetting
from gda_core.files import atomic
from gda_core.outputs import spare_inputs
from gda_core.plotting.tables import to_csv
from gda_core.runs.store import Store
from gda_core.studies.predict import (
    MOST_BUILT,
    contents_text,
    export_model,
    load_model,
    predictions,
    summary_text,
)

CallAt = Annotated[
    float | None, typer.Option(help="Predict the smaller of two classes above this probability.")
]
WithTrainingData = Annotated[
    bool,
    typer.Option(
        "--with-training-data",
        help="Keep the training graphs' names and labels in the file, so that predictions name "
        "their nearest ones.",
    ),
]


@flags("reading", "Reading a file", ReadOptions, without=("leave_out",))
def predict(
    model: Annotated[
        str,
        typer.Argument(metavar="RUN_OR_MODEL", help="The id of a run or a model, or a model file."),
    ],
    data: Annotated[
        str, typer.Argument(metavar="DATA", help="A path, a data set's name, or a SMILES string.")
    ],
    out: Annotated[
        Path | None, typer.Option(help="A .csv file. Without it, the table is printed.")
    ] = None,
    call_at: CallAt = None,
    json: Json = False,
    *,
    reading: dict[str, str],
) -> None:
    if out is not None:
        if out.suffix.lower() != ".csv":
            raise BadSetting(f"Predictions are written as CSV, so {out} must end in .csv.")
        spare_inputs(out)
    store = Store.default()
    with progress_bar() as progress:
        loaded = load_model(model, store).calling_at(call_at)
        found = predictions(loaded, data, reading, store, progress, MOST_BUILT)
    if out is not None:
        spare_inputs(out)  # Now the model's own data and the files in a folder are known too.
        with atomic(out) as scratch:
            scratch.write_bytes(to_csv(found.table))
    if json:
        report = {"run": found.model.run, **found.summary(), "notices": found.notices}
        if out is not None:
            return print_json(report | {"out": str(out)})
        rows = found.table.astype(object).where(found.table.notna(), None).to_dict("records")
        return print_json(report | {"predictions": rows})
    if out is None:
        print(to_csv(found.table).decode("utf-8-sig").replace("\r\n", "\n"), end="")
    lines = [*found.notices, summary_text(found), *([f"Wrote {out}"] if out else [])]
    return print(*lines, sep="\n", file=sys.stdout if out else sys.stderr)


def export(
    run: RunArgument,
    out: Annotated[Path, typer.Option(help="The model file, such as model.safetensors.")],
    call_at: CallAt = None,
    with_training_data: WithTrainingData = False,
    json: Json = False,
) -> None:
    model = load_model(run)
    export_model(model, out, call_at=call_at, with_training_data=with_training_data)
    if json:
        print_json({"run": model.run, "out": str(out)})
    else:
        print(f"Wrote {out}. {contents_text(model, with_training_data)}")
