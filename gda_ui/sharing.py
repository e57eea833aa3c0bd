"""A run's report and its bundle as downloads, and the uploader that opens a colleague's bundle."""

import io
import math
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import streamlit as st

from gda_core.errors import GdaError
from gda_core.jobs.training import Training
from gda_core.runs.caps import MB
from gda_core.runs.result import RunResult
from gda_core.runs.store import Store
from gda_core.studies.compare import missing_control
from gda_core.studies.map import saved_view, stored_umap, submit_umap
from gda_core.studies.sharing import SUFFIXES, add_bundle, bundle_bytes, report_bytes
from gda_ui import jobs, services, widgets

_REPORT = (
    "One HTML file with the verdict, figures, settings and citations. It shows the test score."
)
_BUNDLE = "One file with this run and all of its data, which a colleague opens on the Runs page."


def downloads(run: RunResult, key: str = "share", save: Callable[[], object] | None = None) -> None:
    """Download report and Download bundle. Neither file is built before its click.

    `save` stores what is on screen first. It is called outside the page's run.
    """
    store = services.store()

    def make(build: Callable[[RunResult, Store], bytes]) -> bytes:
        if save is not None:
            save()
        return build(run, store)

    files = {
        "report": (report_with_map, f"report-{run.id}.html", "text/html", "description", _REPORT),
        "bundle": (
            bundle_bytes,
            f"run-{run.id}.gda",
            "application/octet-stream",
            "package_2",
            _BUNDLE,
        ),
    }
    with st.container(horizontal=True, gap="xsmall", vertical_alignment="center", width="content"):
        for kind, (build, name, mime, icon, help) in files.items():
            st.download_button(
                f"Download {kind}",
                partial(make, build),
                name,
                mime,
                key=f"{key}-{kind}",
                help=help,
                on_click="ignore",
                icon=f":material/{icon}:",
            )
        _offer_control(run, store, key)


def report_with_map(run: RunResult, store: Store) -> bytes:
    """With the map that the screen shows, which a worker fits if the store has none."""
    view = saved_view(run.id, store)
    wants_umap = run.encoder is not None and view.projection == "umap"
    if wants_umap and stored_umap(store, run.embeddings, view.umap) is None:
        with suppress(GdaError):  # On a full disk the screen shows PCA too.
            submit_umap(services.map_pool, store, run.embeddings, view.umap).finished.wait()
    return report_bytes(run, store)


def importer() -> None:
    """A button that opens an uploader, and adds the bundle's run to the visitor's store."""
    session, store = st.session_state, services.store()
    most, turn = store.caps.upload_bytes, session.setdefault("bundle-turn", 0)
    if (done := session.pop("bundle-done", None)) is not None:
        st.toast(done, icon=":material/package_2:", duration="long")
    with st.popover("Import bundle", icon=":material/upload:", key=f"import-{turn}"):
        given = st.file_uploader(
            "A colleague's run, with its data. Nothing of yours is replaced.",
            list(SUFFIXES),
            key=f"bundle-{turn}",
            max_upload_size=int(most // MB) if math.isfinite(most) else None,
            width=400,
        )
        if given is None:
            return
        if session.get("bundle-refused", ("", ""))[0] != given.file_id:
            try:
                with st.spinner("Checking the bundle"):
                    run, new = add_bundle(io.BytesIO(given.getvalue()), given.name, store)
            except GdaError as error:
                session["bundle-refused"] = given.file_id, str(error)
            else:
                session["bundle-done"] = f"The run is {'now' if new else 'already'} here, as {run}."
                session["bundle-turn"] = turn + 1
                st.rerun()
        st.error(widgets.escaped(session["bundle-refused"][1]), icon=":material/error:", width=400)


def _offer_control(run: RunResult, store: Store, key: str) -> None:
    """The report has no verdict until the run's control is trained."""
    if (control := missing_control(run, store)) is None:
        return
    job = services.training_pool.find(store, control.id)
    if job is not None and job.active:
        st.caption("Training the control", width="content")
        jobs.rerun_after(job)
        return
    failure = f" The last try failed: {job.error}" if job is not None and job.error else ""
    st.button(
        "Train its control",
        key=f"{key}-control",
        type="tertiary",
        icon=":material/balance:",
        help=widgets.escaped(f"The report's verdict needs the run without augmentation.{failure}"),
        on_click=jobs.reporting(lambda: Training(control).submit(services.training_pool, store)),
    )
