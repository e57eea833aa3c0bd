"""The lessons whose slider is a control of the page, as animations that need no server."""

from collections.abc import Sequence

import numpy as np

from gda_core.plotting.animation import Animation, Frame
from gda_core.plotting.blocks import Block, Text
from gda_core.studies.lessons.course import Course, Over
from gda_core.studies.lessons.dropped import telling_place
from gda_core.studies.lessons.scenes.game import game_scene
from gda_core.studies.lessons.scenes.influence import influence_scene
from gda_core.studies.lessons.scenes.real_gain import gain_scene
from gda_core.studies.lessons.scenes.scene import Scene
from gda_core.studies.lessons.scenes.shifts import dropping_scene
from gda_core.studies.lessons.shifted import RATES

PLACES = 9


def along_places(course: Course) -> Animation:
    """Lesson 4's sample crosses the map."""
    (left, right), (x, y) = course.plane.box[:, 0], telling_place(course.run, 0)
    places = np.sort([x, *np.linspace(left, right, PLACES + 1)[1:-1]])
    scenes = [influence_scene(course.run, 0, float(one), float(y), True) for one in places]
    ticks = [f"{(one - left) / (right - left):.0%} across" for one in places]
    return _along("The sample's place", ticks, scenes, int(places.searchsorted(x)))


def along_rates(course: Course, step: int) -> Animation:
    scenes = [dropping_scene(course, one) for one in range(len(RATES))]
    return _along("Edges dropped", [f"{rate:.0%}" for rate in RATES], scenes, step)


def along_gammas(course: Course, gamma: float) -> Animation:
    gammas = course.size.gammas
    scenes, ticks = [game_scene(course, one) for one in gammas], [f"{one:g}" for one in gammas]
    return _along("Price of transport, γ", ticks, scenes, gammas.index(gamma))


def along_repeats(course: Course, over: Over, count: int) -> Animation:
    counts = range(1, course.size.repeats + 1)
    scenes = [gain_scene(course, over, one) for one in counts]
    return _along(over.capitalize(), list(map(str, counts)), scenes, count - 1)


def _along(label: str, ticks: Sequence[str], scenes: Sequence[Scene], at: int) -> Animation:
    def side(scene: Scene) -> list[Block]:
        return [
            t for point, why in scene.notices.items() for t in (Text(point, "heading"), Text(why))
        ]

    frames = [Frame(scene.figure, seconds=1.2, side=side(scene)) for scene in scenes]
    return Animation(frames, glides=False, slider=label, ticks=ticks, plays=True, at=at)
