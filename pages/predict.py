"""New graphs in, predictions out, from the current run or from a model file."""

import streamlit as st

from gda_core.errors import GdaError
from gda_core.studies.predict import Ensemble, Predictions
from gda_ui import navigation, trainer, widgets
from gda_ui.data.reading import in_words
from gda_ui.map import mixture
from gda_ui.predict import models
from gda_ui.predict import views as predicting

navigation.guard()
widgets.heading("Predict", "Find the best model for your data, and use it on new graphs.")
form, result = st.columns([1, 2.9], gap="medium")
with form, (controls := st.container(gap="xsmall")):
    sources = {"best": "Best", "run": "This run", "file": "File"}
    source = widgets.choice("Model", "model", sources, "run", buttons=True, width="stretch")
    model = models.model_of_file() if source == "file" else None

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
    if isinstance(found, Predictions):
        found = predicting.with_threshold(found)
with result, st.container(gap="xsmall"):
    if isinstance(model, Ensemble) and model.search:
        models.show_search(model, in_full=found is None)
    if isinstance(found, GdaError):
        st.error(in_words(found), icon=":material/error:")
    else:
        predicting.show_results(model, run, found)
