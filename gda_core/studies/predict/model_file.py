"""A model as one safetensors file. `docs/model-file.md` describes the format."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from gda_core import __version__
from gda_core.errors import BadData, BadSetting
from gda_core.files import digest
from gda_core.studies.predict.migration import migrated
from gda_core.studies.predict.model import Model
from gda_core.studies.predict.model_state import Groups, Record, from_state, to_state

FORMAT = 3
KEY = "gda_model"
MAX_BYTES = 1024**3

_PICKLE_STARTS = (b"PK\x03\x04", b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05")
_AGAIN = "`gda export` and the Predict page write model files."
_FAULTS = (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RuntimeError)


def model_bytes(model: Model, with_training_data: bool = False) -> bytes:
    record, groups = to_state(model if with_training_data else model.without_training_data())
    tensors = {
        f"{group}.{name}": np.array(array, order="C")
        for group, arrays in groups.items()
        for name, array in arrays.items()
    }
    if sum(array.nbytes for array in tensors.values()) > MAX_BYTES:
        raise BadSetting("The model is over 1 GB, the limit for its file. Choose a smaller K.")
    record |= {"format": FORMAT, "written_by": __version__}
    record["checksum"] = checksum(record, tensors)
    return safetensors.numpy.save(tensors, {KEY: json.dumps(record)})


def contents_text(model: Model, with_training_data: bool) -> str:
    """What a saved model reveals of the graphs that it learnt from."""
    if model.index is None:
        return "It holds no training graph, though a mixture's mean can be one graph's embedding."
    if with_training_data and model.has_training_data:
        return "It holds the training graphs' names, labels and fingerprints."
    return (
        "It holds the training graphs' fingerprints, without names or labels. With those, a reader "
        "can tell whether a given graph was trained on, and often rebuild a small molecule."
    )


def read_model(path: Path) -> Model:
    _check_outside(path)
    try:
        with safetensors.safe_open(path, "numpy") as file:
            record = _record(path.name, file.metadata() or {})
            names = file.keys()
            tensors = {name: file.get_tensor(name) for name in names}
        if record.pop("checksum") != checksum(record, tensors):
            raise ValueError("its content does not match its checksum")
        return _restored(record, tensors)
    except BadData:
        raise
    except BadSetting as error:
        raise BadData(
            f"{path.name} needs something that this release lacks. {error} "
            "Upgrade GDA Explorer, or export the model again."
        ) from error
    except (safetensors.SafetensorError, OSError, *_FAULTS) as error:
        reason = " ".join(str(error).split())[:200]
        raise BadData(f"{path.name} is damaged ({reason}). Copy or export it again.") from error


def checksum(record: Mapping[str, Any], tensors: Mapping[str, np.ndarray]) -> str:
    names = sorted(tensors)
    return digest(record, names, *(tensors[name] for name in names))


def _check_outside(path: Path) -> None:
    """Refuse, by its size and its first bytes, what cannot be a model."""
    try:
        if not path.is_file():
            raise BadData(f"There is no model file {path}. Check the path.")
        size = path.stat().st_size
        with path.open("rb") as file:
            start = file.read(9)
    except OSError as error:
        raise BadData(f"{path} cannot be read: {error.strerror}.") from error
    if size > MAX_BYTES:
        raise BadData(f"{path.name} is over 1 GB, more than any model file. {_AGAIN}")
    if start[8:] == b"{":  # Safetensors starts with the length of a JSON header.
        return
    if start.startswith(_PICKLE_STARTS):
        raise BadData(
            f"{path.name} is a pickle or an archive, as `torch.save` writes. It was not opened, "
            f"because a pickle can run any code. {_AGAIN}"
        )
    raise BadData(f"{path.name} is not a model file. {_AGAIN}")


def _record(name: str, metadata: Mapping[str, str]) -> dict[str, Any]:
    if KEY not in metadata:
        raise BadData(f"{name} holds tensors, but no model of GDA Explorer. {_AGAIN}")
    record: dict[str, Any] = json.loads(metadata[KEY])
    if record["format"] > FORMAT:
        raise BadData(
            f"{name} has format {record['format']}, and this release reads up to {FORMAT}. "
            "Upgrade GDA Explorer to use it."
        )
    return record


def _restored(record: Mapping[str, Any], tensors: Mapping[str, np.ndarray]) -> Model:
    groups: dict[str, dict[str, np.ndarray]] = {}
    for key, array in tensors.items():
        group, _, name = key.partition(".")
        groups.setdefault(group, {})[name] = array
    state: tuple[Record, Groups] = record, dict(groups)
    return from_state(*(state if record["format"] == FORMAT else migrated(*state)))
