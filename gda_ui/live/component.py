"""The Streamlit component around the live view."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import streamlit as st
from streamlit.components.v1 import declare_component

from gda_core.files import digest
from gda_core.plotting import live_view
from gda_core.plotting.animation import AnimatedFigure, Animation
from gda_core.plotting.description import Figure
from gda_ui import state
from gda_ui.live.exchange import Exchange, OnGesture
from gda_ui.live.selection import Selection, selection_in


def live(
    scene: Callable[[bool], Animation],
    *,
    key: str,
    on_gesture: OnGesture,
    height: int | None = None,
    view: str = "",
    **options: bool,
) -> tuple[Figure, Selection]:
    """Like `mount`, but a gesture runs only `on_gesture` and `scene`, and not the whole page.

    The page runs when the viewer pauses. Until then `scene` is given True, for a quick frame, which
    may be partial. The whole frame's figure is returned, with what is selected in it.
    """
    exchange, is_page_run = _exchange(key), True

    @st.fragment(key=f"live-{key}")
    def answer() -> Selection:
        if exchange.rerun and not is_page_run:
            st.rerun()
        if is_page_run or exchange.outdated:
            exchange.show(scene(not is_page_run))
        return _draw(key, on_gesture, height, view, options | {"fragment": True})

    exchange.rerun = False
    selection, is_page_run = answer(), False
    assert exchange.animation is not None
    return exchange.animation.frame.figure, selection


def show_first(key: str, changes: Mapping[str, Any]) -> None:
    """In a widget's callback: make choices, and run only that live view. The page runs later."""
    with state.quietly():
        state.update(changes)
    if not (exchange := _exchange(key)).client:
        st.rerun()
    exchange.outdated, exchange.rerun, exchange.unsettled = True, False, True
    st.rerun(f"live-{key}")


def play(
    animation: Animation,
    *,
    key: str,
    choice: str,
    on_gesture: OnGesture | None = None,
    height: int | None = 380,
    view: str = "",
    **options: bool,
) -> tuple[Figure, Selection]:
    """`live` for an animation that only its own slider or player changes.

    The position at which it rests is kept in `state` under the name `choice`. The figure there is
    returned, and its exports hold all of the frames.
    """

    def scene(quick: bool) -> Animation:
        if not (text := state.get(choice)).isdecimal():
            return animation
        return replace(animation, at=min(int(text[:6]), len(animation.frames) - 1))

    def handle(name: str, *values: Any) -> None:
        if name == "slide":
            state.update({choice: None if values[0] == animation.at else values[0]})
        elif on_gesture is not None:
            on_gesture(name, *values)

    options.setdefault("clicking", on_gesture is not None and options.get("selectable", False))
    figure, selection = live(scene, key=key, on_gesture=handle, height=height, view=view, **options)
    shown = scene(False)
    return AnimatedFigure.of(figure, lambda: shown), selection


def mount(
    animation: Animation,
    *,
    key: str,
    on_gesture: OnGesture,
    height: int | None,
    view: str,
    **options: bool,
) -> Selection:
    """Draw a live view, `height` pixels high or else as high as the style sheet's `--gda-fill`.

    The zoom, the legend's switches and the selection last while `view` stays the same, so let it
    name the coordinates: the run and the kind of map, say. The figure's element has the class
    `gda-figure` and the attributes `data-key`, `data-figure`, `data-theme` and `data-paints`.

    | Option | Effect |
    |---|---|
    | `selectable` | Points with ids can be clicked and lassoed |
    | `clicking` | A click is the gesture `("click", id)`, which the page keeps and marks itself |
    | `placing` | A click anywhere in the first panel is `("place", x, y)` |
    | `editable` | Outlines with ids report `select`, `move` (id, x, y) and `scale` (id, factor) |

    The animation's slider reports `("slide", position)`.
    """
    _exchange(key).show(animation)
    return _draw(key, on_gesture, height, view, options)


def _exchange(key: str) -> Exchange:
    exchange: Exchange = st.session_state.setdefault(f"exchange-{key}", Exchange())
    return exchange


def _draw(
    key: str, on_gesture: OnGesture, height: int | None, view: str, options: dict[str, bool]
) -> Selection:
    exchange = _exchange(key)
    widget = "plot-" + key.replace("_", "_.")  # Streamlit refuses "__" in a component's key.

    def received() -> None:
        # A message can arrive after a change of page, when the widget's state is gone.
        if message := (st.session_state.get(widget) or {}).get("message"):
            with state.quietly():
                exchange.receive(message, on_gesture)

    assert exchange.animation is not None
    figure, picked = exchange.animation.frame.figure, exchange.picked_in(view)
    data: dict[str, Any] = {"key": key, "name": figure.name, "title": figure.title}
    data["scripts"] = _scripts()
    data |= {"height": height, "view": view, "picked": picked, "options": options}
    sent = [data | exchange.answer()]  # Streamlit would search a bare dict for data frames.
    _component()(key=widget, data=sent, height="content", on_message_change=received)
    return selection_in(figure, picked)


@cache
def _component() -> Any:
    script = Path(__file__).with_name("mount.js").read_text("utf-8")
    # Plotly keeps its styles in the document's head, where a shadow root would not see them.
    return st.components.v2.component("gda_live", js=script, isolate_styles=False)


@cache
def _scripts() -> dict[str, str]:
    """Have Streamlit serve Plotly and the live view, as it serves any declared component's files.

    A browser keeps them, so their addresses change with their content.
    """

    def address(name: str, folder: Path) -> str:
        served = declare_component(name, path=folder).name
        parts = (st.get_option("server.baseUrlPath").strip("/"), "component", served)
        return f"/{'/'.join(filter(None, parts))}"

    plotly = address(f"plotly-{version('plotly')}", live_view.PLOTLY_SCRIPT.parent)
    folder = address(f"live-{digest(live_view.script(), live_view.style())[:12]}", live_view.FOLDER)
    return {"plotly": f"{plotly}/{live_view.PLOTLY_SCRIPT.name}", "folder": folder}
