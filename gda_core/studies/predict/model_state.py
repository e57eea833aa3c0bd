"""A model as a record and groups of arrays, and back. What comes in is checked first."""

import math
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np

from gda_core.data.readers.limits import MAX_CLASSES
from gda_core.data.recipe import MAX_DEGREE, FeatureRecipe
from gda_core.data.task import Task, stored_task
from gda_core.methods.base import NetworkMethod
from gda_core.methods.controls.plain import NoAugmentation
from gda_core.methods.embedding.mixture import Mixture
from gda_core.methods.plugins.kinds import record_of
from gda_core.methods.plugins.registering import load_plugins, revived
from gda_core.methods.registry import method_named
from gda_core.models.head import Head
from gda_core.models.network import Architecture, weights_suffice
from gda_core.studies.predict.calibration import Calibration
from gda_core.studies.predict.describer import Describer
from gda_core.studies.predict.descriptors import Descriptors, structure_width
from gda_core.studies.predict.members import Kernel, Member, NetworkMember, Trees
from gda_core.studies.predict.model import COLUMN_OPTIONS, Model
from gda_core.studies.predict.reference import ClassDensity, Reference, TrainingIndex

Record = Mapping[str, Any]
Groups = dict[str, Mapping[str, np.ndarray]]
MOST_MEMBERS, MOST_PROBES = 100, 100
_PLAIN = ("title", "run", "molecules", "weighted", "cautions", "source", "shares", "call_at")


def to_state(model: Model) -> tuple[dict[str, Any], Groups]:
    groups: Groups = {}
    members = [
        {"weight": weight} | _member_state(member, place, groups)
        for place, (weight, member) in enumerate(model.members)
    ]
    return {name: getattr(model, name) for name in _PLAIN} | {
        "task": model.task.to_dict(),
        "target_std": model.target_std,
        "reading": dict(model.reading),
        "recipe": asdict(model.recipe),
        "members": members,
        "calibration": asdict(model.calibration),
        "index": _reference_state(model.reference, groups),
        "search": model.search,
    }, groups


def from_state(record: Record, groups: Groups) -> Model:
    """The sizes are checked first, so that a small file cannot ask for a huge model."""
    task, recipe = stored_task(record, is_number=False), _recipe(record["recipe"])
    if not task.is_regression and not 2 <= len({*task.classes}) == task.outputs <= MAX_CLASSES:
        raise ValueError(f"it must name 2 to {MAX_CLASSES} different classes")
    if not 0 < len(record["members"]) <= MOST_MEMBERS:
        raise ValueError(f"it must have 1 to {MOST_MEMBERS} members")
    index = record["index"] and _index(record, groups, task, recipe)
    members = [
        (float(member["weight"]), _member(member, place, groups, task, index))
        for place, member in enumerate(record["members"])
    ]
    model = Model(
        title=str(record["title"]),
        run=str(record["run"]),
        task=task,
        recipe=recipe,
        members=members,
        calibration=_calibration(record["calibration"], task),
        reference=index or _density(groups, task, members[0][1]),
        molecules=bool(record["molecules"]),
        reading={n: str(value) for n, value in record["reading"].items() if n in COLUMN_OPTIONS},
        weighted=record["weighted"],
        cautions=tuple(map(str, record["cautions"])),
        source=str(record["source"]),
        shares=tuple(map(float, record["shares"])),
        call_at=float(record["call_at"]),
        target_std=abs(float(record["target_std"])),
        search=dict(record["search"]),
    )
    if not math.isclose(sum(weight for weight, _ in members), 1, rel_tol=1e-6):
        raise ValueError("its members' weights do not sum to 1")
    if len(model.shares) not in (0, task.outputs) or not math.isfinite(model.target_std):
        raise ValueError("what it says of its labels does not fit its task")
    return model


def _member_state(member: Member, place: int, groups: Groups) -> dict[str, Any]:
    """Its record. Its arrays join `groups`."""
    if isinstance(member, Trees):
        groups[f"member{place}"] = vars(member)
        return {"kind": "trees"}
    if isinstance(member, Kernel):
        groups[f"member{place}"] = {"coefficients": member.coefficients, "means": member.means}
        groups[f"support{place}"] = member.support.to_arrays()
        return {"kind": "kernel"}
    groups |= {f"member{place}": member.weights, f"head{place}": member.head.to_arrays()}
    method, plugin = member.method, None
    if method.is_plugin and not (plugin := record_of(type(method)))["own_network"]:
        method, plugin = NoAugmentation(), None  # It only shaped the training.
    return {
        "kind": "network",
        "recipe": asdict(member.recipe),
        "architecture": member.architecture.to_dict(),
        "method": method.name,
        "method_settings": method.to_dict(),
        "plugin": plugin,
    }


