"""The first page. It must not wait for the engine, so only its tour imports that."""

import streamlit as st

from gda_ui import navigation, services, state

navigation.guard()

if state.get("tour.step"):
    services.training_pool.start(2)
    services.wait_for_engine()
    from gda_ui import tour

    tour.show_step()
    navigation.end_page()

st.space("medium")
words, picture = st.columns([5, 4], gap="large", vertical_alignment="center")
with words, st.container(key="welcome"):
    st.title("See what augmentation does to a GNN", anchor=False)
    st.write(
        "**GMM-GDA** draws new graph embeddings from Gaussian mixtures. **AIA** lets an adversary "
        "alter the graphs. Watch both at work, and test whether they help."
    )
    with st.container(horizontal=True):
        if st.button("Show me the map", type="primary", icon=":material/play_arrow:"):
            st.session_state["demo"] = True
            st.switch_page("pages/mixture.py")
        st.button(
            "When does it help? Take the tour",
            icon=":material/tour:",
            on_click=state.update,
            args=[{"tour.step": 1}],
        )
picture.image(str(navigation.ASSETS / "start.svg"), width="stretch")

st.space("small")
WAYS = [
    ("data", "Bring your own graphs", "upload", "Molecules, edge tables, GraphML, JSON and more."),
    ("train", "Train on a benchmark", "model_training", "Choose the data, backbone and split."),
    ("compare", "Ask whether it helps", "balance", "Same folds, a control, and an interval."),
    ("lessons", "Learn it, or teach it", "school", "Eight short lessons, on live data."),
]
for column, (page, label, icon, what) in zip(st.columns(len(WAYS)), WAYS, strict=True):
    with column.container(border=True, height="stretch"):
        if st.button(f"**{label}**", icon=f":material/{icon}:", type="tertiary"):
            navigation.go(page, {"own": 1} if page == "data" else {})
        st.caption(what)
