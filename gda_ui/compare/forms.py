"""The controls of a comparison, and the job that they stand for."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from gda_core.methods.base import NetworkMethod
from gda_core.methods.registry import METHODS
from gda_core.models.backbones import BACKBONES, backbone_title
from gda_core.runs.datasets import list_datasets
from gda_core.studies.compare import (
    SEEDS_ON_A_FIXED_SPLIT,
    Protocol,
    compare_command,
    plan_on,
)
from gda_core.training.context import TrainingSettings
from gda_ui import inputs, services, settings_forms, state, widgets
from gda_ui.compare import background, value_lists

DEFAULT_METHODS = ("dropedge", "gmm")


def methods() -> list[str]:
    suited = inputs.suited_methods()
    titles = {name: kind.title for name, kind in suited.items() if not kind.control}
    for name, kind in suited.items():
        if issubclass(kind, NetworkMethod) and not kind.control:
            titles[f"{name}+gmm"] = f"{kind.title} + {METHODS['gmm'].title}"
    return widgets.choices(
        "Methods",
        "methods",
        titles,
        DEFAULT_METHODS,
        help="No augmentation, and the head refit for a method that acts on embeddings, are "
        "added as controls.",
    )


def further_data() -> list[str]:
    """The sources of other data sets, over which each method is pooled."""
    chosen = inputs.source()
    titles = {
        one["source"]: one["name"] + ("" if one["offline"] else " (download)")
        for one in list_datasets(services.store())
        if one["source"] != chosen
    }
    look = {"placeholder": "Pool with other data sets", "label_visibility": "collapsed"}
    return widgets.choices("Pool with", "compare.also", titles, (), **look)


def _further_controls() -> list[str]:
    further = ["structure-blind", "class-weights", *["forest"] * bool(inputs.graphs().smiles)]
    names = [name for name in further if name in inputs.suited_methods()]
    chosen = [name for name in state.get("controls").split(",") if name in names]
    st.pills(
        "Further controls",
        names,
        selection_mode="multi",
        format_func=lambda name: METHODS[name].title,
        help="A model that sees no edges; class weights, for unbalanced data; and for molecules, "
        "a forest on fingerprints.",
        **widgets.binding("controls", chosen, lambda new: new or None),
    )
    return chosen


def repeats() -> None:
    """Folds or, on a fixed split, seeds."""
    if (split := inputs.split()).has_folds:
        every = Protocol(folds=split.fold_count)
        if state.value(every, "folds") >= split.fold_count:
            state.update({"folds": None})
        widgets.control(every, "folds", max_value=split.fold_count)
    else:
        fixed = Protocol(seeds=SEEDS_ON_A_FIXED_SPLIT)
        widgets.control(fixed, "seeds", min_value=1, max_value=20, help="Repeats on this split.")


def metric() -> None:
    help = Protocol.declared()["metric"].help
    metrics = dict(inputs.graphs().task.metrics)
    widgets.choice("Score", "metric", {"auto": "Automatic"} | metrics, "auto", help=help)


def baseline(chosen: Sequence[str]) -> dict[str, Any]:
    """The setting `versus`, if a rival is chosen."""
    plain = inputs.spec()
    titles = {name: plain.using(name).method_title for name in ("none", *chosen)}
    help = "What the methods are judged against: each its own control, or all one rival."
    rival = widgets.choice("Baseline", "compare.versus", {"": "Controls"} | titles, "", help=help)
    return {"versus": rival} if rival else {}


def _backbones() -> dict[str, Any]:
    """The setting `backbone`, if it lists several."""
    if inputs.graphs().is_vectors:
        return {}
    first = inputs.architecture().backbone
    titles = {name: backbone_title(name) for name in BACKBONES if name != first}
    further = widgets.choices("Further backbones", "compare.backbones", titles, ())
    return {"backbone": [first, *further]} if further else {}


def more(chosen: Sequence[str]) -> tuple[list[str], dict[str, Any]]:
    """All that is folded away. It returns further controls, and settings with several values."""
    own = stages(chosen)
    with st.popover("More", icon=":material/tune:"):
        names = ["Comparison", "Tuning", "Backbone and training"]
        general, tuning, training, *tabs = st.tabs([*names, *(METHODS[n].title for n in own)])
        with general:
            left, right = st.columns(2)
            with left:
                settings_forms.split(inputs.graphs(), with_fold=False)
                widgets.control(TrainingSettings(), "epochs", step=50)
                settings = _backbones()
                settings_forms.device()
            with right:
                controls = _further_controls()
                widgets.control(Protocol(), "margin", max_value=0.1, step=0.005, format="percent")
                if inputs.split().has_folds:
                    look = {"label": "Seeds per fold", "help": "Their scores are averaged."}
                    widgets.control(Protocol(seeds=1), "seeds", min_value=1, max_value=10, **look)
        with tuning:
            widgets.control(Protocol(), "tune")
            settings["search"] = value_lists.searched(own)
        with training:
            settings_forms.more_settings()
        for name, tab in zip(own, tabs, strict=True):
            method, columns = METHODS[name](), tab.columns(3)
            ordered = sorted(method.declared().values(), key=lambda setting: setting.advanced)
            for place, setting in enumerate(ordered):
                with columns[place % 3]:
                    widgets.control(method, setting.name, f"{name}.")
    return controls, settings


def job(
    chosen: Sequence[str], extra: Mapping[str, Any], also_on: Sequence[str] = ()
) -> background.ComparisonJob:
    """The comparison of these methods under the visitor's choices, and `extra` settings."""
    spec, protocol = inputs.spec(), replace(state.settings(Protocol()), versus="")
    if not spec.split.has_folds:
        protocol = replace(protocol, folds=Protocol().folds)
    settings = spec.updated({"fold": 0}).changed() | protocol.changed() | dict(extra)
    for name in stages(chosen):
        own = state.settings(METHODS[name](), f"{name}.").changed()
        settings |= {f"{name}.{setting}": value for setting, value in own.items()}
    asked = ["none", *chosen], settings
    sets = [inputs.graphs(), *map(inputs.named, also_on)]
    plan = partial(plan_on, sets, *asked, device=spec.device, store=services.store())
    command = compare_command(spec, *asked, also_on)
    return background.job(command, spec.data.fingerprint, plan)


def stages(chosen: Sequence[str]) -> list[str]:
    """The methods with settings among these, which may be combined ones."""
    names = dict.fromkeys(name for method in chosen for name in method.split("+"))
    return [name for name in names if METHODS[name].declared()]
