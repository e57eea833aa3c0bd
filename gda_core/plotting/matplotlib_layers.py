"""How each kind of layer is drawn on Matplotlib's axes."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgba
from matplotlib.lines import Line2D
from matplotlib.patches import PathPatch
from matplotlib.path import Path

from gda_core.plotting.description import (
    Bars,
    Field,
    Key,
    Line,
    Note,
    Outlines,
    Panel,
    Points,
    Rule,
    Segments,
    floats,
)
from gda_core.plotting.palette import LIGHT

# Each marker, and the factor that makes it as large as Plotly's.
_MARKERS = {"circle": ("o", 1.0), "square": ("s", 0.95), "diamond": ("D", 0.92)}
_MARKERS |= {"triangle": ("^", 1.1), "cross": ("X", 1.2), "plus": ("P", 1.2), "star": ("*", 1.5)}
_MARKERS["tick"] = "|", 1.4


def draw_layers(axes: Axes, panel: Panel, scale: float, colours: ScalarMappable | None) -> None:
    """`scale` is the points per screen pixel; `colours` is the figure's continuous scale."""
    for order, layer in enumerate(panel.layers, start=3):
        colour = LIGHT.colour(layer.colour)
        style: dict[str, Any] = {"color": colour, "alpha": layer.opacity, "zorder": order}
        shade: dict[str, Any] = style | {"alpha": 0.16 * layer.opacity, "linewidth": 0}
        stroke: dict[str, Any] = style | {
            "linestyle": "--" if getattr(layer, "dashed", False) else "-"
        }
        match layer:
            case Points():
                _points(axes, layer, style, scale, colours)
            case Line():
                x, y = floats(layer.x), floats(layer.y)
                if layer.band is not None:
                    axes.fill_between(x, floats(layer.band[0]), floats(layer.band[1]), **shade)
                if layer.fill:
                    axes.fill_between(x, y, **shade).sticky_edges.y.append(0)
                marker = "o" if layer.markers or len(x) == 1 else ""
                axes.plot(x, y, marker=marker, ms=6 * scale, lw=layer.width * scale, **stroke)
            case Outlines() if len(layer.shapes):
                closed = [Path(np.vstack([one, one[:1]]), closed=True) for one in layer.shapes]
                path = Path.make_compound_path(*closed)
                patch = PathPatch(path, lw=layer.width * scale, ls=stroke["linestyle"])
                patch.set_facecolor(to_rgba(colour, layer.fill_opacity * layer.opacity))
                patch.set(edgecolor=to_rgba(colour, layer.opacity), zorder=order)
                axes.add_artist(patch)  # `add_patch` would measure it curve by curve.
                axes.update_datalim(path.vertices)
                for name, shape in zip(layer.names, layer.shapes, strict=False):
                    _tag(axes, name, shape[shape[:, 1].argmax()], colour, scale)
            case Segments() if len(layer.ends):
                strokes = LineCollection(list(layer.ends), lw=layer.width * scale, **stroke)
                strokes.set_capstyle("butt" if layer.dashed else "round")
                axes.add_collection(strokes)
            case Field() if colours is not None:
                cells = floats(layer.x), floats(layer.y), np.asarray(layer.scale.values)
                paint: dict[str, Any] = {"cmap": colours.cmap.with_extremes(bad="none")}
                paint |= {"norm": colours.norm, "alpha": layer.opacity, "zorder": 2}
                shading: Any = "gouraud" if layer.smooth else "nearest"
                axes.pcolormesh(*cells, shading=shading, rasterized=layer.smooth, **paint)
            case Bars():
                centres, starts, width = panel.bar_geometry()[layer]
                bar = axes.barh if layer.horizontal else axes.bar
                values = np.nan_to_num(floats(layer.values))
                for patch in bar(centres, values, width, starts, ec="w", lw=scale / 2, **style):
                    edges = patch.sticky_edges.x if layer.horizontal else patch.sticky_edges.y
                    edges[:] = [0]  # Only the foot of a stack holds the axis.
            case Rule() if np.isfinite(layer.at):
                rule = axes.axvline if layer.axis == "x" else axes.axhline
                rule(layer.at, lw=1.2 * scale, **stroke)
                if layer.axis == "x":
                    anchor = "top left" if layer.side == "right" else "top right"
                    _write(axes, layer.text, (layer.at, 1), anchor, style, "x")
                else:
                    _write(axes, layer.text, (1, layer.at), "bottom right", style, "y")
            case Note():
                corner = float("right" in layer.corner), float("top" in layer.corner)
                _write(axes, layer.text, corner, layer.corner, style)


