"""GDA Explorer. Start it with `streamlit run app.py`."""

import streamlit as st
from starlette.middleware import Middleware

from gda_ui import navigation, serving

if __name__ == "__main__":  # Streamlit imports this file once, and then runs it for each page.
    navigation.run()
else:
    middleware = [Middleware(serving.cached_scripts)]
    app = st.App(__file__, middleware=middleware, lifespan=serving.opening_browser)
