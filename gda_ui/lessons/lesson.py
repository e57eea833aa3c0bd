"""What a lesson consists of."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from gda_core.plotting.animation import Animation
from gda_core.runs.spec import RunSpec
from gda_core.studies.lessons import TOPICS, Course, Material, Scene, Topic

CONTROL_WIDTH = 170


@dataclass(frozen=True)
class Shown:
    """What a lesson's controls stand for."""

    scene: Scene
    page: str
    """The page of the full tool that the lesson ends with."""
    choices: Mapping[str, Any]
    """Its state."""
    part: str = ""
    """Tells apart the pictures of one lesson, each of which keeps its own frame."""
    on_place: Callable[[float, float], object] | None = None
    slid: Callable[[], Animation] | None = None
    """The scenes along the lesson's slider, for its HTML and GIF exports."""
    difference: str = ""
    """Why that page shows something else than the lesson, if it does."""


@dataclass(frozen=True)
class Lesson:
    number: int
    materials: Callable[[str], Sequence[Material]]
    """What the choices under this prefix need."""
    controls: Callable[[Course, str], Shown]
    """Draws the controls in a row. Their names in the address start with the given prefix."""

    @property
    def topic(self) -> Topic:
        return TOPICS[self.number]


def choices_of(spec: RunSpec) -> dict[str, Any]:
    """The choices that make this plain run the current one, on any page."""
    return {"data": spec.data.name, **spec.changed(), "run": spec.id}


def shift_choices(course: Course, view: str) -> dict[str, Any]:
    """Those that open a view of the Shift page on the course's runs."""
    return {"shift_view": view} | {f"shift.{n}": value for n, value in course.size.shift.items()}
