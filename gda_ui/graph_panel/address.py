"""Which point the panel shows, and its edits. Both stand in the address, and nowhere else."""

from collections.abc import Sequence
from functools import lru_cache

import streamlit as st

from gda_core.files import digest
from gda_core.studies.decode import Editor, decode_sample
from gda_core.studies.map import Pane, Spot
from gda_ui import state
from gda_ui.graph_panel.focus import Focus

QUERY = "graph-query"
"""The key of the search box."""

_PANE, _GRAPH, _SAMPLE, _EDITS = "map.pane", "map.graph", "map.sample", "map.edits"
_MEANING, _FOCUS, _BUILT_FROM = "graph-meaning", "graph-focus", "graph-built-from"
_editor = lru_cache(maxsize=8)(Editor)
_decoded = lru_cache(maxsize=64)(decode_sample)


def active() -> bool:
    """Whether a graph or a sample is chosen."""
    return bool(state.get(_GRAPH) or state.get(_SAMPLE))


def pick(panes: Sequence[Pane], point: int | None) -> None:
    """Choose a clicked point by its id, or with None close the panel."""
    if point is None:
        choose(0)
        return
    (at, row), real = Spot.of(point), len(panes[0].graphs)
    if row < real:
        choose(at, graph=row)
    else:
        choose(at, sample=row - real)


def choose(
    pane: int, graph: int | None = None, sample: int | None = None, keep_query: bool = False
) -> None:
    state.update({_PANE: pane or None, _GRAPH: graph, _SAMPLE: sample, _EDITS: None})
    for key in (_MEANING, _BUILT_FROM):
        st.session_state.pop(key, None)
    if not keep_query:
        st.session_state[QUERY] = ""


def chosen(panes: Sequence[Pane]) -> Spot | None:
    """The chosen point. It is dropped once its number means another one.

    Another K keeps the real graphs but draws other samples; other data keeps neither.
    """
    if not active():
        return None
    at = min(int(state.get(_PANE) == "1"), len(panes) - 1)
    run, name = panes[at].run, _GRAPH if state.get(_GRAPH) else _SAMPLE
    text, count = state.get(name), len(run.labels if name == _GRAPH else run.samples)
    if text[:9].isdecimal() and (number := int(text[:9])) < count:
        meaning = (
            run.spec.data.fingerprint if name == _GRAPH else digest(run.samples.points[number])
        )
        before = st.session_state.get(_MEANING, {})
        st.session_state[_MEANING] = {(name, number): meaning}
        if before.get((name, number), meaning) == meaning:
            return Spot(at, number if name == _GRAPH else len(run.labels) + number)
    choose(0)
    return None


def focus_on(pane: Pane, row: int) -> Focus:
    """The chosen graph with its edits. One that was edited since the last call is kept."""
    session, real = st.session_state, len(pane.graphs)
    point = pane.run.trained.key, row, row >= real and digest(pane.run.samples.points[row - real])
    if session.get(_BUILT_FROM) != (point, state.get(_EDITS)):
        editor = _editor(pane.run, pane.graphs)
        if row < real:
            session[_FOCUS] = Focus.on_graph(editor, row)
        else:
            with st.spinner("Searching for a graph near the sample"):
                session[_FOCUS] = Focus.on_sample(editor, _decoded(editor, row - real))
        session[_FOCUS].replay(state.get(_EDITS))
    focus: Focus = session[_FOCUS]
    state.update({_EDITS: focus.edits_text or None})
    session[_BUILT_FROM] = point, focus.edits_text
    return focus
