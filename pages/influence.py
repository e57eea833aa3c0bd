"""Which samples and graphs help, and which hurt."""

import streamlit as st

from gda_ui import current, navigation, trainer, widgets
from gda_ui.influence import controls as influence
from gda_ui.influence import network as influence_network
from gda_ui.influence import placed
from gda_ui.influence import runs as influence_runs
from gda_ui.influence import views as influence_views
from gda_ui.map import mixture

TITLES = {
    "density": "Density",
    "map": "Map",
    "sample": "Your sample",
    "extremes": "Best and worst",
    "check": "Check against refitting",
    "suspects": "Suspect labels",
    "runs": "Several runs",
    "network": "Whole network",
}
OF_SAMPLES = {
    "density": influence_views.show_density,
    "extremes": influence_views.show_extremes,
    "check": influence_views.show_check,
    "runs": influence_runs.show_runs,
}
ALSO_OF_GRAPHS = {"map": influence_views.show_map, "network": influence_network.show_network}

navigation.guard()
stored = current.stored_run()
about = f"{stored.spec.data.name}, {stored.spec.architecture.title}. " if stored else ""
widgets.heading("Influence", f"{about}Would adding a sample lower the loss, or raise it?")
stored = trainer.needed_run()

unsuited = {"sample": stored.targets is not None, "network": current.graphs_of(stored).is_vectors}
titles = {name: title for name, title in TITLES.items() if not unsuited.get(name)}
view = widgets.choice(
    "View", "influence", titles, "density", True, label_visibility="collapsed", width="stretch"
)
if view == "sample":  # It does not come from the mixture.
    placed.show_placed(stored)
    navigation.end_page()

picture, side = (column.container(gap="xsmall") for column in st.columns([2.75, 1], gap="medium"))
with side:
    settings = influence.on_controls(stored)

if view == "suspects":  # Real graphs' scores do not depend on the mixture.
    with picture:
        influence_views.show_suspects(influence.scored(stored, settings), side)
    navigation.end_page()

with side:
    influence.mixture_controls(stored)
with picture:
    with st.container(gap="xsmall"):
        run = mixture.tuned(stored)
        influence.show_optimism(run)
    if view in OF_SAMPLES and not len(run.samples):
        st.info("There are no samples to score yet. Draw some with the controls on the right.")
    else:
        (OF_SAMPLES | ALSO_OF_GRAPHS)[view](influence.scored(run, settings))
