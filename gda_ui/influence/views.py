"""The views of one run's influence scores."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from gda_core.plotting.description import Figure
from gda_core.plotting.drawing import gallery
from gda_core.runs.result import RunResult
from gda_core.studies.influence import (
    CONVERGED,
    HeadInfluence,
    Places,
    effect_sentence,
    of_head,
    on_text,
    samples_figure,
)
from gda_core.studies.map import Pane, saved_view
from gda_core.text import cell_text, plural
from gda_ui import current, services, state, trainer, widgets
from gda_ui.export import download_table, show
from gda_ui.export_menu import export_menu
from gda_ui.map import canvas as maps
from gda_ui.plot import plot

EXTREMES = 20

_COLUMNS: dict[str, Any] = {
    "sample": "Sample",
    "graph": "Graph",
    "label": "Label",
    "predicted": "Predicted",
    "loss": st.column_config.NumberColumn("Loss", format="%.3f"),
    "influence": st.column_config.NumberColumn("Influence", format="%+.4f"),
    "nearest_graph": "Nearest real graph",
    "nearest_label": "Its label",
    "distance": st.column_config.NumberColumn("Distance", format="%.3f"),
}
_SIDES = {"helpful": "Most helpful", "harmful": "Most harmful"}
_HIDDEN: dict[str, Any] = {"label_visibility": "collapsed"}
_of_head = lru_cache(maxsize=16)(of_head)


def show_samples(scored: HeadInfluence) -> None:
    """The density beside the map, and under them a table of the best, the worst or the brushed."""
    run, scores = scored.run, scored.samples["influence"].to_numpy()
    st.markdown(
        f"**{np.mean(scores > 0):.0%} of the {len(scores):,} samples help** "
        f"{on_text(scored.settings.on)}. {effect_sentence(scores)}"
    )
    stored = trainer.needed_run()
    view = maps.view(stored)
    canvas = st.container(gap="xsmall", key="influence-samples")
    row = st.container(horizontal=True, vertical_alignment="center", gap="xsmall")
    with row:
        by = widgets.choice("Split", "by", _splits(run), "none", True, **_HIDDEN)
        kinds, saved = {"umap": "UMAP", "pca": "PCA"}, saved_view(stored.id, services.store())
        widgets.choice("Map", "projection", kinds, saved.projection, True, **_HIDDEN)
        st.caption("Drag across the density to light those samples on the map.", width="stretch")
    pane = maps.pane(run, maps.projection(run, view))
    figure = _samples_figure(scored, pane, by)
    with canvas:
        coordinates = f"{_view(scored)} {by} {pane.projection.kind} {view.umap}"
        selection = plot(figure, key="influence", height=None, selectable=True, view=coordinates)
    with row, st.container(width="content"):
        export_menu(figure, selection, "influence")
    widgets.notices([f"{CONVERGED} {pane.projection.notice}"])
    chosen = selection.lassoed if selection.clicked is None else (selection.clicked,)
    _show_table(scored, pane, chosen)


def _splits(run: RunResult) -> dict[str, str]:
    splits = {"none": "All"} | ({} if run.task.is_regression else {"class": "By class"})
    return splits | ({"component": "By component"} if run.mixtures else {})


@lru_cache(maxsize=16)
def _samples_figure(scored: HeadInfluence, pane: Pane, by: str) -> Figure:
    projection = pane.projection
    outlines = {label: [one.outline for one in own] for label, own in pane.ellipses.items()}
    samples = projection.place(scored.run.samples.points)[0]
    places = Places(projection.coordinates, samples, outlines, projection.axis_labels)
    return samples_figure(scored, places, by)


def _show_table(scored: HeadInfluence, pane: Pane, chosen: Sequence[int]) -> None:
    run, table = scored.run, scored.samples
    toolbar = st.container(horizontal=True, vertical_alignment="center")
    if chosen:
        table, name = table.iloc[list(chosen)], "selected"
        mean = table["influence"].mean()
        toolbar.markdown(
            f"**{plural(len(table), 'sample')} selected**, with a mean of {mean:+.2g}."
        )
        sizes = table["influence"].abs()
    else:
        with toolbar:
            side = widgets.choice("Side", "side", _SIDES, "helpful", True, **_HIDDEN)
        sizes, name = table["influence"] * (1 if side == "helpful" else -1), f"most-{side}"
        if (sizes := sizes[sizes > 0].nlargest(EXTREMES)).empty:
            st.info(f"No sample is {side}.")
            return
    table = table.loc[sizes.sort_values(ascending=False).index]
    graphs, distances = pane.projection.nearest_real(run.samples.points[table["sample"]])
    table = table.assign(
        nearest_graph=graphs, nearest_label=run.label_cells(run.real)[graphs], distance=distances
    )
    with toolbar:
        st.caption("Tick a row to see its neighbours.", width="stretch")
        _download(table, name)
    row = _picked(table, f"{name}-{hash(tuple(chosen))}-{_view(scored)}", 212, run)
    maps.show_neighbours(pane, int(row["sample"]))


def show_check(scored: HeadInfluence) -> None:
    with st.spinner("Refitting the head, once for each sample"):
        figure = _of_head(scored, check=True).figure
    show(figure, key="influence-check", height=450, view=_view(scored))
    widgets.notices([figure.footnote])


def show_suspects(scored: HeadInfluence) -> None:
    main, side = st.columns([2.75, 1], gap="medium")
    with main, st.container(gap="xsmall"):
        row = _suspects(scored)
    with side, st.container(border=True, gap="xsmall"):
        title = f"Graph {row['graph']}, labelled {cell_text(row['label'])}"
        picture = gallery(current.graphs_of(scored.run), [row["graph"]], [title])
        plot(picture, key="suspect", height=300, view=title)
        st.caption(f"The network predicts {widgets.escaped(cell_text(row['predicted']))}.")


def _suspects(scored: HeadInfluence) -> pd.Series:
    """Returns the ticked row."""
    run = scored.run
    with st.container(horizontal=True, vertical_alignment="center"):
        text = "**Training graphs, highest loss first.** The labels at the top are worth a check."
        st.markdown(text, width="stretch")
        _download(scored.training, "suspect-labels")
    row = _picked(scored.training, f"suspects-{run.trained.key}", 212, run)
    figure = _of_head(scored, "training").figure
    show(figure, key="suspect-labels", height=240, view=_view(scored))
    widgets.notices([f"The loss is the trained network's. {figure.footnote}"])
    return row


def _download(table: pd.DataFrame, name: str) -> None:
    with st.container(width=90):
        download_table(table, name, key=f"{name}-table")


def _picked(table: pd.DataFrame, key: str, height: int, run: RunResult) -> pd.Series:
    """Show a table, and return the ticked row. The address names it by its first column."""
    names = dict(zip(run.classes, run.class_names, strict=True))
    table = table.replace(dict.fromkeys(("label", "predicted", "nearest_label"), names))
    name, numbers = f"ticked_{table.columns[0]}", table.iloc[:, 0].astype(str).tolist()
    linked = numbers.index(state.get(name)) if state.get(name) in numbers else 0
    picked = st.dataframe(
        table,
        key=key,
        height=height,
        hide_index=True,
        column_config=_COLUMNS,
        on_select="rerun",
        selection_mode="single-row-required",
        selection_default={"selection": {"rows": [linked]}},
    )
    row = next(iter(picked["selection"]["rows"]), 0)
    state.update({name: numbers[row] if row else None})
    return table.iloc[row]


def _view(scored: HeadInfluence) -> str:
    """Other scores have another scale, so neither a zoom nor a ticked row carries over."""
    return f"{scored.run.id} {scored.settings.on} {scored.settings.damping}"
