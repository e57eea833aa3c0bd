"""Our per-fold scores for the papers' tables, which ship with the package."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from gda_core.files import FORMAT_VERSION, atomic, read_record
from gda_core.runs.spec import RunSpec
from gda_core.studies.compare.measurement import Measurement
from gda_core.studies.compare.plan import Plan
from gda_core.studies.compare.result import Comparison
from gda_core.text import settings_text

FILE = Path(__file__).with_name("precomputed.json")
_LEFT_OUT: tuple[Any, ...] = ((), [], "accuracy")
"""The defaults of a measurement."""


def precomputed(plan: Plan) -> Comparison:
    """The plan's cells that were recorded with its folds and seeds. The others are not run."""
    cells, measurements, commands = _cells(), {}, []
    for entry in plan.entries:
        if cell := cells.get(_key(entry.spec, plan)):
            commands.append(cell.pop("command"))
            measurements[entry.spec] = Measurement(**cell)
    made_by = tuple(dict.fromkeys(commands))
    return Comparison(plan, measurements, commands=made_by, precomputed=True)


def record(comparison: Comparison, command: str) -> int:
    """Merge the comparison's finished cells into the file, and return their number."""
    cells, count = _cells(), 0
    for spec, measured in comparison.measurements.items():
        if measured.complete:
            fields = asdict(measured).items()
            cell = {name: _rounded(value) for name, value in fields if value not in _LEFT_OUT}
            key = _key(spec, comparison.plan)
            if not cell.items() <= cells.get(key, {}).items():  # Tables share their controls.
                cells[key] = cell | {"command": command}
            count += 1
    # One cell to a line, so that a change reads well in a diff.
    lines = ",\n".join(f"{json.dumps(key)}: {json.dumps(cells[key])}" for key in sorted(cells))
    with atomic(FILE) as scratch:
        text = f'{{"format": {FORMAT_VERSION}, "cells": {{\n{lines}\n}}}}\n'
        scratch.write_text(text, encoding="utf-8")
    return count


def _cells() -> dict[str, dict[str, Any]]:
    return dict(read_record(FILE)["cells"])


def _key(spec: RunSpec, plan: Plan) -> str:
    repeats = {"folds": plan.protocol.folds, "seeds": plan.protocol.seeds}
    names = spec.data.name, spec.architecture.backbone, spec.method_name
    return " ".join([*names, settings_text(spec.changed() | repeats)])


def _rounded(value: Any) -> Any:
    if isinstance(value, list):
        return [_rounded(item) for item in value]
    return round(value, 6) if isinstance(value, float) else value
