"""The controls of the Influence page, and the scores that they stand for."""

from functools import lru_cache
from typing import Any

import streamlit as st

from gda_core.methods.embedding.base import OPTIMISTIC
from gda_core.methods.registry import DENSITIES
from gda_core.runs.result import RunResult
from gda_core.studies.influence import HeadInfluence, InfluenceSettings
from gda_ui import state, widgets
from gda_ui.map import mixture

_ON = {"validation": "Validation", "test": "Test", "graph": "Graph"}

scored = lru_cache(maxsize=32)(HeadInfluence)


def _settings(run: RunResult) -> InfluenceSettings:
    chosen = state.settings(InfluenceSettings())
    if isinstance(chosen.on, int) and chosen.on >= len(run.labels):  # Left from larger data.
        state.update({"on": None})
        return state.settings(InfluenceSettings())
    return chosen


def on_controls(run: RunResult) -> InfluenceSettings:
    """The choice of what is evaluated. Returns the settings in force."""
    settings = _settings(run)
    on = settings.on
    choices = {"validation": None, "test": "test", "graph": int(run.split.validation[0])}
    st.segmented_control(
        "Evaluate on",
        list(_ON),
        format_func=_ON.__getitem__,
        required=True,
        width="stretch",
        help="Whose loss counts: that of a part of the data, or of one graph.",
        **_second_control("on", on if isinstance(on, str) else "graph", choices),
    )
    if isinstance(on, int):
        last, label = len(run.labels) - 1, widgets.escaped(run.label_texts(run.real)[on])
        part = run.split.part_names(last + 1)[on]
        st.number_input("Graph number", 0, last, **widgets.binding("on", on))
        st.caption(f"Labelled {label}, {part} part.")
    elif on == "test":
        st.caption(":material/visibility: For viewing only: settings chosen on it spoil the test.")
    return settings


def mixture_controls(run: RunResult) -> None:
    """The Mixture page's controls, with the density and the share kept brought into view."""
    method = mixture.method(run)
    st.selectbox(
        "Samples from",
        list(DENSITIES),
        format_func=lambda name: DENSITIES[name].title,
        **_second_control("density", method.name),
    )
    mixture.main_controls(run)
    keep = method.declared()["keep"]
    st.slider(
        "Keep the most helpful",
        keep.low,
        keep.high,
        step=0.05,
        format="percent",
        help=keep.help,
        **_second_control("keep", method.keep),
    )
    with st.container(horizontal=True, gap="xsmall"):
        mixture.redraw_button(run)
        with st.popover("More", icon=":material/tune:"):
            mixture.more_controls(run)
            widgets.control(InfluenceSettings(), "damping", label="Damping of the scores")


def show_optimism(run: RunResult) -> None:
    if OPTIMISTIC in run.notices:
        text = "These samples were chosen on validation, so every validation result is optimistic."
        st.warning(text, icon=":material/warning:")


def _second_control(name: str, shown: Any, choices: dict[str, Any] | None = None) -> dict[str, Any]:
    """Like `widgets.binding`, for a choice that another widget on the page is bound to as well."""
    binding = widgets.binding(f"{name}-again", shown)

    def change() -> None:
        value = st.session_state[binding["key"]]
        state.update({name: choices[value] if choices else value})

    return binding | {"on_change": change}
