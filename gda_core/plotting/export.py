"""Figures as files."""

import difflib
import io
import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from gda_core.errors import BadSetting
from gda_core.files import atomic, format_of
from gda_core.plotting import live_view, tables
from gda_core.plotting.animation import AnimatedFigure, Animation, Frame
from gda_core.plotting.description import Figure
from gda_core.plotting.page import Page
from gda_core.settings import Setting, Settings, setting, unknown


class Size(NamedTuple):
    label: str
    width: float
    """In points, of which an inch has 72."""
    height: float | None
    """None lets the content decide."""
    font_size: int
    scale: float
    """Points for each screen pixel of a marker or a line."""
    html_width: int


SIZES = {
    "column": Size("One column", 3.3 * 72, None, 8, 0.45, 560),
    "two-columns": Size("Two columns", 6.9 * 72, None, 9, 0.62, 900),
    "slide": Size("Slide (16:9)", 960, 540, 18, 1.2, 1280),
}
FONT_SIZES = (5, 72)
LENGTHS = (1, 50)
"""The smallest and the largest width or height, in inches."""
UNITS = {"cm": 2.54, "mm": 25.4, "in": 1.0, "pt": 72.0}
"""How many of each make an inch."""
FORMATS = {
    "pdf": "application/pdf",
    "svg": "image/svg+xml",
    "png": "image/png",
    "html": "text/html",
    "csv": "text/csv",
}
ANIMATION_FORMATS = FORMATS | {"gif": "image/gif"}
GIF_WIDTH = 1280
GIF_SECONDS = (0.4, 2.0)
"""The least time of a frame, and that of the last one."""


def _font_size(value: Any) -> float | None:
    low, high = FONT_SIZES
    return None if value is None else Setting(9.0, "", "font_size", low=low, high=high).check(value)


def _inches(name: str, value: Any) -> float | None:
    if value is None or not str(value).strip():
        return None
    low, high = LENGTHS
    found = re.fullmatch(rf"(\d+\.?\d*|\.\d+) *({'|'.join(UNITS)})?", str(value).strip().lower())
    if not found or not low <= (inches := float(found[1]) / UNITS[found[2] or "in"]) <= high:
        raise BadSetting(
            f"{name} must be a length from {low} to {high} inches, such as 8.5cm, 85mm, 3.3in or "
            f"240pt, not {value!r}. A number alone is in inches."
        )
    return inches


def _font(value: Any) -> str:
    if not (wanted := str(value or "").strip()):
        return ""
    from gda_core.plotting.fonts import families

    installed = {name.casefold(): name for name in families()}
    if wanted.casefold() not in installed:
        close = difflib.get_close_matches(wanted.casefold(), installed, n=5, cutoff=0)
        offer = ", ".join(dict.fromkeys([*(installed[name] for name in close), "serif"]))
        raise BadSetting(f"The font {wanted!r} is not installed. Install it, or try {offer}.")
    return installed[wanted.casefold()]


def _headings(value: Any) -> tuple[str, ...] | None:
    if value is None:
        return None
    listed = value if isinstance(value, list | tuple) else str(value).split("|")
    return tuple(str(heading).strip() for heading in listed)


@dataclass(frozen=True)
class ExportOptions(Settings):
    title: str | None = setting(
        None,
        parse=lambda value: None if value is None else str(value),
        help="Replaces the figure's own title; empty for no title",
    )
    size: str = setting(
        "two-columns", choices=tuple(SIZES), help="One or two journal columns, or a slide"
    )
    font_size: float | None = setting(
        None, parse=_font_size, help="In points; by default one that suits the size"
    )
    width: float | str | None = setting(
        None, parse=partial(_inches, "width"), help="Replaces the size's: 8.5cm, 85mm or 3.3in"
    )
    height: float | str | None = setting(
        None, parse=partial(_inches, "height"), help="Like the width; by default the content's"
    )
    font: str = setting("", parse=_font, help="An installed font family, or serif or monospace")
    headings: Sequence[str] | None = setting(
        None, parse=_headings, help="One for each panel, as 'Before|After'; empty for none"
    )
    footnote: bool = setting(
        True, help="Whether the caveat under the figure is drawn: true or false"
    )


def render(figure: Figure, format: str, options: ExportOptions | None = None) -> bytes:
    """The figure as a file in one of its formats. Pictures are on white in either theme."""
    if format not in ANIMATION_FORMATS:
        raise unknown("format", format, formats_of(figure))
    if format == "csv":
        return tables.to_csv(figure.table)
    options = options or ExportOptions()
    worded = partial(_worded, options=options)
    page = _page(figure, options)
    figure = figure.changed(worded) if isinstance(figure, AnimatedFigure) else worded(figure)
    if format == "html":
        size = SIZES[options.size]
        zoom, pixels = size.html_width / size.width, round(14 * page.font_size / size.font_size, 1)
        animation = Animation([Frame(figure)])
        if isinstance(figure, AnimatedFigure):
            animation = figure.animation()
        html = live_view.to_html(animation, page.title, round(zoom * page.width), pixels)
        return html.encode(errors="replace")
    if format == "gif":
        return _gif(figure, page)

    from gda_core.plotting.matplotlib_renderer import to_bytes

    return to_bytes(figure, format, page)


