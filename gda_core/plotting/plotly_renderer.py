"""Figures as JSON for `browser/figure.js`, which draws them in the app and in exported pages.

Colours are written like `{ink}`, with an optional hexadecimal opacity after them, and are filled
in by the browser, so that the theme can change without the server.
"""

import base64
import html
import json
import textwrap
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gda_core.plotting.description import (
    Axis,
    Bars,
    Field,
    Figure,
    Layer,
    Line,
    Note,
    Outlines,
    Panel,
    Points,
    Rule,
    Segments,
    floats,
)
from gda_core.plotting.palette import DARK, LIGHT, Colour

Json = dict[str, Any]

THEMES = {"light": asdict(LIGHT), "dark": asdict(DARK)}

_SYMBOLS = {"triangle": "triangle-up", "cross": "x", "plus": "cross", "tick": "line-ns"}
_TICK_LETTERS = 24
_TEXT_AT = {"above": "top center", "right": "middle right", "instead": "middle center"}


def to_json(figure: Figure, font_size: float = 13) -> str:
    """The figure as JSON that is safe inside a `<script>` element."""
    legend = {key: number for number, key in enumerate(figure.legend())}
    layout: Json = {"annotations": [], "shapes": [], "barmode": "overlay"}
    traces = []
    for number, panel in enumerate(figure.panels):
        suffix = str(number + 1) if number else ""
        x, y = f"x{suffix}", f"y{suffix}"
        layout[f"xaxis{suffix}"] = _axis(figure, number, "x") | {"anchor": y}
        layout[f"yaxis{suffix}"] = _axis(figure, number, "y") | {"anchor": x}
        if panel.equal_aspect and not (number and figure.linked == "xy"):
            layout[f"yaxis{suffix}"]["scaleanchor"] = x
        for layer in panel.layers:
            if isinstance(layer, Rule | Note):
                _annotate(layout, layer, panel, x, y)
            shared: Json = {"xaxis": x, "yaxis": y, "opacity": layer.opacity, "hoverinfo": "skip"}
            shared["meta"] = {"keys": [legend[key] for key in layer.legend()]} | _motion(layer)
            traces += [shared | trace for trace in _traces(layer, panel)]
        traces.append({"xaxis": x, "yaxis": y, "meta": {"keys": []}})  # Keeps an empty panel.
    if bar := figure.colour_bar():
        scale, low, high = bar
        title = {"text": _text(scale.title), "side": "right"}
        layout["coloraxis"] = {
            "cmin": low,
            "cmax": high,
            "showscale": scale.bar,
            "colorscale": "diverging" if scale.diverging else "sequential",
            "colorbar": {"title": title, "thickness": 10, "len": 0.75, "outlinewidth": 0},
        }
    spec = {
        "traces": traces,
        "layout": layout,
        "panels": [_room(panel) for panel in figure.panels],
        "grid": figure.grid,
        "shares": {"widths": list(figure.widths), "heights": list(figure.heights)},
        "legend": [asdict(k) | {"colour": _colour(k.colour), "id": repr(k)} for k in legend],
        "legendTitle": figure.legend_title,
        "themes": THEMES,
        "fontSize": font_size,
    }
    text = json.dumps(spec, separators=(",", ":"), default=lambda value: value.tolist())
    return text.replace("<", "\\u003c")


def _motion(layer: Layer) -> Json:
    """What the live view needs to move a layer, and to tag and drag its outlines."""
    if isinstance(layer, Outlines) and layer.names:
        given = {"names": layer.names, "titles": layer.titles, "ids": layer.ids}
        return {name: list(values) for name, values in given.items() if values} | {"glides": True}
    if isinstance(layer, Points) and layer.follows is not None and layer.glides:
        return {"follows": np.asarray(layer.follows), "glides": True}
    return {"glides": True} if layer.glides else {}


