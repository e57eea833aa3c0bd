"""Figures as PDF, SVG and PNG. Lengths are in points."""

import io
import textwrap
import unicodedata
import warnings
from dataclasses import fields, is_dataclass, replace
from typing import Any

import matplotlib.figure
import matplotlib.style
import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.legend import Legend
from matplotlib.text import Text

from gda_core.errors import BadSetting
from gda_core.plotting import fonts
from gda_core.plotting.description import Axis, Figure, Panel
from gda_core.plotting.matplotlib_layers import draw_layers, legend_handle
from gda_core.plotting.page import Page
from gda_core.plotting.palette import LIGHT

_DPI = 288  # For measuring: at a low resolution, text widths are rounded.
_LETTER = 0.6  # The width of an average letter, in units of the font size.
_MOST_PIXELS = 40e6


def missing_glyphs(figure: Figure, page: Page) -> str:
    """The characters that no installed font can draw."""
    return _fonts(figure, page).missing


def to_bytes(figure: Figure, format: str, page: Page, dpi: float | None = None) -> bytes:
    undated = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}.get(format)
    buffer = io.BytesIO()
    style = _style(page, _fonts(figure, page))
    with fonts.quietly(), matplotlib.style.context(["default", style]):
        if page.exact:
            warnings.filterwarnings("error", "constrained_layout not applied")
        try:
            sheet = _draw(figure, page)
        except UserWarning:
            raise _too_small(page) from None
        if dpi is None:
            dpi = max(300, 1500 * 72 / page.width) if page.height is None or page.exact else 192
        dpi = min(dpi, (_MOST_PIXELS / sheet.get_size_inches().prod()) ** 0.5)
        sheet.savefig(buffer, format=format, dpi=dpi, metadata=undated)
    return buffer.getvalue()


def _draw(figure: Figure, page: Page) -> matplotlib.figure.Figure:
    em, pad = page.font_size, page.font_size / 3
    bare = all(panel.bare for panel in figure.panels)
    longest = max((len(name) for one in figure.panels for name in one.y.categories), default=0)
    narrowest = (9 if bare else 12 + _LETTER * min(longest, 24) / 2) * em
    if not bare and all(map(_is_map, figure.panels)) and (page.height or np.inf) > page.width:
        narrowest = 18 * em  # Hundreds of points need more room than a curve does.
    figure = _narrowed(figure, max(1, int(page.width / narrowest)), bare)
    rows, columns = figure.grid
    cell = page.width / columns

    sheet = matplotlib.figure.Figure(figsize=(page.width / 72, 4), dpi=_DPI)
    FigureCanvasAgg(sheet)
    room = page.width - 2 * pad
    title = _paragraph(sheet, page.title, room, size=1.15 * em, weight="bold", va="top")
    note = _paragraph(
        sheet, figure.footnote, room, size=0.85 * em, color=LIGHT.neutral, va="bottom"
    )
    legend = _legend(sheet, figure, room, em)
    above, between, below = (_height(part) for part in (title, legend, note))
    above, below = above + 2 * pad * bool(above), below + pad * bool(below)

    lines = max((len(panel.y.categories) for panel in figure.panels), default=0)
    square = bare or any(panel.equal_aspect for panel in figure.panels)
    least = max((5 if bare else 11) * em, (1.5 * lines + 4) * em if lines else 0)
    tall = (
        (2.2 * lines + 5) * em
        if lines
        else min((0.95 if square else 0.78) * cell, 0.62 * room + 40)
    )
    body = rows * tall if page.height is None else page.height - above - between - below
    if page.exact and body < 4 * em * rows:
        raise _too_small(page)
    body = body if page.exact else max(body, rows * least)
    height = body + above + between + below
    side = cell if page.height is None else min(cell, 2.2 * body / rows)
    # Markers shrink more slowly than their panel, and so stay visible. A drawing shrinks whole.
    scale = page.scale * (side / page.width) ** 0.5
    if bare:
        scale = min(1.5 * page.scale, cell / 200, body / rows / 150)
    sheet.set_size_inches(page.width / 72, height / 72)
    title.set_position((pad / page.width, 1 - pad / height))
    note.set_position((pad / page.width, pad / height))
    if legend:
        legend.set_bbox_to_anchor((0, 1 - above / height))

    colours = None
    if bar := figure.colour_bar():
        stops = LIGHT.diverging if bar[0].diverging else LIGHT.sequential
        shades = LinearSegmentedColormap.from_list("", stops).with_extremes(bad=LIGHT.faint)
        colours = ScalarMappable(Normalize(*bar[1:]), shades)
    grid = sheet.add_gridspec(
        rows,
        columns,
        width_ratios=figure.widths if len(figure.widths) == columns else None,
        height_ratios=figure.heights if len(figure.heights) == rows else None,
    )
    every = [sheet.add_subplot(grid[number]) for number in range(len(figure.panels))]
    for number, (axes, panel) in enumerate(zip(every, figure.panels, strict=True)):
        draw_layers(axes, panel, scale, colours)
        letters = 0.85 * em if bare else em
        heading = _wrapped(panel.title, cell if bare else cell - 4 * em, letters)
        axes.set_title(heading, size=letters, weight="normal" if bare else "bold", pad=em / 2)
        for name, length in (
            ("x", cell - 4 * em),
            ("y", body / rows - 3 * em),
        ):
            _axis(axes, name, getattr(panel, name), cell, em)
            axes.set(**{f"{name}label": _wrapped(figure.axis_label(number, name), length, em)})
        if panel.bare:
            axes.set_axis_off()
    if bar and bar[0].bar and colours:
        strip = sheet.colorbar(colours, ax=every, shrink=0.75, aspect=28, pad=0.02)
        strip.set_label(_wrapped(bar[0].title, 0.8 * body, em))
        strip.ax.spines["outline"].set_visible(False)
        if strip.solids is not None:
            strip.solids.set(rasterized=False, edgecolor="face")

    engine = ConstrainedLayoutEngine(
        w_pad=pad / 72, h_pad=pad / 72, rect=(0, below / height, 1, body / height)
    )
    sheet.set_layout_engine(engine)
    if every:
        _fit_ranges(sheet, engine, every, figure)
    if page.exact and any(min(axes.bbox.size) * 72 / _DPI < 2.5 * em for axes in every):
        raise _too_small(page)
    sheet.set_layout_engine("none")
    return sheet


