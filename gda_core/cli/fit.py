"""`gda fit`."""

from pathlib import Path
from typing import Annotated

import typer

from gda_core.cli.data import reading_flags
from gda_core.cli.options import DataArgument, Device, Json, flags
from gda_core.cli.output import print_json, print_table, progress_bar
from gda_core.cli.predict import WithTrainingData
from gda_core.data.splits import SplitSettings
from gda_core.runs.command_line import command_text
from gda_core.runs.datasets import read
from gda_core.runs.store import Store
from gda_core.studies.fit import SPLIT_SETTINGS, FitSettings, asked_for, follow_up
from gda_core.studies.predict import check_model_path, contents_text, export_model

_UNUSED = [name for name in SplitSettings.declared() if name not in SPLIT_SETTINGS]


@reading_flags
@flags("settings", "The search", FitSettings, SplitSettings, without=_UNUSED)
def fit(
    data: DataArgument,
    out: Annotated[Path | None, typer.Option(help="Also write the model to this file.")] = None,
    with_training_data: WithTrainingData = False,
    device: Device = "auto",
    json: Json = False,
    *,
    settings: dict[str, str],
    reading: dict[str, str],
) -> None:
    """Find the best model for labelled graphs, and whether augmentation helps on them.

    Molecules are cross-validated by scaffold, unless --split says otherwise. A fixed split names
    a test part, which is never trained on.
    """
    store = Store.default()
    with progress_bar() as progress:
        graphs = read(data, reading, store=store, progress=progress)
        if out is not None:
            check_model_path(out)
        asked = asked_for(graphs, settings, device, store)
        model = asked.result(store, progress)
    if out is not None:
        export_model(model, out, with_training_data=with_training_data)
    command = follow_up(asked, model)
    if json:
        return print_json(
            {
                "model": model.run,
                **model.search,
                "compare_command": command,
                "out": out and str(out),
            }
        )
    table = model.candidates
    print_table(list(table.columns), table.to_numpy(), graphs.name)
    print(*model.search["sentences"], *model.search["notices"], sep="\n")
    print(f"To test more augmenters on its network: {command}")
    if out is not None:
        print(f"Wrote {out}. {contents_text(model, with_training_data)}")
    words = ["gda", "predict", str(out or model.run), "NEW_FILE", "--out", "predictions.csv"]
    return print(f"Predict with it: {command_text(words)}")