def _traces(layer: Layer, panel: Panel) -> list[Json]:
    colour = _colour(layer.colour)
    match layer:
        case Points():
            return [_points(layer, panel)]
        case Line():
            x, y = floats(layer.x), floats(layer.y)
            line = _stroke(np.column_stack([x, y]), layer) | _hover(layer.hover, panel)
            if layer.markers or len(x) == 1:
                line |= {"mode": "lines+markers", "marker": {"size": 7, "color": colour}}
            if layer.fill:
                line |= {"fill": "tozeroy", "fillcolor": _colour(layer.colour, 0.16)}
            if layer.band is None:
                return [line]
            low, high = (np.column_stack([x, floats(edge)]) for edge in layer.band)
            known = np.flatnonzero(np.isfinite(low + high).all(axis=1))
            runs = np.split(known, np.flatnonzero(np.diff(known) > 1) + 1)
            band = _shapes([np.vstack([low[run], high[run][::-1]]) for run in runs])
            fill = {"fill": "toself", "fillcolor": _colour(layer.colour, 0.16)}
            return [_stroke(band, layer) | fill | {"line": {"width": 0}}, line]
        case Outlines():
            fill = {"fill": "toself", "fillcolor": _colour(layer.colour, layer.fill_opacity)}
            return [_stroke(_shapes(layer.shapes), layer) | fill]
        case Segments():
            ends = np.reshape(layer.ends, (-1, 2, 2))
            broken = np.concatenate([ends, np.full((len(ends), 1, 2), np.nan)], axis=1)
            return [_stroke(broken.reshape(-1, 2), layer)]
        case Field():
            rows = [_array(row) for row in np.asarray(layer.scale.values)]
            cells = {"type": "heatmap", "x": _array(layer.x), "y": _array(layer.y), "z": rows}
            return [cells | {"coloraxis": "coloraxis", "zsmooth": layer.smooth and "fast"}]
        case Bars():
            centres, starts, width = panel.bar_geometry()[layer]
            along, across = "yx" if layer.horizontal else "xy"
            bars: Json = {"type": "bar", "orientation": "h" if layer.horizontal else "v"}
            bars |= {along: _array(centres), across: _array(layer.values), "width": width}
            bars |= {"base": starts.tolist()}
            bars["marker"] = {"color": colour, "line": {"color": "{paper}", "width": 0.5}}
            values = [f"{layer.label}\n{value:g}".strip() for value in floats(layer.values)]
            return [bars | _hover(values if layer.hover is None else layer.hover, panel)]
    return []


def _points(layer: Points, panel: Panel) -> Json:
    colour = _colour(layer.colour)
    filled = layer.filled and layer.symbol != "tick"
    symbol = _SYMBOLS.get(layer.symbol, layer.symbol) + ("" if filled else "-open")
    size = _array(layer.size) if np.ndim(layer.size) else floats(layer.size)[0]
    rim = 0.6 if floats(layer.size).max(initial=0) >= 6 else 0
    marker: Json = {"symbol": symbol, "size": size, "color": colour, "opacity": layer.opacity}
    marker["line"] = {"color": "{paper}", "width": rim} if filled else {"width": 1.4}
    if layer.tints is not None:
        marker["color"] = list(layer.tints)
    if layer.scale:
        marker |= {"color": _array(layer.scale.values), "coloraxis": "coloraxis"}
    trace: Json = {"x": _array(layer.x), "y": _array(layer.y), "mode": "markers", "opacity": 1}
    trace |= {"marker": marker} | _hover(layer.hover, panel)
    if layer.ids is not None:
        trace["customdata"] = np.asarray(layer.ids, dtype=np.int64).tolist()
        if trace["hoverinfo"] == "skip":
            trace["hoverinfo"] = "none"  # Unlike "skip", this lets clicks through.
    if layer.text is not None:
        trace |= {"mode": "markers+text", "text": [_text(text) for text in layer.text]}
        trace |= {"textposition": _TEXT_AT[layer.text_at], "cliponaxis": False}
        if layer.text_at == "instead":
            marker |= {"color": "{paper}", "opacity": 1}
            trace["textfont"] = {"color": colour, "size": 0.85 * floats(layer.size).max(initial=2)}
    for name, at, ends in (("x", layer.x, layer.x_interval), ("y", layer.y, layer.y_interval)):
        if ends is not None:
            below, above = floats(at) - floats(ends[0]), floats(ends[1]) - floats(at)
            trace[f"error_{name}"] = {"array": _array(above), "arrayminus": _array(below)}
            trace[f"error_{name}"] |= {"color": colour, "thickness": 1.8, "width": 4}
    return trace


def _stroke(corners: np.ndarray, layer: Line | Outlines | Segments) -> Json:
    line = {"color": _colour(layer.colour), "width": layer.width, "simplify": False}
    line["dash"] = "5px,4px" if layer.dashed else "solid"
    return {"x": _array(corners[:, 0]), "y": _array(corners[:, 1]), "mode": "lines", "line": line}


def _shapes(shapes: Sequence[np.ndarray] | np.ndarray) -> np.ndarray:
    """Closed shapes as one list of corners, with a gap after each."""
    gap = np.full((1, 2), np.nan)
    return np.vstack([gap[:0], *(part for shape in shapes for part in (shape, shape[:1], gap))])


def _hover(texts: Sequence[str] | None, panel: Panel) -> Json:
    if texts is None:
        return {"hoverinfo": "skip" if panel.bare else "x+y"}
    return {"hoverinfo": "text", "hovertext": [_text(text) for text in texts]}


