"""The first page. It must not wait for the engine, so it imports none of it."""

import streamlit as st

from gda_ui import navigation

navigation.guard()

st.space("medium")
words, picture = st.columns([5, 4], gap="large", vertical_alignment="center")
with words, st.container(key="welcome"):
    st.title("See what augmentation does to a graph network", anchor=False)
    st.write(
        "GDA Explorer trains a graph classifier and puts every graph on a map. "
        "It fits a Gaussian mixture to each class and draws new samples from it while you tune it. "
        "Then it tests, against the right control, whether they help at all."
    )
    if st.button("Show me the map", type="primary", icon=":material/play_arrow:"):
        st.session_state["demo"] = True
        st.switch_page("pages/mixture.py")
picture.image(str(navigation.ASSETS / "sketch.svg"), width="stretch")

st.space("small")
WAYS = [
    ("data", "Bring your own graphs", "upload", "Molecules, edge tables, GraphML, JSON and more."),
    ("train", "Train on a benchmark", "model_training", "Choose the data, backbone and split."),
    ("compare", "Ask whether it helps", "balance", "Same folds, a control, and an interval."),
    ("lessons", "Learn it, or teach it", "school", "Seven short lessons, on live data."),
]
for column, (page, label, icon, what) in zip(st.columns(len(WAYS)), WAYS, strict=True):
    with column.container(border=True, height="stretch"):
        if st.button(f"**{label}**", icon=f":material/{icon}:", type="tertiary"):
            navigation.go(page, {"own": 1} if page == "data" else {})
        st.caption(what)
