"""The map of the embeddings, with each class's mixture and its samples, to be tuned by hand."""

from functools import partial

import streamlit as st

from gda_core.files import digest
from gda_core.studies.map import save_with_view, tunable_figure
from gda_core.studies.publish import Site
from gda_ui import (
    current,
    graph_panel,
    navigation,
    presenting,
    publishing,
    services,
    sharing,
    state,
    trainer,
    widgets,
)
from gda_ui.export_menu import export_menu
from gda_ui.live import live
from gda_ui.map import canvas, mixture, views
from gda_ui.map.scene import MixtureScene, with_marks
from gda_ui.map.tuner import tuner_for

navigation.guard()
if st.session_state.pop("demo", False):
    state.replace({}, "mixture")
trainer.start_demo_unless_chosen()
if current.stored_run() is None:
    widgets.heading("Mixture", "GMM-GDA fits Gaussians to a network's graph embeddings.")
stored, store = trainer.needed_run(), services.store()

heading = st.container(horizontal=True, vertical_alignment="center", key="mixture-heading")
with st.container(key="mixture"):
    picture, status = st.container(), st.container(gap="xsmall", key="mixture-status")
    details = st.container(gap="xsmall", key="selection")

with status:
    view, tuner = canvas.view(stored), tuner_for(stored)
    panes = tuner.panes()
run, figure = panes[0].run, tunable_figure(panes, view)
if graph_panel.active() or st.session_state.get(views.FINDING):
    with details:
        figure = with_marks(figure, views.show_graph_panel(panes))

with picture:
    coordinates = " ".join(f"{pane.run.trained.key} {pane.projection.kind}" for pane in panes)
    _, selection = live(
        MixtureScene(tuner, figure, view),
        key="map",
        on_gesture=tuner.handle,
        view=f"{coordinates} {view.umap}",
        selectable=True,
        clicking=True,
        editable=mixture.is_editable(run),
    )
if selection.lassoed:
    with details:
        canvas.show_lasso(panes, selection.lassoed)

save = partial(save_with_view, run, view, store)
with heading:
    views.show_heading(stored)
    canvas.projection_control(stored)
    with st.container(width="content"):
        export_menu(figure, selection, "map")
    is_menu_open = views.show_menu(stored, run, save)

st.caption(widgets.escaped(f"{figure.caption} {figure.footnote}"))
views.show_suggestion(run)
if not presenting.on():
    views.show_downloads(run)
    with st.container(horizontal=True, vertical_alignment="center"):
        sharing.downloads(run, save=save)
        handout = st.container(width="content")
        st.caption("Each of these saves this state as a run.")
    publishing.offer(Site(run, view=digest(view.to_dict())), handout, save)
if is_menu_open:
    tuner.fit_other_covariances()