def _is_map(panel: Panel) -> bool:
    return panel.x.ticks == panel.y.ticks == "hidden"


def _too_small(page: Page) -> BadSetting:
    return BadSetting(
        f"At {page.font_size:g} pt, the figure's text leaves no room for its panels. "
        "Choose a larger width or height, or a smaller font size."
    )


def _fit_ranges(
    sheet: matplotlib.figure.Figure,
    engine: ConstrainedLayoutEngine,
    every: list[Axes],
    figure: Figure,
) -> None:
    """Link the axes, lay the page out, and widen ranges where units must be square.

    Matplotlib refuses to do the last for shared axes, so none are shared.
    """
    for name in figure.linked:
        limits = np.array([getattr(axes, f"get_{name}lim")() for axes in every if axes.has_data()])
        for axes in every if len(limits) else ():
            ends = limits.min(), limits.max()
            axes.set(**{f"{name}lim": ends if limits[0, 0] < limits[0, 1] else ends[::-1]})
    square = [
        (axes, np.array([axes.get_xlim(), axes.get_ylim()]))
        for axes, panel in zip(every, figure.panels, strict=True)
        if panel.equal_aspect
    ]
    ticked = any(panel.equal_aspect and panel.y.ticks != "hidden" for panel in figure.panels)
    for _ in range(3 if ticked else 1):  # A new range can bring wider tick labels.
        engine.execute(sheet)
        for axes, wanted in square:
            spans = axes.bbox.size * (np.ptp(wanted, axis=1) / axes.bbox.size).max()
            across, up = wanted.mean(axis=1, keepdims=True) + np.outer(spans, (-0.5, 0.5))
            axes.set(xlim=across, ylim=up)


def _axis(axes: Axes, name: str, axis: Axis, cell: float, em: float) -> None:
    line = axes.xaxis if name == "x" else axes.yaxis
    if axis.ticks == "log":
        axes.set(**{f"{name}scale": "log"})
    axes.autoscale_view()
    if (limits := axis.limits) is not None and limits[0] != limits[1]:
        axes.set(**{f"{name}lim": limits[::-1] if name == "y" and len(axis.categories) else limits})
    if count := len(axis.categories):
        room = (cell - 4 * em) / count if name == "x" else 0.42 * cell
        words = [len(w) * _letter(w) for category in axis.categories for w in category.split()]
        upright = name == "x" and max(words, default=0) * em > room
        shown = range(0, count, int(np.ceil(1.1 * em / room)) if upright else 1)
        labels = [
            _clipped(axis.categories[at], 16)
            if upright
            else _wrapped(axis.categories[at], room, em)
            for at in shown
        ]
        line.set_ticks(shown, labels, rotation=90 if upright else 0, color=LIGHT.ink)
    elif axis.marks is not None:
        line.set_ticks(list(axis.marks), list(axis.marks.values()))
    elif axis.ticks == "hidden":
        line.set_ticks([])
        line.set_ticks([], minor=True)
    elif axis.ticks == "log":
        low, high = sorted(line.get_view_interval())
        steps = (1,) if high > 200 * low else (1, 2, 5)
        line.set_major_locator(ticker.LogLocator(subs=steps, numticks=7 if steps == (1,) else 12))
        line.set_major_formatter(ticker.StrMethodFormatter("{x:g}"))
        line.set_minor_locator(ticker.NullLocator())
    else:
        whole = axis.ticks == "integer"
        locator = ticker.MaxNLocator(
            "auto", steps=[1, 2, 5, 10], integer=whole, min_n_ticks=1 if whole else 3
        )
        line.set_major_locator(locator)
        if axis.ticks == "percent":
            line.set_major_formatter(
                lambda value, _: f"{round(100 * value, 8) + 0:g}%".replace("-", "−")
            )
    line.grid(axis.ticks != "hidden" and not count)


