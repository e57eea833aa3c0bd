"""Figures and tables together with their download buttons."""

from collections.abc import Callable, Sequence
from functools import partial

import pandas as pd
import streamlit as st

from gda_core.plotting import tables
from gda_core.plotting.description import Figure
from gda_ui.export_menu import export_menu, file_name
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
        with st.container(width="content"):
            export_menu(figure, selection, key)


def download_table(
    table: pd.DataFrame, name: str, *, key: str, formats: Sequence[str] = ("csv",)
) -> None:
    """One button for each of `formats`: "csv", "markdown" or "latex". `name` has no suffix."""
    with st.container(horizontal=True, gap="xsmall", key=f"downloads-{key}"):
        for format in formats:
            label, suffix, mime, write = _TABLE_FORMATS[format]
            st.download_button(
                label,
                partial(write, table),
                file_name(name, suffix),
                mime,
                key=f"{key}-{format}",
                on_click="ignore",
                icon=":material/download:",
            )
