"""Lesson 6."""

import streamlit as st

from gda_core.studies.lessons import GAME, Course, game_scene
from gda_ui import state, widgets
from gda_ui.lessons.lesson import CONTROL_WIDTH, Lesson, Shown, shift_choices


def _controls(course: Course, prefix: str) -> Shown:
    gammas, name = {f"{gamma:g}": gamma for gamma in course.size.gammas}, f"{prefix}gamma"
    chosen = state.get(name) if state.get(name) in gammas else list(gammas)[1]
    st.select_slider(
        "Price of transport, γ (gamma)",
        list(gammas),
        help="What the adversary pays for moving a graph's embedding.",
        width=CONTROL_WIDTH * 3 // 2,
        **widgets.binding(name, chosen),
    )
    choices = shift_choices(course, "masks") | {"shift_graph": int(GAME.arrays(course)["example"])}
    return Shown(game_scene(course, gammas[chosen]), "shift", choices)


LESSON = Lesson(
    6,
    "AIA as a game",
    "Can an adversary invent environments?",
    "AIA's adversary masks a graph to raise the loss, and pays for how far that moves the "
    "embedding. A second network shields the part that it takes to be stable.",
    lambda prefix: [GAME],
    _controls,
)
