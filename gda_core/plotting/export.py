"""Figures as files."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from gda_core.files import atomic, format_of
from gda_core.plotting import plotly_renderer, tables
from gda_core.plotting.description import Figure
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
FONT_SIZES = (5, 32)
FORMATS = {
    "pdf": "application/pdf",
    "svg": "image/svg+xml",
    "png": "image/png",
    "html": "text/html",
    "csv": "text/csv",
}


def _font_size(value: Any) -> float | None:
    low, high = FONT_SIZES
    return None if value is None else Setting(9.0, "", "font_size", low=low, high=high).check(value)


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


def render(figure: Figure, format: str, options: ExportOptions | None = None) -> bytes:
    """The figure as a file in one of `FORMATS`. Pictures are on white, whatever the app's theme."""
    if format not in FORMATS:
        raise unknown("format", format, FORMATS)
    if format == "csv":
        return tables.to_csv(figure.table)
    options = options or ExportOptions()
    size = SIZES[options.size]
    title = figure.title if options.title is None else options.title.strip()
    font_size = options.font_size or size.font_size
    if format == "html":
        pixels = round(14 * font_size / size.font_size, 1)
        page = plotly_renderer.to_html(figure, title, size.html_width, pixels)
        return page.encode(errors="replace")

    from gda_core.plotting.matplotlib_renderer import Page, to_bytes

    return to_bytes(figure, format, Page(title, size.width, size.height, font_size, size.scale))


def save(figure: Figure, path: str | Path, options: ExportOptions | None = None) -> Path:
    """Write the figure in the format that the suffix of `path` names, and return the path."""
    path = Path(path).expanduser()
    content = render(figure, format_of(path, FORMATS), options)
    with atomic(path) as scratch:
        scratch.write_bytes(content)
    return path


def save_figure(figure: Figure, path: str | Path, **options: Any) -> None:
    """Write PDF, SVG, PNG, HTML or CSV, by the suffix. Options: `title`, `size`, `font_size`."""
    save(figure, path, ExportOptions.from_dict(options))
