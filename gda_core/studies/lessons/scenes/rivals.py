"""Lesson 5: on which test graphs it pays to have trained with dropped edges."""

from functools import lru_cache

import numpy as np
import pandas as pd

from gda_core.plotting.description import Axis, Figure, Layer, Panel, Points, Segments, Symbol
from gda_core.plotting.layouts import layout
from gda_core.plotting.palette import Colour
from gda_core.studies.compare.findings import Estimate, Finding, find, standard_error
from gda_core.studies.compare.sentences import finding_sentence
from gda_core.studies.lessons.course import Course
from gda_core.studies.lessons.materials import RIVALS
from gda_core.studies.lessons.scenes.scene import Scene, words
from gda_core.studies.lessons.scenes.shifts import fitted, motif_data, motif_layers, smallest_house
from gda_core.studies.lessons.shifted import DAMAGE

TESTS = ("Like training", f"{DAMAGE:.0%} of edges lost", "A new base")
_METHODS: dict[str, tuple[Colour, Symbol]] = {
    "Plain training": ("neutral", "circle"),
    "DropEdge": ("accent", "square"),
}


def rival_findings(course: Course) -> list[Finding]:
    """DropEdge against plain training on each of `TESTS`, corrected together."""
    found, estimates = RIVALS.arrays(course), []
    for plain, dropping in found["accuracy"]:
        gains = dropping - plain
        error = standard_error(gains.tolist(), 0.0, 1 / float(found["graphs"]))
        estimates.append(Estimate(float(gains.mean()), error, len(gains) - 1))
    return [find(one, [o.p_value for o in estimates if o is not one]) for one in estimates]


@lru_cache(maxsize=4)
def rivals_scene(course: Course) -> Scene:
    accuracy = RIVALS.arrays(course)["accuracy"]
    seeds, layers = accuracy.shape[2], list[Layer]()
    for column, (name, (colour, symbol)) in enumerate(_METHODS.items()):
        own, places = accuracy[:, column], np.arange(len(TESTS)) + 0.4 * column - 0.2
        spread = places[:, None] + np.linspace(-0.07, 0.07, seeds)
        means = own.mean(axis=1)
        text = [f"{mean:.0%}" for mean in means]
        layers += [
            Points(spread, own, colour=colour, symbol=symbol, size=5, opacity=0.35),
            Points(places, means, colour=colour, symbol=symbol, size=13, label=name, text=text),
        ]
    rows = pd.MultiIndex.from_product(
        [TESTS, list(_METHODS), range(seeds)], names=["test_graphs", "method", "seed"]
    )
    note = f"Paired 95% intervals over {seeds} seeds on one split cover training noise only."
    x, y = Axis(categories=TESTS), Axis("", "percent", range=(0.25, 1.03))
    figure = Figure(
        "dropedge-helps",
        "When training with DropEdge helps, on Motif",
        f"Both networks train on the same graphs; a small mark is one seed. {note}",
        [_test_graphs(course), Panel(layers, "Test accuracy", x=x, y=y)],
        table=pd.DataFrame({"accuracy": accuracy.ravel()}, rows).reset_index(),
        footnote=note,
    )
    notices = {
        f"{test}: {finding.label}": finding_sentence(finding, "DropEdge", "plain training")
        for test, finding in zip(TESTS, rival_findings(course), strict=True)
    }
    return Scene(figure, notices)


def _test_graphs(course: Course) -> Panel:
    graphs, split = motif_data(course, "covariate")
    usual = smallest_house(graphs, split.parts["id_test"], "ladder")
    shown = (usual, usual, smallest_house(graphs, split.test, "path"))
    layers: list[Layer] = []
    for row, (graph, title) in enumerate(zip(shown, TESTS, strict=True)):
        edges = graphs.topology.local_edges(graph)
        at = fitted(layout(graphs.topology.node_counts[graph], edges), (0.8, 0.5)) - (0, row)
        lost = (np.arange(len(edges)) % round(1 / DAMAGE) == 2) & (row == 1)
        layers.append(Segments(at[edges[lost]], colour="bad", dashed=True))
        layers += [*motif_layers(at, edges[~lost], 0, 8, 1.8), words(0, 0.28 - row, title)]
    x, y = Axis(ticks="hidden", range=(-0.6, 0.6)), Axis(ticks="hidden", range=(-2.35, 0.55))
    return Panel(layers, "Three kinds of test graph", x=x, y=y)
