"""Methods against their controls, on the visitor's data, by condition, or as in the papers."""

from functools import partial

import streamlit as st

from gda_core.studies.compare import LABEL_SHARES
from gda_ui import inputs, navigation, settings_forms, state, widgets
from gda_ui.compare import background as comparisons
from gda_ui.compare import forms
from gda_ui.compare.paper_tables import show_paper_tables
from gda_ui.compare.views import show_comparison
from gda_ui.compare.when_it_helps import show_when_it_helps

navigation.guard()
with st.container(horizontal=True, vertical_alignment="bottom"):
    widgets.heading("Compare", "Each method against its control, on the same folds.")
    modes = {"own": "Your comparison", "when": "When does it help?", "paper": "The paper's tables"}
    mode = widgets.choice("Show", "compare", modes, "own", True, label_visibility="collapsed")
    st.space(8)

if mode == "paper":
    show_paper_tables()
elif mode == "when":
    show_when_it_helps()
else:
    form, result = st.columns([1, 2.75], gap="medium")
    with form, st.container(gap="xsmall"):
        settings_forms.data_picker()
        also_on = forms.further_data()
        chosen = forms.methods() + forms.further_controls()
        left, right = st.columns([2, 3], gap="xsmall")
        with left:
            settings_forms.backbone()
        with right:
            forms.metric()
        repeats = st.container()
        by_share = st.toggle(
            "Also with fewer labels",
            help="Repeat the comparison with 5, 10, 25, 50 and 100% of the training labels.",
            **widgets.binding("by_share", state.get("by_share") == "true", lambda on: on or None),
        )
        buttons = st.container(horizontal=True, gap="xsmall")
        with buttons:
            button = st.container()
            forms.more(chosen, partial(settings_forms.split, inputs.graphs(), with_fold=False))
        with repeats:
            forms.repeats()
        draw = partial(show_comparison, key="comparison")
        wanted = forms.study(
            chosen, draw, label_shares=LABEL_SHARES if by_share else (), also_on=also_on
        )
        with button:
            comparisons.run_button(wanted, "compare_job", width="stretch")
        st.caption(comparisons.effort(wanted))
    with result, st.container(gap="xsmall"):
        comparisons.show(wanted, "compare_job")
