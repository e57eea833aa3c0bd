"""Lesson 3."""

from dataclasses import dataclass

from gda_core.methods.embedding.gmm import GaussianMixtures
from gda_core.settings import Settings, setting
from gda_core.studies.lessons import NETWORK, Course, steps_scene
from gda_ui import state, widgets
from gda_ui.lessons.lesson import CONTROL_WIDTH, Lesson, Shown, choices_of


@dataclass(frozen=True)
class Draw(Settings):
    cosmetic = True

    k: int = setting(5, low=1, high=12, label="Components K", help="Gaussians for each class.")
    samples: int = setting(
        1, low=0, high=5, label="Samples per graph", help="With none, only the refit is left."
    )


def _controls(course: Course, prefix: str) -> Shown:
    widgets.controls(Draw(), prefix, width=CONTROL_WIDTH)
    chosen = state.settings(Draw(), prefix).to_dict()
    scene = steps_scene(course, GaussianMixtures.from_dict(chosen))
    return Shown(scene, "mixture", choices_of(course.spec) | chosen | {"projection": "pca"})


LESSON = Lesson(
    3,
    lambda prefix: [NETWORK],
    _controls,
)
