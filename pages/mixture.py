"""The map of the embeddings, with each class's mixture and its samples."""

import streamlit as st

from gda_core.studies.map import LAYER_KEYS, map_figure, save_with_view
from gda_ui import current, navigation, presenting, scores, services, sharing, trainer, widgets
from gda_ui.export import show
from gda_ui.map import canvas as maps
from gda_ui.map import mixture
from gda_ui.map import views as mixture_views

navigation.guard()
stored = current.stored_run()
about = f"{stored.spec.architecture.title} on {stored.spec.data.name}. " if stored else ""
widgets.heading("Mixture", f"{about}Tune each class's mixture; nothing here retrains the encoder.")
stored, store = trainer.needed_run(), services.store()

picture, side = st.columns([2.75, 1], gap="medium")
with side, st.container(gap="xsmall"):
    if (density := mixture.method(stored)).name != "gmm":
        st.markdown(f"Density: **{density.title}**")
    mixture.main_controls(stored)
    with st.container(horizontal=True, gap="xsmall"):
        mixture.redraw_button(stored)
        with st.popover("More", icon=":material/tune:"):
            mixture.more_controls(stored)

with picture, st.container(gap="xsmall"):
    toolbar, status = st.container(horizontal=True, gap="xsmall"), st.container(gap="xsmall")
    with status:
        run, view = mixture.tuned(stored), maps.view(stored)
        panes = mixture_views.panes(run, view)
    figure = map_figure(panes, view)
    coordinates = " ".join(f"{p.run.trained.key} {p.projection.kind}" for p in panes)

    def save() -> None:
        """Keep what is on screen: PCA while UMAP is not ready, less what the legend hides."""
        shown = [name for name in view.show if LAYER_KEYS[name] not in selection.hidden]
        on_screen = view.updated({"projection": panes[0].projection.kind, "show": shown})
        save_with_view(run, on_screen, store)

    selection = show(
        figure,
        key="map",
        height=510,
        selectable=True,
        view=f"{coordinates} {view.umap}",
        on_export=save,
    )
    widgets.notices(filter(None, [figure.footnote]))
    with toolbar:
        maps.view_controls(stored)
        st.space("stretch")
        mixture_views.keep_controls(run, save)

with side, st.container(gap="xsmall"):
    scores.show_scores(run)
    if st.button("Is a gain real? Compare", icon=":material/balance:", type="tertiary"):
        navigation.go("compare", {})

maps.show_selection(panes, selection)
mixture_views.show_suggestion(run)
if not presenting.on():
    mixture_views.show_downloads(run, save)
    sharing.downloads(run, save=save)
