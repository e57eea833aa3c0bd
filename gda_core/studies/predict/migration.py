"""Model files of formats 1 and 2, as the record and the arrays of today's format."""

from contextlib import suppress
from typing import Any

import numpy as np

from gda_core.data.task import stored_task
from gda_core.errors import BadData
from gda_core.studies.predict.descriptors import Descriptors
from gda_core.studies.predict.model_state import Groups, Record

_OPTIONAL: dict[str, Any] = {
    "weighted": None,
    "cautions": [],
    "source": "",
    "shares": [],
    "call_at": 0.5,
}
_OF_AN_ENSEMBLE = {"backbone": "graphconv", "depth": 3, "width": 64, "dropout": 0.0}
_PROBES, _LONGEST_PROBE = 30, 150


def migrated(record: Record, groups: Groups) -> tuple[dict[str, Any], Groups]:
    """These formats wrote a number as one class, and format 1 had classes only."""
    task = stored_task(record, is_number=record["format"] == 2 and len(record["classes"]) == 1)
    own, groups = (_ensemble if "members" in record else _network)(record, dict(groups))
    stated = {"task": task.to_dict(), "target_std": 0.0, "search": record.get("search", {})}
    return _OPTIONAL | dict(record) | stated | own, groups


def _network(record: Record, groups: Groups) -> tuple[dict[str, Any], Groups]:
    groups["member0"], groups["head0"] = groups.pop("network"), groups.pop("head")
    member = {
        name: record[name] for name in ("recipe", "architecture", "method", "method_settings")
    }
    return {
        "members": [member | {"weight": 1, "kind": "network", "plugin": record.get("plugin")}],
        "index": None,
        "calibration": {
            "least_familiar": record["novelty_threshold"],
            "slope": 1,
            "offsets": [],
            "half_width": [record.get("reach", 0), 0],
        },
    }, groups


def _ensemble(record: Record, groups: Groups) -> tuple[dict[str, Any], Groups]:
    network = {"kind": "network", "recipe": record["recipe"], "architecture": _OF_AN_ENSEMBLE}
    network |= {"method": "none", "method_settings": {}, "plugin": None}
    groups["index"], old = groups.pop("known"), record["calibration"]
    probes = _named_molecules(record) if record["molecules"] else {}
    if probes:
        described = Descriptors.from_arrays(groups["index"])
        groups["probes"] = described.take(np.array([*probes])).to_arrays()
    return {
        "members": [
            {"weight": weight} | (network if kind == "net" else {"kind": kind})
            for weight, kind in record["members"]
        ],
        "index": {
            "descriptors": record["descriptors"],
            "stereo": False,
            "probes": [*probes.values()],
            "rdkit": "",
            "names": record["names"],
        },
        "calibration": old | {"least_familiar": old["least_similar"], "half_width": old["reach"]},
    }, groups


def _named_molecules(record: Record) -> dict[int, str]:
    """Training molecules that go by their SMILES, by position. They stand in for probes.

    A name such as "CNS" also reads as a molecule, so all of the names that are tried must.
    """
    from gda_core.data.molecules import parse

    names = record["names"]
    spread = np.unique(np.linspace(0, len(names) - 1, _PROBES, dtype=int)).tolist()
    tried = {at: str(names[at]) for at in spread if len(str(names[at])) <= _LONGEST_PROBE}
    with suppress(BadData):
        return {at: name for at, name in tried.items() if parse(name)}
    return {}
