"""A comparison on screen: its findings, its figure, its table and its downloads."""

from collections.abc import Sequence
from functools import partial
from html import escape

import pandas as pd
import streamlit as st

from gda_core.plotting.description import Figure, Points
from gda_core.plotting.reports import Report
from gda_core.studies import compare as tables
from gda_core.studies.compare import (
    Comparison,
    Finding,
    Row,
    Ruling,
    amount,
    comparison_figure,
    comparison_report,
    interval_text,
    method_note,
)
from gda_ui import widgets
from gda_ui.compare.repeats import show_repeats
from gda_ui.export import show

_DOWNLOADS = {
    "csv": ("CSV", "text/csv"),
    "md": ("Markdown", "text/markdown"),
    "tex": ("LaTeX", "application/x-tex"),
    "json": ("JSON", "application/json"),
}


def show_comparison(comparison: Comparison, key: str, height: int = 0) -> None:
    """Without `height`, the figure is as high as it needs."""
    report = comparison_report(comparison)
    title = comparison.title
    if comparison.measurements:
        show_verdict(comparison, title)
        show_repeats(comparison, key)
        figure = comparison_figure(comparison)
        if any(isinstance(layer, Points) for layer in figure.layers()):
            show(
                figure, key=key, height=height or height_of(figure), view=figure.name + figure.title
            )
    else:
        text = f"{widgets.escaped(title)}: the scores and findings appear here as the runs finish."
        st.info(text, icon=":material/balance:")
    show_rows(report.table)
    widgets.notices(comparison.notices, "warning")
    credit = comparison.credits
    if comparison.measurements:
        show_notes(report, key, [method_note(comparison), *credit])
    else:
        widgets.notices(credit)


def height_of(figure: Figure) -> int:
    if not (lines := len(figure.panels[0].y.categories)):
        return 320
    rows = figure.grid[0]
    return 70 + rows * (60 + lines * (42 if len(figure.panels) == 1 else 24))


def show_rows(texts: pd.DataFrame) -> None:
    table = texts.map(escape)
    if "Finding" in table:
        table["Finding"] = table["Finding"].map(_explained)
    if "Setting" in table:
        pooled = table["Setting"].str.match(rf"{tables.POOLED}(,|$)")
        table.loc[pooled, "Setting"] = table["Setting"].map('<b class="pooled">{}</b>'.format)
    show_table(table)


def show_verdict(comparison: Comparison, title: str) -> None:
    settled = comparison.complete or comparison.precomputed
    show_sentence(title if settled else f"{title}, so far", comparison.sentence)


def show_sentence(lead: str, sentence: str) -> None:
    with st.container(border=True, key="verdict"):
        st.markdown(f"**{widgets.escaped(lead)}.** {widgets.escaped(sentence)}")


def show_rulings(rulings: Sequence[Ruling]) -> None:
    """What our scores say to a paper's claims."""
    rows = [
        (_badge(one.word, one.status), f"<p><b>{escape(one.claim)}</b> {escape(one.evidence)}</p>")
        for one in rulings
    ]
    if rows:
        with st.container(key="claims"):
            show_table(pd.DataFrame(rows, columns=["Our finding", "The paper's claim"]))


def show_grid(comparison: Comparison, times: bool) -> None:
    """Methods by data sets, with the published figure under each of ours."""

    def cell(row: Row) -> str:
        ours, theirs = tables.ours_text(row), tables.theirs_text(row)
        if times:
            ours, theirs = tables.times_texts(row)
        text = f"<b>{ours}</b>" if row.measured else f"<i>{ours}</i>"
        if row.finding and not times:
            hint = f"{row.finding.word}: {amount(row.finding)}"
            text += " " + _badge(row.finding.word, row.finding.text, hint)
        if row.reproduced is False and not times:
            theirs += f' <mark title="Not reproduced">{tables.NOT_REPRODUCED} differs</mark>'
        return text + (f"<small>paper {theirs}</small>" if theirs else "")

    def pooled(finding: Finding) -> str:
        badge = _badge(finding.word, f"{finding.text} {finding.word}")
        return f"{badge}<small>{interval_text(finding)}</small>"

    show_table(tables.grid(comparison, cell, None if times else pooled))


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


def _explained(text: str) -> str:
    word, _, detail = text.partition(": ")
    if word in ("", "control"):
        return f"<i>{word}</i>"
    return _badge(word, word) + (f'<small class="why">{detail}</small>' if detail else "")


def _badge(word: str, text: str, hint: str = "") -> str:
    return f'<span class="{word.replace(" ", "-")}" title="{hint or word}">{text}</span>'
