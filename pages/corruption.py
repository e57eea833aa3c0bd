"""Corrupt the graphs on purpose, watch their embeddings drift, and repair the model."""

import streamlit as st

from gda_ui import navigation, settings_forms, trainer, widgets
from gda_ui.compare import background
from gda_ui.corruption import confirmation, controls
from gda_ui.corruption.picture import Picture
from gda_ui.export_menu import export_menu
from gda_ui.run_heading import run_heading

navigation.guard()
trainer.start_demo_unless_chosen()
run_heading("Corruption", "Do its graphs stay in their ellipses?")
settings_forms.need_graphs("Corrupting edges or nodes")
run = trainer.needed_run()

toolbar = st.container(horizontal=True, gap="xsmall", vertical_alignment="center")
with toolbar:
    settings, second = controls.corruption(), controls.second_network(run)
    st.space("stretch")

trials = controls.trials(run, second, settings)
untrained = {rate: [s for t in trials for s in t.untrained(rate)] for rate in settings.rates}
wanted = [second] if second is not None and len(trials) == 1 else []
with st.container(key="corruption-jobs"):
    controls.train([*wanted, *(spec for specs in untrained.values() for spec in specs)])
if untrained[0.0]:
    navigation.end_page()

picture = Picture(trials, [rate for rate, specs in untrained.items() if not specs])
with st.container(key="corruption", gap="xsmall"):
    view, selection = picture.show()
    confirmed = confirmation.job(picture.results, picture.rate)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(widgets.escaped(view.results.headline(picture.rate)), width="stretch")
        confirmation.button(confirmed)
with toolbar, st.container(width="content"):
    export_menu(view.figure(picture.rate), selection, "corruption")
background.follow()
with st.container(key="confirmed", gap="xsmall"):
    confirmation.show(confirmed, picture.results, picture.rate)
picture.fill_in(view)
