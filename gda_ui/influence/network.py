"""Whole-network influence of an augmenter's graphs, which a worker computes."""

import streamlit as st

from gda_core.methods.registry import AUGMENTERS
from gda_core.studies.influence import (
    HeadInfluence,
    NetworkInfluence,
    SolverSettings,
    augmenter_of,
    of_network,
)
from gda_ui import jobs, state, trainer, widgets
from gda_ui.export import show


def show_network(scored: HeadInfluence) -> None:
    with st.container(horizontal=True, gap="xsmall"):
        asked = _controls(scored)
    note = (
        "A sample reaches only the head, but a new graph changes every weight of the network. "
        "Scoring those takes seconds or minutes, so it runs in the background, and is kept."
    )
    if found := jobs.result(asked, f"Score the graphs of {asked.augmenter.title}", note):
        figure = of_network(scored, asked, found).figure
        show(figure, key="influence-network", height=390, view=f"{asked.key} {scored.run.id}")
        widgets.notices([figure.footnote], "info" if found.solution.converged else "warning")


def _controls(scored: HeadInfluence) -> NetworkInfluence:
    """A network that was trained with an augmenter starts with that one."""
    run = trainer.needed_run()
    own = run.spec.method
    titles = {name: kind.title for name, kind in AUGMENTERS.items()}
    default = own.name if own.name in titles else "dropedge"
    name = widgets.choice(
        "Augmenter", "augmenter", titles, default, width=220, label_visibility="collapsed"
    )
    base = augmenter_of(run, name)
    with st.popover("Settings", icon=":material/tune:"):
        left, right = st.columns(2)
        with left:
            widgets.controls(base, f"{name}.", advanced=None)
        with right:
            widgets.controls(SolverSettings())
    augmenter, solver = state.settings(base, f"{name}."), state.settings(SolverSettings())
    return NetworkInfluence(run, augmenter, scored.settings.on, solver)
