"""Deleting a data set, and cleaning the store, each with the space that it frees."""

from typing import Any

import streamlit as st

from gda_core.data.entries import NamedData, StoredSet, entry_of, fingerprint_of
from gda_core.runs import removal
from gda_core.runs.prepared import stored_graphs
from gda_core.text import file_size, plural
from gda_ui import services, state, widgets


def delete_button(data: NamedData) -> None:
    """For a data set of the visitor's own; nothing for any other."""
    entry = services.store().private.data.entry(entry_of(data))
    if entry is not None and entry.listed and entry.id == entry_of(data):
        menu = st.popover("Delete", icon=":material/delete:", key="delete-data", on_change="rerun")
        if menu.open:
            with menu, st.container(width=440):
                _confirm_deleting(entry)


def storage_menu() -> None:
    menu = st.popover("Free space", icon=":material/mop:", key="storage", on_change="rerun")
    if not menu.open:  # Measuring the store is too slow for every run of the page.
        return
    store = services.store()
    with menu, st.container(width=440):
        leftovers = removal.of_leftovers(store)
        st.write(
            "Maps, scores and other things that can be computed again, and uploads that nothing "
            f"uses, take **{file_size(leftovers.size)}**. Runs, models and data sets stay."
        )
        if store == store.public:
            st.caption(f"The store is in {widgets.escaped(store.root)}.")
        if st.button("Clean", disabled=not leftovers.size):
            _finish(leftovers.carry_out())
        own = {entry.id: entry for entry in store.private.data.listing()}
        if own:
            st.divider()
            chosen = st.selectbox(
                "Delete a data set",
                own,
                index=None,
                format_func=lambda at: f"{own[at].name} ({plural(own[at].graphs, 'graph')})",
            )
            if chosen:
                _confirm_deleting(own[chosen])


def forget_deleted() -> None:
    store = services.store()
    state.update({name: None for name in ("run", "beside") if not store.has(state.get(name))})


def _confirm_deleting(entry: StoredSet) -> None:
    store, question = services.store().private, st.container()
    others, entries = removal.other_readings(store, entry), [entry]
    label = f"Also delete the {plural(len(others), 'other data set')} from the same file"
    if others and st.checkbox(label, value=True, key=f"readings-{entry.id}"):
        entries += others
    planned = removal.of_data(store, entries)
    with question:
        st.markdown(_consequences(planned, entry))
    if others and len(entries) == 1:
        st.caption("Their copy of the file stays in the store.")
    if st.button("Yes, delete the data set", type="primary"):
        report = removal.delete_entries(store, entries)
        services.training_pool.forget_deleted(services.store())
        if fingerprint_of(state.get("data")) in report["data"]:
            state.update({"data": None})
        _finish(report)


def _consequences(planned: removal.Removal, entry: StoredSet) -> str:
    """The question, and a line for each model and job that would go and each name that stays."""
    store, ids = planned.store, {doomed.id for doomed in planned.entries}
    winners = {search.id: search.winner for search in store.searches()[0]}
    lines = [
        f"The model {model} ({widgets.escaped(winners.get(model, 'damaged'))}) goes too."
        for model in planned.models
    ]
    jobs = services.training_pool.jobs(services.store())
    if count := sum(job.active and not ids.isdisjoint(job.entries) for job in jobs):
        lines.append(f"{plural(count, 'job')} under way will be stopped.")
    lines += [
        f"**{widgets.escaped(other.name)}** has the same graphs. It stays, with its runs."
        for other in store.data.entries(entry.id)
        if other.id not in ids
    ]
    question = (
        f"Delete **{widgets.escaped(entry.name)}** and its {plural(len(planned.runs), 'run')} for "
        f"good? That frees **{file_size(planned.size)}**. Your own file is not touched."
    )
    return question + "\n" + "".join(f"\n- {line}" for line in lines)


def _finish(report: dict[str, Any]) -> None:
    st.toast(f"Freed {file_size(report['bytes'])}.")
    stored_graphs.cache_clear()
    forget_deleted()
    st.rerun()
