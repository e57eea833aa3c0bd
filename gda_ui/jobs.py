"""Showing work that takes time."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import streamlit as st

from gda_core.experiments.jobs import Job
from gda_core.progress import Progress, Step
from gda_core.text import duration
from gda_ui.widgets import plain

POLL_SECONDS = 0.5


@st.fragment(run_every=POLL_SECONDS)
def watch(job: Job, live: Callable[[Job], None] | None = None) -> None:
    """An active job's progress, time left and Cancel. The page runs again when the job ends.

    `live` draws whatever else should follow the job, such as its curves.
    """
    if not job.active:
        st.rerun()
    step, left = job.step, job.seconds_left
    text = f"{plain(job.title)}: {plain(step.stage)}"
    text += f", {step.done:,.0f} of {step.total:,.0f}" if step.total else ""
    text += f", about {duration(left)} left" if left is not None else ""
    with st.container(horizontal=True, vertical_alignment="center"):
        st.progress(job.fraction, text)
        st.button("Cancel", key=f"cancel-{job.key}", on_click=job.cancel, icon=":material/close:")
    if live is not None:
        live(job)


@st.fragment(run_every=POLL_SECONDS)
def rerun_after(job: Job) -> None:
    """Show nothing, and run the page again when the job ends."""
    if not job.active:
        st.rerun()


def ended(job: Job, retry: Callable[[], object]) -> None:
    """Say why a job gave no result, and offer to try again."""
    if job.state == "failed":
        st.error(f"{plain(job.title)} failed. {plain(job.error)}", icon=":material/error:")
    else:
        st.info(f"{plain(job.title)} was cancelled.", icon=":material/cancel:")
    if st.button("Try again", key=f"retry-{job.key}", icon=":material/refresh:"):
        retry()
        st.rerun()


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar for work done in the page itself, which is gone once the work is."""
    place = st.empty()

    def report(step: Step) -> None:
        place.progress(min(step.done / step.total, 1.0) if step.total else 0.0, plain(step.stage))

    try:
        yield report
    finally:
        place.empty()
