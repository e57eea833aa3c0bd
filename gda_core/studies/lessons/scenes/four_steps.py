"""Lesson 3: the four steps of GMM-GDA, with the decision boundary before and after."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from gda_core.methods.embedding.gmm import GaussianMixtures
from gda_core.models.head import Head
from gda_core.plotting.animation import Animation, Frame
from gda_core.plotting.description import (
    Axis,
    Field,
    Figure,
    Key,
    Layer,
    Outlines,
    Panel,
    Scale,
    Segments,
)
from gda_core.plotting.drawing import graph_panel
from gda_core.runs.derived import with_refit
from gda_core.runs.result import RunResult
from gda_core.studies.lessons.course import Course
from gda_core.studies.lessons.scenes.graph_to_point import small_graphs
from gda_core.studies.lessons.scenes.scene import (
    Scene,
    by_class,
    class_key,
    counted,
    on_plane,
    part_points,
    places_table,
)
from gda_core.studies.map.ellipses import mixture_ellipses
from gda_core.studies.map.figure import even_subset
from gda_core.studies.map.plane import Plane
from gda_core.studies.overview.learning_curves import training_figure

MOST_SAMPLES_SHOWN = 1000

_refitted = lru_cache(maxsize=4)(with_refit)


@lru_cache(maxsize=64)
def steps_scene(course: Course, method: GaussianMixtures) -> Scene:
    trained, plane = course.run, course.plane
    run, control = with_refit(trained, method), _refitted(trained, method.as_control())
    real, width = part_points(run, plane.coordinates, "train"), run.embeddings.shape[1]
    faint = [replace(layer, opacity=0.3) for layer in real]
    samples, graphs = _samples(run, plane), len(run.split.train)
    before, refit, after = (plane.boundary(one.head) for one in (trained, control, run))
    old = Segments(before, colour="ink", width=2, dashed=True, label="As trained")
    boundaries = [
        old,
        Segments(refit, colour="neutral", width=2.5, label="Head refit (control)"),
        Segments(after, colour="accent", width=3, label="With samples"),
    ]
    sliced = f"The boundary is a flat slice through {width} dimensions"
    steps = [
        (
            "1 Train",
            f"a {run.spec.architecture.title} on {graphs:,} graphs",
            "An ordinary classifier is trained first: an encoder that turns a graph into a point, "
            "and a linear head. This is the only slow step.",
            _training(course),
        ),
        (
            "2 Embed",
            f"{graphs:,} points, {width} numbers each",
            "The encoder is frozen, and each training graph becomes one row of numbers. From here "
            "on, no graph is touched again.",
            [_table_panel(run), on_plane(plane, real, "The same rows as points")],
        ),
        (
            "3 Fit and draw",
            f"K = {method.k}, {counted(len(run.samples), 'sample')}",
            "Each class gets a Gaussian mixture. The crosses are drawn from it and carry its "
            "label; they are points, and no graph stands behind them.",
            [
                on_plane(plane, [*_components(run, plane), *real], "A mixture for each class"),
                on_plane(plane, [*faint, *samples], "New points from the mixtures"),
            ],
        ),
        (
            "4 Refit the head",
            f"on {graphs:,} + {len(run.samples):,} points",
            f"The shading is the predicted class. {sliced}, so a point can be drawn on one side "
            "and really lie on the other.",
            [
                on_plane(plane, [*_regions(plane, trained.head), *real, old], "Before"),
                on_plane(
                    plane, [*_regions(plane, run.head), *faint, *samples, *boundaries], "After"
                ),
            ],
        ),
    ]
    table = places_table(run, plane.coordinates)
    frames = []
    for title, detail, caption, panels in steps:
        note = f"{sliced}." if title == steps[-1][0] else ""
        heading = f"GMM-GDA on {course.data.name}, step {title.replace(' ', ': ', 1)}"
        figure = Figure("four-steps", heading, caption, panels, table=table, footnote=note)
        frames.append(Frame(figure, title, detail, 3.0))
    scores = [one.class_scores("validation") for one in (trained, control, run)]
    changed = int((run.probabilities.argmax(axis=1) != control.probabilities.argmax(axis=1)).sum())
    notices = {
        "Step 4 does two things": f"Of {scores[0].total} validation graphs, "
        f"{scores[0].correct} are right as trained, {scores[1].correct} after the refit alone, "
        f"{scores[2].correct} with samples.",
        "Judge samples against the refit": f"Beside that control they change {changed} of "
        f"{len(run.labels):,} predictions. They echo the data that they were fitted to.",
        "A 2-D boundary is a slice": f"This one puts {plane.faithful(run.head).sum():,} of the "
        f"{len(run.labels):,} graphs on the side where the head really has them.",
    }
    return Scene(Animation(frames, diagram=True, glides=False), notices)


def _training(course: Course) -> list[Panel]:
    run = course.run
    examples = {int(run.labels[graph]): graph for graph in reversed(small_graphs(course))}
    history = run.history
    curves = training_figure(history.curves, "", run.spec.training.epochs, history.best_epoch)
    drawn = [graph_panel(course.graphs, examples[label]) for label in sorted(examples)[:2]]
    return [*drawn, curves.panels[0]]


def _table_panel(run: RunResult) -> Panel:
    train = run.embedded("train")
    cells = train.points[np.argsort(-train.labels, kind="stable")] - train.points.mean(axis=0)
    scale = Scale(cells, diverging=True, limits=(0, np.quantile(np.abs(cells), 0.95)), bar=False)
    (rows, width), edges = cells.shape, np.cumsum([0, *np.bincount(train.labels)[::-1]]) - 0.5
    sides = [
        Segments(np.array([[[-1.5, low], [-1.5, high]]]), colour=at, width=9, keys=[key])
        for at, low, high in zip(reversed(range(len(edges) - 1)), edges, edges[1:], strict=False)
        for key in [class_key(run.class_names, at)]
    ]
    return Panel(
        [Field(np.arange(width), np.arange(rows), scale), *sides[::-1]],
        "One row for each graph",
        x=Axis("Above the column's mean is green, below is red", "hidden", range=(-2.5, width)),
        y=Axis("Graphs, by class", "hidden", range=(-0.5, rows - 0.5)),
    )


def _components(run: RunResult, plane: Plane) -> list[Layer]:
    layers: list[Layer] = []
    for label, fit in run.mixtures.items():
        found = mixture_ellipses(plane.projection, fit)
        keys = [class_key(run.class_names, label)]
        layers.append(Outlines([one.outline for one in found], colour=label, width=1.6, keys=keys))
    return layers


def _samples(run: RunResult, plane: Plane) -> list[Layer]:
    shown = run.samples.take(even_subset(run.samples.labels, MOST_SAMPLES_SHOWN))
    places, mark = plane.projection.place(shown.points)[0], Key("Samples", symbol="cross")
    return by_class(
        run.class_names, places, shown.labels, symbol="cross", size=7, opacity=0.75, keys=[mark]
    )


def _regions(plane: Plane, head: Head) -> list[Layer]:
    regions = enumerate(plane.regions(head))
    return [
        Outlines([one], colour=at, width=0, fill_opacity=0.1) for at, one in regions if len(one)
    ]
