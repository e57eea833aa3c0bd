"""What is in a data set and how it is split, and the way in for the user's own graphs."""

import streamlit as st

from gda_ui import inputs, navigation, settings_forms, state, storage, widgets
from gda_ui.data import own_data
from gda_ui.data import views as data_views

navigation.guard()

if state.get("own"):
    widgets.heading("Data", "Bring your own labelled molecules or networks.")
    st.button(
        "Back to the data sets",
        icon=":material/arrow_back:",
        type="tertiary",
        on_click=state.update,
        args=[{"own": None}],
    )
    own_data.form()
    navigation.end_page()

widgets.heading("Data", "Pick labelled graphs, and look at them before you train.")
with (choices := st.container(horizontal=True, vertical_alignment="bottom")):
    settings_forms.data_picker(width=260)
    st.button(
        "Use your own data", icon=":material/upload_file:", on_click=state.update, args=[{"own": 1}]
    )

graphs = inputs.graphs()
with choices:
    storage.delete_button(graphs)
    own_data.show_outcome(graphs)
data_views.show_summary(graphs)
if not graphs.is_vectors:
    data_views.show_gallery(graphs)
