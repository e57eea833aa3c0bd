"""The map on a page: which projection is ready, the controls of the view, and what was picked."""

from collections.abc import Sequence
from functools import lru_cache, partial

import pandas as pd
import streamlit as st

from gda_core.errors import StoreError
from gda_core.plotting.drawing import gallery, short_name
from gda_core.runs.result import Encoder, RunResult
from gda_core.runs.store import Store
from gda_core.studies.map import (
    COLUMN,
    LAYERS,
    MapSettings,
    MapView,
    Pane,
    Projection,
    Spot,
    fit_pca,
    nearest,
    saved_view,
    stored_umap,
    submit_umap,
    umap_key,
)
from gda_core.text import cell_text
from gda_ui import current, hosting, jobs, services, state, widgets
from gda_ui.export import download_table, show

NEIGHBOURS = 4

_COLOURINGS = {
    "class": "Colour by class",
    "component": "Colour by component",
    "correctness": "Colour by correctness",
    "size": "Colour by graph size",
    "influence": "Colour by influence",
}
_MAPS_KEPT = 8 * hosting.hosting().cache_factor
_pane = lru_cache(maxsize=2 * _MAPS_KEPT)(Pane)


def view(run: RunResult) -> MapView:
    """The visitor's view, on top of the one that the run was saved with."""
    chosen = state.settings(saved_view(run.id, services.store()))
    known = chosen.colour in _colourings(run)
    return chosen if known else chosen.updated({"colour": "class"})


def projection(run: RunResult, view: MapView) -> Projection:
    """The map that was asked for, or PCA, with a line that says so, until UMAP is ready."""
    store, encoder = services.store(), run.trained
    if view.projection == "pca":
        return _pca(encoder)
    if (found := _umap(store, encoder, view.umap)) is not None:
        return found
    imported = run.id != run.spec.id
    public = not imported and store.owner_of_data(run.spec.data) == store.public
    submit = partial(submit_umap, services.map_pool, store, encoder.embeddings, view.umap, public)
    job = services.map_pool.find(store, umap_key(encoder.embeddings, view.umap))
    if job is None or job.state == "done":
        try:
            job = submit()
        except StoreError as error:
            widgets.notices([f"Showing PCA, since UMAP needs the store. {error}"], "warning")
            return _pca(encoder)
        job.finished.wait(0.5)  # A small map on a warm worker is there before PCA would be.
        if (found := _umap(store, encoder, view.umap)) is not None:
            return found
    if job.state in ("failed", "cancelled"):
        jobs.ended(job, submit)
    else:
        st.caption(":material/hourglass_top: Showing PCA for the seconds that UMAP needs.")
        jobs.rerun_after(job)
    return _pca(encoder)


def pane(run: RunResult, on: Projection, title: str = "") -> Pane:
    return _pane(run, current.graphs_of(run), on, title)


def projection_control(run: RunResult) -> None:
    usual, kinds = saved_view(run.id, services.store()).projection, {"umap": "UMAP", "pca": "PCA"}
    widgets.choice("Map", "projection", kinds, usual, buttons=True, label_visibility="collapsed")


def view_controls(run: RunResult) -> None:
    """The colouring, the layers and UMAP's settings. They suit a menu."""
    base, chosen = saved_view(run.id, services.store()), view(run)
    colourings, on_pca = _colourings(run), chosen.projection == "pca"
    default = base.colour if base.colour in colourings else "class"
    widgets.choice("Colours", "colour", colourings, default)
    shown = widgets.binding("show", list(chosen.show))
    st.pills("Show", LAYERS, selection_mode="multi", format_func=str.capitalize, **shown)
    if not run.task.is_regression:
        _regions_control(chosen)
    widgets.control(base, "neighbours", label="UMAP neighbours", max_value=100, disabled=on_pca)
    widgets.control(base, "min_distance", label="UMAP minimum distance", step=0.05, disabled=on_pca)


def _regions_control(chosen: MapView) -> None:
    """Only PCA has decision regions, so switching them on changes to it."""

    def switch(on: bool) -> None:
        state.update({"regions": True, "projection": "pca"} if on else {"regions": False})

    declared = chosen.declared()["regions"]
    shown = chosen.regions and chosen.projection == "pca"
    st.toggle(
        declared.label, help=declared.help, **widgets.binding("regions", shown, on_change=switch)
    )


def show_neighbours(pane: Pane, sample: int) -> None:
    """The real graphs that are nearest to a sample."""
    run = pane.run
    cell = pane.table["label"].iloc[len(run.labels) + sample]
    names = dict(zip(run.classes, run.class_names, strict=True))
    label = widgets.escaped(names.get(cell) or cell_text(cell))
    found = zip(*nearest(run.embeddings, run.samples.points[sample], NEIGHBOURS + 1), strict=True)
    labels = run.label_texts(run.real)
    titles = {
        graph: f"{short_name(pane.graphs, graph)}\n{labels[graph]} · d = {distance:.2g}"
        for graph, distance in found
    }
    st.markdown(
        f"**Sample {sample}**, labelled “{label}”, is an embedding, not a graph. "
        "These real graphs are nearest to it."
    )
    figure = gallery(pane.graphs, list(titles), list(titles.values()), len(titles))
    show(figure, key="neighbours", height=210)


def show_lasso(panes: Sequence[Pane], points: Sequence[int]) -> None:
    spots = [Spot.of(point) for point in points]
    parts = [
        pane.table.iloc[[s.row for s in spots if s.pane == at]] for at, pane in enumerate(panes)
    ]
    table = pd.concat(parts, ignore_index=True)
    samples = int((table["kind"] == "sample").sum())
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"**Selected:** {len(table) - samples} graphs and {samples} samples")
        download_table(table, "selection", key="selection")
    st.dataframe(table, hide_index=True, height=220, placeholder="")


def scroll_to_selection(token: int) -> None:
    """On a small screen the details lie below the fold, so a click would seem to do nothing."""
    st.html(
        f"<script class='gda-scroll'>/* {token} */ setTimeout(() => {{"
        "const part = document.querySelector('.st-key-selection');"
        "if (part?.getBoundingClientRect().top > innerHeight - 200) "
        "part.scrollIntoView({block: 'nearest', behavior: 'smooth'})}, 300)</script>",
        unsafe_allow_javascript=True,
    )


def _colourings(run: RunResult) -> dict[str, str]:
    columns = current.graphs_of(run).columns
    of_a_number = {"class": "Colour by value", "correctness": "Colour by error"}
    own = of_a_number if run.task.is_regression else {}
    return _COLOURINGS | own | {COLUMN + name: f"Colour by column {name}" for name in columns}


_pca = lru_cache(maxsize=_MAPS_KEPT)(lambda encoder: fit_pca(encoder.embeddings))


@lru_cache(maxsize=_MAPS_KEPT)
def _ready_umap(store: Store, encoder: Encoder, settings: MapSettings) -> Projection:
    if (found := stored_umap(store, encoder.embeddings, settings)) is None:
        raise LookupError  # Unlike None, an error is not cached.
    return found


def _umap(store: Store, encoder: Encoder, settings: MapSettings) -> Projection | None:
    try:
        shared = store.maps_folder(encoder.key) == store.public.maps_folder(encoder.key)
        return _ready_umap(store.public if shared else store, encoder, settings)
    except LookupError:
        return None
