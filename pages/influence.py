"""Which samples and graphs help, and which hurt."""

import streamlit as st

from gda_ui import (
    current,
    influence,
    influence_network,
    influence_runs,
    influence_views,
    mixture,
    navigation,
    widgets,
)

VIEWS = {
    "density": ("Density", influence_views.show_density),
    "map": ("Map", influence_views.show_map),
    "extremes": ("Best and worst", influence_views.show_extremes),
    "check": ("Check against refitting", influence_views.show_check),
    "suspects": ("Suspect labels", influence_views.show_suspects),
    "runs": ("Several runs", influence_runs.show_runs),
    "network": ("Whole network", influence_network.show_network),
}
NEED_SAMPLES = ("density", "extremes", "check", "runs")

navigation.guard()
stored = current.stored_run()
about = f"{stored.spec.encoder.title}. " if stored else ""
widgets.heading("Influence", f"{about}Would adding a sample lower the loss, or raise it?")
stored = current.run()

titles = {name: title for name, (title, _) in VIEWS.items()}
view = widgets.choice(
    "View", "influence", titles, "density", True, label_visibility="collapsed", width="stretch"
)
picture, side = st.columns([2.75, 1], gap="medium")
with side, st.container(gap="xsmall"):
    influence.on_controls(stored)
    if view != "suspects":  # Real graphs' scores do not depend on the mixture.
        influence.mixture_controls(stored)

with picture, st.container(gap="xsmall"):
    run = stored if view == "suspects" else mixture.tuned(stored)
    if view != "suspects":
        influence.show_optimism(run)
    if view in NEED_SAMPLES and not len(run.samples):
        st.info("There are no samples to score yet. Draw some with the controls on the right.")
    else:
        VIEWS[view][1](influence.scored(run, influence.settings(stored)))
