"""What a figure shows, as plain data that both renderers draw.

    Figure("training", "Training", "Lower is better.", panels=[
        Panel([Line(epochs, loss, colour="accent", label="Train")], x=Axis("Epoch", "integer")),
    ], table=history)

All text is literal: no markup is interpreted, and a newline breaks the line. Sizes and widths
are screen pixels; exports scale them. Layers are drawn in order, so the last one is on top.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from gda_core.plotting.palette import Colour

Symbol = Literal["circle", "square", "diamond", "triangle", "cross", "plus", "star", "tick"]
Corner = Literal["top left", "top right", "bottom left", "bottom right"]


@dataclass(frozen=True)
class Key:
    """One entry of the legend. Equal keys are one entry, across layers and panels."""

    label: str
    colour: Colour = "neutral"
    symbol: Symbol | None = "circle"
    """None for a line without markers."""
    filled: bool = True
    line: Literal["solid", "dashed"] | None = None

    def __post_init__(self) -> None:
        """NumPy's strings and integers must give the same key, and the same `repr`."""
        object.__setattr__(self, "label", str(self.label))
        if isinstance(self.colour, np.integer):
            object.__setattr__(self, "colour", int(self.colour))


@dataclass(frozen=True, eq=False)
class Scale:
    """Colours points by value. The scales of a figure share one range and one colour bar."""

    values: ArrayLike
    title: str = ""
    diverging: bool = False
    """Centred on zero, from the colour `bad` below it to `good` above it."""
    limits: tuple[float, float] | None = None
    """Values beyond these get the end colours. By default, the range of the values."""
    bar: bool = True
    """Without a colour bar, the caption must say what the colours mean."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Layer:
    """What all layers have."""

    colour: Colour = "accent"
    opacity: float = 1.0
    label: str = ""
    """Puts the layer in the legend, under a key that looks like it."""
    keys: Sequence[Key] = ()
    """Further legend entries that the layer belongs to; clicking any of them hides it.

    With `keys=(Key("mutagenic", 1), Key("Test", symbol="diamond"))` on each layer of a map, the
    legend lists all the first keys, the classes, and then all the second ones.
    """
    glides: bool = False
    """Whether, in the app, it moves smoothly to its new place when the figure changes."""

    def legend(self) -> list[Key]:
        return [self._key(), *self.keys] if self.label else list(self.keys)

    def _key(self) -> Key:
        return Key(self.label, self.colour, "square")


@dataclass(frozen=True, eq=False)
class Points(Layer):
    """Markers, optionally with intervals or with text written on them."""

    x: ArrayLike
    y: ArrayLike
    _: KW_ONLY
    symbol: Symbol = "circle"
    filled: bool = True
    size: ArrayLike = 8.0
    """The diameter: one for all points, or one each."""
    scale: Scale | None = None
    """Takes the place of `colour`."""
    tints: Sequence[str] | None = None
    """A colour for each point, as `#rrggbb`. The legend keeps `colour`."""
    hover: Sequence[str] | None = None
    ids: ArrayLike | None = None
    """One integer per point, which a click or a lasso gives back. Without, neither selects it."""
    follows: ArrayLike | None = None
    """For each point, the id of the outline that takes it along when it is dragged."""
    text: Sequence[str] | None = None
    text_at: Literal["above", "right", "instead"] = "above"
    """With "instead", the text is the marker: in the layer's colour, on a blank disc of `size`."""
    x_interval: tuple[ArrayLike, ArrayLike] | None = None
    """The low ends and the high ends. NaN leaves a point without an interval."""
    y_interval: tuple[ArrayLike, ArrayLike] | None = None

    def _key(self) -> Key:
        return Key(self.label, "neutral" if self.scale else self.colour, self.symbol, self.filled)


@dataclass(frozen=True, eq=False)
class Line(Layer):
    """A curve. NaN leaves a gap."""

    x: ArrayLike
    y: ArrayLike
    _: KW_ONLY
    width: float = 2.0
    dashed: bool = False
    markers: bool = False
    band: tuple[ArrayLike, ArrayLike] | None = None
    """A shaded interval: its low and its high edge at each x."""
    fill: bool = False
    """Shade down to zero, as for a density."""
    hover: Sequence[str] | None = None

    def _key(self) -> Key:
        symbol: Symbol | None = "circle" if self.markers else None
        return Key(self.label, self.colour, symbol, line="dashed" if self.dashed else "solid")


@dataclass(frozen=True, eq=False)
class Outlines(Layer):
    """Many closed shapes, such as ellipses, lightly filled."""

    shapes: Sequence[np.ndarray] | np.ndarray
    """Each (corners, 2)."""
    _: KW_ONLY
    width: float = 1.3
    dashed: bool = False
    fill_opacity: float = 0.08
    names: Sequence[str] = ()
    """A short text for each shape, in a tag on its top."""
    titles: Sequence[str] = ()
    """What each tag says under the pointer, and to a screen reader."""
    ids: Sequence[int] = ()
    """One for each shape that has a name. With these, the live view can select and drag them."""

    def _key(self) -> Key:
        return Key(self.label, self.colour, filled=False)


