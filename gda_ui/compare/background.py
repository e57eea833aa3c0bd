"""Comparisons as background work: starting one, finding it again, and following it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import streamlit as st

from gda_core.errors import GdaError
from gda_core.files import digest
from gda_core.jobs.sweeps.cost import estimate
from gda_core.jobs.sweeps.executors import Local
from gda_core.jobs.sweeps.sweep import Sweep
from gda_core.runs.store import Store
from gda_core.studies.compare import Comparison, Plan
from gda_core.text import duration
from gda_ui import hosting, jobs, services, state, widgets

POLL_SECONDS = 2 * jobs.POLL_SECONDS
MOST_KEPT = 32 * hosting.hosting().cache_factor
"""Of those that are not under way. Their runs stay in the store in any case."""


@dataclass(eq=False)
class Study:
    """A plan, its runs, and how to show them. It outlives the page, and the visitor's session."""

    key: str
    command: str
    plan: Plan
    sweep: Sweep
    draw: Callable[[Comparison], None]
    cancelled: bool = False

    def cancel(self) -> None:
        self.cancelled = True
        self.sweep.cancel()


_studies: dict[tuple[Store, str], Study] = {}


def study(
    command: str, data: str, plan: Callable[[], Plan], draw: Callable[[Comparison], None]
) -> Study:
    """The study that `command` would run on the data with this fingerprint. It is planned once."""
    store, key = services.store(), digest(command, data)[:12]
    if (found := _studies.pop((store, key), None)) is None:
        planned = plan()
        repeats = planned.protocol.folds * planned.protocol.seeds
        count = repeats * sum(len(entry.trials) for entry in planned.entries)
        store.caps.check_count(count, store.caps.planned_runs, "runs")
        found = Study(key, command, planned, Sweep(store, planned.specs()), draw)
    _studies[store, key] = found
    for place, old in list(_studies.items())[:-MOST_KEPT]:
        if not old.sweep.active:
            _studies.pop(place, None)
    return found


def run_button(wanted: Study, slot: str, **look: Any) -> None:
    """`slot` names the place in the URL that remembers which study this page started."""
    started, missing = _started(slot), len(wanted.sweep.missing())
    busy = wanted.sweep.active or (started is not None and started.sweep.active)
    st.button(
        "Resume" if wanted.cancelled and missing else "Run",
        type="primary",
        icon=":material/play_arrow:",
        disabled=busy or not missing or bool(_over_the_caps(wanted)),
        key=f"start-{slot}",
        on_click=start,
        args=[wanted, slot],
        **look,
    )


def effort(wanted: Study) -> str:
    """What pressing the button would cost."""
    sweep, missing = wanted.sweep, wanted.sweep.missing()
    if sweep.active:
        return "You can leave this page meanwhile."
    if not missing:
        return f"All {len(sweep):,} runs are in the store."
    if reason := _over_the_caps(wanted):
        return f":orange[{widgets.escaped(reason)}]"
    seconds = estimate(sweep.store, missing, services.training_pool.workers)
    return f"{len(missing):,} of {len(sweep):,} runs to do: roughly {duration(max(seconds, 10))}."


def show(wanted: Study, slot: str) -> None:
    """The study under way; else the wanted one, or the last one while that has no scores."""
    if problem := st.session_state.pop(f"refused-{slot}", None):
        st.error(widgets.escaped(problem), icon=":material/error:")
    shown, started = wanted, _started(slot)
    if started is not None and started is not wanted:
        untouched = len(wanted.sweep.missing()) == len(wanted.sweep)
        if started.sweep.active or (
            untouched and len(started.sweep.missing()) < len(started.sweep)
        ):
            shown = started
            widgets.notices(["The settings have changed since this was started."])
    if shown.sweep.active:
        _follow(shown)
    else:
        if shown.cancelled and shown.sweep.missing():
            widgets.notices(["Cancelled. The finished runs are stored."], "cancel")
        shown.draw(Comparison.of(shown.plan, shown.sweep))
    st.code(hosting.without_paths(shown.command), language="bash", wrap_lines=True)


def _over_the_caps(wanted: Study) -> str:
    try:
        wanted.sweep.check_caps()
    except GdaError as error:
        return str(error)
    return ""


def _started(slot: str) -> Study | None:
    return _studies.get((services.store(), state.get(slot)))


def start(wanted: Study, slot: str) -> None:
    try:
        wanted.sweep.start(Local(services.training_pool))
    except GdaError as error:
        st.session_state[f"refused-{slot}"] = str(error)
    else:
        wanted.cancelled = False
        state.update({slot: wanted.key})


@st.fragment(run_every=POLL_SECONDS)
def _follow(shown: Study) -> None:
    sweep = shown.sweep
    if not sweep.active:
        st.rerun()
    done = len(sweep) - len(sweep.missing())
    with st.container(horizontal=True, vertical_alignment="center"):
        text = "Cancelling" if shown.cancelled else f"{done:,} of {len(sweep):,} runs"
        if (place := sweep.place) is not None:
            text += f" · {jobs.in_the_queue(place)}"
        st.progress(done / len(sweep), text)
        st.button(
            "Cancel", key=f"cancel-{shown.key}", on_click=shown.cancel, icon=":material/close:"
        )
    shown.draw(Comparison.of(shown.plan, sweep))
