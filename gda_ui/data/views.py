"""The parts of the Data page."""

import numpy as np
import pandas as pd
import streamlit as st

from gda_core.data import catalog
from gda_core.data.duplicates import find_duplicates
from gda_core.data.graphset import GraphSet
from gda_core.data.splits import Split, leaks, make_split
from gda_core.data.task import values_and_bounds
from gda_core.errors import GdaError
from gda_core.notices import worded
from gda_core.plotting.drawing import gallery
from gda_core.runs.reading_report import features_text, roles_text, source_text
from gda_core.studies.overview import dataset_figure
from gda_core.text import value_text
from gda_ui import inputs, navigation, settings_forms, widgets
from gda_ui.export import download_table, show
from gda_ui.wording import as_control

GALLERY_COLUMNS, GALLERY_ROWS = 5, 2


def show_summary(graphs: GraphSet) -> None:
    """Counts, the classes, sizes and split, and all that loading had to report."""
    if entry := catalog.BUILT_IN.get(graphs.origin.get("source", "")):
        st.caption(widgets.escaped(f"{entry.description} · {entry.credit}"))
    shape, duplicates = graphs.topology, find_duplicates(graphs)
    counts = {
        "Graphs": f"{len(graphs):,}",
        "Classes": f"{len(graphs.classes)}",
        "Nodes per graph": f"{shape.node_counts.mean():,.1f}",
        "Edges per graph": f"{shape.edge_counts.mean():,.1f}",
        "Duplicates": f"{duplicates.repeats / len(graphs):.1%}",
    }
    if graphs.task.is_regression:
        values = values_and_bounds(graphs.y)[0]
        span = " to ".join(value_text(end, 2) for end in (values.min(), values.max()))
        counts = {("Values" if n == "Classes" else n): text for n, text in counts.items()}
        counts["Values"] = span
    if graphs.is_vectors:
        counts = {"Vectors": counts["Graphs"], "Width": f"{len(graphs.node_values):,}"} | {
            name: text for name, text in counts.items() if "raph" not in name
        }
    helps = {"Duplicates": "Graphs that repeat an earlier one, in shape and in features."}
    for column, (label, value) in zip(st.columns(len(counts)), counts.items(), strict=True):
        column.metric(label, value, border=True, help=helps.get(label))

    picture, side = st.columns([3, 1], gap="medium")
    with side:
        settings_forms.split(graphs)
        split = _split(graphs)
        widgets.notices(
            [*duplicates.conflicts(), *(leaks(graphs, split) if split else [])], "warning"
        )
        st.page_link("pages/train.py", label="Next: train", icon=":material/arrow_forward:")
        if not graphs.is_vectors and st.button("Find the best model", icon=":material/trophy:"):
            navigation.go("predict", {"model": "best"})
    with picture:
        show(dataset_figure(graphs, split), key="data", height=280)
        _show_report(graphs)


def show_gallery(graphs: GraphSet) -> None:
    st.subheader("Gallery", anchor=False)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        classes = {"all": "All classes"}
        classes |= {str(at): f"Class: {name}" for at, name in enumerate(graphs.class_names)}
        if graphs.task.is_regression:
            classes = {"all": "All values", "0": "The lowest fifth", "4": "The highest fifth"}
        label = widgets.choice(
            "Class", "gallery", classes, "all", width=220, label_visibility="collapsed"
        )
        turn = st.session_state["gallery-turn"] = st.session_state.get(
            "gallery-turn", 0
        ) + st.button("Show others", icon=":material/casino:")
    pool = np.arange(len(graphs)) if label == "all" else np.flatnonzero(graphs.strata == int(label))
    chosen = np.random.default_rng(turn).permutation(pool)[: GALLERY_COLUMNS * GALLERY_ROWS]
    rows = -(-len(chosen) // GALLERY_COLUMNS)
    show(
        gallery(graphs, np.sort(chosen), columns=GALLERY_COLUMNS),
        key="gallery",
        height=30 + 190 * rows,
    )


def show_reading(graphs: GraphSet) -> None:
    """What was taken as what, and what was changed."""
    lines = [features_text(graphs), *graphs.notices]
    if graphs.origin.get("source") not in catalog.BUILT_IN:
        source = f"Read as: {text}. " if (text := source_text(graphs)) else ""
        lines.insert(0, source + roles_text(graphs))
    widgets.notices(filter(None, lines))


def show_skipped(graphs: GraphSet, key: str) -> None:
    rows = [{"row": skip.row, "reason": worded(skip.reason, as_control)} for skip in graphs.skipped]
    st.dataframe(report := pd.DataFrame(rows), hide_index=True)
    download_table(report, f"{graphs.name}-load-report", key=key)


def _split(graphs: GraphSet) -> Split | None:
    try:
        with st.spinner("Splitting"):
            split = make_split(graphs, inputs.split())
    except GdaError as error:
        st.error(widgets.escaped(error))
        return None
    widgets.notices(split.notices)
    return split


def _show_report(graphs: GraphSet) -> None:
    show_reading(graphs)
    if graphs.skipped:
        with st.expander(f"Skipped rows: {len(graphs.skipped):,}", icon=":material/warning:"):
            show_skipped(graphs, key="load-report")
