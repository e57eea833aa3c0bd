"""Settling an open finding: its row alone, on fresh seeds whose number is fixed beforehand."""

from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from gda_core.studies.compare import Comparison, Row, named, repeat_command, row_sentence
from gda_core.text import plural
from gda_ui import jobs, state, widgets
from gda_ui.compare import background as comparisons

MOST_IN_A_LINE = 3


def show_repeats(comparison: Comparison, key: str) -> None:
    """A button for each open row that seeds can settle, or its repeat once that is asked for."""
    if not comparison.complete:
        return
    choice = f"{key}.repeats"
    rows = [row for row in comparison.rows if row.more_seeds]
    asked = [row for row in rows if row.spec.id in state.get(choice).split(",")]
    for row in asked:
        study, slot = _study(comparison, row), _slot(row)
        with st.container(border=True, gap="xsmall"):
            comparisons.show(study, slot)
            if study.sweep.missing() and not study.sweep.active:
                comparisons.run_button(study, slot)
    if not (offered := [row for row in rows if row not in asked]):
        return
    place: DeltaGenerator
    if len(offered) > MOST_IN_A_LINE:
        place = st.popover("Settle an open finding", icon=":material/replay:")
    else:
        place = st.container(horizontal=True, gap="xsmall")
    for row in offered:
        place.button(
            widgets.escaped(f"Repeat {named(comparison, [row])} on {_seeds(row)}"),
            icon=":material/replay:",
            key=f"repeat-{row.spec.id}",
            help="This row alone, on the same graphs. Only the new seeds count, so the luck that "
            "made you pick it does not.",
            on_click=jobs.reporting(partial(_start, comparison, row, choice)),
        )


def _start(comparison: Comparison, row: Row, choice: str) -> None:
    comparisons.start(_study(comparison, row), _slot(row))
    state.update({choice: [*filter(None, state.get(choice).split(",")), row.spec.id]})


def _study(comparison: Comparison, row: Row) -> comparisons.Study:
    assert row.more_seeds is not None
    plan = comparison.plan.repeat(row.entry, row.more_seeds)
    draw = partial(_draw, f"{named(comparison, [row])} on {_seeds(row)}")
    return comparisons.study(repeat_command(plan), row.spec.data.fingerprint, lambda: plan, draw)


def _draw(title: str, repeat: Comparison) -> None:
    """Nothing is shown before the end, since stopping at a good moment would spoil the interval."""
    found = row_sentence(repeat, repeat.rows[-1]) if repeat.complete else "It is not finished."
    st.markdown(f"**{widgets.escaped(title)}.** {widgets.escaped(found)}")
    widgets.notices(repeat.notices if repeat.failures else (), "warning")


def _seeds(row: Row) -> str:
    seeds = plural(row.more_seeds or 0, "fresh seed")
    return f"ten folds × {seeds}" if row.spec.split.has_folds else seeds


def _slot(row: Row) -> str:
    return f"repeat.{row.spec.id}"
