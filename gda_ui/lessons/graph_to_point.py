"""Lesson 1."""

from gda_core.studies.lessons import (
    MOTIF,
    NETWORK,
    Course,
    epochs_scene,
    passing_scene,
    small_graphs,
)
from gda_ui import state, widgets
from gda_ui.lessons.lesson import CONTROL_WIDTH, Lesson, Shown, choices_of

_PARTS = {"graph": "One graph", "epochs": "The epochs"}


def _controls(course: Course, prefix: str) -> Shown:
    view: dict[str, object] = {"show": "train,validation"}
    if state.get(f"{prefix}part") == "epochs":
        names = {"Motif": "Motif", course.data.name: course.data.name}
        on_motif = widgets.choice("Data", f"{prefix}data", names, "Motif", buttons=True) == "Motif"
        scene, spec = epochs_scene(course, on_motif), (course.on_motif if on_motif else course).spec
    else:
        view["map.graph"] = graph = _graph(course, prefix)
        scene, spec = passing_scene(course, graph), course.spec
    part = widgets.choice("Watch", f"{prefix}part", _PARTS, "graph", buttons=True)
    return Shown(scene, "mixture", choices_of(spec) | view, part)


def _graph(course: Course, prefix: str) -> int:
    run = course.run
    titles = {str(g): f"{g}, {run.class_names[run.labels[g]]}" for g in small_graphs(course)}
    first = next(iter(titles))
    return int(widgets.choice("Graph", f"{prefix}graph", titles, first, width=CONTROL_WIDTH + 40))


LESSON = Lesson(
    1,
    lambda prefix: [NETWORK, MOTIF] if state.get(f"{prefix}part") == "epochs" else [NETWORK],
    _controls,
)
