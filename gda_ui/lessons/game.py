"""Lesson 6."""

from functools import partial

import streamlit as st

from gda_core.studies.lessons import GAME, Course, along_gammas, game_scene
from gda_ui import state, widgets
from gda_ui.lessons.lesson import CONTROL_WIDTH, Lesson, Shown, shift_choices

_DIFFERENCE = (
    "The lesson searched for the best attack at each price. These masks are the ones that AIA's "
    "own adversary proposes, on the same graph."
)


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
    scene, slid = game_scene(course, gammas[chosen]), partial(along_gammas, course, gammas[chosen])
    return Shown(scene, "shift", choices, slid=slid, difference=_DIFFERENCE)


LESSON = Lesson(
    6,
    lambda prefix: [GAME],
    _controls,
)
