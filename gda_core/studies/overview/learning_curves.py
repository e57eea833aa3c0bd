"""Learning curves, finished or still growing."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from gda_core.data.graphset import GraphSet
from gda_core.errors import BadSetting
from gda_core.plotting.description import Axis, Figure, Layer, Line, Panel, Points, Rule, Scale
from gda_core.plotting.palette import Category, Colour
from gda_core.runs.result import RunResult

_REACH = 2.3


def training_figure(
    curves: Mapping[str, Sequence[float]], title: str, epochs: int, kept: int | None = None
) -> Figure:
    """`curves` may be shorter than `epochs`, and of unequal lengths, while training goes on."""
    length = min(map(len, curves.values()), default=0)
    table = pd.DataFrame({"epoch": np.arange(1, length + 1)})
    table = table.assign(**{name: values[:length] for name, values in curves.items()})
    known: dict[str, Colour] = {"train": "neutral", "validation": "accent"}
    losses: list[Layer] = []
    scores: list[Layer] = []
    for place, name in enumerate(curves):
        who = re.sub("_(loss|accuracy|rmse)$", "", name).replace("roc_auc", "ROC-AUC")
        line = Line(
            table["epoch"],
            table[name],
            colour=known.get(who, Category(place)),
            label=who[0].upper() + who[1:].replace("_", " "),
            markers=length == 1,
        )
        (scores if name.endswith(("_accuracy", "_roc_auc", "_rmse")) else losses).append(line)
    score = Axis("Validation score" if len(scores) > 1 else "Validation accuracy", "percent")
    if "validation_rmse" in curves:
        score = Axis("Validation RMSE")
    if kept:
        text = f"Kept: epoch {kept}"
        losses.append(Rule("x", kept, text, side="left" if kept > epochs / 2 else "right"))
        scores.append(Rule("x", kept))
    x = Axis("Epoch", "integer", range=(0, epochs + 1))
    return Figure(
        "training",
        title,
        "The weights are kept from the best epoch on the validation graphs; a validation loss "
        "that rises while the training loss falls means overfitting.",
        [
            Panel(losses, x=x, y=Axis("Loss")),
            Panel(scores, x=x, y=score),
        ],
        table=table,
        linked="x",
    )


def with_small_map(figure: Figure, points: Sequence[Sequence[float]], graphs: GraphSet) -> Figure:
    """The learning curves, and a panel for `points`: rows of x, y and a label, at unit size."""
    x, y, labels = np.reshape(points, (-1, 3)).T
    classes = graphs.class_names
    values = Scale(labels, classes[0]) if graphs.task.is_regression else None
    labels = labels if values is None else 0 * labels
    layers = [
        Points(
            x[labels == label],
            y[labels == label],
            ids=np.flatnonzero(labels == label),
            colour=label,
            label="" if values else name,
            scale=values,
            size=6,
            opacity=0.75,
            glides=values is None,
        )
        for label, name in enumerate(classes)
    ]
    axis = Axis(ticks="hidden", range=(-_REACH, _REACH))
    small_map = Panel(layers, "Embeddings of training graphs", x=axis, y=axis)
    return replace(figure, panels=[*figure.panels, small_map], linked="")


def training(run: RunResult) -> Figure:
    if not run.history.curves:
        raise BadSetting(f"{run.spec.method_title} has no epochs, and so no learning curves.")
    spec, history = run.spec, run.history
    return training_figure(history.curves, spec.title, spec.training.epochs, history.best_epoch)
