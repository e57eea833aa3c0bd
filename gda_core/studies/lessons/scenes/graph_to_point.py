"""Lesson 1: message passing and the readout on one graph, and the map over the epochs."""

from dataclasses import replace
from functools import lru_cache

import numpy as np
import pandas as pd

from gda_core.plotting.animation import Animation, Frame
from gda_core.plotting.description import Axis, Field, Figure, Layer, Line, Panel, Points, Scale
from gda_core.plotting.drawing import Skeleton, draw_graph, skeleton
from gda_core.plotting.palette import Category, Colour
from gda_core.studies.lessons.course import Course
from gda_core.studies.lessons.materials import MOTIF, NETWORK
from gda_core.studies.lessons.network import node_states
from gda_core.studies.lessons.scenes.scene import (
    Scene,
    by_class,
    counted,
    framed,
    on_plane,
    padded,
    part_points,
)

OFFERED_PER_CLASS = 3


@lru_cache(maxsize=4)
def small_graphs(course: Course) -> list[int]:
    """The smallest training graphs of each class, no two with one embedding."""
    run, sizes = course.run, course.graphs.topology.node_counts
    table = pd.DataFrame({"size": sizes, "label": run.labels}).iloc[run.split.train]
    table = table.assign(original=course.plane.projection.originals[run.split.train])
    table = table.drop_duplicates("original").sort_values("size", kind="stable")
    return list(table.groupby("label").head(OFFERED_PER_CLASS).index)


@lru_cache(maxsize=16)
def passing_scene(course: Course, graph: int) -> Scene:
    states = node_states(course, graph)
    (nodes, width), rounds = states[-1].shape, len(states) - 1
    kinds = [_kinds(one) for one in states]
    counts = [int(one.max()) + 1 for one in kinds]
    steps = [("Input", f"{counted(counts[0], 'kind')} of node")]
    steps += [(f"Round {n}", counted(counts[n], "distinct state")) for n in range(1, rounds + 1)]
    steps += [("Readout", f"the mean of {nodes} rows"), ("A point", f"{width} numbers, 2 shown")]
    frames = []
    for step, (title, detail) in enumerate(steps):
        level = min(step, rounds)
        panels = [
            _graph_panel(course, graph, kinds[level], level, rounds),
            _states_panel(states[level], width, step > rounds),
            _map_panel(course, graph, step == len(steps) - 1),
        ]
        caption = (
            "In each round a node adds up its own and its neighbours' rows and passes the sum "
            "through a small network. Green is positive, red negative."
        )
        table = pd.DataFrame(states[level]).add_prefix("h").rename_axis("node").reset_index()
        heading = f"Graph {graph} of {course.data.name}: {title.lower()}"
        note = "Green is positive and red negative, on a scale of each step's own."
        figure = Figure("message-passing", heading, caption, panels, table=table, footnote=note)
        frames.append(Frame(figure, title, detail, 2.2))
    sizes, distinct = course.graphs.topology.node_counts, course.plane.projection.originals
    notices = {
        "Each round sees one hop further": f"The {nodes} nodes start in "
        f"{counted(counts[0], 'state')} and end in {counts[-1]}. Nodes whose surroundings match "
        "keep one colour.",
        "The readout forgets size and order": f"Graphs of {sizes.min()} to {sizes.max()} nodes all "
        f"become {width} numbers: the embedding.",
        "Some graphs become one point": f"The {len(sizes):,} graphs give "
        f"{len(np.unique(distinct)):,} distinct embeddings. No head can part those that coincide.",
    }
    return Scene(Animation(frames, diagram=True), notices)


