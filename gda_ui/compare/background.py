"""Comparisons as background work: starting one, finding it again, and following it."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import streamlit as st

from gda_core.errors import GdaError
from gda_core.files import digest
from gda_core.jobs.sweeps.cost import estimate
from gda_core.jobs.sweeps.executors import Local
from gda_core.jobs.sweeps.sweep import Sweep
from gda_core.runs.store import Store
from gda_core.studies.compare import Comparison, Plan, joined
from gda_core.text import duration
from gda_ui import hosting, jobs, services, widgets

POLL_SECONDS = 2 * jobs.POLL_SECONDS
REDRAW_SECONDS = 3 * POLL_SECONDS
"""The least time between two runs of the page for new results."""
MOST_KEPT = 32 * hosting.hosting().cache_factor
"""Of those that are not under way. Their runs stay in the store in any case."""

_REFUSED = "comparison-refused"


@dataclass(eq=False)
class ComparisonJob:
    """A plan and its runs. It outlives the page, and the visitor's session."""

    key: str
    command: str
    plan: Plan
    sweep: Sweep
    cancelled: bool = False

    @property
    def title(self) -> str:
        return joined(list(dict.fromkeys(entry.spec.data.name for entry in self.plan.entries)))

    @property
    def done(self) -> int:
        return len(self.sweep) - len(self.sweep.missing())

    def comparison(self) -> Comparison:
        return Comparison.of(self.plan, self.sweep)

    def cancel(self) -> None:
        self.cancelled = True
        self.sweep.cancel()


_jobs: dict[tuple[Store, str], ComparisonJob] = {}


def job(command: str, data: str, plan: Callable[[], Plan]) -> ComparisonJob:
    """What `command` would run on the data with this fingerprint. It is planned once."""
    store, key = services.store(), _key(command, data)
    if (wanted := _jobs.pop((store, key), None)) is None:
        planned = plan()
        repeats = planned.protocol.folds * planned.protocol.seeds
        count = repeats * sum(len(entry.trials) for entry in planned.entries)
        store.caps.check_count(count, store.caps.planned_runs, "runs")
        wanted = ComparisonJob(key, command, planned, Sweep(store, planned.specs()))
    _jobs[store, key] = wanted
    for place, old in list(_jobs.items())[:-MOST_KEPT]:
        if not old.sweep.active:
            _jobs.pop(place, None)
    return wanted


def known_job(command: str, data: str) -> ComparisonJob | None:
    return _jobs.get((services.store(), _key(command, data)))


def under_way() -> list[ComparisonJob]:
    store = services.store()
    return [one for (owner, _), one in list(_jobs.items()) if owner == store and one.sweep.active]


def start(wanted: ComparisonJob) -> None:
    try:
        wanted.sweep.start(Local(services.training_pool))
    except GdaError as error:
        st.session_state[_REFUSED] = str(error)
    else:
        wanted.cancelled = False


def run_button(wanted: ComparisonJob, label: str = "Run", **look: Any) -> None:
    """One comparison runs at a time."""
    is_done = wanted.done == len(wanted.sweep)
    look.setdefault("type", "primary")
    st.button(
        "Resume" if wanted.cancelled and not is_done else label,
        icon=":material/play_arrow:",
        disabled=is_done or bool(under_way() or _over_the_caps(wanted)),
        key="start-comparison",
        on_click=start,
        args=[wanted],
        **look,
    )


def effort(wanted: ComparisonJob) -> str:
    """What pressing the button would cost."""
    sweep, missing = wanted.sweep, wanted.sweep.missing()
    if sweep.active:
        return "You can leave this page meanwhile."
    if not missing:
        return f"All {len(sweep):,} runs are in the store."
    if reason := _over_the_caps(wanted):
        return f":orange[{widgets.escaped(reason)}]"
    if under_way():
        return "Another comparison is running. Wait for it, or cancel it above."
    seconds = estimate(sweep.store, missing, services.training_pool.workers)
    to_do = f"{len(missing):,} of {len(sweep):,} runs to do: roughly {duration(max(seconds, 10))}."
    return f"Cancelled. {to_do}" if wanted.cancelled else to_do


def follow() -> None:
    """The progress of whatever is under way. Call it once, at the top level, before the results.

    A polling fragment writes to the place that it had in the last full run. If a later run has put
    an element on the way there, the browser's page goes white. So this one sits directly in a
    container that is always there, and draws no results: it runs the whole page for those.
    """
    with st.container(key="comparisons-under-way"):
        if active := under_way():
            _poll(active, sum(one.done for one in active), time.monotonic())
        if problem := st.session_state.pop(_REFUSED, None):
            st.error(widgets.escaped(problem), icon=":material/error:")


@st.fragment(run_every=POLL_SECONDS)
def _poll(active: Sequence[ComparisonJob], drawn: int, drawn_at: float) -> None:
    counts = [one.done for one in active]
    is_due = sum(counts) != drawn and time.monotonic() > drawn_at + REDRAW_SECONDS
    if is_due or not all(one.sweep.active for one in active):
        st.rerun()
    for one, done in zip(active, counts, strict=True):
        text = f"{widgets.escaped(one.title)}: {done:,} of {len(one.sweep):,} runs"
        if (place := one.sweep.place) is not None:
            text += f" · {jobs.in_the_queue(place)}"
        with st.container(horizontal=True, vertical_alignment="center"):
            st.progress(done / len(one.sweep), "Cancelling" if one.cancelled else text)
            st.button("Cancel", f"cancel-{one.key}", on_click=one.cancel, icon=":material/close:")


def _key(command: str, data: str) -> str:
    return digest(command, data)[:12]


def _over_the_caps(wanted: ComparisonJob) -> str:
    try:
        wanted.sweep.check_caps()
    except GdaError as error:
        return str(error)
    return ""
