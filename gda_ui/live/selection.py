"""What the viewer has picked in a figure, from what the browser reports."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from skimage.measure import points_in_poly

from gda_core.plotting.description import Figure, Key, Panel, Points, floats

Ranges = dict[tuple[int, str], tuple[float, float]]


@dataclass(frozen=True)
class Selection:
    """What the user picked, as the layers' ids. A click ends a lasso, and a lasso a click."""

    clicked: int | None = None
    lassoed: tuple[int, ...] = ()
    hidden: tuple[Key, ...] = ()
    """The legend entries that are switched off."""
    zoom: Ranges = field(default_factory=dict, compare=False)


def selection_in(figure: Figure, picked: Mapping[str, Any]) -> Selection:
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
