"""A network's map at one rate: the test graphs, their trails, and the mixtures."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from gda_core.data.graph_names import graph_names
from gda_core.methods.base import Embedded
from gda_core.plotting.description import Axis, Key, Layer, Outlines, Panel, Points, Scale, Segments
from gda_core.runs.result import RunResult
from gda_core.studies.corruption.outcome import Corrupted
from gda_core.studies.corruption.trials import CorruptedTest, Trial
from gda_core.studies.map.ellipses import mixture_ellipses
from gda_core.studies.map.figure import even_subset
from gda_core.studies.map.plane import Plane
from gda_core.studies.map.projection import Projection

MARGIN = 0.09
MOST_TRAINING_GRAPHS = 600
FAITHFUL = 0.9
"""A boundary is drawn only if its slice gives this share of the map's points their prediction."""

_TRAIN, _TEST = Key("Training", "faint"), Key("Test", symbol="square")
_TRAIL = Key("Trail", symbol=None, line="solid")


def map_panel(trial: Trial, rate: float, repaired: bool, chosen: int | None) -> Panel:
    """Its range is the same at every rate of the slider. The points' ids are graphs' numbers."""
    outcome, projection = trial.outcome(rate), trial.projection(rate)
    run, train = outcome.run, outcome.run.embedded("train")
    if repaired:
        outcome, train = trial.repair(rate).repaired, trial.repair(rate).train
    places = projection.place(outcome.embeddings[0, trial.shown])[0]
    layers = [*_training_graphs(trial, run, projection, train), *_ellipses(outcome, projection)]
    if isinstance(trial, CorruptedTest):
        layers += _trails(trial, rate, projection)
        if not repaired:  # A repaired head rests on directions that the map does not show.
            layers = [*_regions(run, projection), *layers]
    layers += _test_graphs(trial, outcome, places)
    if chosen is not None:
        own = places[run.split.test[trial.shown] == chosen]
        own = projection.place(run.embeddings[chosen])[0] if not len(own) else own
        layers.append(Points(*own.T, colour="ink", filled=False, size=28, glides=True))
    corners = (trial.projection(0.0) if trial.settings.trains else projection).box(MARGIN)
    x, y = (
        Axis(label, "hidden", range=(float(ends[0]), float(ends[1])))
        for label, ends in zip(projection.axis_labels, corners.T, strict=True)
    )
    return Panel(layers, x=x, y=y)


def _regions(run: RunResult, projection: Projection) -> Iterator[Layer]:
    plane = Plane(projection, MARGIN)
    if run.task.is_regression or plane.faithful(run.head).mean() < FAITHFUL:
        return
    for label, corners in enumerate(plane.regions(run.head)):
        shapes = [corners] if len(corners) else []
        yield Outlines(shapes, colour=label, width=0, fill_opacity=0.06)
    yield Segments(plane.boundary(run.head), colour="neutral", dashed=True, label="Boundary")


def _training_graphs(
    trial: Trial, run: RunResult, projection: Projection, train: Embedded
) -> Iterator[Layer]:
    """Where they are what is corrupted, they move and can be clicked."""
    shown = np.flatnonzero(even_subset(train.labels, MOST_TRAINING_GRAPHS))
    some, moves = train.take(shown), trial.settings.trains
    dots = Points([], [], size=5 if len(shown) < 350 else 4, opacity=0.35, keys=[_TRAIN])
    dots = replace(dots, glides=moves or len(train) != len(run.split.train))
    dots = replace(dots, hover=[f"Training graph, {label}" for label in run.label_texts(some)])
    if moves:
        names, graphs = graph_names(trial.graphs), run.split.train[shown]
        texts = zip(graphs, run.label_texts(some), strict=True)
        hover = [f"{names[graph][:40]}, trained as {label}" for graph, label in texts]
        dots = replace(dots, ids=graphs, hover=hover, opacity=0.55)
    yield from _coloured(dots, run, some, projection.place(some.points)[0])


def _ellipses(outcome: Corrupted, projection: Projection) -> Iterator[Layer]:
    """From left to right, so that each glides to its counterpart in another fit."""
    run = outcome.run
    for label, mixture in outcome.support.mixtures.items():
        ellipses = sorted(mixture_ellipses(projection, mixture), key=lambda ellipse: ellipse.x)
        yield Outlines(
            [ellipse.outline for ellipse in ellipses],
            colour="neutral" if run.task.is_regression else label,
            width=1.6,
            keys=_class_keys(run, label),
            glides=True,
        )


def _trails(trial: CorruptedTest, rate: float, projection: Projection) -> Iterator[Layer]:
    path, run = trial.path(rate), trial.run
    places = projection.place(path)[0].reshape(*path.shape[:2], 2)
    labels, few = run.labels[run.split.test[trial.shown]], len(trial.shown) < 50
    for label in np.unique(labels).tolist():
        own = places[:, labels == label]
        yield Segments(
            np.stack([own[:-1], own[1:]], axis=2).reshape(-1, 2, 2),
            colour="neutral" if run.task.is_regression else label,
            width=1.5 if few else 1.0,
            opacity=0.55 if few else 0.45,
            keys=[*_class_keys(run, label), _TRAIL],
            glides=True,
        )


def _test_graphs(trial: Trial, outcome: Corrupted, places: np.ndarray) -> Iterator[Layer]:
    run, shown = outcome.run, trial.shown
    graphs, names = run.split.test[shown], graph_names(trial.graphs)
    test, size = run.embedded(graphs), 11 if len(shown) < 50 else 7
    said = run.prediction_texts(outcome.predictions[0, shown])
    hover = [
        f"{names[graph][:40]}, {label}\nPredicted {prediction}\n"
        f"{'Outside' if outside else 'Inside'} the mixtures"
        for graph, label, prediction, outside in zip(
            graphs, run.label_texts(test), said, outcome.outside[0, shown], strict=True
        )
    ]
    # Every graph has a ring, of no size unless it is wrong, so that the rings glide along.
    yield Points(
        *places.T,
        colour="bad",
        filled=False,
        size=np.where(outcome.wrong[shown], 1.4 * size + 5, 0.0),
        label="Large error" if run.task.is_regression else "Wrong",
        ids=graphs,
        hover=hover,
        glides=True,
    )
    marks = Points([], [], symbol="square", size=size, ids=graphs, hover=hover, keys=[_TEST])
    yield from _coloured(replace(marks, glides=True), run, test, places)


def _coloured(look: Points, run: RunResult, of: Embedded, places: np.ndarray) -> Iterator[Layer]:
    """`look` at these places, by class or by value."""
    if run.task.is_regression:
        limits = np.quantile(run.label_cells(run.embedded("train")), [0.02, 0.98])
        scale = Scale(run.label_cells(of), run.classes[0], limits=(limits[0], limits[1]))
        yield replace(look, x=places[:, 0], y=places[:, 1], scale=scale)
        return
    for label in range(len(run.classes)):
        own = np.flatnonzero(of.labels == label)
        yield replace(
            look,
            x=places[own, 0],
            y=places[own, 1],
            colour=label,
            ids=None if look.ids is None else np.asarray(look.ids)[own],
            hover=None if look.hover is None else [look.hover[at] for at in own.tolist()],
            keys=[*_class_keys(run, label), *look.keys],
        )


def _class_keys(run: RunResult, label: int) -> list[Key]:
    return [] if run.task.is_regression else [Key(run.class_names[label], label)]
