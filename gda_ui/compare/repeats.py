"""Settling an inconclusive finding: its row alone, on a number of fresh seeds fixed beforehand."""

from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from gda_core.studies.compare import Comparison, Plan, named, repeat_command, repeat_text
from gda_ui import jobs, widgets
from gda_ui.compare import background

MOST_IN_A_LINE = 3


def show_repeats(comparison: Comparison) -> None:
    """A button for each row that seeds can settle. The finished repeat replaces its finding."""
    rows = [(row, row.more_seeds) for row in comparison.rows if row.more_seeds]
    if not comparison.complete or not rows:
        return
    place: DeltaGenerator
    if len(rows) > MOST_IN_A_LINE:
        place = st.popover("Settle an inconclusive finding", icon=":material/replay:")
    else:
        place = st.container(horizontal=True, gap="xsmall")
    for row, seeds in rows:
        plan = comparison.plan.repeat(row.entry, seeds)
        request = repeat_command(plan), row.spec.data.fingerprint
        place.button(
            widgets.escaped(f"Repeat {named(comparison, [row])} on {repeat_text(plan)}"),
            icon=":material/replay:",
            key=f"repeat-{row.spec.id}",
            help="This row alone, on the same graphs. Only the new seeds count, so the luck that "
            "made you pick it does not.",
            disabled=bool(background.under_way()),
            on_click=jobs.reporting(partial(_start, *request, plan)),
        )
        if (tried := background.known_job(*request)) and not tried.sweep.active:
            failures = tried.comparison().failures
            widgets.notices([f"The repeat failed. {reason}" for reason in failures], "warning")


def _start(command: str, data: str, plan: Plan) -> None:
    background.start(background.job(command, data, lambda: plan))
