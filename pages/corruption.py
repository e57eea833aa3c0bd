"""Damage the graphs on purpose, and see which methods cope."""

import streamlit as st

from gda_ui import navigation, settings_forms, widgets
from gda_ui.compare import corruption as corruption_views

navigation.guard()
with st.container(horizontal=True, vertical_alignment="bottom"):
    widgets.heading("Corruption", "Damage the graphs on purpose, and see which methods cope.")
    corruption_views.next_graph_button()
    st.space(8)
settings_forms.need_graphs("Damaging edges or nodes")


form, result = st.columns([1, 2.75], gap="medium")
with form, st.container(gap="xsmall"):
    settings_forms.data_picker()
    corruption = corruption_views.controls()

with result, st.container(gap="xsmall"):
    if corruption.corrupt_target == "test":
        left, right = st.columns(2, gap="medium")
        summary = st.container()
        with left:
            corruption_views.show_preview(corruption, height=250)
        with right, st.container(gap="xsmall"):
            corruption_views.show_movement(corruption, 250, summary)
    else:
        corruption_views.show_preview(corruption, height=200)
