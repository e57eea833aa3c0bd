"""The store: reopen, compare and delete runs, and see what is still under way."""

from functools import partial

import pandas as pd
import streamlit as st

from gda_core.models.backbones import backbone_title
from gda_core.runs.store import RunSummary
from gda_core.text import plural, settings_text
from gda_core.training.scores import METRICS, score_text
from gda_ui import (
    current,
    inputs,
    jobs,
    navigation,
    services,
    sharing,
    state,
    storage,
    widgets,
)
from gda_ui.hosting import hosting

navigation.guard()
store = services.store()


def steady(runs: list[RunSummary]) -> list[RunSummary]:
    """The list as this visitor last saw it, with an offer of the class's newer runs.

    Were they added at once, they would clear the visitor's selection between two clicks.
    """
    session = st.session_state
    seen: set[str] = session.get("runs-seen") or {run.id for run in runs}
    asked = {job.key for job in services.training_pool.jobs(store)}
    seen |= {run.id for run in runs if run.id in asked or not run.shared}
    session["runs-seen"] = seen
    if newer := sum(run.id not in seen for run in runs):
        label = f"Show {plural(newer, 'newer run')}"
        st.button(
            label, on_click=seen.clear, type="tertiary", icon=":material/refresh:", key="newer"
        )
    return [run for run in runs if run.id in seen]


widgets.heading("Runs", hosting().about_runs.format(root=store.root))

active = [job for job in services.training_pool.jobs(store) if job.active]
for job in active[:3]:
    jobs.watch(job)
if len(active) > 3:
    st.caption(f"{len(active) - 3} more jobs are waiting.")

runs, damaged = store.runs()
runs = steady(runs)
for run_id, reason in damaged.items():
    with st.container(horizontal=True, vertical_alignment="center"):
        st.warning(f"Run {run_id} cannot be read. {widgets.escaped(reason)}")
        if store.owner_of_run(run_id) == store:
            delete = jobs.reporting(partial(store.delete, run_id))
            st.button("Delete it", key=f"delete-{run_id}", on_click=delete)
actions = st.container(horizontal=True, vertical_alignment="center")
if not runs:
    with actions:
        sharing.importer()
        storage.storage_menu()
    if not active:
        st.info("No run is stored yet. Train a model, or import a colleague's bundle.")
        st.page_link("pages/train.py", label="Train a model", icon=":material/model_training:")
    navigation.end_page()

table = pd.DataFrame(
    {
        "Run": run.id,
        "Finished (UTC)": pd.Timestamp(run.created).strftime("%Y-%m-%d %H:%M"),
        "Data": run.data,
        "Backbone": backbone_title(run.backbone),
        "Method": run.method,
        "Settings": settings_text(run.settings),
        "Metric": METRICS[run.metric],
        "Validation": score_text(run.validation, run.metric),
    }
    for run in runs
)
if store != store.public:
    table.insert(1, "Seen by", ["Everyone" if run.shared else "Only you" for run in runs])
picked = st.dataframe(
    table,
    key=f"runs-{len(runs)}-{runs[0].id}",  # A changed list must not inherit the selected rows.
    on_select="rerun",
    hide_index=True,
    column_config={"Validation": st.column_config.TextColumn(alignment="right")},
)
chosen = [runs[row] for row in picked["selection"]["rows"]]

with actions:
    comparable = len(chosen) <= 2 and len({run.data for run in chosen}) == 1
    opening = st.button(
        "Open side by side" if len(chosen) == 2 else "Open",
        type="primary",
        icon=":material/bubble_chart:",
        disabled=not (comparable and all(run.embeddings for run in chosen)),
        help="Tick one run, or two on the same data.",
    )
    deletable = bool(chosen) and not any(run.shared for run in chosen)
    with st.popover(
        "Delete",
        icon=":material/delete:",
        disabled=not deletable,
        help="The class's runs cannot be deleted." if chosen and not deletable else None,
        key=f"rm-{len(runs)}",
    ):
        st.write(f"Delete {plural(len(chosen), 'run')} for good?")
        named = (
            f"{run.id}: {run.data}, {backbone_title(run.backbone)}, {run.method}" for run in chosen
        )
        with st.container(height=200 if len(chosen) > 6 else "content", border=False):
            st.markdown("\n".join(f"- {widgets.escaped(name)}" for name in named))
        if st.button("Yes, delete", type="primary", disabled=not deletable):
            store.delete(*(run.id for run in chosen))
            storage.forget_deleted()
            st.rerun()

first = current.opened(chosen[0].id) if chosen else None
with actions:
    if first is not None and len(chosen) == 1:
        sharing.downloads(first)
    sharing.importer()
    storage.storage_menu()
    if not chosen:
        st.caption("Tick a run to open, download or delete it.")
if first is not None:
    current.show_command(first)
    if opening:
        inputs.reopen(first)
        state.update({"beside": chosen[1].id if len(chosen) == 2 else None})
        st.switch_page("pages/mixture.py")
