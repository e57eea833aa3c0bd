"""What corruption does to one graph, and to the test graphs' places on the map."""

from dataclasses import replace

import numpy as np
import pandas as pd

from gda_core.data.graphs import Graphs
from gda_core.data.graphset import GraphSet
from gda_core.plotting.description import Axis, Figure, Layer, Panel, Points, Segments
from gda_core.plotting.drawing import Skeleton, draw_graph
from gda_core.runs.result import RunResult
from gda_core.studies.map.projection import Projection
from gda_core.text import value_text


def damage_figure(
    graphs: GraphSet, index: int, nodes: Skeleton, clean: Graphs, damaged: Graphs
) -> Figure:
    """One graph before and after. `clean` and `damaged` hold all of `graphs`, encoded."""
    before, after = (one.topology.local_edges(index) for one in (clean, damaged))
    old, new = ({(a, b) for a, b in edges.tolist()} for edges in (before, after))
    removed, added, own = sorted(old - new), sorted(new - old), clean.topology.node_slice(index)
    changed = np.flatnonzero(clean.nodes.kinds[own] != damaged.nodes.kinds[own])
    if removed or added:  # Degree features follow the edges, which is not worth a mark.
        changed = changed[:0]
    label, new_label = (_label(graphs, one, index) for one in (clean, damaged))
    now, title = nodes, "After: unchanged"
    if removed or added:
        title = f"After: {len(removed)} removed, {len(added)} added"
    elif len(changed):
        title = f"After: {len(changed)} of {len(nodes.positions)} nodes changed"
    elif label != new_label:
        title = f"After: {new_label}"
        if not (graphs.node_tags or nodes.atoms):
            now = replace(nodes, colours=[int(damaged.labels[index])] * len(nodes.positions))
    plain = replace(nodes, labels=()), replace(now, labels=())
    panels = [
        draw_graph(
            plain[0],
            before,
            title=f"Before: {label}",
        ),
        draw_graph(
            plain[1],
            after,
            title=title,
            removed_edges=removed,
            added_edges=added,
            changed_nodes=changed,
        ),
    ]
    edges = [(*edge, "removed") for edge in removed] + [(*edge, "added") for edge in added]
    edges += [(*edge, "kept") for edge in sorted(old & new)]
    return Figure(
        "corrupted-graph",
        f"{graphs.name}, graph {index}",
        f"Graph {index}, as every method meets it.",
        panels,
        table=pd.DataFrame(edges, columns=["source", "target", "change"]),
        linked="xy",
    )


def _label(graphs: GraphSet, encoded: Graphs, index: int) -> str:
    if graphs.targets is None:
        return f"class {graphs.class_names[encoded.labels[index]]}"
    return value_text(encoded.y[index, 0])


def movement(clean: RunResult, damaged: RunResult) -> np.ndarray:
    """How far each test embedding moved, in units of the training embeddings' spread."""
    train, test = clean.embedded("train").points, clean.split.test
    spread = np.sqrt(train.var(axis=0).sum()) or 1.0
    return np.linalg.norm(damaged.embeddings[test] - clean.embeddings[test], axis=1) / spread


def movement_figure(clean: RunResult, damaged: RunResult, projection: Projection) -> Figure:
    """`projection` is the map of the clean run, on which the damaged test graphs are placed."""
    test, moved = clean.split.test, movement(clean, damaged)
    start, end = projection.coordinates[test], projection.place(damaged.embeddings[test])[0]
    table = pd.DataFrame({"graph": test, "label": clean.label_cells(clean.embedded(test))})
    for name, run in (("predicted_before", clean), ("predicted_after", damaged)):
        table[name] = run.prediction_cells(run.probabilities[test])
    table = table.assign(moved=moved, x_before=start[:, 0], y_before=start[:, 1])
    table = table.assign(x_after=end[:, 0], y_after=end[:, 1])
    labels = clean.label_texts(clean.embedded(test))
    before, later = (run.prediction_texts(run.probabilities[test]) for run in (clean, damaged))
    hover = np.array(
        [
            f"Graph {graph}, labelled {labels[at]}\nPredicted {before[at]}, then {later[at]}\n"
            f"Moved by {moved[at]:.0%} of the spread"
            for at, graph in enumerate(test)
        ]
    )
    layers: list[Layer] = [
        Points(
            *projection.coordinates[clean.split.train].T,
            colour="faint",
            size=4,
            opacity=0.5,
            label="Training graph",
        ),
        Segments(np.stack([start, end], axis=1), colour="neutral", opacity=0.7),
    ]
    for label in map(int, np.unique(clean.labels[test])):
        own = clean.labels[test] == label
        after = Points(
            *end[own].T, colour=label, label=clean.class_names[label], hover=hover[own].tolist()
        )
        layers += [
            Points(*start[own].T, colour=label, filled=False, size=6, keys=after.legend()),
            after,
        ]
    x, y = (Axis(name, "hidden") for name in projection.axis_labels)
    return Figure(
        "movement",
        f"{clean.spec.title}: corrupted test graphs",
        "Test graphs move from ring to dot.",
        [Panel(layers, x=x, y=y)],
        table=table,
        footnote=projection.notice,
    )
