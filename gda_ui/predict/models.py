"""Where the Predict page gets its model: a search for the best, the current run, or a file."""

from functools import lru_cache, partial
from html import escape

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from gda_core.data.readers.text import counted
from gda_core.runs.result import RunResult
from gda_core.runs.store import is_id
from gda_core.studies.fit import SPLIT_SETTINGS, FitSettings, asked_for
from gda_core.studies.predict import Model, contents_text, model_bytes, model_of, read_model
from gda_core.text import plural
from gda_core.training.scores import metric_name
from gda_ui import inputs, jobs, services, settings_forms, state, widgets
from gda_ui.compare.views import show_table
from gda_ui.data.reading import uploaded
from gda_ui.map import mixture

_of_run = lru_cache(maxsize=8)(model_of)
_of_file = lru_cache(maxsize=4)(read_model)  # A path holds the hash of its content or its search.
SOURCES = {"best": "Best", "run": "This run", "file": "File"}


def best_model(controls: DeltaGenerator) -> Model | None:
    """The search's settings go to `controls`. Until it is done, its button or its progress."""
    with controls:
        settings_forms.data_picker()
        look = {"min_value": 0.5, "max_value": 30.0, "step": 0.5, "format": "%g"}
        widgets.control(FitSettings(), "minutes", "fit.", **look)
        graphs, chosen = inputs.graphs(), state.settings(FitSettings(), "fit.").changed()
        chosen |= {n: v for n, v in inputs.split().changed().items() if n in SPLIT_SETTINGS}
    asked = asked_for(graphs, chosen, inputs.device(), services.store())
    path = next((p for p in map(services.store().model_file, asked.ids) if p.is_file()), None)
    note = f"It takes up to {plural(round(asked.settings.minutes) or 1, 'minute')}."
    if path is None:
        st.markdown(
            f"Trees, a kernel model, GNNs with and without augmentation, and their "
            f"blends are cross-validated on **{widgets.escaped(graphs.name)}**. The winner is "
            "trained on all of its labels, and predicts new graphs here."
        )
        jobs.finish([asked], "Find the best model", note)
        return None
    if (model := _of_file(path)).run != asked.key:
        jobs.finish([asked], "Search again", f"The search below ran out of time. {note}")
    return model


def stored_search(search: str) -> Model:
    """A finished search by its id, as Runs opens it."""
    model = _of_file(services.store().model_file(search))
    st.markdown(f"**{widgets.escaped(model.title)}**")
    st.caption(f"The stored search {search}.")
    return model


def show_search(model: Model, in_full: bool) -> None:
    first, *rest = map(widgets.escaped, model.search["sentences"])
    with st.container(border=True, key="verdict"):
        st.markdown(f"**{first}**" + "".join(f"\n\n{text}" for text in rest if in_full))
    with st.container() if in_full else st.expander("How it was chosen"):
        if not in_full:
            st.markdown("\n\n".join(rest))
        show_table(model.candidates.map(escape))
        widgets.notices(model.search["notices"], "warning")


def model_of_run(run: RunResult) -> Model:
    with st.spinner("Preparing the model"):
        model = _of_run(run, services.store())
    st.markdown(
        f"**{widgets.escaped(run.spec.data.name)}** · {widgets.escaped(mixture.describe(run))}"
    )
    size = counted(len(run.split.validation), "graph")
    st.caption(
        f"With the Mixture page's settings. Validation {metric_name(run.metric)}: "
        f"{widgets.escaped(run.task.score_text(run.validation, run.metric))} on {size}."
    )
    return model


def save_button(model: Model) -> None:
    with st.popover("Save the model", icon=":material/save:", type="tertiary"):
        with_data = model.has_training_data and st.checkbox(
            "With the training graphs' names and labels",
            help="Predictions from the file then name their nearest training graphs.",
        )
        contents = contents_text(model, with_data)
        st.caption(f"One file that predicts the same on any machine. {contents}")
        st.download_button(
            "Download the model",
            partial(model_bytes, model, with_data),
            f"model-{model.run}.safetensors",
            on_click="ignore",
            icon=":material/download:",
        )


def model_of_file() -> Model | None:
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
