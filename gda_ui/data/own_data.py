"""The Data page's form for the user's own graphs."""

import os
from collections.abc import Mapping
from functools import cache
from pathlib import Path

import streamlit as st

from gda_core.data import catalog
from gda_core.data.entries import entry_of
from gda_core.data.examples import example
from gda_core.data.graphset import GraphSet
from gda_core.data.loading import Preview
from gda_core.data.readers.text import counted
from gda_core.errors import GdaError
from gda_core.notices import options_of
from gda_core.runs.datasets import read
from gda_core.runs.prepared import stored_graphs
from gda_ui import hosting, inputs, jobs, services, state, widgets
from gda_ui.data.reading import ReadingForm, uploaded
from gda_ui.data.views import show_reading, show_skipped

_SOURCES = ("Upload", "Path", "TU name")
_EXAMPLES = {
    "Molecules": {
        "smiles": ("SMILES table", "CSV or Excel, with a column of SMILES and one of labels"),
        "smi": ("SMILES list", "On each line a SMILES string, a name and a label"),
        "sdf": ("SD file", "The label is a property of each record"),
    },
    "Networks": {
        "edges": ("Edge table", "CSV or Excel: graph, source, target and label"),
        "edgelist": (
            "Edge lists",
            "One file per graph, with a table of labels or in class folders",
        ),
        "matrix": ("Matrices", "One CSV or .npy per graph, likewise"),
        "graphml": ("GraphML", "Files or a zip; the label is a graph property"),
        "gml": ("GML", "Files or a zip; the label is a graph property"),
        "gexf": ("GEXF", "Gephi's files, with a table of labels or in class folders"),
        "json": ("JSON", "Node-link graphs, as NetworkX or Cytoscape writes them"),
        "jsonl": ("JSON Lines", "One such graph on each line"),
        "tu": ("TU", "The text files of the TU collection, loose or zipped"),
        "ogb": ("OGB", "The folder of an Open Graph Benchmark data set"),
        "dgcnn": ("DGCNN", "All graphs in one text file"),
    },
    "Embeddings": {"vectors": ("Vectors", "Columns of numbers and a label, or an .npz of X and y")},
}
_WEIGHTED = ("edges", "edgelist", "matrix", "graphml", "gml", "gexf", "json", "jsonl")
_FURTHER = {
    "keep": (),
    "negative": _WEIGHTED,
    "cut": _WEIGHTED,
    "leave_out": ("tu", "ogb"),
    "labels_file": (),
    "nodes_file": ("edges",),
    "encoding": (),
}
"""The options that have no guess, each with the formats that it is for, unless that is all."""
_example = cache(example)


def form() -> None:
    left, right = st.columns([1, 2.5], gap="medium")
    with left, st.container(gap="xsmall"):
        source = _source()
        path = _uploaded() if source == "Upload" else _typed_path() if source == "Path" else None
        if source == "TU name":
            _by_name()
        if path is not None:
            reading = ReadingForm(path)
            preview = reading.preview()
            reading.format_controls(preview)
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
    words = f"Loaded {counted(len(graphs), graphs.noun)}"
    words += f", skipped {counted(len(graphs.skipped), 'row')}" if graphs.skipped else ""
    icon = ":material/warning:" if graphs.skipped else ":material/check_circle:"
    with st.popover(words, icon=icon, type="tertiary"), st.container(width=620):
        if graphs.skipped:
            show_skipped(graphs, key="outcome")
        show_reading(graphs)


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
    place = st.container(gap="xsmall")
    is_folder = st.toggle("Upload a whole folder")
    help = "Select files that belong together, such as edges, nodes and labels, all at once."
    with place:
        if is_folder:
            return uploaded("A folder, with its subfolders", "own", several="directory")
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
        if not (failure := _load(name, {})):
            st.rerun()
        st.error(widgets.escaped(failure), icon=":material/error:")


def _more(reading: ReadingForm, preview: Preview) -> None:
    """A control stands in the open if it is in use or a message names it, or else under More."""
    named = options_of(preview.question or _failure(reading))
    wanted = reading.options().keys() | {option.name for option in named}
    for name in _FURTHER:
        if name in wanted:
            reading.control(name, preview)
    with st.container(horizontal=True, vertical_alignment="center"):
        with st.popover("More", icon=":material/tune:"):
            for name in _FURTHER:
                if name not in wanted and preview.format in (_FURTHER[name] or [preview.format]):
                    reading.control(name, preview)
        reading.reset_button()


def _failure(reading: ReadingForm) -> str:
    """Why the last Load failed, as long as nothing has been changed since."""
    asked, message = st.session_state.get("load-failure", (None, ""))
    return str(message) if asked == (reading.path, reading.options()) else ""


def _confirm(reading: ReadingForm, preview: Preview) -> None:
    """The label and the Load button, any question, and the preview with its roles."""
    label = preview.options.label_column
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if preview.graph_columns:
            reading.label_control(preview)
        if preview.can_cut or "threshold" in reading.options():
            reading.number_controls(label, preview)
            reading.threshold(label)
        asked = st.button(
            "Load", type="primary", icon=":material/play_arrow:", disabled=bool(preview.question)
        )
    with st.container(gap="xsmall"):
        if (anyway := st.session_state.pop("load-anyway", {})) or asked:
            failure = _load(reading.path, reading.as_shown(preview) | anyway)
            st.session_state["load-failure"] = (reading.path, reading.options()), failure
            st.rerun()  # After a failure too, to bring out the controls that its message names.
        if message := preview.question or _failure(reading):
            if preview.question and (preview.tables or preview.answers):
                st.info(widgets.escaped(message), icon=":material/help:")
            else:
                st.error(widgets.escaped(message), icon=":material/error:")
            with st.container(horizontal=True, gap="xsmall"):
                reading.answer_controls(preview, message)
    reading.role_controls(preview)


def _load(source: str | Path, options: Mapping[str, str]) -> str:
    """Make these the visitor's graphs, or return why they cannot be loaded."""
    try:
        with jobs.progress_bar() as progress:
            graphs = read(source, options, store=services.store(), progress=progress)
    except GdaError as error:
        return str(error)
    stored_graphs.cache_clear()  # The same graphs may be in memory with another file's report.
    built_in = isinstance(source, str) and catalog.built_in(source)
    inputs.choose_data(built_in.name if built_in else entry_of(graphs))
    state.update({"own": None})
    st.session_state["loaded"] = graphs.fingerprint
    return ""


def _show_examples() -> None:
    st.caption(
        "You see how a file is read before it loads. Each button gives a small example file."
    )
    for kind, formats in _EXAMPLES.items():
        with st.container(border=True, gap=None):
            st.markdown(f"**{kind}**")
            for format, (title, layout) in formats.items():
                with st.container(
                    horizontal=True,
                    vertical_alignment="center",
                    wrap=False,
                    key=f"format-row-{format}",
                ):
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
