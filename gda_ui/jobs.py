"""Showing work that takes time."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from gda_core.errors import GdaError
from gda_core.jobs.pool import Job
from gda_core.jobs.study import Study
from gda_core.progress import Progress, Step
from gda_core.text import duration, plural
from gda_ui import services
from gda_ui.hosting import hosting
from gda_ui.widgets import escaped

T = TypeVar("T")

POLL_SECONDS = hosting().poll_seconds


def result(study: Study[T], button: str = "", note: str = "", patience: float = 0) -> T | None:
    """The study's result; until then, what `finish` shows.

    A job that ends within `patience` seconds is waited for, which spares a flash of progress bars.
    """
    store = services.store()
    if (found := study.stored(store)) is not None:
        return found
    finish([study], button, note, patience)
    return study.stored(store) if patience else None


def finish(
    studies: Sequence[Study[Any]], button: str = "", note: str = "", patience: float = 0
) -> None:
    """Get studies that are not stored computed: their progress and Cancel, or why they failed.

    They start at once, unless a `button` is named. The page runs again when one of them ends.
    """
    store, pool = services.store(), services.training_pool

    def start() -> list[Job]:
        return [study.submit(pool, store) for study in studies]

    known = [job for study in studies if (job := pool.find(store, study.key)) is not None]
    if not button and all(job.state == "done" for job in known):
        known = start()
        known[0].finished.wait(patience)
    if active := [job for job in known if job.active]:
        watch(active[0], waiting=active[1:])
    elif stopped := [job for job in known if job.state != "done"]:
        ended(stopped[0], start)
    elif button:
        with st.container(horizontal=True, vertical_alignment="center"):
            look: dict[str, Any] = {"type": "primary", "icon": ":material/play_arrow:"}
            st.button(button, f"start-{button}", on_click=reporting(start), **look)
            st.caption(note)
    elif not patience:
        st.rerun()


@st.fragment(run_every=POLL_SECONDS)
def watch(job: Job, live: Callable[[Job], None] | None = None, waiting: Sequence[Job] = ()) -> None:
    """An active job's progress, time left and Cancel. The page runs again when the job ends.

    `live` draws whatever else should follow the job, such as its curves. Cancel also gives up the
    jobs that are `waiting` behind it.
    """
    if not job.active:
        st.rerun()
    step, left, place = job.step, job.seconds_left, job.place
    text = f"{escaped(job.title)}: {escaped(step.stage) if place is None else in_the_queue(place)}"
    text += f", {step.done:,.0f} of {step.total:,.0f}" if step.total not in (None, 0, 1) else ""
    text += f", about {duration(left)} left" if left is not None else ""
    if others := job.others:
        text += f" · shared with {plural(others, 'other')}"
    if waiting:
        text += f" · {len(waiting)} more to come"

    def cancel() -> None:
        for one in (*waiting, job):
            one.cancel()

    with st.container(horizontal=True, vertical_alignment="center"):
        st.progress(job.fraction, text)
        st.button("Cancel", key=f"cancel-{job.key}", on_click=cancel, icon=":material/close:")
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
def progress_bar(place: DeltaGenerator | None = None) -> Iterator[Progress]:
    """A bar for work done in the page itself, which is gone once the work is."""
    place = st.empty() if place is None else place

    def report(step: Step) -> None:
        place.progress(min(step.done / step.total, 1.0) if step.total else 0.0, escaped(step.stage))

    try:
        yield report
    finally:
        place.empty()
