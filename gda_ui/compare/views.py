"""A comparison on screen: its verdict, its figure, its table and its downloads."""

from collections.abc import Sequence
from functools import partial
from html import escape

import pandas as pd
import streamlit as st

from gda_core.plotting.description import Points
from gda_core.plotting.reports import Report
from gda_core.studies import compare as tables
from gda_core.studies.compare import (
    Comparison,
    Row,
    comparison_figure,
    comparison_report,
    method_note,
    points,
)
from gda_ui import widgets
from gda_ui.export import show

_DOWNLOADS = {
    "csv": ("CSV", "text/csv"),
    "md": ("Markdown", "text/markdown"),
    "tex": ("LaTeX", "application/x-tex"),
    "json": ("JSON", "application/json"),
}


def show_comparison(comparison: Comparison, key: str, height: int = 0) -> None:
    """A comparison on one data set. Without `height`, the figure is as high as it needs."""
    report = comparison_report(comparison)
    if comparison.measurements:
        show_verdict(comparison, report.title)
        figure = comparison_figure(comparison)
        if any(isinstance(layer, Points) for layer in figure.layers()):
            lines = len(figure.panels[0].y.categories)
            needed = 130 + 42 * lines if lines else 320
            show(figure, key=key, height=height or needed, view=figure.name + figure.title)
    else:
        st.info(
            f"{widgets.escaped(report.title)}: the scores and the verdict appear here as the runs "
            "finish.",
            icon=":material/balance:",
        )
    show_rows(report.table)
    widgets.notices(comparison.notices, "warning")
    credit = comparison.credits
    if comparison.measurements:
        show_notes(report, key, [method_note(comparison), *credit])
    else:
        widgets.notices(credit)


def show_rows(texts: pd.DataFrame) -> None:
    table = texts.map(escape)
    if "Verdict" in table:
        table["Verdict"] = table["Verdict"].map(_badge)
    show_table(table)


def show_verdict(comparison: Comparison, title: str) -> None:
    settled = comparison.complete or comparison.precomputed
    lead = title if settled else f"{title}, so far"
    with st.container(border=True, key="verdict"):
        st.markdown(f"**{widgets.escaped(lead)}.** {widgets.escaped(comparison.sentence)}")


def show_grid(comparison: Comparison, times: bool) -> None:
    """Methods by data sets, with the published figure under each of ours."""

    def cell(row: Row) -> str:
        ours, theirs = tables.ours_text(row), tables.theirs_text(row)
        if times:
            ours, theirs = tables.times_texts(row)
        text = f"<b>{ours}</b>" if row.measured else f"<i>{ours}</i>"
        if row.verdict and not times:
            text += " " + _badge(row.verdict.word, points(row.verdict.difference))
        return text + (f"<small>paper {theirs}</small>" if theirs else "")

    show_table(tables.grid(comparison, cell))


def show_table(table: pd.DataFrame) -> None:
    """The cells are HTML, so the caller escapes them."""
    head = "".join(f"<th>{escape(name)}</th>" for name in table.columns)
    rows = ("".join(f"<td>{cell}</td>" for cell in row) for row in table.to_numpy())
    body = "".join(f"<tr>{row}</tr>" for row in rows)
    st.html(f'<table class="gda-table"><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>')


def show_notes(report: Report, name: str, notes: Sequence[str]) -> None:
    """The small print, and the table's downloads, which carry it too."""
    st.caption(widgets.escaped(" ".join(notes)))
    with st.container(horizontal=True, gap="xsmall"):
        for suffix, (label, mime) in _DOWNLOADS.items():
            st.download_button(
                label,
                partial(report.render, suffix),
                f"{name}.{suffix}",
                mime,
                key=f"table-{suffix}",
                on_click="ignore",
                icon=":material/download:",
            )


def _badge(word: str, difference: str = "") -> str:
    if word in ("", "control"):
        return f"<i>{word}</i>"
    kind = word if word in ("better", "worse") else "unclear"
    text = f"{difference} {'?' if kind == 'unclear' else word}" if difference else word
    return f'<span class="{kind}" title="{word}">{text}</span>'
