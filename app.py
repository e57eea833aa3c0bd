"""GDA Explorer. Start it with `streamlit run app.py`."""

from gda_ui import navigation

navigation.run()
