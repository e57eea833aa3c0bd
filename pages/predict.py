"""New graphs in, predictions out, from the current run or from a model file."""

import streamlit as st

from gda_core.errors import GdaError
from gda_ui import navigation, trainer, widgets
from gda_ui.data.reading import in_words
from gda_ui.map import mixture
from gda_ui.predict import views as predicting

navigation.guard()
widgets.heading("Predict", "Classify new graphs, and see where they fall among the known ones.")

form, result = st.columns([1, 2.9], gap="medium")
with form, (controls := st.container(gap="xsmall")):
    sources = {"run": "Current run", "file": "Model file"}
    source = widgets.choice("Model", "model", sources, "run", buttons=True, width="stretch")
    model = predicting.model_of_file() if source == "file" else None

run = None
with result:
    if source == "run":
        run = mixture.tuned(trainer.needed_run())
        with controls:
            model = predicting.model_of_run(run)
    if model is None:
        st.info(
            "Upload a file made by **Save the model** on this page, or by `gda export`.",
            icon=":material/arrow_back:",
        )
        navigation.end_page()

with form, st.container(gap="xsmall"):
    found = predicting.answers(model)
with result, st.container(gap="xsmall"):
    if isinstance(found, GdaError):
        st.error(in_words(found), icon=":material/error:")
    else:
        predicting.show_results(model, run, found)
