"""New graphs in, predictions out, from the current run or from a model file."""

from dataclasses import replace

import streamlit as st

from gda_core.errors import GdaError
from gda_core.runs.store import is_id
from gda_core.studies.predict import Predictions
from gda_ui import navigation, state, trainer, widgets
from gda_ui.map import mixture
from gda_ui.predict import models
from gda_ui.predict import views as predicting

navigation.guard()
widgets.heading("Predict", "Find the best model for your data, and use it on new graphs.")
form, result = st.columns([1, 2.9], gap="medium")
with form, (controls := st.container(gap="xsmall")):
    sources = models.SOURCES
    if is_id(search := state.get("model")):
        sources = {search: "Stored"} | sources
    source = widgets.choice("Model", "model", sources, "run", buttons=True, width="stretch")
    model = models.model_of_file() if source == "file" else None
    if source not in models.SOURCES:
        model = models.stored_search(source)

run = None
with result:
    if source == "best":
        model = models.best_model(controls)
    elif source == "run":
        stored = trainer.needed_run()
        run = mixture.tuned(stored) if stored.encoder else None
        with controls:
            model = models.model_of_run(run or stored)
    elif model is None:
        st.info(
            "Upload a file made by **Save the model** on this page, or by `gda export`.",
            icon=":material/arrow_back:",
        )
    if model is None:
        navigation.end_page()

with form, st.container(gap="xsmall"):
    found = predicting.answers(model)
    chosen = predicting.with_threshold(model)
    if isinstance(found, Predictions) and chosen is not model:
        found = replace(found, model=chosen)
    models.save_button(chosen)
with result, st.container(gap="xsmall"):
    if model.search:
        models.show_search(model, in_full=found is None)
    if isinstance(found, GdaError):
        st.error(widgets.escaped(found), icon=":material/error:")
    else:
        predicting.show_results(model, run, found)
