"""Deleting a data set, and cleaning the store, each with the space that it frees."""

import streamlit as st

from gda_core.runs import removal
from gda_core.text import file_size, plural
from gda_ui import services, state, widgets


def delete_button(fingerprint: str) -> None:
    """For a data set of the visitor's own; nothing for any other."""
    store = services.store()
    if store.private.data.is_listed(fingerprint):
        menu = st.popover("Delete", icon=":material/delete:", key="delete-data", on_change="rerun")
        if menu.open:
            with menu:
                _confirm_deleting(fingerprint)


def storage_menu() -> None:
    menu = st.popover("Free space", icon=":material/mop:", key="storage", on_change="rerun")
    if not menu.open:  # Measuring the store is too slow for every run of the page.
        return
    store = services.store()
    with menu, st.container(width=440):
        leftovers = removal.of_leftovers(store)
        st.write(
            "Maps, scores and other things that can be computed again, and uploads that nothing "
            f"uses, take **{file_size(leftovers.size)}**. Runs and data sets stay."
        )
        if st.button("Clean", disabled=not leftovers.size):
            _carry_out(leftovers)
        own = {one.fingerprint: one for one in store.private.data.listing()}
        if own:
            st.divider()
            chosen = st.selectbox(
                "Delete a data set",
                own,
                index=None,
                format_func=lambda at: f"{own[at].name} ({plural(own[at].graphs, 'graph')})",
            )
            if chosen:
                _confirm_deleting(chosen)


def forget_deleted() -> None:
    store = services.store()
    state.update({name: None for name in ("run", "beside") if not store.has(state.get(name))})


def _confirm_deleting(fingerprint: str) -> None:
    store = services.store()
    planned, name = removal.of_data(store, [fingerprint]), store.data.get(fingerprint).name
    st.write(
        f"Delete **{widgets.escaped(name)}** and its {plural(len(planned.runs), 'run')} for good? "
        f"That frees **{file_size(planned.size)}**. Your own file is not touched."
    )
    if st.button("Yes, delete the data set", type="primary"):
        if state.get("data") == fingerprint:
            state.update({"data": None})
        _carry_out(planned)


def _carry_out(planned: removal.Removal) -> None:
    st.toast(f"Freed {file_size(planned.carry_out()['bytes'])}.")
    forget_deleted()
    st.rerun()
