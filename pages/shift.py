"""Test graphs from environments that training never saw, and what helps against that."""

import streamlit as st

from gda_ui import navigation, widgets
from gda_ui.shift import masks as shift_masks
from gda_ui.shift import methods as shift_methods
from gda_ui.shift import setup as shift_setup
from gda_ui.shift import views as shift_views

navigation.guard()
widgets.heading("Shift", "What happens when the test graphs come from a new environment?")

VIEWS = {
    "shift": "The shift",
    "methods": "Methods",
    "masks": "Masks",
    "principles": "Two principles",
    "kinds": "Two kinds",
}
toolbar = st.container(horizontal=True, vertical_alignment="center", gap="xsmall")
with toolbar:
    view = widgets.choice("View", "shift_view", VIEWS, "shift", True, **shift_setup.HIDDEN)
if view == "kinds":
    shift_views.show_kinds()
else:
    with toolbar:
        case = shift_setup.chosen()
    show = {
        "shift": shift_views.show_shift,
        "methods": shift_methods.show_methods,
        "masks": shift_masks.show_masks,
        "principles": shift_views.show_principles,
    }
    show[view](case)
