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
from gda_ui.export import caption, show
from gda_ui.plot import plot

_CONDITION, _METHOD = "cell.condition", "cell.method"
_FIRST = "when-rare", "gmm"


def show_when_it_helps() -> None:
    grid, (condition, method) = _grid(), _chosen()

    def choose(cell: int) -> None:
        state.update({_CONDITION: grid.cells[cell].condition, _METHOD: grid.cells[cell].method})

    views.show_sentence("Precomputed", grid.headline)
    with st.container(gap="xsmall"):
        figure = grid.figure(marked=(condition, method))
        caption(grid.figure(), plot(figure, key="when", height=345, on_click=choose), "when")
    with st.container(border=True, gap="xsmall", key="cell"):
        _show_cell(condition, method)
    views.show_downloads(grid.report(), GRID)
    views.show_method(f"gda reproduce {GRID}", [grid.sentence, grid.note])


def _chosen() -> tuple[str, str]:
    condition = state.get(_CONDITION) if state.get(_CONDITION) in CONDITIONS else _FIRST[0]
    offered = CONDITIONS[condition].methods
    return condition, state.get(_METHOD) if state.get(_METHOD) in offered else _FIRST[1]


@cache
def _grid() -> WhenItHelps:
    whole = Reproduction(GRID)
    return whole.grid(whole.shipped())


def _show_cell(name: str, method: str) -> None:
    toolbar = st.container(horizontal=True, vertical_alignment="center", gap="xsmall")
    look = {"width": 210, "label_visibility": "collapsed"}
    with toolbar:
        st.markdown("**Click a cell for its runs**", width="content")
        titles = {key: condition.title for key, condition in CONDITIONS.items()}
        widgets.choice("Condition", _CONDITION, titles, _FIRST[0], False, **look)
        titles = {key: METHODS[key].title for key in CONDITIONS[name].methods}
        widgets.choice("Method", _METHOD, titles, _FIRST[1], False, **look)
        source = choose_source()
    st.caption(widgets.escaped(CONDITIONS[name].description))
    part = Reproduction(name, methods=[method])
    if source == "here":
        run_here(part, toolbar, lambda found, command: _draw(part.placed(found), command))
    else:
        _draw(part.precomputed(), part.command)


def _draw(comparison: Comparison, command: str) -> None:
    if any(row.finding for row in comparison.rows):
        figure = differences_figure(comparison)
        show(figure, key="cell", height=170, view=f"{figure.title} {comparison.rows[-1].spec.id}")
    table = comparison_report(comparison).table
    views.show_rows(table.drop(columns=["Training", "Augmenting"], errors="ignore"))
    widgets.notices(comparison.notices)
    st.code(command, language="bash", wrap_lines=True)
