"""The first page. It must not wait for the engine, so it imports none of it."""

import streamlit as st

from gda_ui import navigation

navigation.guard()

st.space("medium")
st.title("See what data augmentation does to a graph neural network", anchor=False)
st.markdown(
    "#### GDA Explorer trains a graph classifier and puts every graph on a map. "
    "It fits a Gaussian mixture to each class and draws new samples from it while you tune it. "
    "Then it tests, against the right control, whether they help at all.",
    width=820,
)
if st.button("Show me the map", type="primary", icon=":material/play_arrow:"):
    st.session_state["demo"] = True
    st.switch_page("pages/mixture.py")
