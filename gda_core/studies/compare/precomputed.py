"""Our per-fold scores, which ship with the package: one file of `shipped/` for each subject."""

import json
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from gda_core.files import FORMAT_VERSION, atomic, read_record
from gda_core.runs.spec import DataRef, RunSpec
from gda_core.studies.compare.measurement import Measurement
from gda_core.studies.compare.plan import Plan
from gda_core.studies.compare.result import Comparison
from gda_core.text import settings_text

FOLDER = Path(__file__).with_name("shipped")


def precomputed(plan: Plan, subject: str) -> Comparison:
    """The plan's cells that were recorded as it would run them today. The others are not run."""
    cells, measurements, commands = read_cells(subject), {}, []
    for entry in plan.entries:
        cell = cells.get(_label(entry.spec, plan), {})
        if cell.pop("key", None) == key(entry.spec):
            commands.append(cell.pop("command"))
            measurements[entry.spec] = Measurement(**cell)
    made_by = tuple(dict.fromkeys(commands))
    return Comparison(plan, measurements, commands=made_by, precomputed=True)


def record(comparison: Comparison, subject: str, command: str) -> int:
    """Merge the comparison's finished cells into the file, and return their number."""
    cells = read_cells(subject)
    finished = {spec: one for spec, one in comparison.measurements.items() if one.complete}
    for spec, measured in finished.items():
        cell = {n: _rounded(v) for n, v in asdict(measured).items() if v not in ((), [])}
        cell, label = cell | {"key": key(spec)}, _label(spec, comparison.plan)
        if not cell.items() <= cells.get(label, {}).items():  # Tables share their controls.
            cells[label] = cell | {"command": command}
    # One cell to a line, so that a change reads well in a diff.
    lines = ",\n".join(
        f"{json.dumps(label)}: {json.dumps(cells[label])}" for label in sorted(cells)
    )
    with atomic(FOLDER / f"{subject}.json") as scratch:
        scratch.write_text(f'{{"format": {FORMAT_VERSION}, "cells": {{\n{lines}\n}}}}\n', "utf-8")
    return len(finished)


def read_cells(subject: str) -> dict[str, dict[str, Any]]:
    return dict(read_record(FOLDER / f"{subject}.json")["cells"])


def key(spec: RunSpec) -> str:
    """A run's id, so with all settings and revisions, but for any device and unloaded data."""
    return replace(spec, data=DataRef(spec.data.name, "", {}), device="cpu").id


def _label(spec: RunSpec, plan: Plan) -> str:
    repeats = {"folds": plan.protocol.folds, "seeds": plan.protocol.seeds}
    names = spec.data.name, spec.architecture.backbone, spec.method_name
    return " ".join([*names, settings_text(spec.changed() | repeats)])


def _rounded(value: Any) -> Any:
    if isinstance(value, list):
        return [_rounded(item) for item in value]
    return round(value, 6) if isinstance(value, float) else value
