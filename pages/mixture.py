"""The map of the embeddings, with each class's mixture and its samples."""

from functools import partial

import streamlit as st

from gda_core.studies.map import map_figure, save_with_view
from gda_ui import (
    current,
    graph_panel,
    navigation,
    presenting,
    scores,
    services,
    sharing,
    trainer,
    widgets,
)
from gda_ui.export import caption
from gda_ui.map import canvas as maps
from gda_ui.map import mixture
from gda_ui.map import views as mixture_views
from gda_ui.plot import plot

navigation.guard()
stored = current.stored_run()
about = f"{stored.spec.architecture.title} on {stored.spec.data.name}. " if stored else ""
whose = "each class's" if stored is None or stored.targets is None else "the"
widgets.heading("Mixture", f"{about}Drag K to tune {whose} mixture. Click a point to see it.")
stored, store = trainer.needed_run(), services.store()

with st.container(horizontal=True, gap="medium", key="mixture"):
    picture = st.container(gap="xsmall", key="mixture-picture")
    side = st.container(gap="xsmall", key="mixture-side")
    chosen_graph, results = (
        side.container(gap="xsmall", key="selection"),
        side.container(gap="xsmall"),
    )

with picture:
    with st.container(horizontal=True, vertical_alignment="bottom", key="mixture-controls"):
        if (density := mixture.method(stored)).name != "gmm":
            st.markdown(f"Density: **{density.title}**", width="content")
        mixture.main_controls(stored)
        with st.container(horizontal=True, gap="xsmall", width="content"):
            mixture.redraw_button(stored)
            with st.popover("More", icon=":material/tune:"):
                mixture.more_controls(stored, with_balance=False)
    canvas, status = st.container(gap="xsmall", key="mixture-map"), st.container(gap="xsmall")
    with status:
        run, view = mixture.tuned(stored), maps.view(stored)
        panes = mixture_views.panes(run, view)

figure = map_figure(panes, view)
pick = partial(graph_panel.pick, panes)
save = partial(save_with_view, run, view, store)
with chosen_graph:
    figure = mixture_views.with_chosen_graph(figure, panes)

with canvas:
    coordinates = " ".join(f"{p.run.trained.key} {p.projection.kind}" for p in panes)
    selection = plot(
        figure,
        key="map",
        height=None,
        selectable=True,
        view=f"{coordinates} {view.umap}",
        on_click=pick,
    )
with picture:
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        maps.view_controls(stored)
        st.space("stretch")
        if run.targets is None:
            maps.regions_control(view)
    caption(figure, selection, "map")
    widgets.notices(filter(None, [figure.footnote]))

with results:
    if selection.lassoed:
        with st.container(border=True, gap="xsmall", key="selection-table"):
            maps.show_lasso(panes, selection.lassoed)
    if run.targets is None:
        mixture_views.rare_control(stored)
    mixture.balance_control(stored)
    scores.show_scores(run)
    if st.button("Is a gain real? Compare", icon=":material/balance:", type="tertiary"):
        navigation.go("compare", {})
    with st.container(horizontal=True, gap="xsmall"):
        mixture_views.keep_controls(run, save)

mixture_views.show_suggestion(run)
if not presenting.on():
    mixture_views.show_downloads(run)
    with st.container(horizontal=True, vertical_alignment="center"):
        sharing.downloads(run, save=save)
        st.caption("Either one saves this state as a run.")
