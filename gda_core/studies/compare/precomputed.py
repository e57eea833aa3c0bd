"""Our per-fold scores, which ship with the package: one file of `shipped/` for each subject."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from gda_core.files import FORMAT_VERSION, atomic, read_record
from gda_core.runs.spec import RunSpec
from gda_core.studies.compare.measurement import Measurement
from gda_core.studies.compare.plan import Plan, portable
from gda_core.studies.compare.published import published_metric
from gda_core.studies.compare.result import Comparison
from gda_core.studies.compare.rows import Metric
from gda_core.text import settings_text

FOLDER = Path(__file__).with_name("shipped")

Cell = dict[str, Any]


def precomputed(plan: Plan, subject: str) -> Comparison:
    """The plan with the scores that ship. Its other cells are not run."""
    cells = read(plan, subject)
    commands = tuple(dict.fromkeys(cell.pop("command") for cell in cells.values()))
    measurements = {spec: Measurement(**cell) for spec, cell in cells.items()}
    asked = plan.protocol.metric
    metrics = {
        entry.spec: Metric(published_metric(entry.spec) if asked == "auto" else asked)
        for entry in plan.entries
    }
    return Comparison(plan, measurements, metrics, commands=commands, precomputed=True)


def record(comparison: Comparison, subject: str, command: str) -> int:
    """Ship the comparison's finished cells, and return their number."""
    cells = {
        spec: {n: _rounded(v) for n, v in asdict(measured).items() if v not in ((), [], {}, "")}
        for spec, measured in comparison.measurements.items()
        if measured.complete
    }
    return write(cells, comparison.plan, subject, command)


def read(plan: Plan, subject: str) -> dict[RunSpec, Cell]:
    """The plan's cells that were recorded as it would run them today, each with its command."""
    cells = read_cells(subject)
    found = {entry.spec: cells.get(_label(entry.spec, plan), {}) for entry in plan.entries}
    return {spec: cell for spec, cell in found.items() if cell.pop("key", None) == key(spec)}


def write(new: Mapping[RunSpec, Cell], plan: Plan, subject: str, command: str) -> int:
    cells = read_cells(subject)
    for spec, cell in new.items():
        cell, label = cell | {"key": key(spec)}, _label(spec, plan)
        if not cell.items() <= cells.get(label, {}).items():  # Tables share their controls.
            cells[label] = cell | {"command": command}
    # One cell to a line, so that a change reads well in a diff.
    lines = ",\n".join(f"{json.dumps(name)}: {json.dumps(cells[name])}" for name in sorted(cells))
    with atomic(FOLDER / f"{subject}.json") as scratch:
        scratch.write_text(f'{{"format": {FORMAT_VERSION}, "cells": {{\n{lines}\n}}}}\n', "utf-8")
    return len(new)


def read_cells(subject: str) -> dict[str, Cell]:
    return dict(read_record(FOLDER / f"{subject}.json")["cells"])


def key(spec: RunSpec) -> str:
    """A run's id, so with all settings and revisions, but for any device and unloaded data."""
    return portable(spec).id


def _label(spec: RunSpec, plan: Plan) -> str:
    repeats = {"folds": plan.protocol.folds, "seeds": plan.protocol.seeds}
    names = spec.data.name, spec.architecture.backbone, spec.method_name
    return " ".join([*names, settings_text(spec.changed() | repeats)])


def _rounded(value: Any) -> Any:
    if isinstance(value, list):
        return [_rounded(item) for item in value]
    return round(value, 6) if isinstance(value, float) else value
