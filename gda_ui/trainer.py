"""Getting a page its run: the offer to train, the training as it goes, and its failure."""

from functools import partial

import streamlit as st

from gda_core.data import catalog
from gda_core.jobs.pool import Job
from gda_core.jobs.study import study_of
from gda_core.jobs.training import Training
from gda_core.runs.baseline import DEMO
from gda_core.runs.prepared import stored_graphs
from gda_core.runs.result import RunResult
from gda_core.runs.spec import RunSpec
from gda_core.studies.overview import training_figure, with_small_map
from gda_ui import current, inputs, jobs, navigation, services, state
from gda_ui.hosting import hosting
from gda_ui.plot import plot
from gda_ui.widgets import escaped


def needed_run() -> RunResult:
    """The current run. Without one, the page ends here, with its progress or an offer to train."""
    if (found := current.stored_run()) is None:
        if not show_job():
            if state.get("run"):
                st.warning(
                    f"That run is not in the store, or it never finished. {hosting().why_absent}"
                )
            offer_training()
        navigation.end_page()
    return found


def start_demo_unless_chosen() -> None:
    """Train the Start page's network, where the visitor has chosen no run, data or network."""
    is_unset = not state.get("run") and inputs.source() == catalog.demo_name(services.store().data)
    if is_unset and not inputs.spec().changed():
        state.update(DEMO, borrowed=True)
        start(inputs.spec())


def start(wanted: RunSpec) -> None:
    """Make this the current run, and train it in the background unless it is stored."""
    store = services.store()
    if (training := Training(wanted, preview=True)).stored(store) is None:
        store.caps.check(wanted.groups)
        training.submit(services.training_pool, store)
    state.update({"run": wanted.id})


def job() -> Job | None:
    """The job of the current run, if this server has had one."""
    return services.training_pool.find(services.store(), state.get("run"))


def show_job() -> bool:
    """Show the current run's training as it goes, or why it ended early. False if there is none."""
    if (found := job()) is None or found.state == "done":
        return False
    wanted = study_of(found).spec
    if found.active:
        jobs.watch(found, partial(_live_curves, wanted))
    else:
        jobs.ended(found, partial(start, wanted))
    return True


def offer_training() -> None:
    wanted = inputs.spec()
    with st.container(border=True):
        st.subheader("This page needs a trained model", anchor=False)
        st.write("Train one now with the current settings, or choose others first.")
        with st.container(horizontal=True, vertical_alignment="center"):
            label = f"Train {wanted.architecture.title} on {escaped(wanted.data.name)}"
            if st.button(label, type="primary", icon=":material/play_arrow:", key="offer"):
                start(wanted)
                st.rerun()
            st.page_link("pages/train.py", label="Change the settings")
            st.page_link("pages/runs.py", label="Open a stored run")


def _live_curves(wanted: RunSpec, job: Job) -> None:
    if not (curves := dict(job.curves)):
        return
    figure = training_figure(curves, wanted.title, wanted.training.epochs)
    if job.points:
        graphs = stored_graphs(services.store(), wanted.data.fingerprint)
        figure = with_small_map(figure, job.points, graphs)
    plot(figure, key="live", height=320)
