"""The Data page's form for the user's own graphs."""

import os
from collections.abc import Mapping
from functools import cache
from pathlib import Path

import pandas as pd
import streamlit as st

from gda_core.data import catalog
from gda_core.data.examples import example
from gda_core.data.graphset import GraphSet
from gda_core.data.loading import Preview
from gda_core.data.readers.text import counted
from gda_core.errors import GdaError
from gda_core.runs.datasets import read
from gda_core.runs.prepared import stored_graphs
from gda_ui import hosting, inputs, jobs, services, state, widgets
from gda_ui.data.reading import Reading, in_words, show_preview, uploaded
from gda_ui.export import download_table

_SOURCES = ("Upload", "Path", "TU name")
_EXAMPLES = {
    "Molecules": {
        "smiles": ("SMILES table", "CSV or Excel, with a column of SMILES and one of labels"),
        "smi": ("SMILES list", "On each line a SMILES string, a name and a label"),
        "sdf": ("SD file", "The label is a property of each record"),
    },
    "Networks": {
        "edges": ("Edge table", "CSV or Excel: graph, source, target and label"),
        "graphml": ("GraphML", "Files or a zip; the label is a graph property"),
        "gml": ("GML", "Files or a zip; the label is a graph property"),
        "json": ("JSON", "A list of node-link graphs, as NetworkX writes them"),
        "jsonl": ("JSON Lines", "One such graph on each line"),
        "tu": ("TU", "The text files of the TU collection, loose or zipped"),
        "dgcnn": ("DGCNN", "All graphs in one text file"),
    },
}
_example = cache(example)


def form() -> None:
    left, right = st.columns([1, 1.9], gap="medium")
    with left, st.container(gap="xsmall"):
        source = _source()
        path = _uploaded() if source == "Upload" else _typed_path() if source == "Path" else None
        if source == "TU name":
            _by_name()
        if path is not None:
            reading = Reading(path)
            preview = reading.preview()
            reading.layout_controls(preview)
            _more(reading, preview)
    with right:
        if path is None:
            _show_examples()
        else:
            _confirm(reading, preview)


def show_outcome(graphs: GraphSet) -> None:
    """One line on the load that has just ended, which opens its report."""
    if st.session_state.get("loaded") != graphs.fingerprint:
        return
    words = f"Loaded {counted(len(graphs), 'molecule' if graphs.smiles else 'graph')}"
    words += f", skipped {counted(len(graphs.skipped), 'row')}" if graphs.skipped else ""
    icon = ":material/warning:" if graphs.skipped else ":material/check_circle:"
    with st.popover(words, icon=icon, type="tertiary"), st.container(width=620):
        if graphs.skipped:
            report = pd.DataFrame([{"row": s.row, "reason": s.reason} for s in graphs.skipped])
            st.dataframe(report, hide_index=True)
            download_table(report, f"{graphs.name}-load-report", key="outcome")
        for notice in graphs.notices:
            st.caption(f":material/info: {in_words(notice)}")
        if not graphs.skipped and not graphs.notices:
            st.caption("Nothing was skipped or changed.")


def _source() -> str | None:
    """A server of many takes only uploads, since a path or a name could be any of its files."""
    if not hosting.hosting().reads_paths:
        st.caption(f":material/lock: {hosting.hosting().about_uploads}")
        return "Upload"
    return st.segmented_control(
        "Source",
        _SOURCES,
        default=_SOURCES[0],
        required=True,
        label_visibility="collapsed",
        width="stretch",
    )


def _uploaded() -> Path | None:
    help = "Select files that belong together, such as edges, nodes and labels, all at once."
    return uploaded("One file, a zip, or several files at once", "own", several=True, help=help)


def _typed_path() -> Path | None:
    text = st.text_input("A file or folder on this machine", placeholder="such as ~/data/assay.csv")
    text = text.strip().strip("\"'")  # Windows copies a path with quotes round it.
    return Path(os.path.abspath(os.path.expanduser(text))) if text else None


def _by_name() -> None:
    with st.form("by-name", border=False):
        name = st.text_input("Name in the TU collection", placeholder="such as NCI1").strip()
        st.caption("Letter case matters. The set is downloaded once, and then kept.")
        asked = st.form_submit_button("Load", type="primary")
    if asked:
        _load(name, {})


def _more(reading: Reading, preview: Preview) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        with st.popover("More", icon=":material/tune:"):
            reading.further_file("labels_file")
            if preview.format == "edges" or "nodes_file" in reading.options():
                reading.further_file("nodes_file")
            if preview.format not in ("smiles", "smi", "sdf"):
                reading.text("leave_out", label="Node properties to leave out", placeholder="x, y")
            if not _needs_threshold(reading, preview):
                _threshold(reading)
        reading.reset_button()


def _confirm(reading: Reading, preview: Preview) -> None:
    """The preview, the label and the Load button."""
    label = preview.options.label_column
    if preview.columns:
        st.caption(f"The first rows of {widgets.escaped(reading.path.name)}")
        show_preview(preview)
    question = st.empty()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if preview.graph_columns:
            columns = dict.fromkeys((*preview.label_candidates, *preview.graph_columns))
            help = "What the model should learn to predict."
            reading.select("label_column", {c: c for c in columns}, label, width=240, help=help)
        if _needs_threshold(reading, preview):
            _threshold(reading, width=150)
        asked = st.button(
            "Load", type="primary", icon=":material/play_arrow:", disabled=bool(preview.question)
        )
    if preview.question:
        say = question.info if preview.columns else question.error
        say(in_words(preview.question), icon=":material/help:")
    if asked:
        _load(reading.path, reading.options() | {"label_column": label})


def _needs_threshold(reading: Reading, preview: Preview) -> bool:
    is_numeric = preview.options.label_column in preview.numeric_columns
    return is_numeric or "threshold" in reading.chosen or "--threshold" in preview.question


def _threshold(reading: Reading, **look: int) -> None:
    help = "Cuts a numeric label into two classes: below this number, and the rest."
    reading.text("threshold", placeholder="A number", help=help, **look)


def _load(source: str | Path, options: Mapping[str, str]) -> None:
    try:
        with jobs.progress_bar() as progress:
            graphs = read(source, options, store=services.store(), progress=progress)
    except GdaError as error:
        st.error(in_words(error), icon=":material/error:")
        return
    stored_graphs.cache_clear()  # The same graphs may be in memory with another file's report.
    built_in = isinstance(source, str) and catalog.built_in(source)
    inputs.choose_data(built_in.name if built_in else graphs.fingerprint)
    state.update({"own": None})
    st.session_state["loaded"] = graphs.fingerprint
    st.rerun()


def _show_examples() -> None:
    st.caption("The format and the columns are detected. Each button gives a small example file.")
    for kind, formats in _EXAMPLES.items():
        with st.container(border=True, gap=None):
            st.markdown(f"**{kind}**")
            for format, (title, layout) in formats.items():
                with st.container(horizontal=True, vertical_alignment="center", wrap=False):
                    st.markdown(title, width=110)
                    st.caption(layout, width="stretch")
                    st.download_button(
                        "Example",
                        _example(format).data,
                        _example(format).file_name,
                        key=f"example-{format}",
                        on_click="ignore",
                        type="tertiary",
                        icon=":material/download:",
                    )
