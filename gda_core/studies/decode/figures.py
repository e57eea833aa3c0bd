"""An edited graph with its changes marked, and its place on the map."""

import numpy as np

from gda_core.plotting.description import Layer, Panel, Points, Segments
from gda_core.plotting.drawing import draw_graph
from gda_core.studies.decode.edits import EditedGraph, EditRules
from gda_core.studies.map.projection import Projection

ONE_OF_MANY = "Each result is one of many graphs near its sample."


def edited_panel(rules: EditRules, graph: EditedGraph, title: str = "") -> Panel:
    before, shape = graph.original, rules.graphs.topology
    weights = None
    if shape.weights is not None:
        real = dict(zip(before.edges, shape.weights[shape.edge_slice(graph.source)], strict=True))
        weights = [real.get(pair, 1.0) for pair in graph.edges]
    return draw_graph(
        rules.skeleton(graph),
        list(graph.edges),
        title=title,
        weights=weights,
        removed_edges=[pair for pair in before.edges if pair not in graph.edges],
        added_edges=[pair for pair in graph.edges if pair not in before.edges],
        changed_edges=[pair for pair, n in graph.edges.items() if before.edges.get(pair, n) != n],
        removed_nodes=[node for node, type in enumerate(graph.types) if type is None],
        changed_nodes=[edit.node for edit in graph.changes() if edit.action == "retype"],
    )


def map_marks(
    projection: Projection, chosen: np.ndarray, path: np.ndarray | None = None
) -> list[Layer]:
    """A ring at the coordinates `chosen`, and a trail through the embeddings `path` to a star."""
    marks: list[Layer] = [Points(*chosen[:, None], colour="ink", filled=False, size=20)]
    if path is not None:
        places = projection.place(path)[0]
        trail = np.stack([places[:-1], places[1:]], axis=1)
        star = Points(
            *places[-1:].T, colour="ink", symbol="star", size=15, label="Edited graph", glides=True
        )
        marks += [Segments(trail, colour="ink", width=1.6), star]
    return marks
