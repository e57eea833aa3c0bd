"""A run's scores, always beside their controls. The test score is shown only on request."""

import streamlit as st

from gda_core.runs.result import RunResult
from gda_core.studies.map import score_notes, score_table
from gda_ui import current, widgets

WHY_HIDDEN = "Settings chosen while watching the test score make that score optimistic."


def show_scores(run: RunResult) -> None:
    _show_table(run, "validation")
    # Asking again for every new state keeps the test score from steering the next move.
    with_test = st.button(
        "Show the test score", icon=":material/visibility:", type="tertiary", key="reveal"
    )
    if with_test:
        _show_table(run, "test")
    st.caption(WHY_HIDDEN)
    widgets.notices(score_notes(run, current.graphs_of(run), with_test))


def _show_table(run: RunResult, part: str) -> None:
    table = score_table(run, part)
    lines = [[*map(widgets.escaped, table.header)], [":--", *["--:"] * (len(table.header) - 1)]]
    lines += [[title, f"**{score}**", *others] for title, score, *others in table.rows]
    with st.container(key=f"scores-{part}"):
        st.markdown("\n".join(f"| {' | '.join(cells)} |" for cells in lines))
