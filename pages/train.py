"""Choose a backbone and train it in the background."""

from dataclasses import replace

import numpy as np
import streamlit as st

from gda_core.methods.base import NetworkMethod
from gda_core.plotting.drawing import gallery
from gda_core.studies.overview import training
from gda_core.text import duration
from gda_core.training.context import TrainingSettings
from gda_ui import (
    current,
    inputs,
    navigation,
    scores,
    settings_forms,
    sharing,
    state,
    trainer,
    widgets,
)
from gda_ui.export import show

navigation.guard()
widgets.heading("Train", "Fit a GNN. Its embeddings are what the other pages explore.")

form, result = st.columns([1, 2.6], gap="medium")
with form:
    settings_forms.data_picker()
    left, right = st.columns(2)
    with left:
        settings_forms.backbone()
    with right:
        widgets.control(TrainingSettings(), "epochs", step=50)
    settings_forms.split(inputs.graphs())
    methods = {
        name: kind
        for name, kind in inputs.suited_methods().items()
        if issubclass(kind, NetworkMethod)
    }
    titles = {name: kind.title for name, kind in methods.items()}
    name = widgets.choice("Augmentation while training", "method", titles, "none")
    widgets.controls(methods[name](), f"{name}.")
    settings_forms.device()
    job = trainer.job()
    with st.container(horizontal=True):
        asked = st.button(
            "Train",
            type="primary",
            icon=":material/play_arrow:",
            disabled=job is not None and job.active,
            width="stretch",
        )
        with st.popover("More", icon=":material/tune:"):
            settings_forms.more_settings()
            widgets.controls(methods[name](), f"{name}.", advanced=True)

with result:
    wanted = replace(inputs.spec(), method=state.settings(methods[name](), f"{name}."))
    if asked:
        trainer.start(wanted)
        st.rerun()
    if (run := current.stored_run()) is not None and run.encoder is not None:
        took = f"trained in {duration(run.seconds['train'])} on {run.hardware}"
        st.markdown(f"**{widgets.escaped(run.spec.title)}** · {widgets.escaped(took)}")
        if run.spec.encoder != wanted:
            widgets.notices(["The settings differ from this run's. Press Train to use them."])
        if run.history.curves:
            show(training(run), key="training", height=320)
        left, right = st.columns(2, gap="medium")
        with left:
            scores.show_scores(run)
        with right:
            if st.button("See it on the map", type="primary", icon=":material/bubble_chart:"):
                st.switch_page("pages/mixture.py")
            sharing.downloads(run)
            current.show_command(run)
    elif not trainer.show_job():
        st.info(
            f"Press **Train** to fit a {wanted.architecture.title} to "
            f"{widgets.escaped(wanted.data.name)}. The learning curves appear here as it goes, and "
            "you can leave the page meanwhile.",
            icon=":material/model_training:",
        )
        if not (graphs := inputs.graphs()).is_vectors:
            some = np.unique(np.linspace(0, len(graphs) - 1, 8).astype(int))
            show(gallery(graphs, some), key="gallery", height=410)
