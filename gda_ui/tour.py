"""The Start page's tour."""

from functools import lru_cache

import streamlit as st

from gda_core.studies.tour import PICKED, TourResult, cases
from gda_ui import inputs, jobs, navigation, services, state, widgets
from gda_ui.export import show
from gda_ui.hosting import hosting

STEP = "tour.step"

_outcome = lru_cache(maxsize=6 * hosting().cache_factor)(TourResult)


def show_step() -> None:
    store = services.store()
    steps = {str(number): case for number, case in enumerate(cases(store), 1)}
    number = state.get(STEP) if state.get(STEP) in steps else "1"
    case = steps[number]
    widgets.heading(case.title, f"Case {number} of {len(steps)}, on {case.data.name}")
    st.write(case.lead)
    outcome = None
    if missing := [fold for fold in case.folds() if not fold.stored(store)]:
        with st.container(height=480, border=False):
            jobs.finish(missing)
            st.caption("The networks are being trained on this machine.")
    else:
        outcome = _outcome(case, store)
        _show_outcome(outcome, number)
    with st.container(horizontal=True, vertical_alignment="center"):
        _go("Back", str(int(number) - 1) if number != "1" else None)
        if (following := str(int(number) + 1)) in steps:
            _go("Next case", following, primary=True)
        elif st.button("Ask it of your own data", type="primary"):
            navigation.go("data", {"own": 1})
        if outcome is not None and outcome.run.refit is not None:
            _open_on_the_map(outcome)
        if number != "1":
            _go("End the tour", None)
        st.caption(PICKED, width="stretch")


def _show_outcome(outcome: TourResult, number: str) -> None:
    with st.container(border=True, key="verdict"):
        st.markdown(f"**{widgets.escaped(outcome.finding)}** {widgets.escaped(outcome.advice)}")
    left, right = st.columns([1.15, 1], gap="medium")
    with left:
        show(outcome.picture, key="tour-picture", height=390, view=number)
    with right:
        show(outcome.scores, key="tour-scores", height=390, view=number)


def _go(label: str, step: str | None, primary: bool = False) -> None:
    change = [{STEP: step}]
    st.button(label, type="primary" if primary else "secondary", on_click=state.update, args=change)


def _open_on_the_map(outcome: TourResult) -> None:
    if st.button("Tune it on the map", icon=":material/bubble_chart:"):
        inputs.reopen(outcome.run)
        navigation.go("mixture", {"projection": "pca", "regions": True})
