"""A single figure in the live view. Unlike `st.plotly_chart`, it keeps its zoom through changes."""

from collections.abc import Callable
from typing import Any

from gda_core.plotting.animation import Animation, Frame
from gda_core.plotting.description import Figure
from gda_ui.live import Selection as Selection
from gda_ui.live import mount


def plot(
    figure: Figure,
    *,
    key: str,
    height: int | None = 380,
    selectable: bool = False,
    view: str = "",
    on_place: Callable[[float, float], object] | None = None,
    on_click: Callable[[int], object] | None = None,
) -> Selection:
    """Draw a figure, `height` pixels high with its legend, and return what is selected in it.

    `on_place` is given the coordinates of a click anywhere in the first panel. `on_click` is given
    the id of a clicked point, which the page must then keep and mark itself. A narrow figure stacks
    its panels, and grows. See `mount` for the rest.
    """

    def on_gesture(name: str, *values: Any) -> None:
        if name == "place" and on_place is not None:
            on_place(*values)
        elif name == "click" and on_click is not None:
            on_click(int(values[0]))

    return mount(
        Animation([Frame(figure)]),
        key=key,
        on_gesture=on_gesture,
        height=height,
        view=view,
        selectable=selectable,
        placing=on_place is not None,
        clicking=on_click is not None,
    )
