"""Lesson 7."""

from dataclasses import dataclass
from functools import partial

from gda_core.settings import Settings, setting
from gda_core.studies.lessons import REPEATS, Course, Over, along_repeats, gain_scene
from gda_ui import state, widgets
from gda_ui.lessons.lesson import CONTROL_WIDTH, Lesson, Shown, choices_of

_OVER = {"folds": "Folds", "seeds": "Seeds"}


@dataclass(frozen=True)
class Repeats(Settings):
    cosmetic = True

    count: int = setting(10, low=1, high=10, label="How many", help="The first so many are used.")


def _over(prefix: str) -> Over:
    return "seeds" if state.get(f"{prefix}over") == "seeds" else "folds"


def _controls(course: Course, prefix: str) -> Shown:
    widgets.choice("Repeat over", f"{prefix}over", _OVER, "folds", buttons=True)
    over, most = _over(prefix), course.size.repeats
    widgets.control(Repeats(most), "count", prefix, max_value=most, width=CONTROL_WIDTH)
    count = min(state.value(Repeats(most), "count", prefix), most)
    protocol = course.plan(over, count).protocol.to_dict()
    study = {"methods": "gmm", "folds": protocol["folds"], "seeds": protocol["seeds"]}
    choices, slid = choices_of(course.repeated) | study, partial(along_repeats, course, over, count)
    return Shown(gain_scene(course, over, count), "compare", choices, slid=slid)


LESSON = Lesson(
    7,
    lambda prefix: [REPEATS[_over(prefix)]],
    _controls,
)
