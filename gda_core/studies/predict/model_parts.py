"""Each kind of model as a record and groups of arrays, and back, checked on the way in."""

import math
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np

from gda_core.data.readers.limits import MAX_CLASSES
from gda_core.data.recipe import MAX_DEGREE, FeatureRecipe
from gda_core.data.task import stored_task
from gda_core.methods.base import NetworkMethod
from gda_core.methods.controls.plain import NoAugmentation
from gda_core.methods.embedding.mixture import Mixture
from gda_core.methods.plugins.kinds import record_of
from gda_core.methods.plugins.registering import load_plugins, revived
from gda_core.methods.registry import method_named
from gda_core.models.backbones import BACKBONES
from gda_core.models.head import Head
from gda_core.models.network import Architecture, Dimensions
from gda_core.studies.predict.descriptors import Descriptors
from gda_core.studies.predict.ensemble import Calibration, Ensemble, Known
from gda_core.studies.predict.members import Kernel, Member, Net, Trees
from gda_core.studies.predict.model import COLUMN_OPTIONS, Model
from gda_core.studies.predict.network import NETWORK
from gda_core.studies.predict.novelty import Novelty
from gda_core.studies.predict.predictor import Predictor, fits

Groups = dict[str, Mapping[str, np.ndarray]]
_COMMON = ("title", "run", "classes", "molecules", "weighted", "cautions", "source", "shares")


def taken_apart(model: Model) -> tuple[dict[str, Any], Groups]:
    """One network for classes stays in format 1, which every release reads."""
    recipe = {n: v for n, v in asdict(model.recipe).items() if v or n != "edge_values"}
    record = {name: getattr(model, name) for name in (*_COMMON, "call_at")}
    record |= {"format": 2, "reading": dict(model.reading), "recipe": recipe}
    record["task"] = model.task.to_dict()
    if isinstance(model, Ensemble):
        own, groups = _of_ensemble(model)
        return record | own, groups
    assert isinstance(model, Predictor)
    groups = {"network": model.weights, "head": model.head.to_arrays()}
    groups |= {f"mixture{label}": asdict(one) for label, one in model.novelty.mixtures.items()}
    method, is_ours = model.method, model.architecture.backbone in BACKBONES
    if method.is_plugin and (plugin := record_of(type(method)))["own_network"]:
        record["plugin"], is_ours = plugin, False
    elif method.is_plugin:  # It only shaped the training, so predicting needs none of it.
        method = NoAugmentation()
    return record | {
        "format": 1 if is_ours and not (model.is_number or model.recipe.edge_values) else 2,
        "architecture": model.architecture.to_dict(),
        "method": method.name,
        "method_settings": method.to_dict(),
        "novelty_threshold": model.novelty.threshold,
        "reach": model.reach,
    }, groups


def put_together(record: Mapping[str, Any], groups: Groups) -> Model:
    """The sizes are checked first, so that a small file cannot ask for a huge network."""
    classes, recipe = tuple(map(str, record["classes"])), FeatureRecipe(**record["recipe"])
    fewest = 2 if record["format"] == 1 else 1
    if not fewest <= len(set(classes)) == len(classes) <= MAX_CLASSES:
        raise ValueError(f"it must name {fewest} to {MAX_CLASSES} different classes")
    if recipe.degrees > MAX_DEGREE + 1:
        raise ValueError("its features do not fit its weights")
    scales = (*recipe.node_values.values(), *recipe.edge_values.values())
    if not all(math.isfinite(mean / scale) for mean, scale in scales):
        raise ValueError("its features have no finite scale")
    common = {
        "title": str(record["title"]),
        "run": str(record["run"]),
        "task": stored_task(record, len(classes) == 1),
        "molecules": bool(record["molecules"]),
        "reading": {n: str(value) for n, value in record["reading"].items() if n in COLUMN_OPTIONS},
        "recipe": recipe,
        "weighted": record.get("weighted"),
        "cautions": tuple(map(str, record.get("cautions", ()))),
        "source": str(record.get("source", "")),
        "shares": tuple(map(float, record.get("shares", ()))),
        "call_at": float(record.get("call_at", 0.5)),
    }
    return (_ensemble if "members" in record else _predictor)(common, record, groups)


