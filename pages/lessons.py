"""Guided lessons: one question each, answered on real computation."""

import streamlit as st

from gda_ui import navigation, state
from gda_ui.lessons.page import LESSONS, show_contents, show_lesson

navigation.guard()
if (lesson := LESSONS.get(state.get("lesson"))) is None:
    show_contents()
else:
    with st.container(gap="xsmall", key="lesson"):
        show_lesson(lesson)
