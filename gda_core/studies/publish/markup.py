"""The site's files. They use classic scripts, since a page on a disk cannot import or fetch."""

from collections.abc import Sequence
from html import escape
from pathlib import Path

from gda_core.plotting import live_view
from gda_core.studies.publish.contents import SitePage, View

MARK = '<meta name="generator" content="GDA Explorer">'
"""By this a folder is known to hold an earlier site."""
_HERE = Path(__file__).parent


def shared_files() -> dict[str, bytes]:
    return {
        "plotly.min.js": live_view.PLOTLY_SCRIPT.read_bytes(),
        "site.js": live_view.script().encode() + (_HERE / "site.js").read_bytes(),
        "site.css": live_view.style().encode() + (_HERE / "site.css").read_bytes(),
    }


def index_html(title: str, pages: Sequence[SitePage], holds: str) -> bytes:
    cards = "".join(
        f'<a href="{page.name}.html"><small>{escape(_label(page))}</small>'
        f"<b>{escape(page.topic.question)}</b>{escape(page.topic.lead)}</a>"
        for page in pages
    )
    return _document(
        title,
        f"<header><div><h1>{escape(title)}</h1><p>Every picture was computed with GDA Explorer, "
        f'and works without a network.</p></div></header><div class="cards">{cards}</div>'
        f"<footer>{escape(holds)}</footer>",
    )


def page_html(page: SitePage, following: SitePage | None) -> bytes:
    topic = page.topic
    onward = ""
    if following is not None:
        onward = f'<a href="{following.name}.html">{escape(_label(following))} →</a>'
    tabs = "".join(f'<button role="tab">{escape(view.title)}</button>' for view in page.views)
    return _document(
        topic.title,
        f'<nav><a href="index.html">← Contents</a>{onward}</nav>'
        f"<header><div><h1>{escape(topic.question)}</h1><p>{escape(topic.lead)}</p></div>"
        f'<div role="tablist">{tabs if len(page.views) > 1 else ""}</div></header>'
        f"<main>{''.join(map(_section, page.views))}</main>"
        '<script src="plotly.min.js"></script><script src="site.js"></script>',
    )


def _label(page: SitePage) -> str:
    number = page.name.partition("-")[2]
    return f"Lesson {number} · {page.topic.title}" if number else page.topic.title


def _section(view: View) -> str:
    figure = view.animation.frame.figure
    notes = [figure.caption, "" if figure.footnote in figure.caption else figure.footnote]
    notices = "".join(f"<p><b>{escape(a)}</b>{escape(b)}</p>" for a, b in view.notices.items())
    frames = live_view.embedded(view.animation, cards=view.cards)
    return (
        f'<section hidden><div class="picture"></div>'
        f'<p class="caption">{escape(" ".join(notes))}</p>'
        + (f'<div class="notices">{notices}</div>' if notices else "")
        + f'<script type="application/json">{frames}</script></section>'
    )


def _document(title: str, body: str) -> bytes:
    return (
        f'<!doctype html><html lang="en"><head><meta charset="utf-8">{MARK}'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        '<link rel="icon" href="data:,"><link rel="stylesheet" href="site.css">'
        f"<title>{escape(title)}</title></head><body>{body}</body></html>"
    ).encode(errors="replace")
