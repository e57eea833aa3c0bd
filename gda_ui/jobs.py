"""Showing work that takes time."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import streamlit as st

from gda_core.errors import GdaError
from gda_core.jobs.pool import Job
from gda_core.progress import Progress, Step
from gda_core.text import duration
from gda_ui import visitor
from gda_ui.widgets import escaped

POLL_SECONDS = 0.5 if visitor.caps() is None else 1.5


@st.fragment(run_every=POLL_SECONDS)
def watch(job: Job, live: Callable[[Job], None] | None = None) -> None:
    """An active job's progress, time left and Cancel. The page runs again when the job ends.

    `live` draws whatever else should follow the job, such as its curves.
    """
    if not job.active:
        st.rerun()
    step, left, place = job.step, job.seconds_left, job.place
    text = f"{escaped(job.title)}: {escaped(step.stage) if place is None else in_the_queue(place)}"
    text += f", {step.done:,.0f} of {step.total:,.0f}" if step.total else ""
    text += f", about {duration(left)} left" if left is not None else ""
    if others := job.others:
        text += f" · shared with {others} other{'s' * (others > 1)}"
    with st.container(horizontal=True, vertical_alignment="center"):
        st.progress(job.fraction, text)
        st.button("Cancel", key=f"cancel-{job.key}", on_click=job.cancel, icon=":material/close:")
    if live is not None:
        live(job)


def in_the_queue(place: int) -> str:
    return "Next in the queue" if place == 1 else f"Number {place:,} in the queue"


@st.fragment(run_every=POLL_SECONDS)
def rerun_after(job: Job) -> None:
    """Show nothing, and run the page again when the job ends."""
    if not job.active:
        st.rerun()


def ended(job: Job, retry: Callable[[], object]) -> None:
    """Say why a job gave no result, and offer to try again."""
    if job.refused:
        st.warning(
            f"{escaped(job.title)} was not started. {escaped(job.error)}", icon=":material/block:"
        )
    elif job.state == "failed":
        st.error(f"{escaped(job.title)} failed. {escaped(job.error)}", icon=":material/error:")
    else:
        st.info(f"{escaped(job.title)} was cancelled.", icon=":material/cancel:")
    if st.button("Try again", key=f"retry-{job.key}", icon=":material/refresh:"):
        retry()
        st.rerun()


def reporting(action: Callable[[], object]) -> Callable[[], None]:
    """`action` as a widget's callback, which runs before the page can catch what it raises."""

    def callback() -> None:
        try:
            action()
        except GdaError as error:
            st.toast(escaped(error), icon=":material/error:", duration="long")

    return callback


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar for work done in the page itself, which is gone once the work is."""
    place = st.empty()

    def report(step: Step) -> None:
        place.progress(min(step.done / step.total, 1.0) if step.total else 0.0, escaped(step.stage))

    try:
        yield report
    finally:
        place.empty()
