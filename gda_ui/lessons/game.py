"""Lesson 6."""

import streamlit as st

from gda_core.studies.lessons import GAME, Course, game_scene, game_study
from gda_ui import state, widgets
from gda_ui.lessons.lesson import CONTROL_WIDTH, Lesson, Shown


def _controls(course: Course, prefix: str) -> Shown:
    gammas, name = {f"{gamma:g}": gamma for gamma in course.size.gammas}, f"{prefix}gamma"
    chosen = state.get(name) if state.get(name) in gammas else list(gammas)[1]
    st.select_slider(
        "Price of transport, γ (gamma)",
        list(gammas),
        help="AIA was trained once for each of these values.",
        width=CONTROL_WIDTH * 3 // 2,
        **widgets.binding(name, chosen),
    )
    data, graph = game_study(course, gammas[chosen]).spec.data, int(GAME.arrays(course)["example"])
    choices = {f"shift.{n}": v for n, v in {**course.size.game, "aia.gamma": chosen}.items()}
    choices |= {"shift": "own", "data": data.fingerprint, "split": "base"}
    choices |= {"shift_view": "masks", "shift_graph": graph}
    return Shown(game_scene(course, gammas[chosen]), "shift", choices)


LESSON = Lesson(
    6,
    "AIA as a game",
    "Can an adversary invent environments?",
    "AIA's adversary masks a graph to raise the loss, and pays for how far that moves the "
    "embedding. A second network shields the part that it takes to be stable.",
    [GAME],
    _controls,
)
