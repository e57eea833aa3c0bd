"""Lesson 4."""

from gda_core.studies.lessons import NETWORK, Course
from gda_ui.influence import placed
from gda_ui.lessons.lesson import Lesson, Shown, choices_of


def _controls(course: Course, prefix: str) -> Shown:
    sample = placed.controls(course.run, prefix)
    choices = choices_of(course.spec) | sample.choices | {"influence": "sample"}
    return Shown(sample.scene, "influence", choices, on_place=sample.move)


LESSON = Lesson(
    4,
    lambda prefix: [NETWORK],
    _controls,
)