@lru_cache(maxsize=16)
def epochs_scene(course: Course, on_motif: bool) -> Scene:
    taught = course.on_motif if on_motif else course
    found = (MOTIF if on_motif else NETWORK).arrays(course)
    graphs, shown = taught.graphs, found["graphs"]
    labels = graphs.labels[shown]
    table = pd.DataFrame({"graph": shown, "label": np.array(graphs.classes)[labels]})
    epochs, places, apart = found["epochs"], found["places"], found["separation"]
    low, high = (end(places, axis=1, keepdims=True) for end in (np.min, np.max))
    places, box = (places - low) / np.maximum(high - low, 1e-9), np.array([[-0.05] * 2, [1.05] * 2])
    x = Axis("Epoch", "integer", range=padded(epochs, 0.03))
    y = Axis("Variance between classes", "percent", range=(0, padded(apart)[1]))
    parts: dict[str, Colour] = {"Training graphs": "accent", "Validation graphs": "neutral"}
    frames = []
    for at, epoch in enumerate(epochs):
        points = by_class(graphs.class_names, places[at], labels, opacity=0.8)
        so_far = np.minimum(np.arange(len(epochs)), at)
        curves: list[Layer] = []
        for column, (name, colour) in enumerate(parts.items()):
            curves.append(
                Line(
                    epochs[so_far],
                    apart[so_far, column],
                    colour=colour,
                    label=name,
                    dashed=column > 0,
                )
            )
            curves.append(Points([epoch], [apart[at, column]], colour=colour))
        figure = Figure(
            "epochs",
            f"{taught.spec.title}, after epoch {epoch}",
            "Each dot is a graph. Every frame has its own PCA map, stretched to fit; the curves "
            "are measured in all dimensions.",
            [
                framed(points, f"The embeddings of {len(shown)} training graphs", box),
                Panel(curves, "How far the classes stand apart", x=x, y=y),
            ],
            table=table.assign(x=places[at, :, 0], y=places[at, :, 1]),
        )
        detail = {0: "random weights", epochs[-1]: "the one that is kept"}.get(epoch, "")
        frames.append(Frame(figure, f"Epoch {epoch}", detail))
    correct, total = found["validation"]
    notices = {
        "Training moves the points": f"The classes explain {apart[0, 0]:.0%} of the variance with "
        f"random weights, and {apart[-1, 0]:.0%} after {counted(epochs[-1], 'epoch')}.",
        "Unseen graphs are the check": f"For the validation graphs, which move no weight, it goes "
        f"from {apart[0, 1]:.0%} to {apart[-1, 1]:.0%}.",
        "The head only draws a boundary": f"One linear layer on these points gets {correct} "
        f"of the {total} validation graphs right.",
    }
    return Scene(Animation(frames), notices)


def _kinds(states: np.ndarray) -> np.ndarray:
    """Numbers the distinct rows, in the order of their first nodes."""
    equal = np.isclose(states[:, None], states, rtol=1e-4, atol=1e-5).all(axis=2)
    return pd.factorize(equal.argmax(axis=1))[0]


def _graph_panel(course: Course, graph: int, kinds: np.ndarray, level: int, rounds: int) -> Panel:
    edges, drawn = course.graphs.topology.local_edges(graph), skeleton(course.graphs, graph)
    panel, at = draw_graph(Skeleton(drawn.positions), edges, title="The graph"), drawn.positions
    arcs = np.vstack([edges, edges[:, ::-1]])
    # A round's messages rest under their senders until then, and under their receivers after it.
    messages = [Points(*at[arcs[:, int(n < level)]].T, colour="accent") for n in range(rounds)]
    nodes = [
        Points(*place[:, None], colour=Category(int(kind)), size=19, text=[name], hover=[hover])
        for place, kind, name, hover in zip(
            at, kinds, map(str, range(len(at))), drawn.hover, strict=True
        )
    ]
    x, y = (Axis(ticks="hidden", range=(one.min() - 0.5, one.max() + 0.7)) for one in at.T)
    return replace(panel, layers=[panel.layers[0], *messages, *nodes], x=x, y=y)


def _states_panel(states: np.ndarray, width: int, with_mean: bool) -> Panel:
    cells = np.full((len(states) + 2, width), np.nan)
    cells[: len(states), : states.shape[1]] = states[:, :width]
    cells[-1] = states.mean(axis=0) if with_mean else np.nan
    cells /= np.quantile(np.abs(states[states != 0]), 0.9) if states.any() else 1.0
    scale = Scale(cells, diverging=True, limits=(-1, 1), bar=False)
    return Panel(
        [Field(np.arange(width), np.arange(len(cells)), scale)],
        "One row for each node",
        x=Axis(counted(states.shape[1], "number"), "hidden", range=(-0.5, width - 0.5)),
        y=Axis(categories=[*map(str, range(len(states))), " ", "Mean"]),
    )


def _map_panel(course: Course, graph: int, arrived: bool) -> Panel:
    places = course.plane.coordinates
    others = part_points(course.run, places, "train", size=6, opacity=0.6 if arrived else 0.15)
    star = Points(*places[graph, :, None], colour="ink", symbol="star", label=f"Graph {graph}")
    star = replace(star, size=20 if arrived else 60, opacity=float(arrived))
    return on_plane(course.plane, [*others, star], "One point for each graph")
