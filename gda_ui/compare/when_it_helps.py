"""The shipped grid of methods by conditions, and the runs behind each of its cells."""

from functools import cache

import streamlit as st

from gda_core.methods.registry import METHODS
from gda_core.studies.compare import (
    CONDITIONS,
    GRID,
    Comparison,
    Reproduction,
    WhenItHelps,
    comparison_report,
    differences_figure,
)
from gda_ui import state, widgets
from gda_ui.compare import views
from gda_ui.compare.paper_tables import choose_source, run_here
from gda_ui.export import show

_CONDITION, _METHOD = "cell.condition", "cell.method"


def show_when_it_helps() -> None:
    grid = _grid()
    views.show_sentence("Precomputed", grid.sentence)
    clicked = show(grid.figure(), key="when", height=345, selectable=True, view=GRID).clicked
    if clicked is not None and clicked != st.session_state.get("when-clicked"):
        cell = grid.cells[clicked]
        state.update({_CONDITION: cell.condition, _METHOD: cell.method})
    st.session_state["when-clicked"] = clicked
    with st.container(border=True, gap="xsmall", key="cell"):
        _show_cell()
    views.show_notes(grid.report(), GRID, [grid.note])
    st.code(f"gda reproduce {GRID}", language="bash")


@cache
def _grid() -> WhenItHelps:
    whole = Reproduction(GRID)
    return whole.grid(whole.shipped())


def _show_cell() -> None:
    toolbar = st.container(horizontal=True, vertical_alignment="center", gap="xsmall")
    look = {"width": 210, "label_visibility": "collapsed"}
    with toolbar:
        st.markdown("**Click a cell for its runs**", width="content")
        titles = {name: condition.title for name, condition in CONDITIONS.items()}
        name = widgets.choice("Condition", _CONDITION, titles, "when-rare", False, **look)
        titles = {method: METHODS[method].title for method in CONDITIONS[name].methods}
        method = widgets.choice("Method", _METHOD, titles, "gmm", False, **look)
        source = choose_source()
    st.caption(widgets.escaped(CONDITIONS[name].description))
    part = Reproduction(name, methods=[method])
    if source == "here":
        run_here(part, toolbar, lambda found: _draw(part.placed(found)))
    else:
        _draw(part.precomputed())
        st.code(part.command, language="bash")


def _draw(comparison: Comparison) -> None:
    if any(row.finding for row in comparison.rows):
        figure = differences_figure(comparison)
        show(figure, key="cell", height=170, view=f"{figure.title} {comparison.rows[-1].spec.id}")
    table = comparison_report(comparison).table
    views.show_rows(table.drop(columns=["Training", "Augmenting"], errors="ignore"))
    widgets.notices(comparison.notices, "warning")
