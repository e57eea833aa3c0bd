"""Lesson 4: the predicted effect of one sample anywhere in the plane, and its real effect."""

from functools import lru_cache

import numpy as np
import pandas as pd

from gda_core.plotting.description import (
    Axis,
    Field,
    Figure,
    Layer,
    Line,
    Note,
    Panel,
    Points,
    Rule,
    Scale,
    Segments,
)
from gda_core.runs.result import RunResult
from gda_core.studies.lessons.course import plane_of
from gda_core.studies.lessons.dropped import COPIES, Dropped
from gda_core.studies.lessons.scenes.scene import Scene, on_plane, part_points, signed

_CELLS = (64, 44)
_ONE = COPIES.index(1.0)


@lru_cache(maxsize=64)
def influence_scene(run: RunResult, label: int, x: float, y: float, refitted: bool) -> Scene:
    plane = plane_of(run)
    dropped = Dropped(run, label, np.clip([x, y], *plane.box))
    across, up = map(np.linspace, plane.box[0], plane.box[1], _CELLS)
    grid = np.stack(np.meshgrid(across, up), axis=-1)
    helps = -dropped.predicted(grid.reshape(-1, 2)).reshape(grid.shape[:2])
    # The root keeps the sign, and keeps faint effects visible beside the large ones far out.
    shades = Scale(np.sign(helps) * np.abs(helps) ** 0.5, diverging=True, bar=False)
    layers: list[Layer] = [
        Field(across, up, shades, smooth=True, opacity=0.6),
        *part_points(run, plane.coordinates, "train", size=6),
        *part_points(run, plane.coordinates, "validation", size=9, opacity=1.0),
        Segments(plane.boundary(dropped.before.head), colour="ink", dashed=True, label="Boundary"),
    ]
    slope = float(dropped.predicted(dropped.place[None])[0])
    table = pd.DataFrame({"weight": COPIES, "predicted_change": slope * np.array(COPIES)})
    changes: list[Layer] = [
        Rule("y", 0, dashed=False, colour="faint"),
        Line(COPIES, table["predicted_change"], colour="neutral", width=2.5, label="Predicted"),
    ]
    if refitted:
        table["real_change"] = dropped.real
        real = Line(COPIES, table["real_change"], markers=True, width=2.5, label="After refitting")
        changes.append(real)
        layers.append(Segments(plane.boundary(dropped.after[-1].head), width=2, keys=real.legend()))
    changes += [Note("↑ hurts", colour="bad"), Note("↓ helps", "bottom left", colour="good")]
    reach = 1.1 * table.drop(columns="weight").abs().to_numpy().max() or 1e-9
    layers += [
        Points(*dropped.place[:, None], colour="ink", symbol="star", size=25, label="Your sample"),
        Points(*dropped.place[:, None], colour=label, symbol="star", size=15),
    ]
    note = "It lies in the PCA plane; the head is at its optimum."
    figure = Figure(
        "dropped-sample",
        f"One sample labelled “{run.class_names[label]}”, added to {run.spec.data.name}",
        f"A sample should lower the loss of the {len(run.split.validation)} validation graphs in "
        f"green places, and raise it in red. {note}",
        [
            on_plane(plane, layers, "Click anywhere to move the sample"),
            Panel(
                changes,
                "Change in validation loss",
                x=Axis("The sample's weight, in training graphs"),
                y=Axis(range=(-reach, reach)),
            ),
        ],
        table=table,
        footnote=note.replace("It", "The sample"),
    )
    sure = dropped.before.head.probabilities(plane.lift(dropped.place[None]))[0, label]
    check = "Switch on Refit the head to fit it again with the sample, and compare."
    if refitted:
        once, most = table["real_change"][[_ONE, len(COPIES) - 1]]
        check = (
            f"At weight 1 the real change is {_change(once)}. At {COPIES[-1]:g} it is "
            f"{_change(most)}, against {_change(slope * COPIES[-1])} predicted."
        )
    notices = {
        f"Predicted: it {'helps' if slope < 0 else 'hurts'}": "At the weight of one graph, the "
        f"loss should change by {_change(slope)}. That took no refit.",
        "Influence is only the first slope": check,
        "Surprise gives a sample its pull": f"The head gives this one's label {sure:.0%}. Near "
        "100% it has no gradient, and so no effect.",
    }
    return Scene(figure, notices)


def _change(value: float) -> str:
    """Two significant digits, down to a millionth."""
    digits = int(np.clip(1 - np.floor(np.log10(abs(value) or 1e-9)), 2, 6))
    return signed(value, digits, plus=True)
