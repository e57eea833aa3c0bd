"""Figures and tables together with their download buttons."""

import re
from collections.abc import Callable, Sequence
from functools import partial

import pandas as pd
import streamlit as st

from gda_core.plotting import tables
from gda_core.plotting.description import Figure
from gda_core.plotting.export import FONT_SIZES, FORMATS, SIZES, ExportOptions, render
from gda_ui.plot import Selection, plot

_TABLE_FORMATS: dict[str, tuple[str, str, str, Callable[[pd.DataFrame], str | bytes]]] = {
    "csv": ("CSV", "csv", "text/csv", tables.to_csv),
    "markdown": ("Markdown", "md", "text/markdown", tables.to_markdown),
    "latex": ("LaTeX", "tex", "application/x-tex", tables.to_latex),
}


def show(
    figure: Figure,
    *,
    key: str,
    height: int = 380,
    selectable: bool = False,
    view: str = "",
    on_export: Callable[[], object] | None = None,
) -> Selection:
    """`plot`, with the figure's caption and an Export menu under it.

    Pictures follow the zoom and leave out what the legend hides; the CSV is always whole.
    `on_export` is called when a file has been made: outside the page's run, so without `st`.
    """
    with st.container(gap="xsmall"):
        selection = plot(figure, key=key, height=height, selectable=selectable, view=view)
        caption(figure, selection, key, on_export)
    return selection


def caption(
    figure: Figure, selection: Selection, key: str, on_export: Callable[[], object] | None = None
) -> None:
    """The line under a figure, with its Export menu."""
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        st.caption(tables.markdown_text(figure.caption), width="stretch")
        with st.popover("Export", icon=":material/download:", type="tertiary", key=f"{key}-export"):
            _menu(figure.without(selection.hidden).zoomed(selection.zoom), key, on_export)
            if selection.zoom:
                st.caption("Pictures follow the zoom. Double-click the figure to get all of it.")


def download_table(
    table: pd.DataFrame, name: str, *, key: str, formats: Sequence[str] = ("csv",)
) -> None:
    """One button for each of `formats`: "csv", "markdown" or "latex". `name` has no suffix."""
    with st.container(horizontal=True, gap="xsmall"):
        for format in formats:
            label, suffix, mime, write = _TABLE_FORMATS[format]
            st.download_button(
                label,
                partial(write, table),
                _file_name(name, suffix),
                mime,
                key=f"{key}-{format}",
                on_click="ignore",
                icon=":material/download:",
            )


@st.fragment
def _menu(figure: Figure, key: str, on_export: Callable[[], object] | None) -> None:
    # The title is part of the key, so that the box follows a figure whose title changes.
    title = st.text_input("Title", figure.title, key=f"{key}-title-{figure.title}")
    left, right = st.columns([3, 2])
    size = left.selectbox(
        "Size",
        list(SIZES),
        index=list(SIZES).index(ExportOptions().size),
        format_func=lambda name: SIZES[name].label,
        key=f"{key}-size",
    )
    font_size = right.number_input(
        "Font size (pt)", *FONT_SIZES, value=SIZES[size].font_size, key=f"{key}-font-{size}"
    )
    options = ExportOptions(title=title, size=size, font_size=font_size)

    def make(format: str) -> bytes:
        content = render(figure, format, options)
        if on_export is not None:
            on_export()
        return content

    with st.container(horizontal=True, gap="xsmall"):
        for format, mime in FORMATS.items():
            st.download_button(
                format.upper(),
                partial(make, format),
                _file_name(figure.name, format),
                mime,
                key=f"{key}-{format}",
                on_click="ignore",
            )


def _file_name(name: str, suffix: str) -> str:
    stem = re.sub(r"[^\w.+-]+", "-", name).strip("-.") or "export"
    return f"{stem}.{suffix}"
