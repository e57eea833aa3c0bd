"""Lesson 4."""

from dataclasses import dataclass

from gda_core.settings import Settings, setting
from gda_core.studies.lessons import NETWORK, Course, hardest_place, influence_scene
from gda_ui import state, widgets
from gda_ui.lessons.lesson import Lesson, Shown, choices_of


@dataclass(frozen=True)
class Drop(Settings):
    x: float = setting(0.0, help="The sample's place along the first principal component.")
    y: float = setting(0.0, help="Its place along the second.")
    refit: bool = setting(
        False, label="Refit the head", help="Add the sample, fit again, and measure the loss."
    )


def _controls(course: Course, prefix: str) -> Shown:
    labels = {str(label): f"Class {name}" for label, name in enumerate(course.run.classes)}
    label = widgets.choice("The sample's label", f"{prefix}label", labels, "0", buttons=True)
    widgets.control(Drop(), "refit", prefix)
    drop = state.settings(Drop(*hardest_place(course, 0)), prefix)

    def move(x: float, y: float) -> None:
        """The prediction comes first, so a new place hides the real effect again."""
        state.update({f"{prefix}x": f"{x:.4g}", f"{prefix}y": f"{y:.4g}", f"{prefix}refit": None})

    scene = influence_scene(course, int(label), drop.x, drop.y, drop.refit)
    view = {"influence": "map", "projection": "pca"}
    return Shown(scene, "influence", choices_of(course.spec) | view, on_place=move)


LESSON = Lesson(
    4,
    "Influence",
    "Would one more sample help or hurt?",
    "An influence function predicts what a sample would do to the validation loss, without "
    "training again. Drop one on the map, and check.",
    [NETWORK],
    _controls,
)
