"""A page of text, tables and figures as one HTML file, with no script and no outside request."""

import base64
import html
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from gda_core.plotting.description import Figure, Points
from gda_core.plotting.export import FORMATS, ExportOptions, render

MOST_VECTOR_POINTS = 4000
"""A figure with more is embedded as a PNG, which is smaller and prints sooner."""

_STYLE = Path(__file__).with_suffix(".css")
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


class Markup(str):
    """HTML. Any other text that is given to this module is escaped."""


def element(tag: str, *content: object, kind: str = "") -> Markup:
    inside = "".join(one if isinstance(one, Markup) else html.escape(str(one)) for one in content)
    attributes = f' class="{kind}"' if kind else ""
    return Markup(f"<{tag}{attributes}>{inside}</{tag}>")


def section(title: str, *content: object) -> Markup:
    return element("section", element("h2", title), *content)


def bullets(items: Iterable[object], kind: str = "") -> Markup:
    return element("ul", *(element("li", item) for item in items), kind=kind)


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Markup:
    head = element("thead", element("tr", *(element("th", name) for name in header)))
    body = (element("tr", *(element("td", cell) for cell in row)) for row in rows)
    return element("table", head, element("tbody", *body))


def facts(title: str, pairs: Iterable[tuple[str, object]]) -> Markup:
    rows = (element("div", element("dt", name), element("dd", value)) for name, value in pairs)
    return element("div", element("h3", title), element("dl", *rows), kind="facts")


def picture(figure: Figure, title: str) -> Markup:
    count = sum(np.size(layer.x) for layer in figure.layers() if isinstance(layer, Points))
    format = "svg" if count <= MOST_VECTOR_POINTS else "png"
    content = base64.b64encode(render(figure, format, ExportOptions(title=""))).decode()
    source = f"data:{FORMATS[format]};base64,{content}"
    image = Markup(f'<img alt="{html.escape(title)}" src="{source}">')
    return element("figure", element("h3", title), image, element("figcaption", figure.caption))


def document(title: str, *content: object) -> bytes:
    page = f"""<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{_POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">{element("title", title)}
<style>{_STYLE.read_text("utf-8")}</style></head>
{element("body", element("h1", title), *content)}</html>
"""
    return page.encode(errors="replace")
