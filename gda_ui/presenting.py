"""The foot of the sidebar: the presentation switch, and the link to the current view."""

from functools import cache
from pathlib import Path
from typing import Any

import streamlit as st

from gda_ui import state

_ASSETS = Path(__file__).with_name("assets")


def on() -> bool:
    return state.get(state.PRESENT) in ("1", "true")


def apply() -> None:
    """Large type, a narrow sidebar, and none of the menus and downloads."""
    if on():
        st.html(_ASSETS / "present.css")


def controls() -> None:
    def switch() -> None:
        state.update({state.PRESENT: 1 if st.session_state["present"] else None})

    st.session_state["present"] = on()
    with st.container(gap="xsmall", key="sidebar-foot"):
        st.toggle("Present", key="present", on_change=switch)
        _copy_link()(key="copy-link")


@cache
def _copy_link() -> Any:
    script = (_ASSETS / "copy_link.js").read_text("utf-8")
    return st.components.v2.component("gda_copy_link", js=script, isolate_styles=False)