def _predictor(common: dict[str, Any], record: Mapping[str, Any], groups: Groups) -> Model:
    load_plugins()
    name, plugin = record["method"], record.get("plugin")
    kind = revived(name, plugin) if plugin else method_named(name)
    method = kind.from_dict(record["method_settings"])
    if not isinstance(method, NetworkMethod):
        raise ValueError(f"{method.name} has no network")
    fitted = {label: groups.get(f"mixture{label}") for label in range(common["task"].outputs)}
    mixtures = {label: Mixture(**found) for label, found in fitted.items() if found}
    model = Predictor(
        **common,
        architecture=Architecture.from_dict(record["architecture"]),
        method=method,
        weights=groups["network"],
        head=Head(**groups["head"], task=common["task"]),
        novelty=Novelty(mixtures, float(record["novelty_threshold"])),
        reach=float(record.get("reach", 0.0)),
    )
    if not fits(model.recipe, model.architecture, model.weights):
        raise ValueError("its features do not fit its weights")
    probe = np.zeros((1, model.network.network.head.in_features))
    model.novelty.unusual(probe)
    _check_outputs(model.head.probabilities(probe), len(model.classes))
    return model


def _of_ensemble(model: Ensemble) -> tuple[dict[str, Any], Groups]:
    known = model.known
    groups: Groups = {"known": known.described.to_arrays() | {"labels": known.labels}}
    for place, (_, one) in enumerate(model.members):
        if isinstance(one, Trees):
            groups[f"member{place}"] = vars(one)
        elif isinstance(one, Kernel):
            groups[f"member{place}"] = {"coefficients": one.coefficients, "means": one.means}
            groups[f"support{place}"] = one.support.to_arrays()
        else:
            groups |= {f"member{place}": one.weights, f"head{place}": one.head.to_arrays()}
    return {
        "members": [[share, type(one).__name__.lower()] for share, one in model.members],
        "names": list(known.names),
        "descriptors": list(known.descriptors),
        "calibration": asdict(model.calibration),
        "search": model.search,
    }, groups


def _ensemble(common: dict[str, Any], record: Mapping[str, Any], groups: Groups) -> Model:
    recipe, outputs = common["recipe"], common["task"].outputs
    names, descriptors = (list(map(str, record[name])) for name in ("names", "descriptors"))
    known = Known(
        Descriptors.from_arrays(groups["known"]), names, groups["known"]["labels"], descriptors
    )
    if not len(names) == len(known.labels) == len(known.described) > 0:
        raise ValueError("its training graphs do not match their names")
    members: list[tuple[float, Member]] = []
    for place, (share, kind) in enumerate(record["members"]):
        arrays = groups[f"member{place}"]
        one: Member | None = None
        if kind == "trees":
            (one := Trees(**arrays)).check()
            _check_outputs(one.leaves[:1], outputs)
        elif kind == "kernel":
            one = Kernel(Descriptors.from_arrays(groups[f"support{place}"]), **arrays)
            _check_outputs(np.ones((1, len(one.support))) @ one.coefficients + one.means, outputs)
        elif kind == "net" and fits(recipe, NETWORK, arrays):
            sizes = Dimensions(recipe.width, recipe.bond_width, common["task"])
            one = Net(arrays, Head(**groups[f"head{place}"], task=common["task"]), sizes)
            probe = np.zeros((1, one.network.network.head.in_features))
            _check_outputs(one.head.probabilities(probe), outputs)
        if one is None:
            raise ValueError(f"its member {place} is of no known kind")
        members.append((float(share), one))
    calibration = Calibration(**record["calibration"])
    _check_outputs(calibration.applied(np.full((1, outputs), 1 / outputs)), outputs)
    return Ensemble(
        **common, members=members, known=known, calibration=calibration, search=record["search"]
    )


def _check_outputs(outputs: np.ndarray, count: int) -> None:
    if outputs.shape != (1, count) or not np.isfinite(outputs).all():
        raise ValueError("its head does not fit its classes")
