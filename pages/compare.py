"""Methods against their controls, on the visitor's data, by condition, or as in the papers."""

import streamlit as st

from gda_ui import navigation, widgets
from gda_ui.compare import background
from gda_ui.compare.own_comparison import show_own_comparison
from gda_ui.compare.paper_tables import show_paper_tables
from gda_ui.compare.when_it_helps import show_when_it_helps

navigation.guard()
with st.container(horizontal=True, vertical_alignment="bottom"):
    widgets.heading("Compare", "Each method against its control, on the same folds.")
    modes = {"own": "Your comparison", "when": "When does it help?", "paper": "The paper's tables"}
    mode = widgets.choice("Show", "compare", modes, "own", True, label_visibility="collapsed")
    st.space(8)
background.follow()

with st.container(key=f"compare-{mode}"):
    if mode == "paper":
        show_paper_tables()
    elif mode == "when":
        show_when_it_helps()
    else:
        show_own_comparison()