@dataclass(frozen=True, eq=False)
class Segments(Layer):
    """Many straight strokes, such as the edges of a graph."""

    ends: np.ndarray
    """(segments, 2, 2): segment, end, coordinate. For a graph, `positions[edges]`."""
    _: KW_ONLY
    width: float = 1.2
    dashed: bool = False

    def _key(self) -> Key:
        return Key(self.label, self.colour, None, line="dashed" if self.dashed else "solid")


@dataclass(frozen=True, eq=False)
class Bars(Layer):
    """Bars from zero. `Panel.bars` says how several layers of them share their positions."""

    positions: ArrayLike
    """The centres; 0, 1, 2... on an axis of categories."""
    values: ArrayLike
    _: KW_ONLY
    width: float | None = None
    """In the axis's units: a histogram's bin width. By default, 80% of the spacing."""
    horizontal: bool = False
    hover: Sequence[str] | None = None


@dataclass(frozen=True, eq=False)
class Field(Layer):
    """A grid of coloured cells. It lies under the panel's other layers."""

    x: ArrayLike
    """The centres of the columns, evenly spaced."""
    y: ArrayLike
    scale: Scale
    """Its values are (rows, columns). NaN leaves a cell blank."""
    _: KW_ONLY
    smooth: bool = False


@dataclass(frozen=True, eq=False)
class Rule(Layer):
    """A reference line across the panel: `Rule("x", 0)` is upright, at x = 0."""

    axis: Literal["x", "y"]
    at: float
    text: str = ""
    _: KW_ONLY
    colour: Colour = "neutral"
    dashed: bool = True
    side: Literal["left", "right"] = "right"
    """Where an upright rule has its text."""

    def legend(self) -> list[Key]:
        """A rule is named by its text, and is never hidden."""
        return []


@dataclass(frozen=True, eq=False)
class Note(Layer):
    """A few words in a corner of the panel."""

    text: str
    corner: Corner = "top left"
    _: KW_ONLY
    colour: Colour = "neutral"

    def legend(self) -> list[Key]:
        return []


@dataclass(frozen=True)
class Axis:
    label: str = ""
    ticks: Literal["linear", "log", "percent", "integer", "hidden"] = "linear"
    """Here "percent" shows the fraction 0.5 as 50%. "hidden" has neither ticks nor grid."""
    _: KW_ONLY
    categories: Sequence[str] = ()
    """Names for the positions 0, 1, 2... On a y axis the first is at the top."""
    range: tuple[float, float] | None = None
    marks: Mapping[float, str] | None = None
    """The only ticks: each position with its text."""

    @property
    def limits(self) -> tuple[float, float] | None:
        """The fixed range, if it is given or follows from the categories."""
        if self.range is None and len(self.categories):
            return -0.6, len(self.categories) - 0.4
        return self.range


@dataclass(frozen=True, eq=False)
class Panel:
    """One pair of axes. With hidden ticks and no labels it has no frame either."""

    layers: Sequence[Layer]
    title: str = ""
    _: KW_ONLY
    x: Axis = Axis()
    y: Axis = Axis()
    equal_aspect: bool = False
    bars: Literal["grouped", "stacked", "overlaid"] = "grouped"
    brush: bool = False
    """Whether a drag selects a range of x, and so the points in it that have ids."""

    @property
    def bare(self) -> bool:
        return all(axis.ticks == "hidden" and not axis.label for axis in (self.x, self.y))

    def bar_geometry(self) -> dict[Layer, tuple[np.ndarray, np.ndarray, float]]:
        """For each layer of bars: their centres, where they start, and their width."""
        layers = [layer for layer in self.layers if isinstance(layer, Bars)]
        if not layers:
            return {}
        gaps = np.diff(np.unique(np.concatenate([floats(bars.positions) for bars in layers])))
        tops: dict[tuple[float, bool], float] = {}
        geometry: dict[Layer, tuple[np.ndarray, np.ndarray, float]] = {}
        for place, bars in enumerate(layers):
            centres, width = floats(bars.positions), bars.width or 0.8 * min(gaps, default=1.0)
            starts = np.zeros(len(centres))
            if self.bars == "grouped":
                width /= len(layers)
                centres = centres + width * (place - (len(layers) - 1) / 2)
            elif self.bars == "stacked":
                for bar, value in enumerate(np.nan_to_num(floats(bars.values))):
                    starts[bar] = tops.get((centres[bar], value < 0), 0.0)
                    tops[centres[bar], value < 0] = starts[bar] + value
            geometry[bars] = centres, starts, float(width)
        return geometry


