"""The parts of the Predict page."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
import streamlit as st

from gda_core.data.graph_names import graph_names
from gda_core.data.loading import ReadOptions
from gda_core.errors import GdaError
from gda_core.plotting.tables import to_csv
from gda_core.runs.result import RunResult
from gda_core.settings import Settings, setting
from gda_core.studies.predict import (
    Model,
    Predictions,
    causes_figure,
    own_projection,
    predictions,
    predictions_map,
    summary_text,
)
from gda_core.text import cell_text, value_text
from gda_ui import jobs, services, state, widgets
from gda_ui.data.reading import ReadingForm, uploaded
from gda_ui.export import show
from gda_ui.map import canvas as maps
from gda_ui.plot import plot

MAP_HEIGHT = 310
_UNUSUAL = "  ⚠ unlike training"

_own_projection = lru_cache(maxsize=4)(own_projection)
_causes = lru_cache(maxsize=32)(causes_figure)


@dataclass(frozen=True)
class Threshold(Settings):
    call_at: float = setting(
        0.5,
        low=0.0,
        high=1.0,
        label="Threshold",
        help="A lower probability finds more of the rare class, with more false alarms.",
    )


def answers(model: Model) -> Predictions | GdaError | None:
    """Ask for new graphs, and predict them. What is typed comes before a file."""
    noun = "molecules" if model.molecules else "graphs"
    path = uploaded(f"New {noun}", "new", several=True, help="In any format. No labels are needed.")
    reading, typed = ReadingForm(path, labelled=False) if path else None, []
    if model.molecules:
        kept = widgets.binding("smiles", state.get("smiles"), lambda text: text.strip() or None)
        text = st.text_input("Or type a SMILES string", placeholder="such as CCO", **kept)
        typed = [text.strip()] if text.strip() else []
    if typed:
        widgets.notices(["Clear the text to see the file's predictions."] if path else [])
        return _predicted(model, typed, {})
    if reading is None:
        return None
    found = _predicted(model, reading.path, reading.options())
    with st.popover("How the file is read", icon=":material/tune:", type="tertiary"):
        # Prediction may have taken the training file's columns.
        used = found.graphs.origin if isinstance(found, Predictions) else {}
        preview = reading.preview({n: v for n, v in used.items() if n in ReadOptions.declared()})
        reading.layout_controls(preview)
        if preview.format == "edges" or "nodes_file" in reading.options():
            reading.further_file("nodes_file")
        reading.reset_button()
    return found


def with_threshold(model: Model) -> Model:
    """With a rare class, the visitor can move the probability from which it is predicted."""
    if not model.has_rare_class:
        return model
    usual = Threshold(round(model.call_at, 2))
    label = f"Predict “{widgets.escaped(model.class_names[model.smaller])}” above"
    widgets.control(usual, "call_at", "predict.", label=label)
    chosen = state.settings(usual, "predict.")
    return model if chosen == usual else model.calling_at(chosen.call_at)


def show_results(model: Model, run: RunResult | None, found: Predictions | None) -> None:
    """The map, one graph in detail, and the table."""
    if found is None:
        give = "Upload molecules or type a SMILES string" if model.molecules else "Upload graphs"
        st.info(f"{give} to see what the model makes of them.", icon=":material/arrow_back:")
        if not model.search:
            _show_map(model, run, None, 480)
        return
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        st.markdown(f"**{summary_text(found)}**", width="stretch")
        st.download_button(
            "Download CSV",
            partial(to_csv, found.table),
            f"{found.graphs.name}-predictions.csv",
            "text/csv",
            on_click="ignore",
            type="primary",
            icon=":material/download:",
        )
    for warning in found.warnings:
        st.warning(widgets.escaped(warning), icon=":material/warning:")
    picture, detail = st.columns([1.7, 1])
    with picture:
        clicked = _show_map(model, run, found, MAP_HEIGHT)
    row = _latest(found, None if clicked is None else int(found.places[clicked]), _table(found))
    with detail, st.container(border=True, gap="xsmall", key="detail", height="stretch"):
        nearest = _show_row(found, row)
    if nearest:
        listed = "".join(f"\n- {widgets.escaped(text)}" for text in nearest)
        st.markdown(f"**The training graphs most like row {row + 1}**{listed}")
    for notice in found.notices[len(found.warnings) :]:
        st.caption(f":material/info: {widgets.escaped(notice)}")


def _predicted(
    model: Model, data: Path | list[str], options: Mapping[str, str]
) -> Predictions | GdaError:
    """Kept until the model or the input changes, so that a click costs nothing."""
    asked, place = (model, data, dict(options)), st.empty()
    last: tuple[object, Predictions] | None = st.session_state.get("predicted")
    if last is None or last[0] != asked:
        try:
            with jobs.progress_bar(place) as progress:
                last = asked, predictions(model, data, options, services.store(), progress)
        except GdaError as error:
            return error
        st.session_state["predicted"] = last
        st.session_state["predicted-count"] = _turn() + 1
    return last[1]


def _turn() -> int:
    """Changes with the predictions, so that they inherit no selection."""
    return int(st.session_state.get("predicted-count", 0))


def _show_map(
    model: Model, run: RunResult | None, found: Predictions | None, height: int
) -> int | None:
    on = _own_projection(model) if run is None else maps.projection(run, maps.view(run))
    figure = predictions_map(model, on, found, run)
    view = f"{model.run} {on.kind} {found and _turn()}"
    selection = show(figure, key="predictions-map", height=height, selectable=True, view=view)
    widgets.notices(filter(None, [figure.footnote]))
    return selection.clicked


def _table(found: Predictions) -> int | None:
    """Ours come first on screen, since the user's own columns may be many."""
    table, own = found.table, len(found.graphs.columns)
    names = list(table.columns)
    chances = {
        name: st.column_config.ProgressColumn(min_value=0, max_value=1, format="%.2f", width=105)
        for name in names[own:]
        if name.startswith("p_")
    }
    remarks = [name for name in ("problem", "unseen_values") if table[name].ne("").any()]
    ends = ["low", "high"] if found.model.calibration.half_width else []
    ours = ["prediction", *(ends if found.model.task.is_regression else chances), *remarks]
    said = table["prediction"].map(lambda cell: "" if pd.isna(cell) else cell_text(cell))
    table = table.assign(prediction=said + np.where(table["unusual"] == "yes", _UNUSUAL, ""))
    if found.model.task.is_regression:
        table[["low", "high"]] = table[["low", "high"]].map(value_text, na_action="ignore")
    picked = st.dataframe(
        table.set_axis(range(1, len(table) + 1)),
        key=f"predictions-{_turn()}",
        height=min(36 + 30 * len(table), 231),
        row_height=30,
        column_order=[*names[: min(own, 2)], *ours, *names[min(own, 2) : own]],
        column_config=chances | {name: st.column_config.Column(width=330) for name in remarks},
        hide_index=False,
        placeholder="",
        on_select="rerun",
        selection_mode="single-cell",
    )
    cells = picked["selection"].get("cells")
    return int(cells[0][0]) if cells else None


