"""Which samples and graphs help, and which hurt."""

import streamlit as st

from gda_ui import navigation, trainer
from gda_ui.influence import controls, placed, views
from gda_ui.influence.network import show_network
from gda_ui.influence.runs import show_runs
from gda_ui.map import mixture
from gda_ui.run_heading import run_heading

OF_SAMPLES = {"samples": views.show_samples, "check": views.show_check, "runs": show_runs}

navigation.guard()
trainer.start_demo_unless_chosen()
run_heading("Influence", "Would adding a sample lower the loss, or raise it?")
stored = trainer.needed_run()

toolbar = st.container(horizontal=True, gap="xsmall", vertical_alignment="center")
with toolbar:
    view = controls.view()
    controls.further_views(stored, view)
    st.space("stretch")
if view == "sample":  # It does not come from the mixture.
    placed.show_placed(stored)
    navigation.end_page()

with toolbar:
    settings = controls.on_controls(stored)
    if view != "suspects":  # Real graphs' scores do not depend on the mixture.
        controls.mixture_menu(stored)
with st.container(gap="xsmall"):
    with st.container(gap="xsmall", key="influence-cautions"):
        run = stored if view == "suspects" else mixture.tuned(stored)
        controls.show_cautions(run, settings)
    scored = controls.scored(run, settings)
    if view == "suspects":
        views.show_suspects(scored)
    elif view == "network":
        show_network(scored)
    elif len(run.samples):
        OF_SAMPLES[view](scored)
    else:
        st.info("There are no samples to score yet. Draw some under **Mixture**, at the top right.")
