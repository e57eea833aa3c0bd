"""The panel itself: the search box, what was chosen, and its prediction."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import streamlit as st

from gda_core.data.graph_names import find_graphs, graph_names
from gda_core.plotting.description import Layer
from gda_core.plotting.drawing import gallery, short_name
from gda_core.plotting.palette import LIGHT
from gda_core.runs.result import RunResult
from gda_core.studies.decode import map_marks
from gda_core.studies.map import Pane, nearest
from gda_core.text import plural, value_text
from gda_ui import widgets
from gda_ui.graph_panel import address
from gda_ui.graph_panel.address import QUERY
from gda_ui.graph_panel.editing import show_drawing
from gda_ui.graph_panel.focus import Focus
from gda_ui.plot import plot

NEIGHBOURS = 3
MOST_MATCHES = 200

_MATCH = "graph-match"
_PARTS = {"train": "training", "id_validation": "validation", "id_test": "test"}
_matches = lru_cache(maxsize=16)(find_graphs)


def show(panes: Sequence[Pane]) -> list[list[Layer]]:
    """Draw the panel for the point that the address names. Returns the marks for each pane."""
    marks: list[list[Layer]] = [[] for _ in panes]
    spot = address.chosen(panes)
    at = spot.pane if spot else 0
    pane = panes[at]
    if pane.graphs.is_vectors:
        if spot is not None:
            _show_vector(pane, spot.row)
        return marks
    with st.container(gap="xsmall", key="graph-panel"):
        with st.container(horizontal=True, gap="xsmall", vertical_alignment="center", wrap=False):
            _search_box(pane, at)
            if spot is not None:
                st.button(
                    "",
                    on_click=address.pick,
                    args=[panes, None],
                    icon=":material/close:",
                    type="tertiary",
                    help="Close",
                    key="graph-close",
                )
        with st.container(gap="xsmall"):
            _other_matches(pane, at)
        if spot is None:
            return marks
        focus = address.focus_on(pane, spot.row)
        title = _show_heading(pane.run, focus)
        _show_prediction(pane.run, focus)
        show_drawing(focus, title, _landing(focus))
        _show_details(focus)
        _show_neighbours(pane, at, focus)
    marks[at] = _marks(pane, focus)
    return marks


def _show_vector(pane: Pane, row: int) -> None:
    if row < len(pane.graphs):
        run, name = pane.run, graph_names(pane.graphs)[row]
        said = run.prediction_texts(run.probabilities[[row]])[0]
        words = map(widgets.escaped, (name, pane.graphs.label_text(row), said))
        st.markdown("**{}** · {} :gray[· predicted {}]".format(*words))
    else:
        st.caption("Turning a sample into a graph needs graphs, and this data holds vectors.")


def _search_box(pane: Pane, at: int) -> None:
    def search() -> None:
        st.session_state.pop(_MATCH, None)
        if found := _matches(pane.graphs, st.session_state[QUERY]):
            address.choose(at, graph=found[0], keep_query=True)

    ways = "name or id" if pane.graphs.smiles is None else "name, id or SMILES"
    st.text_input(
        "Find a graph",
        key=QUERY,
        on_change=search,
        placeholder=f"Find by {ways}",
        icon=":material/search:",
        label_visibility="collapsed",
    )


def _other_matches(pane: Pane, at: int) -> None:
    if not (query := st.session_state[QUERY].strip()):
        return
    found, names = _matches(pane.graphs, query), graph_names(pane.graphs)
    if not found:
        st.caption(f"No graph matches. The first one is called {widgets.escaped(names[0])}.")
    elif len(found) > 1:
        st.selectbox(
            f"{len(found):,} graphs match",
            found[:MOST_MATCHES],
            format_func=names.__getitem__,
            key=_MATCH,
            on_change=lambda: address.choose(at, graph=st.session_state[_MATCH], keep_query=True),
        )


def _show_heading(run: RunResult, focus: Focus) -> str:
    """Returns the same words as a title for an exported drawing."""
    source = focus.graph.source
    name = graph_names(focus.editor.graphs)[source]
    if focus.decoded is None:
        part = run.split.part_names(len(run.labels))[source]
        label, about = run.label_texts(run.real)[source], f"{_PARTS.get(part, part)} graph"
    else:
        sample = focus.decoded.sample
        label, name = run.label_texts(run.samples)[sample], f"Sample {sample}"
        about = "as a graph"
    words = map(widgets.escaped, (name, label, about))
    st.markdown("**{}** · {} :gray[· {}]".format(*words))
    title = f"{name}, {label}"
    return f"{title}, edited" if focus.edited else title


def _show_prediction(run: RunResult, focus: Focus) -> None:
    before, now = run.head.probabilities(
        np.array([focus.stops[n].embedding for n in (focus.kept - 1, -1)])
    )
    if run.task.is_regression:
        was = f" :gray[(was {value_text(before[0])})]" if focus.edited else ""
        st.markdown(f"Predicted **{value_text(now[0])}**{was}")
        return
    best = int(now.argmax())
    text = f"Predicted **{widgets.escaped(run.class_names[best])}**, {now[best]:.0%}"
    st.markdown(f"{text} :gray[(was {before[best]:.0%})]" if focus.edited else text)
    shares = "".join(
        f'<i style="flex-grow:{share:.4f};background:{LIGHT.colour(label)}"></i>'
        for label, share in enumerate(now)
    )
    st.html(f'<div class="gda-shares">{shares}</div>')


def _landing(focus: Focus) -> str:
    """Where the graph lies, if that needs saying."""
    editor, graph = focus.editor, focus.graph
    if (found := focus.decoded) is not None:
        target = editor.run.samples.points[found.sample]
        distance = np.linalg.norm(focus.stops[-1].embedding - target)
        own = "" if editor.run.task.is_regression else "of its class "
        source = widgets.escaped(short_name(editor.graphs, graph.source))
        return (
            f"With {plural(len(graph.changes()), 'edit')}, {source} lands **{distance:.2g}** from "
            f"the sample; the nearest training graph {own}is {found.nearest_distance:.2g} "
            "away. It is one of many graphs near that point."
        )
    if _was_damaged(focus):
        return "The run damaged this graph. Here it is whole, and the star shows where that lies."
    return ""


def _was_damaged(focus: Focus) -> bool:
    own = focus.editor.run.embeddings[focus.graph.source]
    return not np.allclose(focus.stops[0].embedding, own)


def _show_details(focus: Focus) -> None:
    rules = focus.editor.rules
    if (smiles := rules.smiles(focus.graph)) is not None:
        st.code(smiles, language=None, wrap_lines=True)
    if changes := rules.describe(focus.graph):
        st.caption(widgets.escaped(f"Edits: {'; '.join(changes)}."))


def _show_neighbours(pane: Pane, at: int, focus: Focus) -> None:
    section = st.expander("Nearest real graphs", key="graph-neighbours", on_change="rerun")
    if not section.open:
        return
    rows, distances = nearest(focus.editor.real, focus.stops[-1].embedding, NEIGHBOURS + 1)
    own = -1 if focus.graph.changes() else focus.graph.source
    near = [(int(row), gap) for row, gap in zip(rows, distances, strict=True) if row != own]
    with section:
        for place, (graph, distance) in enumerate(near[:NEIGHBOURS]):
            words = f"{short_name(pane.graphs, graph)} · {pane.graphs.label_text(graph)}"
            st.button(
                f"{widgets.escaped(words)} :gray[· {distance:.2g} away]",
                on_click=address.choose,
                args=[at, graph],
                type="tertiary",
                key=f"graph-neighbour-{place}",
            )
            plot(
                gallery(pane.graphs, [graph], [""]),
                key=f"neighbour-{place}",
                height=150,
                view=str(graph),
            )


def _marks(pane: Pane, focus: Focus) -> list[Layer]:
    path = np.array([stop.embedding for stop in focus.stops])
    if focus.decoded is not None:
        sample = pane.run.samples.points[focus.decoded.sample]
        return map_marks(pane.projection, pane.projection.place(sample)[0][0], path)
    source, moved = focus.graph.source, focus.edited or _was_damaged(focus)
    return map_marks(pane.projection, pane.projection.coordinates[source], path if moved else None)
