"""What a lesson puts on screen, and the pieces that several of them draw."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from gda_core.plotting.animation import Animation
from gda_core.plotting.description import Axis, Figure, Key, Layer, Panel, Points
from gda_core.runs.result import RunResult
from gda_core.studies.map.plane import Plane


@dataclass(frozen=True, eq=False)
class Scene:
    picture: Figure | Animation
    notices: dict[str, str]
    """What to notice: a few words, and the sentence that backs them with this scene's numbers."""

    @property
    def figure(self) -> Figure:
        """The picture or, of an animation, its last frame."""
        if isinstance(self.picture, Animation):
            return self.picture.frames[-1].figure
        return self.picture


def class_key(classes: Sequence[str], label: int) -> Key:
    return Key(classes[label], label)


def by_class(
    classes: Sequence[str], places: np.ndarray, labels: np.ndarray, **look: Any
) -> list[Layer]:
    """One layer of points for each class, whether or not it has any."""
    layers = [Points(*places[labels == at].T, colour=at, **look) for at in range(len(classes))]
    return [replace(one, keys=[class_key(classes, at), *one.keys]) for at, one in enumerate(layers)]


def part_points(run: RunResult, places: np.ndarray, part: str, **look: Any) -> list[Layer]:
    """The training graphs as dots, or the validation graphs as diamonds."""
    members = run.split.parts[part]
    if part == "validation":
        mark = Key("Validation", symbol="diamond", filled=False)
        look = {"symbol": "diamond", "filled": False, "keys": [mark]} | look
    look = {"size": 8 if len(places) < 400 else 6, "opacity": 0.85} | look
    return by_class(run.class_names, places[members], run.labels[members], **look)


def on_plane(plane: Plane, layers: Sequence[Layer], title: str = "") -> Panel:
    names = plane.projection.axis_labels
    return framed(layers, title, plane.box, (names[0], names[1].partition(" (")[0]))


def framed(
    layers: Sequence[Layer], title: str, box: np.ndarray, names: Sequence[str] = ("PC 1", "PC 2")
) -> Panel:
    """A map that shows `box`, which is its lowest and its highest corner."""
    x, y = (Axis(names[at], "hidden", range=(box[0, at], box[1, at])) for at in (0, 1))
    return Panel(layers, title, x=x, y=y)


def words(x: float, y: float, text: str) -> Layer:
    """Written just above a place."""
    return Points([x], [y], size=0.1, opacity=0.0, text=[text])


def padded(values: np.ndarray, share: float = 0.08) -> tuple[float, float]:
    """A range with some room around these values."""
    low, high = float(np.min(values)), float(np.max(values))
    room = share * (high - low) or 0.1
    return low - room, high + room


def places_table(run: RunResult, places: np.ndarray) -> pd.DataFrame:
    table = pd.DataFrame({"graph": np.arange(len(places)), "x": places[:, 0], "y": places[:, 1]})
    labels = np.array(run.classes, dtype=object)[run.labels]
    return table.assign(part=run.split.part_names(len(places)), label=labels)


def signed(value: float, digits: int = 2, plus: bool = False) -> str:
    sign = "+" if plus else ""
    return f"{round(value, digits) + 0.0:{sign}.{digits}f}".replace("-", "−")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
