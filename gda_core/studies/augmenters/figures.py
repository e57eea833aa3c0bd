"""What an augmenter does: to one graph, and to the whole training set on the map."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np
import pandas as pd

from gda_core.data.graphs import Graph
from gda_core.data.graphset import GraphSet
from gda_core.methods.base import Embedded
from gda_core.methods.graph.base import Example
from gda_core.plotting.description import Axis, Figure, Key, Layer, Panel, Points
from gda_core.plotting.drawing import Skeleton, draw_graph, skeleton
from gda_core.plotting.layouts import layout
from gda_core.runs.result import RunResult
from gda_core.studies.map.figure import MAX_SAMPLES_SHOWN, even_subset
from gda_core.studies.map.projection import Projection
from gda_core.text import value_text

T = TypeVar("T")

_REAL, _MADE = Key("Training graphs"), Key("New", symbol="cross")


def label_text(y: np.ndarray, graphs: GraphSet) -> str:
    """A soft label in words: `class a`, or `70.0% class a, 30.0% class b`."""
    if graphs.task.is_regression:
        return f"value {value_text(y[0])}"
    classes = graphs.class_names
    present = [label for label in np.argsort(-y, kind="stable") if y[label] > 5e-4]
    if len(present) == 1:
        return f"class {classes[present[0]]}"
    return ", ".join(f"{y[label]:.1%} class {classes[label]}" for label in present)


def example_figure(graphs: GraphSet, train: np.ndarray, example: Example, method: str) -> Figure:
    """The sources and the result. `example.sources` are positions in `train`."""
    numbers, made, shape = train[list(example.sources)], example.graph, graphs.topology
    bones = [skeleton(graphs, number) for number in numbers]
    # Where whole nodes are handed over, the donor's are marked on both sides.
    given = np.empty(0, np.int64) if example.from_second is None else example.from_second
    panels, rows = [], []
    for place, (number, nodes) in enumerate(zip(numbers, bones, strict=True)):
        edges, label = (
            shape.local_edges(number),
            f"{'value' if graphs.task.is_regression else 'class'} {graphs.label_text(number)}",
        )
        weights = None if shape.weights is None else shape.weights[shape.edge_slice(number)]
        marked = given[given >= 0] if place else ()
        title = f"Graph {number}: {_size(len(nodes.positions), len(edges))}\n{label}"
        panels.append(draw_graph(nodes, edges, title=title, weights=weights, changed_nodes=marked))
        rows.append((f"Graph {number}", label, len(nodes.positions), len(edges)))
    label = label_text(made.y, graphs)
    title = f"Result: {_size(len(made.x), len(made.edges))}\n{label}"
    if example.from_first is None:
        panels.append(_on_new_nodes(made, title))
        caption = "The result has nodes of its own; darker edges weigh more."
    else:
        panels.append(_on_first(example, bones, shape.local_edges(numbers[0]), title))
        caption = "The result is drawn on the first graph's layout, with what changed marked."
    rows.append((method, label, len(made.x), len(made.edges)))
    table = pd.DataFrame(rows, columns=["graph", "label", "nodes", "edges"])
    return Figure("augmenter", f"{method} on {graphs.name}", caption, panels, table=table)


def _size(nodes: int, edges: int) -> str:
    return f"{nodes:,} nodes, {edges:,} edges"


def _on_new_nodes(made: Graph, title: str) -> Panel:
    edges, weights = _without_loops(made)
    # A mixed graph is nearly complete, so only its heaviest edges can give it a shape.
    heaviest = edges if weights is None else edges[np.argsort(-weights)[: 2 * len(made.x)]]
    return draw_graph(Skeleton(layout(len(made.x), heaviest)), edges, title=title, weights=weights)


def _on_first(example: Example, bones: Sequence[Skeleton], before: np.ndarray, title: str) -> Panel:
    assert example.from_first is not None
    nodes, replaced = bones[0], np.flatnonzero(example.from_first < 0)
    places = example.from_first.copy()
    places[replaced] = replaced  # A donor's node stands where the node that it replaces stood.
    if len(replaced) and example.from_second is not None:
        donor, given = bones[1], dict(zip(replaced, example.from_second[replaced], strict=True))

        def swapped(own: Sequence[T], theirs: Sequence[T]) -> list[T]:
            return [theirs[given[n]] if n in given and theirs else v for n, v in enumerate(own)]

        nodes = replace(
            nodes,
            colours=swapped(nodes.colours, donor.colours),
            labels=swapped(nodes.labels, donor.labels),
            hover=swapped(nodes.hover, donor.hover),
            atoms=swapped(nodes.atoms, donor.atoms),
            bonds={pair: s for pair, s in nodes.bonds.items() if not set(pair) <= given.keys()},
        )
    edges, weights = _without_loops(example.graph)
    after = np.sort(places[edges], axis=1)
    had, has = ({*map(tuple, pairs.tolist())} for pairs in (before, after))
    return draw_graph(
        nodes,
        after,
        title=title,
        weights=weights,
        removed_edges=sorted(had - has),
        added_edges=sorted(has - had),
        removed_nodes=np.setdiff1d(np.arange(len(nodes.positions)), places),
        changed_nodes=replaced,
    )


def _without_loops(graph: Graph) -> tuple[np.ndarray, np.ndarray | None]:
    proper = graph.edges[:, 0] != graph.edges[:, 1]
    return graph.edges[proper], None if graph.weights is None else graph.weights[proper]


def label_agreement(run: RunResult, outputs: Mapping[str, Embedded]) -> pd.DataFrame:
    """How often the model, as trained, gives each method's outputs their label. The real training
    graphs come first, as the reference. A number is kept within twice the validation RMSE."""
    rows = []
    for name, made in {"Real training graphs": run.embedded("train"), **outputs}.items():
        predicted = run.trained.head.probabilities(made.points)
        if not run.task.is_regression:
            kept = int((predicted.argmax(axis=1) == made.labels).sum())
        else:
            kept = int(
                (np.abs(predicted[:, 0] - run.label_cells(made)) <= 2 * (run.validation or 0)).sum()
            )
        rows.append({"method": name, "outputs": len(made), "kept": kept, "share": kept / len(made)})
    return pd.DataFrame(rows)


def landing_figure(
    run: RunResult, projection: Projection, outputs: Mapping[str, Embedded]
) -> Figure:
    """One map per method, each with the real training graphs under that method's outputs."""
    agreement, train = label_agreement(run, outputs).set_index("method"), run.split.train
    x, y = (Axis(label, "hidden") for label in projection.axis_labels)
    real = _by_class(run, projection.coordinates[train], run.labels[train], _REAL, None)
    panels, tables = [], []
    for name, made in outputs.items():
        placed, distances = projection.place(made.points)
        hover = np.array([f"{distance:.3g} from the nearest real graph" for distance in distances])
        layers = [*real, *_by_class(run, placed, made.labels, _MADE, hover)]
        title = f"{name}: {agreement.loc[name, 'share']:.0%} keep their label"
        panels.append(Panel(layers, title, x=x, y=y))
        columns = {"label": run.label_cells(made)}
        columns |= {"x": placed[:, 0], "y": placed[:, 1], "distance_to_real": distances}
        tables.append(pd.DataFrame({"method": name, **columns}))
    crowded = max(len(train), *map(len, outputs.values())) > MAX_SAMPLES_SHOWN
    return Figure(
        "landing",
        f"Where the outputs land: {run.spec.data.name}, {run.spec.architecture.title}",
        "Crosses are a method's outputs; those among the other class's graphs have lost their "
        "label in the model's eyes."
        if not run.task.is_regression
        else "Crosses are a method's outputs; one keeps its label if it is predicted within twice "
        "the validation RMSE.",
        panels,
        table=pd.concat(tables, ignore_index=True),
        columns=3,
        linked="xy",
        footnote=f"At most {MAX_SAMPLES_SHOWN:,} points of each kind are shown." if crowded else "",
    )


def _by_class(
    run: RunResult, places: np.ndarray, labels: np.ndarray, kind: Key, hover: np.ndarray | None
) -> list[Layer]:
    shown = even_subset(labels, MAX_SAMPLES_SHOWN)
    return [
        Points(
            *places[members].T,
            colour=label,
            symbol=kind.symbol or "circle",
            size=6 if kind is _REAL else 7.5,
            opacity=0.25 if kind is _REAL else 0.85,
            hover=None if hover is None else list(hover[members]),
            keys=[Key(name, label), kind],
        )
        for label, name in enumerate(run.class_names)
        if (members := shown & (labels == label)).any()
    ]
