"""The plot component. Unlike `st.plotly_chart`, it keeps the zoom when the figure changes."""

import json
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field
from functools import cache, lru_cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import streamlit as st
from skimage.measure import points_in_poly
from streamlit.components.v1 import declare_component

from gda_core.plotting.animation import Animation
from gda_core.plotting.description import Figure, Key, Panel, Points, floats
from gda_core.plotting.plotly_renderer import PLOTLY_SCRIPT, VIEW_SCRIPTS, VIEW_STYLE, to_json
from gda_ui import state

Ranges = dict[tuple[int, str], tuple[float, float]]


@dataclass(frozen=True)
class Selection:
    """What the user picked, as the layers' ids. A click ends a lasso, and a lasso a click."""

    clicked: int | None = None
    lassoed: tuple[int, ...] = ()
    hidden: tuple[Key, ...] = ()
    """The legend entries that are switched off."""
    zoom: Ranges = field(default_factory=dict, compare=False)


@dataclass(frozen=True)
class Dial:
    """A slider that the figure's gliding layers follow in the browser, by frames sent ahead."""

    slider: str
    """The widget's key."""
    value: int
    """The one that the figure shows."""
    family: str
    """Names the frames, so it must cover all else that they depend on."""


def plot(
    figure: Figure,
    *,
    key: str,
    height: int | None = 380,
    selectable: bool = False,
    view: str = "",
    on_place: Callable[[float, float], object] | None = None,
    on_click: Callable[[int], object] | None = None,
    dial: Dial | None = None,
) -> Selection:
    """Draw a figure, `height` pixels high with its legend, and return what is selected in it.

    The zoom, the legend's switches and the selection last while `view` stays the same, so let it
    name the coordinates: the run and the kind of map, say. The element has the class `gda-figure`
    and the attributes `data-key`, `data-figure`, `data-theme` and `data-paints`.

    Without a height it takes the style sheet's `--gda-fill`. `on_place` is given the coordinates
    of a click anywhere in the first panel. `on_click` is given the id of a clicked point, which
    the page must then keep and mark itself. A narrow figure stacks its panels, and grows.
    """

    def placed() -> None:
        if on_place is not None:
            on_place(*st.session_state[_state_key(key)]["placed"])

    def clicked() -> None:
        if on_click is not None:
            on_click(int(st.session_state[_state_key(key)]["clicked"]))

    data = {"json": to_json(figure), "selectable": selectable, "dial": dial and asdict(dial)}
    data |= {"placing": on_place is not None, "clicking": on_click is not None}
    callbacks = {"on_placed_change": placed, "on_clicked_change": clicked}
    return _mount(figure, key, height, view, data, **callbacks)


def play(
    animation: Animation, *, key: str, choice: str, height: int | None = 380, view: str = ""
) -> tuple[Figure, Selection]:
    """Like `plot`, with a player. It runs in the browser, so no frame waits for the server.

    The frame on which it rests is returned, and is kept in `state` under the name `choice`.
    """

    def rested() -> None:
        state.update({choice: st.session_state[_state_key(key)]["frame"] or None})

    text = state.get(choice)
    at = min(int(text[:6]), len(animation.frames) - 1) if text.isdecimal() else 0
    figure, data = animation.frames[at].figure, {"animation": _frames(animation), "frame": at}
    return figure, _mount(figure, key, height, view, data, on_frame_change=rested)


def _state_key(key: str) -> str:
    return "plot-" + key.replace("_", "_.")  # Streamlit refuses "__" in a component's key.


@lru_cache(maxsize=32)
def _frames(animation: Animation) -> str:
    frames = [
        {"json": to_json(f.figure), "title": f.title, "detail": f.detail, "seconds": f.seconds}
        for f in animation.frames
    ]
    return json.dumps({"frames": frames, "diagram": animation.diagram, "glides": animation.glides})


def _mount(
    figure: Figure,
    key: str,
    height: int | None,
    view: str,
    data: Mapping[str, Any],
    **callbacks: Callable[[], None],
) -> Selection:
    state_key = _state_key(key)
    picked = (st.session_state.get(state_key) or {}).get("picked") or {}
    if picked.get("view") != view:
        picked = {"clicked": None, "lassoed": [], "hidden": []}
    about = {"key": key, "name": figure.name, "title": figure.title, "script": _script_address()}
    _component()(
        key=state_key,
        data={**about, **data, "height": height, "view": view, "picked": picked},
        height="content",
        on_picked_change=lambda: None,
        **callbacks,
    )
    hidden = tuple(entry for entry in figure.legend() if repr(entry) in picked["hidden"])
    # A point that was picked may be gone by now, as a sample is when fewer are drawn.
    panels = [_points(panel) for panel in figure.without(hidden).panels]
    shown = {point for ids, _ in panels for point in ids.tolist()}
    clicked = picked["clicked"] if picked["clicked"] in shown else None
    lassoed = shown.intersection(picked["lassoed"])
    if (lasso := picked.get("lasso")) and lasso["panel"] < len(panels):
        ids, places = panels[lasso["panel"]]
        lassoed = set(
            ids[points_in_poly(places, np.column_stack([lasso["x"], lasso["y"]]))].tolist()
        )
    zoom = _ranges(figure, picked.get("ranges", {}))
    return Selection(clicked, tuple(sorted(lassoed)), hidden, zoom)


def _points(panel: Panel) -> tuple[np.ndarray, np.ndarray]:
    """The ids of the points that can be picked, and their places."""
    rows = [
        np.column_stack([floats(layer.ids), floats(layer.x), floats(layer.y)])
        for layer in panel.layers
        if isinstance(layer, Points) and layer.ids is not None
    ]
    table = np.vstack([np.empty((0, 3)), *rows])
    return table[:, 0].astype(np.int64), table[:, 1:]


def _ranges(figure: Figure, reported: Mapping[str, list[float]]) -> Ranges:
    """Plotly's ranges, which may run backwards or be logarithms, in the data's units."""
    found: Ranges = {}
    for number, panel in enumerate(figure.panels):
        for name in "xy":
            if ends := reported.get(f"{name}axis{number + 1 if number else ''}"):
                log = getattr(panel, name).ticks == "log"
                low, high = sorted(10.0 ** np.clip(ends, -300, 300) if log else ends)
                found[number, name] = float(low), float(high)
    return found


@cache
def _component() -> Any:
    scripts = (*VIEW_SCRIPTS, *map(Path(__file__).with_name, ("player.js", "glide.js", "plot.js")))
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
