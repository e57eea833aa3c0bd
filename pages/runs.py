"""The store: reopen, compare and delete runs, and see what is still under way."""

import pandas as pd
import streamlit as st

from gda_core.text import settings_text
from gda_core.training.scores import METRICS
from gda_ui import current, jobs, navigation, services, state, widgets

navigation.guard()
store = services.store()
widgets.heading("Runs", f"Every finished run is kept in {store.root}.")

active = [job for job in services.training_pool.jobs(store) if job.active]
for job in active[:3]:
    jobs.watch(job)
if len(active) > 3:
    st.caption(f"{len(active) - 3} more jobs are waiting.")

runs, damaged = store.runs()
for run_id, reason in damaged.items():
    with st.container(horizontal=True, vertical_alignment="center"):
        st.warning(f"Run {run_id} cannot be read. {widgets.plain(reason)}")
        st.button("Delete it", key=f"delete-{run_id}", on_click=store.delete, args=[run_id])
if not runs:
    if not active:
        current.offer_training()
    st.stop()

actions = st.container(horizontal=True, vertical_alignment="center")
table = pd.DataFrame(
    {
        "Run": run.id,
        "Finished (UTC)": pd.Timestamp(run.created).strftime("%Y-%m-%d %H:%M"),
        "Data": run.data,
        "Backbone": run.backbone.upper(),
        "Method": run.method,
        "Settings": settings_text(run.settings),
        "Metric": METRICS[run.metric],
        "Validation": run.validation,
    }
    for run in runs
)
picked = st.dataframe(
    table,
    key=f"runs-{len(runs)}-{runs[0].id}",  # A changed list must not inherit the selected rows.
    on_select="rerun",
    selection_default={"selection": {"rows": [0]}},
    hide_index=True,
    column_config={"Validation": st.column_config.NumberColumn(format="percent")},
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
    with st.popover("Delete", icon=":material/delete:", disabled=not chosen, key=f"rm-{len(runs)}"):
        st.write(f"Delete {len(chosen)} selected run{'s' * (len(chosen) > 1)} for good?")
        if st.button("Yes, delete", type="primary"):
            store.delete(*(run.id for run in chosen))
            state.update({n: None for n in ("run", "beside") if not store.has(state.get(n))})
            st.rerun()

if chosen and (first := current.opened(chosen[0].id)) is not None:
    current.show_command(first)
    if opening:
        current.reopen(first)
        state.update({"beside": chosen[1].id if len(chosen) == 2 else None})
        st.switch_page("pages/mixture.py")
