"""What the generalisation bound says about the current run, and what it does not."""

import streamlit as st

from gda_core.studies.bound import check_bound
from gda_ui import navigation, services, trainer, widgets
from gda_ui.bound import views as bound_views
from gda_ui.run_heading import run_heading

TITLES = {"terms": "The three terms", "complexity": "Complexity", "distances": "Distances"}

navigation.guard()
trainer.start_demo_unless_chosen()
run_heading("Bound", "How much harm can augmentation do, by the theorem?")
stored = trainer.needed_run()
check_bound(stored, services.store())

picture, side = (column.container(gap="xsmall") for column in st.columns([2.75, 1], gap="medium"))
with picture:
    toolbar = st.container(horizontal=True, horizontal_alignment="distribute")
with toolbar:
    view = widgets.choice("View", "bound", TITLES, "terms", True, label_visibility="collapsed")

if view == "distances":
    with side:
        compared = bound_views.distance_controls(stored)
    with picture:
        bound_views.show_distances(compared)
else:
    with side:
        bound = bound_views.bound_controls(stored)
    with toolbar:
        variable = bound_views.variable_control(bound)
    with picture:
        bound_views.show_curve(bound, variable, view)
with side:
    widgets.notices(["The bound limits harm. It proves no gain; see below."], "warning")
bound_views.show_limits()