def _member(
    record: Record, place: int, groups: Groups, task: Task, index: TrainingIndex | None
) -> Member:
    kind, arrays = record["kind"], groups[f"member{place}"]
    if kind == "network":
        return _network(record, arrays, Head(**groups[f"head{place}"], task=task))
    if kind not in ("trees", "kernel") or index is None:
        raise ValueError(f"its member {place} is of no known kind")
    member: Trees | Kernel
    if kind == "trees":
        member = Trees(**arrays)
    else:
        member = Kernel(Descriptors.from_arrays(groups[f"support{place}"]), **arrays)
    member.check(index.described.numbers.shape[1], task, molecules=bool(index.describer.names))
    return member


def _network(record: Record, weights: Mapping[str, np.ndarray], head: Head) -> NetworkMember:
    load_plugins()
    name, plugin = record["method"], record["plugin"]
    kind = revived(name, plugin) if plugin else method_named(name)
    method = kind.from_dict(record["method_settings"])
    if not isinstance(method, NetworkMethod):
        raise ValueError(f"{method.name} has no network")
    architecture, recipe = Architecture.from_dict(record["architecture"]), _recipe(record["recipe"])
    if not weights_suffice(recipe, architecture, weights):
        raise ValueError("its features do not fit its weights")
    member = NetworkMember(recipe, architecture, method, weights, head)
    outputs = head.probabilities(np.zeros((1, member.width)))
    if outputs.shape != (1, head.task.outputs) or not np.isfinite(outputs).all():
        raise ValueError("its head does not fit its classes")
    return member


def _reference_state(reference: Reference, groups: Groups) -> dict[str, Any] | None:
    if isinstance(reference, ClassDensity):
        groups |= {f"mixture{label}": one.to_arrays() for label, one in reference.mixtures.items()}
        return None
    describer, labels = reference.describer, reference.labels
    groups["index"] = reference.described.to_arrays() | (
        {} if labels is None else {"labels": labels}
    )
    if describer.probed is not None:
        groups["probes"] = describer.probed.to_arrays()
    return {
        "descriptors": list(describer.names),
        "stereo": describer.stereo,
        "probes": list(describer.probes),
        "rdkit": describer.rdkit,
        "names": None if reference.names is None else list(reference.names),
    }


def _index(record: Record, groups: Groups, task: Task, recipe: FeatureRecipe) -> TrainingIndex:
    stated, described = record["index"], Descriptors.from_arrays(groups["index"])
    descriptors, probes = ([*map(str, stated[key])] for key in ("descriptors", "probes"))
    width = len(descriptors) if record["molecules"] else structure_width(recipe)
    if not len(described) or described.numbers.shape[1] != width:
        raise ValueError("its descriptors do not fit its features")
    probed = Descriptors.from_arrays(groups["probes"]) if probes else None
    if probed is not None and probed.numbers.shape != (min(len(probes), MOST_PROBES), width):
        raise ValueError("its probes do not fit its descriptors")
    describer = Describer(descriptors, bool(stated["stereo"]), probes, probed, str(stated["rdkit"]))
    if stated["names"] is None:
        return TrainingIndex(describer, described)
    names, labels = [*map(str, stated["names"])], groups["index"]["labels"]
    are_labels = np.isfinite(labels) if task.is_regression else np.isin(labels, range(task.outputs))
    if labels.shape != (len(names),) or len(names) != len(described) or not are_labels.all():
        raise ValueError("its training graphs do not match their names and labels")
    return TrainingIndex(describer, described, names, labels)


def _density(groups: Groups, task: Task, member: Member) -> ClassDensity:
    assert isinstance(member, NetworkMember)  # `_member` refuses any other without an index.
    stored = {label: groups.get(f"mixture{label}") for label in range(task.outputs)}
    density = ClassDensity(
        {label: Mixture.from_arrays(arrays) for label, arrays in stored.items() if arrays}
    )
    density.log_density(np.zeros((1, member.width)))
    return density


def _calibration(record: Record, task: Task) -> Calibration:
    offsets, half_width = ([*map(float, record[name])] for name in ("offsets", "half_width"))
    calibration = Calibration(
        float(record["least_familiar"]), float(record["slope"]), offsets, half_width
    )
    fits = len(offsets) in (0, task.outputs) and len(half_width) in (0, 2)
    if not (fits and np.isfinite([calibration.slope, *offsets, *half_width]).all()):
        raise ValueError("its calibration does not fit its task")
    return calibration


def _recipe(record: Record) -> FeatureRecipe:
    recipe = FeatureRecipe(**record)
    if recipe.degrees > MAX_DEGREE + 1:
        raise ValueError("its features do not fit its weights")
    scales = (*recipe.node_values.values(), *recipe.edge_values.values())
    if not all(math.isfinite(mean / scale) for mean, scale in scales):
        raise ValueError("its features have no finite scale")
    return recipe