@dataclass(frozen=True, eq=False, repr=False)
class Figure:
    name: str
    """A short lower-case name, as in `gda figure RUN map`; exported files are named after it."""
    title: str
    """Shown in exports. On screen the page has its own heading."""
    caption: str
    """One sentence on how to read the figure."""
    panels: Sequence[Panel]
    _: KW_ONLY
    table: pd.DataFrame = field(default_factory=pd.DataFrame)
    """The data behind the figure, for CSV."""
    columns: int | None = None
    """Panels fill a grid row by row. By default they stand in one row."""
    widths: Sequence[float] = ()
    """The columns' shares of the width. They lapse when a narrow figure takes fewer columns."""
    heights: Sequence[float] = ()
    linked: Literal["", "x", "y", "xy"] = ""
    """The axes that all panels share, in range and in zoom."""
    footnote: str = ""
    """A caveat that must travel with an exported picture."""
    legend_title: str = ""
    """What the legend's first keys are values of, such as the label's column."""

    def __repr__(self) -> str:
        return f"<Figure {self.name}: {self.title}>"

    @property
    def grid(self) -> tuple[int, int]:
        """Rows and columns."""
        count = max(len(self.panels), 1)
        columns = min(self.columns or count, count)
        return -(-count // columns), columns

    def layers(self) -> Iterator[Layer]:
        return (layer for panel in self.panels for layer in panel.layers)

    def legend(self) -> list[Key]:
        """Each key once: the layers' first keys, then their second ones, and so on.

        A title names the groups of points, so under one those lead.
        """
        layers = list(self.layers())
        if self.legend_title:
            layers.sort(key=lambda layer: not isinstance(layer, Points))
        ranked = [pair for layer in layers for pair in enumerate(layer.legend())]
        places = {key: place for place, key in sorted(ranked, key=lambda pair: pair[0])}
        return sorted(dict.fromkeys(key for _, key in ranked), key=places.__getitem__)

    def without(self, hidden: Collection[Key]) -> "Figure":
        """The figure less the layers that belong to any of these keys."""

        def shown(panel: Panel) -> list[Layer]:
            return [one for one in panel.layers if not any(k in hidden for k in one.legend())]

        return replace(self, panels=[replace(panel, layers=shown(panel)) for panel in self.panels])

    def zoomed(self, ranges: Mapping[tuple[int, str], tuple[float, float]]) -> "Figure":
        """The figure with these ranges, each under its panel's number and "x" or "y"."""

        def axis(number: int, name: str) -> Axis:
            own: Axis = getattr(self.panels[number], name)
            return replace(own, range=ranges.get((number, name), own.range))

        panels = [replace(p, x=axis(n, "x"), y=axis(n, "y")) for n, p in enumerate(self.panels)]
        return replace(self, panels=panels)

    def axis_label(self, panel: int, name: str) -> str:
        """The label of a panel's "x" or "y" axis, unless the panel below or to its left has it."""
        columns = self.grid[1]
        label: str = getattr(self.panels[panel], name).label
        other = panel + columns if name == "x" else panel - 1
        beside = other < len(self.panels) if name == "x" else panel % columns > 0
        return "" if beside and getattr(self.panels[other], name).label == label else label

    def extent(self, panel: int, name: str) -> tuple[float, float]:
        """The fixed range of a panel's "x" or "y" axis, or else that of its markers and bars."""
        if limits := getattr(self.panels[panel], name).limits:
            return float(limits[0]), float(limits[1])
        parts = [np.empty(0)]
        for layer in self.layers() if name in self.linked else self.panels[panel].layers:
            if isinstance(layer, Points | Line):
                parts.append(floats(getattr(layer, name)))
            elif isinstance(layer, Bars):
                along = layer.horizontal == (name == "y")
                parts.append(floats(layer.positions if along else np.append(layer.values, 0)))
        values = np.concatenate(parts)
        values = values[~np.isnan(values)]
        return (float(values.min()), float(values.max())) if len(values) else (0.0, 1.0)

    def colour_bar(self) -> tuple[Scale, float, float] | None:
        """The first scale, with the lowest and the highest value that the colours span."""
        coloured = (one for one in self.layers() if isinstance(one, Points | Field))
        scales = [one.scale for one in coloured if one.scale]
        if not scales:
            return None
        values = np.concatenate([floats(scale.values) for scale in scales])
        values = values[np.isfinite(values)]
        low, high = scales[0].limits or ((values.min(), values.max()) if len(values) else (0, 0))
        if scales[0].diverging:
            high = max(abs(low), abs(high)) or 1.0
            low = -high
        return scales[0], float(low), float(high if high > low else low + 1)


def floats(values: ArrayLike) -> np.ndarray:
    """A flat float64 array, with NaN for whatever cannot be drawn."""
    array = np.asarray(values, dtype=np.float64).ravel()
    return np.where(np.isfinite(array), array, np.nan)
