"""The store: reopen and delete runs and searches, and see what is still under way."""

import streamlit as st

from gda_core.runs.grouping import RunGroup, group_runs
from gda_core.runs.store import RunSummary
from gda_ui import current, jobs, navigation, run_list, services, sharing, storage, widgets
from gda_ui.hosting import hosting

navigation.guard()
store = services.store()
widgets.heading("Runs", hosting().about_runs)

active = [job for job in services.training_pool.jobs(store) if job.active]
for job in active[:3]:
    jobs.watch(job)
if len(active) > 3:
    st.caption(f"{len(active) - 3} more jobs are waiting.")

(runs, damaged), (searches, damaged_searches) = store.runs(), store.searches()
runs = run_list.steady(runs)
run_list.show_damaged(damaged | damaged_searches)
rows: list[run_list.Row] = [*group_runs(runs), *searches]
rows.sort(key=lambda row: row.created, reverse=True)

if not rows:
    words, picture = st.columns([5, 4], gap="large", vertical_alignment="center")
    picture.image(str(navigation.ASSETS / "start.svg"), width="stretch")
    with words:
        st.subheader("Your runs will be listed here", anchor=False)
        st.write("Open one again on its map, set two side by side, or send one to a colleague.")
        with st.container(horizontal=True, vertical_alignment="center"):
            if st.button("Train a model", type="primary", icon=":material/model_training:"):
                st.switch_page("pages/train.py")
            sharing.importer()
            storage.storage_menu()
    navigation.end_page()

actions = st.container(horizontal=True, vertical_alignment="center")
chosen = run_list.pick(rows, "runs")
if len(chosen) == 1 and isinstance(group := chosen[0], RunGroup):
    st.caption("The runs of this comparison. Tick one to open it.")
    chosen = run_list.pick(group.runs, "members") or chosen

is_run = len(chosen) == 1 and isinstance(chosen[0], RunSummary)
run = current.opened(chosen[0].id) if is_run else None
with actions:
    run_list.open_button(chosen)
    run_list.delete_button(chosen, key=f"rm-{len(runs)}-{len(searches)}")
    if run is not None:
        sharing.downloads(run)
    sharing.importer()
    storage.storage_menu()
    if not chosen:
        st.caption("Tick a row to open, download or delete it.")
if run is not None:
    current.show_command(run)
