"""Lesson 2."""

from dataclasses import dataclass

from gda_core.methods.embedding.edits import edits_text
from gda_core.settings import Settings, setting
from gda_core.studies.lessons import NETWORK, STARTS, Course, em_scene, first_guess, sizes_scene
from gda_ui import state, widgets
from gda_ui.lessons.lesson import CONTROL_WIDTH, Lesson, Shown, choices_of

_PARTS = {"steps": "The steps", "sizes": "Few or many"}


@dataclass(frozen=True)
class Fit(Settings):
    cosmetic = True

    k: int = setting(5, low=1, high=12, label="Components K", help="Gaussians in the mixture.")
    start: int = setting(1, low=1, high=STARTS, help="Another number is another first guess.")


def _controls(course: Course, prefix: str) -> Shown:
    widgets.control(Fit(), "k", prefix, width=CONTROL_WIDTH)
    widgets.control(Fit(), "start", prefix, width=CONTROL_WIDTH // 2)
    part = widgets.choice("Watch", f"{prefix}part", _PARTS, "steps", buttons=True)
    fit = state.settings(Fit(), prefix)
    scene = (em_scene if part == "steps" else sizes_scene)(course, fit.k, fit.start - 1)
    view = {"k": fit.k, "projection": "pca", "colour": "component"}
    if part == "steps":  # There the same EM can be played, and its components dragged.
        view["edits"] = edits_text([first_guess(course, fit.start - 1)])
    return Shown(scene, "mixture", choices_of(course.spec) | view, part)


LESSON = Lesson(
    2,
    lambda prefix: [NETWORK],
    _controls,
)
