"""The plot component. Unlike `st.plotly_chart`, it keeps the zoom when the figure changes."""

from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import streamlit as st
from streamlit.components.v1 import declare_component

from gda_core.figures.description import Figure, Key, Points
from gda_core.figures.plotly_renderer import PLOTLY_SCRIPT, VIEW_SCRIPT, VIEW_STYLE, to_json


@dataclass(frozen=True)
class Selection:
    """What the user picked, as the layers' ids. A click ends a lasso, and a lasso a click."""

    clicked: int | None = None
    lassoed: tuple[int, ...] = ()
    hidden: tuple[Key, ...] = ()
    """The legend entries that are switched off."""


def plot(
    figure: Figure, *, key: str, height: int = 380, selectable: bool = False, view: str = ""
) -> Selection:
    """Draw a figure, `height` pixels high with its legend, and return what is selected in it.

    The zoom, the legend's switches and the selection last while `view` stays the same, so let it
    name the coordinates: the run and the kind of map, say. The element has the class `gda-figure`
    and the attributes `data-key`, `data-figure`, `data-theme` and `data-paints`.
    """
    state_key = "plot-" + key.replace("_", "_.")  # Streamlit refuses "__" in a component's key.
    picked = (st.session_state.get(state_key) or {}).get("picked") or {}
    if picked.get("view") != view:
        picked = {"clicked": None, "lassoed": [], "hidden": []}
    data = {"key": key, "name": figure.name, "title": figure.title, "json": to_json(figure)}
    _component()(
        key=state_key,
        data=data
        | {"height": height, "selectable": selectable, "view": view, "picked": picked}
        | {"script": _script_address()},
        height=height,
        on_picked_change=lambda: None,
    )
    hidden = tuple(entry for entry in figure.legend() if repr(entry) in picked["hidden"])
    # A point that was picked may be gone by now, as a sample is when fewer are drawn.
    shown = {
        int(point)
        for layer in figure.without(hidden).layers()
        if isinstance(layer, Points) and layer.ids is not None
        for point in np.ravel(layer.ids)
    }
    clicked = picked["clicked"] if picked["clicked"] in shown else None
    return Selection(clicked, tuple(sorted(shown.intersection(picked["lassoed"]))), hidden)


@cache
def _component() -> Any:
    scripts = (VIEW_SCRIPT, Path(__file__).with_suffix(".js"))
    return st.components.v2.component(
        "gda_plot",
        js="\n".join(script.read_text("utf-8") for script in scripts),
        css=VIEW_STYLE.read_text("utf-8"),
        isolate_styles=False,  # Plotly keeps its styles in the document's head.
    )


def _script_address() -> str:
    """Have Streamlit serve Plotly's own folder, as it serves any declared component's files."""
    folder = declare_component("plotly", path=PLOTLY_SCRIPT.parent)
    parts = (st.get_option("server.baseUrlPath").strip("/"), "component", folder.name)
    return f"/{'/'.join(filter(None, parts))}/{PLOTLY_SCRIPT.name}?v={_plotly_version()}"


@cache
def _plotly_version() -> str:
    return version("plotly")
