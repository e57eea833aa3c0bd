"""A comparison on screen: its findings, its figure, its table and its downloads."""

from collections.abc import Sequence
from functools import partial
from html import escape

import pandas as pd
import streamlit as st

from gda_core.files import digest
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
    plan_sentence,
    repeat_notes,
)
from gda_ui import hosting, services, widgets
from gda_ui.compare.repeats import show_repeats
from gda_ui.export import show

_DOWNLOADS = {
    "csv": ("CSV", "text/csv"),
    "md": ("Markdown", "text/markdown"),
    "tex": ("LaTeX", "application/x-tex"),
    "json": ("JSON", "application/json"),
}


def has_results(comparison: Comparison) -> bool:
    """A stored control alone is no result yet."""
    return comparison.complete or any(row.finding for row in comparison.rows)


def show_plan(comparison: Comparison) -> None:
    """Until there are results: what Run will do, and why any run failed."""
    with st.container(border=True, key="planned"):
        st.markdown(widgets.escaped(plan_sentence(comparison)))
    widgets.notices(comparison.notices if comparison.failures else (), "warning")


def show_comparison(comparison: Comparison, command: str, key: str, height: int = 0) -> None:
    """The headline, the figure and the details, with any finished repeats."""
    comparison = comparison.with_repeats(services.store())
    show_verdict(comparison, comparison.title)
    show_figure(comparison, key, height)
    show_details(comparison, command, key)


def show_figure(comparison: Comparison, key: str, height: int = 0) -> None:
    """Without `height`, it is as high as it needs."""
    figure = comparison_figure(comparison)
    if any(isinstance(layer, Points) for layer in figure.layers()):
        view = digest(figure.name, [entry.spec.id for entry in comparison.plan.entries])
        show(figure, key=key, height=height or height_of(figure), view=view)


def show_details(comparison: Comparison, command: str, name: str) -> None:
    """The repeats on offer, the table, its downloads under `name`, and the method."""
    report = comparison_report(comparison)
    show_repeats(comparison)
    show_rows(report.table)
    widgets.notices(comparison.notices, "warning")
    show_downloads(report, name)
    show_method(command, [method_note(comparison), *repeat_notes(comparison), *comparison.credits])


def height_of(figure: Figure) -> int:
    rows = figure.grid[0]
    if not (lines := len(figure.panels[0].y.categories)):
        return 80 + 240 * rows
    return 70 + rows * (60 + lines * (42 if len(figure.panels) == 1 else 24))


def show_rows(texts: pd.DataFrame) -> None:
    """A report's table, less the rows that have not been run."""
    table = texts[~(texts == tables.NOT_RUN).any(axis=1)].map(escape)
    if "Finding" in table:
        table["Finding"] = table["Finding"].map(_explained)
    if "Chosen" in table:
        table["Chosen"] = table["Chosen"].map('<small class="why">{}</small>'.format)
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
    """A paper's claims, each with our finding."""
    rows = [
        (
            _badge(one.word, one.label, one.label),
            f"<p><b>{escape(one.claim)}</b> {escape(one.evidence)}</p>",
        )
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
            hint = f"{row.finding.label}: {amount(row.finding)}"
            text += " " + _badge(row.finding.label, row.finding.text, hint)
        if row.reproduced is False and not times:
            theirs += f' <mark title="Not reproduced">{tables.NOT_REPRODUCED} differs</mark>'
        return text + (f"<small>paper {theirs}</small>" if theirs else "")

    def pooled(finding: Finding) -> str:
        badge = _badge(finding.label, f"{finding.text} {finding.label}")
        return f"{badge}<small>{interval_text(finding)}</small>"

    show_table(tables.grid(comparison, cell, None if times else pooled))


def show_table(table: pd.DataFrame) -> None:
    """The cells are HTML, so the caller escapes them."""
    head = "".join(f"<th>{escape(name)}</th>" for name in table.columns)
    rows = ("".join(f"<td>{cell}</td>" for cell in row) for row in table.to_numpy())
    body = "".join(f"<tr>{row}</tr>" for row in rows)
    st.html(f'<table class="gda-table"><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>')


def show_method(command: str, notes: Sequence[str] = ()) -> None:
    """The small print and the command, folded away. The downloads carry the small print too."""
    with st.expander("Method and command", icon=":material/science:"):
        for note in filter(None, notes):
            st.caption(widgets.escaped(note))
        if command:
            st.code(hosting.without_paths(command), language="bash", wrap_lines=True)


def show_downloads(report: Report, name: str) -> None:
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
    if word in ("", "control", "baseline"):
        return f"<i>{word}</i>"
    return _badge(word, word) + (f'<small class="why">{detail}</small>' if detail else "")


def _badge(word: str, text: str, hint: str = "") -> str:
    return f'<span class="{word.replace(" ", "-")}" title="{hint or word}">{text}</span>'
