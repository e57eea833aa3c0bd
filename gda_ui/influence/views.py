"""The views of one run's influence scores."""

from dataclasses import replace
from functools import lru_cache
from typing import Any

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from gda_core.plotting.drawing import gallery
from gda_core.runs.result import RunResult
from gda_core.studies.influence import CONVERGED, TAILS, HeadInfluence, of_head, on_text
from gda_core.studies.map import influence_shading, map_figure, nearest, saved_view
from gda_core.text import cell_text
from gda_ui import current, services, state, trainer, widgets
from gda_ui.export import download_table, show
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
_of_head = lru_cache(maxsize=16)(of_head)


def show_density(scored: HeadInfluence) -> None:
    found = _of_head(scored)
    facts = found.summary
    st.markdown(
        f"**{facts['helping']:.0%} of the {facts['count']:,} samples help** "
        f"{on_text(facts['on'])}. Their mean influence is {facts['mean']:+.2g}."
    )
    show(found.figure, key="influence", height=420, view=_view(scored))
    widgets.notices([f"{CONVERGED} {TAILS}"])


def show_map(scored: HeadInfluence) -> None:
    run, base = scored.run, maps.view(trainer.needed_run())
    with st.container(horizontal=True, vertical_alignment="center"):
        kinds = {"umap": "UMAP", "pca": "PCA"}
        own = saved_view(trainer.needed_run().id, services.store()).projection
        widgets.choice("Map", "projection", kinds, own, True, label_visibility="collapsed")
        st.caption("Click a point to see the real graphs nearest to it.")
    on = maps.projection(run, base)
    pane = replace(maps.pane(run, on), shading=influence_shading(scored))
    caption = (
        f"Green samples (crosses) and training graphs (dots) help {on_text(scored.settings.on)} "
        "and red ones hurt; held-out graphs have no score."
    )
    view = base.updated({"show": [layer for layer in base.show if layer != "ellipses"]})
    figure = replace(map_figure([pane], view), name="influence-map", caption=caption)
    coordinates = f"{run.trained.key} {on.kind} {view.umap}"
    selection = show(figure, key="influence-map", height=430, selectable=True, view=coordinates)
    widgets.notices([f"{CONVERGED} {figure.footnote}"])
    maps.show_selection([pane], selection)


def show_extremes(scored: HeadInfluence) -> None:
    run, sides = scored.run, {"helpful": "Most helpful", "harmful": "Most harmful"}
    toolbar = st.container(horizontal=True, vertical_alignment="center")
    with toolbar:
        side = widgets.choice("Side", "side", sides, "helpful", True, label_visibility="collapsed")
    sizes = scored.samples["influence"] * (1 if side == "helpful" else -1)
    table = scored.samples.loc[sizes[sizes > 0].nlargest(EXTREMES).index]
    if table.empty:
        st.info(f"No sample is {side}.")
        return
    closest = [nearest(run.embeddings, run.samples.points[n], 1) for n in table["sample"]]
    graphs = [int(found[0]) for found, _ in closest]
    table = table.assign(
        nearest_graph=graphs,
        nearest_label=run.label_cells(run.real)[graphs],
        distance=[float(distances[0]) for _, distances in closest],
    )
    with toolbar:
        st.caption("Tick a row to see its neighbours.", width="stretch")
        _download(table, f"most-{side}")
    row = _picked(table, f"extremes-{side}-{_view(scored)}", 212, run)
    pca = maps.projection(run, maps.view(run).updated({"projection": "pca"}))
    maps.show_neighbours(maps.pane(run, pca), len(run.labels) + int(row["sample"]))
    widgets.notices([CONVERGED])


def show_check(scored: HeadInfluence) -> None:
    with st.spinner("Refitting the head, once for each sample"):
        figure = _of_head(scored, check=True).figure
    show(figure, key="influence-check", height=450, view=_view(scored))
    widgets.notices([figure.footnote])


def show_suspects(scored: HeadInfluence, side: DeltaGenerator) -> None:
    """The ticked graph is drawn in `side`."""
    run = scored.run
    with st.container(horizontal=True, vertical_alignment="center"):
        text = "**Training graphs, highest loss first.** The labels at the top are worth a check."
        st.markdown(text, width="stretch")
        _download(scored.training, "suspect-labels")
    row = _picked(scored.training, f"suspects-{run.trained.key}", 212, run)
    figure = _of_head(scored, "training").figure
    show(figure, key="suspect-labels", height=240, view=_view(scored))
    widgets.notices([f"The loss is the trained network's. {figure.footnote}"])
    with side, st.container(border=True, gap="xsmall"):
        title = f"Graph {row['graph']}, labelled {cell_text(row['label'])}"
        picture = gallery(current.graphs_of(run), [row["graph"]], [title])
        plot(picture, key="suspect", height=300, view=title)
        st.caption(f"The network predicts {widgets.escaped(cell_text(row['predicted']))}.")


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
