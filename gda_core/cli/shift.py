"""`gda shift`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from gda_core.cli.data import reading_flags
from gda_core.cli.options import Assignments, DataArgument, Device, Json, assignments, flags
from gda_core.cli.output import print_json, print_table, progress_bar
from gda_core.errors import BadSetting
from gda_core.files import format_of
from gda_core.plotting import export
from gda_core.runs.datasets import read
from gda_core.runs.spec import GROUPS
from gda_core.studies import shift as api
from gda_core.studies.shift import Shift, ShiftSettings
from gda_core.text import percent
from gda_core.training.scores import METRICS


@reading_flags
@flags("settings", "Split, corruption, backbone and training", *GROUPS.values())
@flags("estimate", "The estimate", ShiftSettings)
def shift(
    data: DataArgument,
    method: Annotated[
        str | None, typer.Option(help="Also train this method, beside plain training.")
    ] = None,
    augmenters: Annotated[
        str, typer.Option(help="Also measure these by the two principles: with commas, or 'all'.")
    ] = "",
    out: Annotated[Path | None, typer.Option(help="A file for the two principles' figure.")] = None,
    preset: Annotated[str, typer.Option(help="quick or paper.")] = "quick",
    assigned: Assignments = None,
    device: Device = "auto",
    json: Json = False,
    *,
    estimate: dict[str, str],
    settings: dict[str, str],
    reading: dict[str, str],
) -> None:
    """Measure the graph covariate shift (GCS) between the training and the test graphs."""
    if out is not None:
        format_of(out, export.FORMATS)
        if not augmenters:
            raise BadSetting("--out draws the two principles. Name some --augmenters, or 'all'.")
    given: dict[str, Any] = estimate | settings | assignments(assigned)
    with progress_bar() as progress:
        result = api.shift(
            read(data, reading, progress=progress),
            given.pop("split", "random"),
            method=method,
            augmenters=augmenters,
            preset=preset,
            device=device,
            progress=progress,
            **given,
        )
    if out is not None:
        export.save(result.principles(), out)
    return print_json(result.to_dict()) if json else _show(result)


def _show(result: api.ShiftResult) -> None:
    rows = [("test graphs", *_cells(result.measured), "")]
    for name, one in result.augmenters.items():
        rows.append((name, *_cells(one.shift), "" if one.damage is None else f"{one.damage:.2f}"))
    head = ("Training graphs against", "GCS", "Without shift", "Told apart", "Motif damage")
    shown = 5 if any(row[4] for row in rows) else 4
    print_table(head[:shown], [row[:shown] for row in rows], f"{result.data}, {result.split} split")
    if result.runs:
        parts = {"id_test": "In distribution", "test": "Shifted"}
        parts = {part: name for part, name in parts.items() if part in result.runs[0].split.parts}
        scores = [
            (r.spec.method_title, *(percent(r.scores(p).value(r.metric)) for p in parts), r.id)
            for r in result.runs
        ]
        print_table((METRICS[result.runs[0].metric], *parts.values(), "Run"), scores)
        print("One seed cannot show a gain. `gda compare --preset quick` gives the interval.")
    for name, found in result.mask_auc.items():
        print(f"AUC of the {name} mask: " + ", ".join(f"{n} {v:.2f}" for n, v in found.items()))
    if result.adversary and not result.adversary.collapsed:  # A collapse is among the notices.
        print(result.adversary.sentence)
    for notice in result.notices:
        print(notice)


def _cells(measured: Shift) -> tuple[str, str, str]:
    if measured.gcs is None:
        return "too few graphs", "", ""
    spread = f"{measured.gcs:.2f} ± {measured.gcs_deviation:.2f}"
    return spread, f"{measured.gcs_without_shift:.2f}", percent(measured.domain_accuracy)
