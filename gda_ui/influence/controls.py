"""The controls of the Influence page, and the scores that they stand for."""

from functools import lru_cache
from typing import Any

import streamlit as st

from gda_core.methods.embedding.base import OPTIMISTIC
from gda_core.runs.result import RunResult
from gda_core.studies.influence import HeadInfluence, InfluenceSettings
from gda_ui import current, state, widgets
from gda_ui.map import mixture

TABS = {"samples": "Samples", "check": "Check against refitting", "suspects": "Suspect labels"}
FURTHER = {"sample": "Your sample", "runs": "Several runs", "network": "Whole network"}
_ON = {"validation": "On validation", "test": "On the test part", "graph": "On one graph"}

scored = lru_cache(maxsize=32)(HeadInfluence)


def _settings(run: RunResult) -> InfluenceSettings:
    chosen = state.settings(InfluenceSettings())
    if isinstance(chosen.on, int) and chosen.on >= len(run.labels):  # Left from larger data.
        state.update({"on": None})
        return state.settings(InfluenceSettings())
    return chosen


def view() -> str:
    """The three tabs, and a menu of the further views."""
    chosen = state.get("influence") if state.get("influence") in TABS | FURTHER else "samples"
    st.segmented_control(
        "View",
        TABS,
        format_func=TABS.__getitem__,
        label_visibility="collapsed",
        **widgets.binding("influence", chosen if chosen in TABS else None),
    )
    return chosen


def further_views(run: RunResult, chosen: str) -> None:
    unsuited = {"sample": run.task.is_regression, "network": current.graphs_of(run).is_vectors}
    st.menu_button(
        FURTHER.get(chosen, "More"),
        [name for name in FURTHER if not unsuited.get(name)],
        format_func=FURTHER.__getitem__,
        type="secondary" if chosen in FURTHER else "tertiary",
        key="further-view",
        on_click=lambda: state.update({"influence": st.session_state["further-view"]}),
    )


def on_controls(run: RunResult) -> InfluenceSettings:
    """The choice of what is evaluated, for a horizontal container. Returns the settings."""
    settings = _settings(run)
    on = settings.on
    choices = {"validation": None, "test": "test", "graph": int(run.split.validation[0])}
    shown = on if isinstance(on, str) else "graph"
    st.selectbox(
        "Evaluate on",
        _ON,
        format_func=_ON.__getitem__,
        width=165,
        label_visibility="collapsed",
        **widgets.binding(
            "on-part", shown, on_change=lambda new: state.update({"on": choices[new]})
        ),
    )
    if isinstance(on, int):
        look: dict[str, Any] = {"width": 80, "label_visibility": "collapsed"}
        st.number_input("Graph number", 0, len(run.labels) - 1, **look, **widgets.binding("on", on))
    return settings


def mixture_menu(run: RunResult) -> None:
    """The Mixture page's controls."""
    with st.popover("Mixture", icon=":material/tune:"):
        with st.container(horizontal=True, vertical_alignment="bottom"):
            mixture.main_controls(run)
            mixture.redraw_button(run)
        mixture.more_controls(run)
        widgets.control(InfluenceSettings(), "damping", label="Damping of the scores")


def show_cautions(run: RunResult, settings: InfluenceSettings) -> None:
    if isinstance(on := settings.on, int):
        label, part = run.label_texts(run.real)[on], run.split.part_names(len(run.labels))[on]
        widgets.notices([f"Graph {on} is labelled {label}, and is in the {part} part."])
    elif on == "test":
        widgets.notices(["For viewing only: settings chosen on it spoil the test."], "visibility")
    if OPTIMISTIC in run.notices:
        text = "These samples were chosen on validation, so every validation result is optimistic."
        st.warning(text, icon=":material/warning:")
