"""The controls that give a setting several values: to vary it, or to tune it."""

from collections.abc import Sequence
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from gda_core.data.splits import SplitSettings
from gda_core.methods.registry import METHODS
from gda_core.models.network import Architecture
from gda_core.settings import Setting, as_text
from gda_core.studies.compare import LABEL_SHARES, TRAINING_SEARCH
from gda_core.training.context import TrainingSettings
from gda_ui import state, widgets

_SUGGESTED: dict[str, Sequence[Any]] = {"label_share": LABEL_SHARES, **TRAINING_SEARCH}


def varied(stages: Sequence[str], values_place: DeltaGenerator) -> dict[str, str]:
    """The setting of a sensitivity curve, with its values."""
    offered = {"label_share": ("Share of labels", SplitSettings.declared()["label_share"])}
    offered |= _settings(stages)
    titles = {"": "Nothing"} | {key: title for key, (title, _) in offered.items()}
    help = "Repeat the comparison at several values of one setting, and draw the curve."
    if not (key := widgets.choice("Vary", "compare.vary", titles, "", help=help)):
        return {}
    with values_place:
        return {key: _values("vary", key, *offered[key])}


def searched(stages: Sequence[str]) -> dict[str, str]:
    """The settings to tune, each with its values."""
    offered = _settings(stages)
    keys = widgets.choices(
        "Tune over your own values",
        "compare.search",
        {key: title for key, (title, _) in offered.items()},
        (),
        placeholder="Choose settings",
        help="Only these are tuned, on each fold's validation graphs. With 0 trials, every "
        "combination is tried.",
    )
    return {key: _values("search", key, *offered[key]) for key in keys}


def _settings(stages: Sequence[str]) -> dict[str, tuple[str, Setting]]:
    """Those of the chosen methods, and then of the backbone and the training, with titles."""
    offered = {
        f"{name}.{setting.name}": (f"{METHODS[name].title}: {setting.label}", setting)
        for name in stages
        for setting in sorted(METHODS[name].declared().values(), key=lambda one: one.advanced)
    }
    shared = {**Architecture.declared(), **TrainingSettings.declared()}
    return offered | {name: (one.label, one) for name, one in shared.items() if name != "backbone"}


def _values(purpose: str, key: str, title: str, setting: Setting) -> str:
    """Each setting keeps its own text, so that none inherits another's values."""
    name, suggested = f"{purpose}.{key}", as_text(_suggested(setting))
    text = state.get(name) or suggested
    kept = widgets.binding(name, text, lambda new: None if new.strip() in ("", suggested) else new)
    st.text_input(widgets.escaped(f"{title}, with commas"), **kept)
    return text


def _suggested(setting: Setting) -> Sequence[Any]:
    default = setting.default
    if declared := _SUGGESTED.get(setting.name) or setting.search or setting.choices:
        return declared
    if isinstance(default, bool):
        return False, True
    if not isinstance(default, int | float):
        return (default,)
    around = (default / 2, default, default * 2) if default else (0, 0.25, 0.5, 1)
    low, high = setting.low or min(around), setting.high or max(around)
    return sorted({type(default)(min(max(value, low), high)) for value in around})