def formats_of(figure: Figure) -> dict[str, str]:
    """Each suffix with its media type."""
    return ANIMATION_FORMATS if isinstance(figure, AnimatedFigure) else FORMATS


def show_in_notebooks(shell: Any) -> None:
    """Have an IPython shell display every figure as a picture."""

    def picture(figure: Figure) -> tuple[bytes, dict[str, int]]:
        return render(figure, "png"), {"width": 720}

    shell.display_formatter.formatters["image/png"].for_type(Figure, picture)


def notice(figure: Figure, format: str, options: ExportOptions | None = None) -> str:
    """What the user should know of the file that `render` makes, if anything."""
    if format in ("csv", "html"):
        return ""
    from gda_core.plotting.matplotlib_renderer import missing_glyphs

    options = options or ExportOptions()
    if not (missing := missing_glyphs(_worded(figure, options), _page(figure, options))):
        return ""
    return (
        f"No installed font has some of the figure's characters, such as {missing[:5]}, so they "
        "are drawn as boxes. Install a font that has them (Noto Sans CJK for Chinese, Japanese "
        "and Korean) and start again, or export as HTML."
    )


def save(figure: Figure, path: str | Path, options: ExportOptions | None = None) -> Path:
    """Write the figure in the format that the suffix of `path` names, and return the path."""
    path = Path(path).expanduser()
    format = format_of(path, ANIMATION_FORMATS)
    content = render(figure, format, options)
    with atomic(path) as scratch:
        scratch.write_bytes(content)
    if text := notice(figure, format, options):
        logging.getLogger(__name__).warning(text)
    return path


def save_figure(figure: Figure, path: str | Path, **options: Any) -> None:
    """Write any figure as PDF, SVG, PNG, HTML or CSV, by the suffix of `path`.

    A figure with a slider or a player keeps it in HTML, and can be an animated GIF.

    Parameters
    ----------
    figure
        What `figure` returns, or the `figure` of a result.
    path
        Where to write it.
    **options
        Those that follow.
    title : str
        Replaces the figure's own; "" for none.
    size : {"column", "two-columns", "slide"}
        Sets the width and a font size that suits it.
    width, height : str or float
        Any size instead, such as "8.5cm", "85mm" or "240pt". A number is in inches.
    font, font_size : str, float
        An installed family, or "serif" or "monospace"; and its size in points.
    headings : list of str
        One for each panel; "" for none at all.
    footnote : bool
        Whether the caveat under the figure is drawn.

    Examples
    --------
    >>> gda.save_figure(gda.figure(run), "map.pdf", width="8.5cm", font="serif", title="")
    """
    save(figure, path, ExportOptions.from_dict(options))


def _gif(figure: Figure, page: Page) -> bytes:
    """Every frame, with its words under the title. It loops."""
    from PIL import Image, ImageOps

    from gda_core.plotting.matplotlib_renderer import to_bytes

    if not isinstance(figure, AnimatedFigure):
        raise BadSetting(
            f"The figure {figure.name!r} has no slider or player, so there is nothing to animate. "
            "Choose PNG."
        )
    animation, pictures, seconds = figure.animation(), [], []
    for at, frame in enumerate(animation.all_frames):
        words = [f"{animation.slider}: {animation.ticks[at]}"] if animation.slider else []
        words += filter(None, [frame.title, frame.detail])
        titled = replace(page, title="\n".join(filter(None, [page.title, " · ".join(words)])))
        content = to_bytes(frame.figure, "png", titled, dpi=GIF_WIDTH * 72 / page.width)
        pictures.append(Image.open(io.BytesIO(content)).convert("RGB"))
        seconds.append(max(frame.seconds, GIF_SECONDS[0]))
    seconds[-1] = max(seconds[-1], GIF_SECONDS[1])
    size = pictures[0].width, max(picture.height for picture in pictures)
    padded = (ImageOps.pad(one, size, color="white", centering=(0, 0)) for one in pictures)
    first, *rest = (picture.quantize(dither=Image.Dither.NONE) for picture in padded)
    buffer, times = io.BytesIO(), [round(1000 * one) for one in seconds]
    first.save(buffer, "GIF", save_all=True, append_images=rest, duration=times, loop=0)
    return buffer.getvalue()


def _worded(figure: Figure, options: ExportOptions) -> Figure:
    """The figure with the user's headings, and with or without its footnote."""
    panels, headings = figure.panels, options.headings
    if headings is not None:
        if not any(headings):
            headings = [""] * len(panels)
        if len(headings) != len(panels):
            raise BadSetting(
                f"headings needs one text for each panel: {len(panels)} for this figure, "
                f"not {len(headings)}."
            )
        panels = [replace(panel, title=text) for panel, text in zip(panels, headings, strict=True)]
    return replace(figure, panels=panels, footnote=figure.footnote if options.footnote else "")


def _page(figure: Figure, options: ExportOptions) -> Page:
    size = SIZES[options.size]
    width = 72 * float(options.width) if options.width else size.width
    height = size.height and size.height * width / size.width
    return Page(
        figure.title if options.title is None else options.title.strip(),
        width,
        72 * float(options.height) if options.height else height,
        options.font_size or size.font_size,
        size.scale * (width / size.width) ** 0.5,
        options.font,
        exact=options.height is not None,
    )