def _legend(
    sheet: matplotlib.figure.Figure, figure: Figure, room: float, em: float
) -> Legend | None:
    """The legend in as few rows as fit, to be read along the rows."""
    keys = figure.legend()
    labels = [_clipped(key.label, int(room / (_letter(key.label) * em)) - 4) for key in keys]
    heading = _wrapped(figure.legend_title, room - em, em) or None
    for columns in range(min(len(keys), int(room / (3 * em)) or 1), 0, -1):
        order = sorted(range(len(keys)), key=lambda at: at % columns)
        handles = [legend_handle(keys[at], em) for at in order]
        length = 1.6 if any(key.line for key in keys) else 0.8
        legend = sheet.legend(
            handles,
            [" "] * len(keys),
            ncols=columns,
            handlelength=length,
            title=heading,
            title_fontproperties={"weight": "bold"},
            alignment="left",
        )
        for text, at in zip(legend.get_texts(), order, strict=True):
            text.set_text(labels[at])  # Given as a label, "_a" can count as private.
        if columns == 1 or legend.get_window_extent().width * 72 / _DPI <= room:
            return legend
        legend.remove()
    return None


def _narrowed(figure: Figure, fitting: int, bare: bool) -> Figure:
    """At most `fitting` columns. A full grid of plots is turned, since its rows mean something."""
    (rows, columns), count = figure.grid, len(figure.panels)
    if columns <= fitting:
        return figure
    if not bare and 1 < rows <= fitting and rows * columns == count:
        turned = [panel for first in range(columns) for panel in figure.panels[first::columns]]
        return replace(figure, panels=turned, columns=rows)
    rows = -(-count // fitting)
    return replace(figure, columns=-(-count // rows))


def _paragraph(sheet: matplotlib.figure.Figure, words: str, room: float, **style: Any) -> Text:
    text, width = sheet.text(0, 0, words, **style), 1.3 * room
    while text.get_window_extent().width * 72 / _DPI > room and width > 0.2 * room:
        text.set_text(_wrapped(words, width, style["size"]))
        width *= 0.95
    return text


def _height(part: Text | Legend | None) -> float:
    if part is None or (isinstance(part, Text) and not part.get_text()):
        return 0.0
    return part.get_window_extent().height * 72 / _DPI


def _wrapped(text: str, room: float, em: float) -> str:
    return "\n".join(
        textwrap.fill(line, max(4, int(room / (_letter(line) * em)))) for line in text.splitlines()
    )


def _letter(text: str) -> float:
    """The mean width of its letters, in units of the font size. Chinese ones are square."""
    wide = sum(unicodedata.east_asian_width(letter) in "WF" for letter in text)
    return _LETTER + (1 - _LETTER) * wide / max(len(text), 1)


def _clipped(text: str, letters: int) -> str:
    return text if len(text) <= letters else text[: max(letters, 2) - 1] + "…"


def _fonts(figure: Figure, page: Page) -> fonts.Cover:
    shown = replace(figure, title=page.title)
    return fonts.covering(page.font, frozenset(_characters(shown) | set("−…")))


def _characters(part: object) -> set[str]:
    """Every character of a figure's description, or of a part of it, that a picture may show."""
    if isinstance(part, str):
        return set(part)
    if is_dataclass(part):
        unseen = ("hover", "titles", "caption", "table")
        inner = [getattr(part, field.name) for field in fields(part) if field.name not in unseen]
    elif isinstance(part, dict):
        inner = list(part.values())
    elif isinstance(part, list | tuple) or (
        isinstance(part, np.ndarray) and part.dtype.kind in "OU"
    ):
        inner = list(part)
    else:
        return set()
    return set().union(*map(_characters, inner))


def _style(page: Page, cover: fonts.Cover) -> dict[str, Any]:
    em = page.font_size
    style: dict[str, Any] = {
        "font.family": list(cover.families),
        "font.size": em,
        "pdf.fonttype": 42 if cover.truetype else 3,
        "svg.hashsalt": "gda",
        "text.parse_math": False,
        "text.color": LIGHT.ink,
        "axes.labelcolor": LIGHT.ink,
        "axes.edgecolor": LIGHT.faint,
        "axes.linewidth": page.scale,
        "axes.axisbelow": True,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.formatter.useoffset": False,
        "grid.color": LIGHT.grid,
        "grid.linewidth": page.scale,
        "legend.loc": "upper left",
        "legend.frameon": False,
        "legend.borderaxespad": 0,
        "legend.columnspacing": 1.1,
        "legend.handletextpad": 0.4,
        "legend.labelspacing": 0.3,
    }
    for tick in ("xtick", "ytick"):
        style |= {f"{tick}.labelsize": 0.9 * em, f"{tick}.labelcolor": LIGHT.neutral}
        style |= {f"{tick}.major.size": 0, f"{tick}.major.pad": 0.4 * em}
    return style
