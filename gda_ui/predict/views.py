"""The parts of the Predict page."""

from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path

import streamlit as st

from gda_core.data.loading import ReadOptions
from gda_core.data.readers.text import counted
from gda_core.errors import GdaError
from gda_core.plotting.tables import to_csv
from gda_core.runs.result import RunResult
from gda_core.runs.store import is_id
from gda_core.studies.predict import (
    Predictions,
    Predictor,
    mixtures_projection,
    model_bytes,
    new_graph,
    predictions,
    predictions_map,
    read_model,
    summary_text,
)
from gda_core.text import percent
from gda_core.training.scores import METRICS
from gda_ui import jobs, services, state, widgets
from gda_ui.data.reading import Reading, in_words, uploaded
from gda_ui.export import show
from gda_ui.map import canvas as maps
from gda_ui.map import mixture
from gda_ui.plot import plot

MAP_HEIGHT = 310

_of_run = lru_cache(maxsize=8)(Predictor.of)
_of_file = lru_cache(maxsize=4)(read_model)  # An upload's path holds the hash of its content.
_mixtures_projection = lru_cache(maxsize=4)(mixtures_projection)


def model_of_run(run: RunResult) -> Predictor:
    with st.spinner("Preparing the model"):
        model = _of_run(run, services.store())
    st.markdown(
        f"**{widgets.escaped(run.spec.data.name)}** · {widgets.escaped(mixture.describe(run))}"
    )
    st.caption(
        f"With the Mixture page's settings. Validation {METRICS[run.metric]}: "
        f"{percent(run.validation)} on {counted(len(run.split.validation), 'graph')}."
    )
    st.download_button(
        "Save the model",
        partial(model_bytes, model),
        f"model-{run.id}.safetensors",
        on_click="ignore",
        icon=":material/save:",
        type="tertiary",
        help="One file that predicts the same on any machine. It holds none of your graphs.",
    )
    return model


def model_of_file() -> Predictor | None:
    """The address names the upload, so that a reload finds it again."""
    session, linked = st.session_state, state.get("predict.model")
    if is_id(linked) and "uploads-model" not in session:
        session["kept-model"] = next((services.store().uploads / linked).glob("*"), None)
    path = uploaded("Model file", "model", label_visibility="collapsed")
    state.update({"predict.model": path and path.parent.name})
    if path is None:
        return None
    model = _of_file(path)
    st.markdown(f"**{widgets.escaped(model.title)}**")
    st.caption(f"From the file, saved from run {widgets.escaped(model.run)}.")
    return model


def answers(model: Predictor) -> Predictions | GdaError | None:
    """Ask for new graphs, and predict them. What is typed comes before a file."""
    noun = "molecules" if model.molecules else "graphs"
    path = uploaded(f"New {noun}", "new", several=True, help="In any format. No labels are needed.")
    reading, typed = Reading(path) if path else None, []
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
        preview = reading.preview()
        if isinstance(found, Predictions):  # It may have taken the training file's columns.
            used = {n: v for n, v in found.graphs.origin.items() if n in ReadOptions.declared()}
            preview = replace(preview, options=preview.options.updated(used))
        reading.layout_controls(preview)
        if preview.format == "edges" or "nodes_file" in reading.options():
            reading.further_file("nodes_file")
        reading.reset_button()
    return found


def show_results(model: Predictor, run: RunResult | None, found: Predictions | None) -> None:
    """The map, one graph in detail, and the table."""
    if found is None:
        give = "Upload molecules or type a SMILES string" if model.molecules else "Upload graphs"
        st.info(f"{give} to see what the model makes of them.", icon=":material/arrow_back:")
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
        st.warning(in_words(warning), icon=":material/warning:")
    picture, detail = st.columns([1.7, 1])
    with picture:
        clicked = _show_map(model, run, found, MAP_HEIGHT)
    row = _latest(found, None if clicked is None else int(found.places[clicked]), _table(found))
    with detail, st.container(border=True, gap="xsmall", key="detail", height="stretch"):
        _show_row(found, row)
    for notice in found.notices[len(found.warnings) :]:
        st.caption(f":material/info: {in_words(notice)}")


def _predicted(
    model: Predictor, data: Path | list[str], options: Mapping[str, str]
) -> Predictions | GdaError:
    """Kept until the model or the input changes, so that a click costs nothing."""
    asked = (model, data, dict(options))
    last: tuple[object, Predictions] | None = st.session_state.get("predicted")
    if last is None or last[0] != asked:
        try:
            with jobs.progress_bar() as progress:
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
    model: Predictor, run: RunResult | None, found: Predictions | None, height: int
) -> int | None:
    on = _mixtures_projection(model) if run is None else maps.projection(run, maps.view(run))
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
        for name in names[own + 1 : own + 1 + len(found.model.classes)]
    }
    remarks = [name for name in ("problem", "unseen_values") if table[name].ne("").any()]
    ours = ["prediction", "unusual", *chances, *remarks]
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


def _show_row(found: Predictions, row: int) -> None:
    at = int((found.places == row).argmax())
    problem = found.table.iloc[row]["problem"]
    if problem:
        st.markdown(f"**Row {row + 1}** has no score")
        st.warning(in_words(problem))
        return
    chances = found.probabilities[at]
    label = widgets.escaped(found.model.class_names[chances.argmax()])
    st.markdown(f"Row {row + 1}: **{label}**, with probability {chances.max():.2f}")
    if found.unusual[at]:
        st.caption(":orange[:material/warning: Unlike anything in training, so do not rely on it.]")
    if notes := found.unseen.get(at):
        listed = ", ".join(note.removesuffix(" is read as unknown") for note in notes[:3])
        more = " and more" if len(notes) > 3 else ""
        widgets.notices([f"Not seen in training: {listed}{more}."])
    plot(new_graph(found, at), key="new-graph", height=MAP_HEIGHT - 100)
