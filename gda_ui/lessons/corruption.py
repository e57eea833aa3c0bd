"""Lesson 8."""

from dataclasses import dataclass

from gda_core.settings import Settings, setting
from gda_core.studies.lessons import NETWORK, Course, corruption_scene
from gda_ui import state, widgets
from gda_ui.corruption.picture import REPAIR
from gda_ui.lessons.lesson import Lesson, Shown, choices_of

_MODES = {"remove": "Remove", "add": "Add"}


@dataclass(frozen=True)
class Remedy(Settings):
    cosmetic = True

    repair: bool = setting(False, help="Fit the mixtures and the head to corrupted copies too.")


def _controls(course: Course, prefix: str) -> Shown:
    mode = widgets.choice("Edges", f"{prefix}mode", _MODES, "remove", buttons=True)
    widgets.control(Remedy(), "repair", prefix)
    repaired = state.value(Remedy(), "repair", prefix)
    choices = choices_of(course.spec) | {"corrupt_mode": mode, REPAIR: 1 if repaired else None}
    return Shown(corruption_scene(course, mode, repaired), "corruption", choices, part=mode)


LESSON = Lesson(
    8,
    lambda prefix: [NETWORK],
    _controls,
)