def _annotate(layout: Json, layer: Rule | Note, panel: Panel, x: str, y: str) -> None:
    colour = _colour(layer.colour)
    note: Json = {"text": _text(layer.text), "font": {"color": colour}, "showarrow": False}
    note |= {"xref": f"{x} domain", "yref": f"{y} domain", "borderpad": 4}
    if isinstance(layer, Note):
        up, side = layer.corner.split()
        note |= {"x": int(side == "right"), "y": int(up == "top"), "xanchor": side, "yanchor": up}
    else:
        name, axis, ref = ("x", panel.x, x) if layer.axis == "x" else ("y", panel.y, y)
        if not np.isfinite(layer.at) or (axis.ticks == "log" and layer.at <= 0):
            return
        line = {"color": colour, "width": 1.2, "dash": "5px,4px" if layer.dashed else "solid"}
        rule = {"type": "line", "line": line, "xref": note["xref"], "yref": note["yref"]}
        rule |= {"x0": 0, "x1": 1, "y0": 0, "y1": 1, "opacity": layer.opacity}
        rule |= {f"{name}ref": ref, f"{name}0": layer.at, f"{name}1": layer.at}
        layout["shapes"].append(rule)
        beside = "left" if layer.side == "right" else "right"
        anchors = (beside, "top") if name == "x" else ("right", "bottom")
        note |= {"x": 1, "y": 1, "xanchor": anchors[0], "yanchor": anchors[1], f"{name}ref": ref}
        note[name] = np.log10(layer.at) if axis.ticks == "log" else layer.at
    if layer.text:
        layout["annotations"].append(note)


def _axis(figure: Figure, number: int, name: str) -> Json:
    axis: Axis = getattr(figure.panels[number], name)
    ticked = axis.ticks != "hidden"
    found: Json = {
        "type": "log" if axis.ticks == "log" else "linear",
        "title": {"text": _text(axis.label), "standoff": 12},
        "visible": not figure.panels[number].bare,
        "showticklabels": ticked,
        "ticks": "",
        "showgrid": ticked and not len(axis.categories),
        "gridcolor": "{grid}",
        "showline": True,
        "linecolor": "{faint}",
        "zeroline": False,
        "automargin": True,
        "ticklabelstandoff": 4,
        "tickfont": {"color": "{neutral}"},
        "exponentformat": "power",
        "minexponent": 4,
        "hoverformat": ".4~g",
    }
    if axis.ticks == "log":
        found |= {"tickformat": "~g", "minorloglabels": "complete"}
        low, high = figure.extent(number, name)
        if 100 * low <= high <= 1e6 * low:
            found["dtick"] = 1  # Powers of ten only.
    if axis.ticks == "percent":
        found |= {"tickformat": ".4~p", "hoverformat": ".1%"}
    if axis.ticks == "integer":
        found |= {"hoverformat": "d", "tickformat": ",~f"}
        low, high = figure.extent(number, name)
        if high - low < 12:  # Over a longer span, Plotly's own ticks are whole.
            found["dtick"] = 1 if high - low < 7 else 2
    if len(axis.categories):
        found |= {"tickvals": list(range(len(axis.categories))), "tickfont": {"color": "{ink}"}}
        found["ticktext"] = [_text(textwrap.fill(one, _TICK_LETTERS)) for one in axis.categories]
    if axis.marks is not None:
        found |= {"tickvals": list(axis.marks), "ticktext": [*map(_text, axis.marks.values())]}
    if (limits := axis.limits) is not None:
        ends = np.log10(limits).tolist() if axis.ticks == "log" else list(limits)
        found["range"] = ends[::-1] if name == "y" and len(axis.categories) else ends
    if number and name in figure.linked:
        found["matches"] = name
    return found


def _room(panel: Panel) -> Json:
    """What the browser needs to place a panel. `left` and `high` are in units of the font size."""
    longest = min(max(map(len, panel.y.categories), default=4), _TICK_LETTERS)
    left = 1.5 + 2 * bool(panel.y.label) + 0.55 * longest * (panel.y.ticks != "hidden")
    lines = max((len(textwrap.wrap(one, _TICK_LETTERS)) for one in panel.y.categories), default=0)
    high = len(panel.y.categories) * (0.6 + 1.3 * lines)
    room = {"title": _text(panel.title), "bare": panel.bare, "left": left, "high": high}
    return room | {"brush": panel.brush}


def _array(values: ArrayLike) -> Json:
    array = floats(values)
    known = array[~np.isnan(array)]
    size = np.abs(known).max(initial=0)
    short = 1e-30 < size < 1e30 and np.ptp(known) > 1e-2 * size
    data = array.astype("<f4" if short else "<f8").tobytes()
    return {"floats": base64.b64encode(data).decode(), "bits": 32 if short else 64}


def _colour(colour: Colour, opacity: float = 1.0) -> str:
    solid = f"{{{colour}}}" if isinstance(colour, str) else LIGHT.colour(colour)
    return solid if opacity == 1 else f"{solid}{round(255 * opacity):02x}"


def _text(text: str) -> str:
    return html.escape(str(text), quote=False).replace("\n", "<br>")
