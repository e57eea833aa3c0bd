"""What is in a data set, and how it is split."""

import streamlit as st

from gda_core.api.data import read
from gda_ui import current, data_views, jobs, navigation, services, settings_forms, widgets

navigation.guard()
widgets.heading("Data", "Pick graphs to classify, and look at them before you train.")

with st.container(horizontal=True, vertical_alignment="bottom"):
    settings_forms.data_picker(width=260)
    with (
        st.popover("By name or path", icon=":material/folder_open:"),
        st.form("open", border=False),
    ):
        source = st.text_input("The name of any TU data set, or a path on this machine")
        asked = st.form_submit_button("Load", type="primary")
if asked:
    with jobs.progress_bar() as progress:
        loaded = read(source.strip(), {}, store=services.store(), progress=progress)
    current.choose_data(loaded.fingerprint)
    st.rerun()

graphs = current.graphs()
data_views.show_summary(graphs)
data_views.show_gallery(graphs)
