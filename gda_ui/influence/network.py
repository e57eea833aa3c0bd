"""Whole-network influence of an augmenter's graphs, which a worker computes."""

import streamlit as st

from gda_core.methods.registry import AUGMENTERS
from gda_core.studies.influence import (
    HeadInfluence,
    NetworkInfluence,
    SolverSettings,
    network_figure,
)
from gda_ui import current, jobs, services, state, widgets
from gda_ui.export import show


def show_network(scored: HeadInfluence) -> None:
    store, pool = services.store(), services.training_pool
    with st.container(horizontal=True, gap="xsmall"):
        asked = _controls(scored)
    if (found := asked.stored(store)) is not None:
        figure = network_figure(asked, found, scored)
        show(figure, key="influence-network", height=390, view=f"{asked.key} {scored.run.id}")
        icon = "info" if found.solution.converged else "warning"
        widgets.notices([figure.footnote], icon)
        return

    def submit() -> None:
        asked.submit(pool, store)

    job = pool.find(store, asked.key)
    if job is not None and job.active:
        jobs.watch(job)
    elif job is not None and job.state != "done":
        jobs.ended(job, submit)
    else:
        with st.container(border=True):
            st.subheader("Do augmented graphs help too?", anchor=False)
            st.write(
                "A sample reaches only the head, but a new graph changes every weight of the "
                "network. Scoring those takes seconds or minutes, so it runs in the background, "
                "and the result is kept."
            )
            label = f"Score the graphs of {asked.augmenter.title}"
            st.button(label, type="primary", on_click=submit, icon=":material/play_arrow:")


def _controls(scored: HeadInfluence) -> NetworkInfluence:
    """A network that was trained with an augmenter starts with that one."""
    run = current.run()
    own = run.spec.method
    titles = {name: kind.title for name, kind in AUGMENTERS.items()}
    default = own.name if own.name in titles else "dropedge"
    name = widgets.choice(
        "Augmenter", "augmenter", titles, default, width=220, label_visibility="collapsed"
    )
    kind = AUGMENTERS[name]
    base = own if isinstance(own, kind) else kind()
    with st.popover("Settings", icon=":material/tune:"):
        left, right = st.columns(2)
        with left:
            widgets.controls(base, f"{name}.", advanced=None)
        with right:
            widgets.controls(SolverSettings())
    augmenter, solver = state.settings(base, f"{name}."), state.settings(SolverSettings())
    return NetworkInfluence(run, augmenter, scored.settings.on, solver)
