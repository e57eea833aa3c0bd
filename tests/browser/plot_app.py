"""A page with nothing but the plot component, for test_plot.py."""

import pandas as pd
import streamlit as st

from gda_ui.export import download_table, show
from tests.figure_examples import map_figure

samples = st.slider("Samples", 0, 40, 20)
view = str(st.checkbox("Other view"))
picked = show(map_figure(samples=samples), key="the__map", selectable=True, view=view)
st.text(f"{picked.clicked} {list(picked.lassoed)} {len(picked.hidden)} {samples}")
download_table(pd.DataFrame({"a": [1]}), "table", key="table", formats=("markdown", "latex"))
