"""The data set, the split and the training that the visitor's choices stand for."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import streamlit as st

from gda_core.data import catalog, motif
from gda_core.data.entries import NamedData, entry_of
from gda_core.data.graphset import GraphSet
from gda_core.data.loading import for_split
from gda_core.data.splits import (
    COLUMN_SPLITS,
    DEFAULT_SPLIT,
    ORDERED_SPLITS,
    RECIPE_SPLITS,
    SPLITS,
    SplitSettings,
    has_parts,
)
from gda_core.errors import StoreError
from gda_core.methods.base import EmbeddingMethod, Method
from gda_core.methods.registry import METHODS
from gda_core.models.backbones import VECTORS
from gda_core.models.network import Architecture
from gda_core.runs.auto_device import device_for
from gda_core.runs.baseline import DEMO
from gda_core.runs.datasets import read
from gda_core.runs.prepared import stored_graphs
from gda_core.runs.result import RunResult
from gda_core.runs.spec import DataRef, RunSpec
from gda_core.settings import as_text
from gda_core.training.context import TrainingSettings
from gda_core.training.device import device_names
from gda_ui import current, jobs, services, state
from gda_ui.hosting import hosting

_OWN_SPLITS = {f"Motif-{shift}": shift for shift in motif.SHIFTS}
_OWN_SPLITS |= dict.fromkeys(["CMNIST", "CMNIST-stand-in"], "color")
"""Folds would hide the shift that these sets were made for."""


def source() -> str:
    """A built-in data set's name, or the id of a stored one. Never a path."""
    store = services.store()
    chosen, cache = state.get("data"), store.data
    if chosen in catalog.BUILT_IN:
        return chosen
    if cache.has(chosen):
        return _source_of(entry) if (entry := cache.entry(chosen)) else chosen
    if chosen:
        st.toast(f"The data set of this link is not here. {hosting().why_absent}")
        state.update({"data": None})
    with suppress(StoreError):  # The pages that need the run report its damage.
        if run := current.stored_run():
            return _source_of(run.spec.data)
    return catalog.demo_name(cache)


def graphs() -> GraphSet:
    """The chosen data set, loaded or downloaded if need be."""
    chosen = state.get("split")
    return named(source(), split=chosen if chosen in motif.SHIFTS else "")


def named(name: str, options: Mapping[str, Any] | None = None, split: str = "") -> GraphSet:
    """A data set by its name or id. On Motif, `split` may select the recipe."""
    store, given = services.store(), dict(options or {})
    known: dict[object, str] = st.session_state.setdefault("entries", {})
    asked = store, name, frozenset(given.items()), split
    if asked not in known or not store.data.has(known[asked]):
        with jobs.progress_bar(services.LOADING_PLACE.get()) as progress:
            loaded = read(name, given, store=store, progress=progress)
            known[asked] = entry_of(for_split(loaded, split, store.data))
    return stored_graphs(store, known[asked])


def choose_data(chosen: str) -> None:
    """Change the data set, and forget what belonged to the old one."""
    state.give_back()
    forgotten = ["run", "beside", "colour", "k", "balance", "metric", *SplitSettings.declared()]
    state.update(dict.fromkeys(forgotten) | {"data": chosen})
    state.update({"split": _OWN_SPLITS.get(chosen)})


def suggested() -> list[str]:
    """The choices that are the app's own: all of the demo's, and a data set's own split."""
    is_demo = all(state.get(name) == as_text(value) for name, value in DEMO.items())
    is_own_split = state.get("split") == _OWN_SPLITS.get(state.get("data"))
    return [*(DEMO if is_demo else ()), *(["split"] if is_own_split else ())]


def suited_methods() -> dict[str, type[Method]]:
    """Those that can work on the chosen data."""
    data = graphs()
    return {
        name: kind
        for name, kind in METHODS.items()
        if data.task.kind in kind.tasks
        and (not data.is_vectors or name == "none" or issubclass(kind, EmbeddingMethod))
    }


def possible_splits() -> dict[str, str]:
    """The kinds of split that the chosen data allows, with their titles."""
    data = graphs()
    impossible = {"scaffold", "scaffold-folds"} if data.smiles is None else set()
    impossible |= set() if data.columns else set(COLUMN_SPLITS)
    recipes = motif.SHIFTS if motif.is_motif(data) else ()
    impossible |= {name for name in RECIPE_SPLITS if not (name in recipes or has_parts(data, name))}
    titles = SPLITS | {DEFAULT_SPLIT: "Folds, copies kept together"}
    return {name: title for name, title in titles.items() if name not in impossible}


def split() -> SplitSettings:
    """The chosen split, less the choices that do not apply to its kind or to the data."""
    if state.get("split") not in possible_splits():
        state.update({"split": None})
    values = {name: state.value(SplitSettings(), name) for name in SplitSettings.declared()}
    if not SplitSettings(values["split"]).has_folds:
        del values["fold"]
    if values["split"] not in COLUMN_SPLITS:
        del values["split_column"]
    if values["split"] not in ORDERED_SPLITS:
        del values["split_rule"]
    if "fold" in values:
        values["fold"] = min(values["fold"], values["fold_count"] - 1)
    return SplitSettings.from_dict(values)


def device() -> str:
    chosen = state.get("device")
    return chosen if chosen in device_names() else "auto"


def architecture() -> Architecture:
    if graphs().is_vectors:
        return Architecture(VECTORS)
    state.update({"backbone": None} if state.get("backbone") == VECTORS else {})
    chosen = state.settings(Architecture())
    if chosen.freeze and not chosen.is_foreign:  # Only a model of the user's has weights to keep.
        state.update({"freeze": None})
    return state.settings(Architecture())


def spec() -> RunSpec:
    """Plain training on the chosen data, split, backbone, training settings and device."""
    plain = RunSpec(
        DataRef.of(graphs()),
        split(),
        architecture=architecture(),
        training=state.settings(TrainingSettings()),
    )
    return replace(plain, device=device_for(device(), graphs(), [plain]))


def reopen(run: RunResult) -> None:
    """Make a stored run the current one, with its data, and its settings while that data stays."""
    spec, method = run.spec, run.spec.method
    choose_data(_source_of(spec.data))
    stages = [kind for kind in METHODS.values() if issubclass(kind, EmbeddingMethod)]
    tuned = ["density", *(name for kind in stages for name in kind.declared())]
    choices = dict.fromkeys(tuned) | {"method": None if method.name == "none" else method.name}
    for group in (spec.split, spec.architecture, spec.training):
        choices |= dict.fromkeys(group.declared()) | group.changed()
    choices |= {f"{method.name}.{name}": method.changed().get(name) for name in method.declared()}
    state.update(choices | {"run": run.id}, page="train", borrowed=True)


def _source_of(data: NamedData) -> str:
    name = data.origin.get("source", "")
    if name in catalog.BUILT_IN and len(data.origin) == 1:
        return name
    return entry_of(data) if services.store().data.has(entry_of(data)) else data.fingerprint
