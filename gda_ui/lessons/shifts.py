"""Lesson 5."""

from dataclasses import dataclass
from functools import partial

from gda_core.settings import Settings, setting
from gda_core.studies.lessons import (
    RATES,
    RIVALS,
    SHIFTS,
    Course,
    along_rates,
    dropping_scene,
    kind_scene,
    rivals_scene,
)
from gda_ui import state, widgets
from gda_ui.lessons.lesson import CONTROL_WIDTH, Lesson, Shown, shift_choices

_PARTS = {"kinds": "Two shifts", "dropping": "Dropping edges", "helps": "When it helps"}
_KINDS = {"correlation": "Correlation", "covariate": "Covariate"}


@dataclass(frozen=True)
class Dropping(Settings):
    cosmetic = True

    rate: float = setting(
        0.2, low=0.0, high=RATES[-1], label="Edges dropped", help="Each edge's chance of going."
    )


def _controls(course: Course, prefix: str) -> Shown:
    slid, difference = None, ""
    if state.get(f"{prefix}part") == "dropping":
        look = {"step": float(RATES[1]), "format": "percent", "width": CONTROL_WIDTH}
        widgets.control(Dropping(), "rate", prefix, **look)
        step = round(state.value(Dropping(), "rate", prefix) / RATES[1])
        scene, page = dropping_scene(course, step), "augmenters"
        slid = partial(along_rates, course, step)
        choices = {"data": "Motif", "augmenter": "dropedge", "dropedge.rate": f"{RATES[step]:.2f}"}
    elif state.get(f"{prefix}part") == "helps":
        scene, page = rivals_scene(course), "shift"
        choices = shift_choices(course, "methods") | {"shift_methods": "dropedge"}
        difference = (
            "The lesson tested on three kinds of graph. This page has only the last of them, a new "
            "base, and sets DropEdge among other methods."
        )
    else:
        kind = widgets.choice("Shift", f"{prefix}kind", _KINDS, "correlation", buttons=True)
        scene, page = kind_scene(course, kind), "shift"
        choices = shift_choices(course, "kinds")
    part = widgets.choice("Watch", f"{prefix}part", _PARTS, "kinds", buttons=True)
    return Shown(scene, page, choices, part, slid=slid, difference=difference)


LESSON = Lesson(
    5,
    lambda prefix: [RIVALS if state.get(f"{prefix}part") == "helps" else SHIFTS],
    _controls,
)