def _latest(found: Predictions, on_map: int | None, in_table: int | None) -> int:
    """The row that was picked last, on the map or in the table; at first, the first."""
    first = int(found.places[found.scored[0]]) if len(found.scored) else 0
    turn, picks, row = st.session_state.get("picked-row", (None, (), first))
    if turn != _turn():
        picks, row = (None, None), first
    for now, before in zip((on_map, in_table), picks, strict=True):
        row = now if now not in (None, before) else row
    st.session_state["picked-row"] = _turn(), (on_map, in_table), row
    return int(row)


def _show_row(found: Predictions, row: int) -> list[str]:
    """Returns the graph's nearest training graphs."""
    at = int((found.places == row).argmax())
    problem = found.table.iloc[row]["problem"]
    if problem:
        st.markdown(f"**Row {row + 1}** has no score")
        st.warning(widgets.escaped(problem))
        return []
    model, cells, title = found.model, found.table.iloc[row], f"Row {row + 1}"
    if (own := graph_names(found.graphs)[at]) != f"Graph {at}":
        title += f" ({widgets.escaped(own)})"
    if model.task.is_regression:
        value, low, high = (value_text(cells[name]) for name in ("prediction", "low", "high"))
        interval = f", 90% interval {low} to {high}" if model.calibration.half_width else ""
        st.markdown(f"{title}: **{value}**{interval}")
    else:
        label = model.called(found.probabilities[[at]])[0]
        name, chance = widgets.escaped(model.class_names[label]), found.probabilities[at, label]
        st.markdown(f"{title}: **{name}**, with probability {chance:.2f}")
    if found.unusual[at]:
        st.caption(":orange[:material/warning: Unlike anything in training, so do not rely on it.]")
    if notes := found.unseen.get(at):
        listed = ", ".join(note.removesuffix(" is read as unknown") for note in notes[:3])
        more = " and more" if len(notes) > 3 else ""
        widgets.notices([f"Not seen in training: {listed}{more}."])
    with st.spinner("Finding what drove it"):
        figure = _causes(found, at)
    plot(figure, key="new-graph", height=MAP_HEIGHT - 120, view=f"{_turn()} {at}")
    st.caption(figure.caption)
    return found.neighbours(at)
