"""One sample that the visitor puts on the map: a view of the Influence page, and lesson 4."""

from collections.abc import Callable
from dataclasses import dataclass

import streamlit as st

from gda_core.runs.result import RunResult
from gda_core.settings import Settings, setting
from gda_core.studies.lessons import Scene, influence_scene, telling_place
from gda_ui import export, state, widgets
from gda_ui.plot import plot

PREFIX = "sample."


@dataclass(frozen=True)
class Drop(Settings):
    cosmetic = True

    x: float = setting(0.0, help="The sample's place along the first principal component.")
    y: float = setting(0.0, help="Its place along the second.")
    refit: bool = setting(
        False, label="Refit the head", help="Add the sample, fit again, and measure the loss."
    )


@dataclass(frozen=True)
class Placed:
    scene: Scene
    choices: dict[str, object]
    """Those that put the same sample on the Influence page."""
    move: Callable[[float, float], None]


def controls(run: RunResult, prefix: str) -> Placed:
    labels = {str(label): name for label, name in enumerate(run.class_names)}
    label = widgets.choice("The sample's label", f"{prefix}label", labels, "0", len(labels) < 4)
    widgets.control(Drop(), "refit", prefix)
    drop = state.settings(Drop(*telling_place(run, 0).tolist()), prefix)

    def move(x: float, y: float) -> None:
        """The prediction comes first, so a new place hides the real effect again."""
        state.update({f"{prefix}x": f"{x:.4g}", f"{prefix}y": f"{y:.4g}", f"{prefix}refit": None})

    choices = {PREFIX + name: value for name, value in (drop.to_dict() | {"label": label}).items()}
    return Placed(influence_scene(run, int(label), drop.x, drop.y, drop.refit), choices, move)


def show_placed(run: RunResult) -> None:
    picture, side = st.columns([2.75, 1], gap="medium")
    with side:
        placed = controls(run, PREFIX)
        for point, sentence in placed.scene.notices.items():
            st.markdown(f"**{widgets.escaped(point)}.** {widgets.escaped(sentence)}")
    with picture:
        figure = placed.scene.figure
        selection = plot(figure, key="placed", height=450, view=run.id, on_place=placed.move)
        export.caption(figure, selection, "placed")
