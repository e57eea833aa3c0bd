"""Damage the graphs on purpose, and see which methods cope."""

from functools import partial

import streamlit as st

from gda_ui import inputs, navigation, settings_forms, widgets
from gda_ui.compare import background as comparisons
from gda_ui.compare import corruption as corruption_views
from gda_ui.compare import forms
from gda_ui.compare.views import show_comparison

navigation.guard()
with st.container(horizontal=True, vertical_alignment="bottom"):
    widgets.heading("Corruption", "Damage the graphs on purpose, and see which methods cope.")
    corruption_views.next_graph_button()
    st.space(8)
settings_forms.need_graphs("Damaging edges or nodes")


def folded_away() -> None:
    settings_forms.backbone()
    settings_forms.split(inputs.graphs(), with_fold=False)
    forms.repeats()
    forms.metric()


form, result = st.columns([1, 2.75], gap="medium")
with form, st.container(gap="xsmall"):
    settings_forms.data_picker()
    corruption = corruption_views.controls()
    st.space("xxsmall")
    chosen, budgets = forms.methods(), corruption_views.budgets(corruption.corrupt)
    with st.container(horizontal=True, gap="xsmall"):
        button = st.container()
        forms.more(chosen, folded_away)
    damage = {name: value for name, value in corruption.changed().items() if name != "corrupt"}
    draw = partial(show_comparison, key="corruption", height=270)
    wanted = forms.study(chosen, draw, damage, budgets=budgets)
    with button:
        comparisons.run_button(wanted, "corruption_job", width="stretch")
    st.caption(comparisons.effort(wanted))

with result, st.container(gap="xsmall"):
    if corruption.corrupt_target == "test":
        left, right = st.columns(2, gap="medium")
        summary = st.container()
        with left:
            corruption_views.show_preview(corruption, height=250)
        with right, st.container(gap="xsmall"):
            corruption_views.show_movement(corruption, 250, summary)
    else:
        corruption_views.show_preview(corruption, height=200)
    comparisons.show(wanted, "corruption_job")