def legend_handle(key: Key, font_size: float) -> Line2D:
    marker, factor = _MARKERS[key.symbol] if key.symbol else ("", 1.0)
    return Line2D(
        [],
        [],
        color=LIGHT.colour(key.colour),
        linestyle=(0, (2.5, 1.5)) if key.line == "dashed" else "-" if key.line else "",
        linewidth=font_size / 7,
        marker=marker,
        markersize=(0.45 if key.line else 0.62) * font_size * factor,
        markeredgewidth=0 if key.filled and key.symbol != "tick" else font_size / 10,
        fillstyle="full" if key.filled else "none",
    )


def _points(
    axes: Axes, layer: Points, style: dict[str, Any], scale: float, colours: ScalarMappable | None
) -> None:
    x, y, sizes = floats(layer.x), floats(layer.y), floats(layer.size) * scale
    if not len(x):
        return
    for at, ends, lines, cap in (
        (y, layer.x_interval, axes.hlines, "|"),
        (x, layer.y_interval, axes.vlines, "_"),
    ):
        if ends is not None:
            low, high = floats(ends[0]), floats(ends[1])
            lines(at, low, high, lw=1.8 * scale, **style)
            for end in (low, high):
                caps = (end, at) if cap == "|" else (at, end)
                axes.plot(*caps, ls="", marker=cap, ms=8 * scale, mew=1.8 * scale, **style)
    marker, factor = _MARKERS[layer.symbol]
    paint: Any = style["color"] if layer.tints is None else list(layer.tints)
    if layer.scale and colours:
        paint = colours.to_rgba(floats(layer.scale.values))
    lettered = layer.text is not None and layer.text_at == "instead"
    rim = 0.6 if sizes.max() >= 6 * scale else 0
    edges: dict[str, Any] = {"edgecolors": "white" if layer.filled else paint}
    edges["linewidths"] = (rim if layer.filled else 1.4) * scale
    axes.scatter(
        x,
        y,
        s=(sizes * factor) ** 2,
        marker=marker,
        facecolors="white" if lettered else paint if layer.filled else "none",
        alpha=1 if lettered else layer.opacity,
        zorder=style["zorder"],
        **{"linewidths": 1.4 * scale} if layer.symbol == "tick" else edges,
    )
    if layer.text is None:
        return
    gap = sizes.max() / 2 + 2
    offset, look = {
        "above": ((0, gap), {"ha": "center", "va": "bottom"}),
        "right": ((gap, 0), {"ha": "left", "va": "center"}),
        "instead": ((0, 0), {"ha": "center", "va": "center_baseline", "size": 0.85 * sizes.max()}),
    }[layer.text_at]
    look |= style if lettered else {"zorder": style["zorder"]}
    for text, across, up in zip(layer.text, x, y, strict=True):
        axes.annotate(text, (across, up), offset, textcoords="offset points", **look)


def _tag(axes: Axes, text: str, at: np.ndarray, colour: str, scale: float) -> None:
    box = {"boxstyle": "round,pad=0.25,rounding_size=0.6", "fc": "w", "ec": colour, "lw": scale}
    look: dict[str, Any] = {"color": colour, "weight": "bold", "size": 10 * scale, "zorder": 1000}
    tag = axes.annotate(text, (at[0], at[1]), ha="center", va="center", bbox=box, **look)
    tag.set_in_layout(False)


def _write(
    axes: Axes,
    text: str,
    at: tuple[float, float],
    anchor: str,
    style: dict[str, Any],
    in_data: str = "",
) -> None:
    """Write beside `at`, which is in fractions of the panel except along the axis `in_data`."""
    up, side = anchor.split()
    offset = 3 if side == "left" else -3, 2 if up == "bottom" else -2
    across, along = ("data" if name == in_data else "axes fraction" for name in "xy")
    look: dict[str, Any] = style | {"ha": side, "va": up, "textcoords": "offset points"}
    axes.annotate(text, at, offset, xycoords=(across, along), **look)
