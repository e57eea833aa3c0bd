"""The map: real graphs, each class's mixture, and its samples."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from gda_core.data.graph_names import graph_names
from gda_core.data.graphset import GraphSet
from gda_core.methods.embedding.gmm import MAX_K
from gda_core.plotting.description import Axis, Figure, Key, Layer, Outlines, Panel, Points, Scale
from gda_core.plotting.palette import Category, Colour
from gda_core.runs.result import RunResult
from gda_core.studies.map.colours import Groups, Shading, colouring, component_colours
from gda_core.studies.map.decisions import decision_layers, decision_note
from gda_core.studies.map.ellipses import Ellipse, mixture_ellipses, tear_notice
from gda_core.studies.map.plane import Plane
from gda_core.studies.map.projection import Projection
from gda_core.studies.map.view import COLUMN, MapView
from gda_core.text import value_text

MAX_PANES = 4
MAX_GRAPHS_SHOWN = 20_000
MAX_SAMPLES_SHOWN = 3_000

_MARKS = {
    "samples": Key("Samples", symbol="cross"),
    "train": Key("Train", symbol="circle"),
    "validation": Key("Validation", symbol="diamond", filled=False),
    "test": Key("Test", symbol="square", filled=False),
    "unused": Key("Left out", symbol="triangle", filled=False),
}
_ELLIPSES = Key("Components", symbol=None, line="solid")
_LIGHTEST_NAMED = 0.045  # The tag of a lighter component is a dot.
_MARGINS = {"pca": 0.18, "umap": 0.12}  # On PCA, samples reach further out.


class Spot(NamedTuple):
    """What the id of a clicked point stands for."""

    pane: int
    row: int
    """The point's row in `Pane.table`: the real graphs first, then the samples."""

    @classmethod
    def of(cls, point_id: int) -> "Spot":
        return cls(point_id % MAX_PANES, point_id // MAX_PANES)


class Component(NamedTuple):
    """A component of the first pane, which the id of an ellipse stands for."""

    label: int
    number: int

    @classmethod
    def of(cls, ellipse_id: int) -> "Component":
        return cls(*divmod(ellipse_id, MAX_K))

    @property
    def id(self) -> int:
        return self.label * MAX_K + self.number

    def title(self, run: RunResult) -> str:
        whose = "" if run.task.is_regression else f" of {run.class_names[self.label]}"
        return f"Component {self.number}{whose}"


@dataclass(frozen=True, eq=False)
class Pane:
    """One run on one projection of its embeddings."""

    run: RunResult
    graphs: GraphSet
    projection: Projection
    title: str = ""
    shading: Shading | None = None
    """Takes the place of the view's colouring."""

    @cached_property
    def table(self) -> pd.DataFrame:
        """Every real graph and then every sample, whether it is drawn or not."""
        run, samples, real = self.run, self.run.samples, len(self.graphs)
        placed, distances = self.projection.place(samples.points)
        x, y = np.vstack([self.projection.coordinates, placed]).T
        probabilities = np.vstack([run.probabilities, run.head.probabilities(samples.points)])

        def of_graphs(values: np.ndarray) -> pd.Series:
            return pd.Series(values, dtype="Int64")

        def of_samples(values: np.ndarray, kind: str) -> pd.Series:
            return pd.Series(values, index=real + np.arange(len(samples)), dtype=kind)

        table = pd.DataFrame(
            {
                "kind": ["graph"] * real + ["sample"] * len(samples),
                "number": np.concatenate([np.arange(real), np.arange(len(samples))]),
                "part": self.parts,
                "label": np.concatenate([run.label_cells(run.real), run.label_cells(samples)]),
                "predicted": run.prediction_cells(probabilities),
                "x": x,
                "y": y,
            }
        )
        table["nodes"] = of_graphs(self.graphs.topology.node_counts)
        table["copies"] = of_graphs(self.projection.copies)
        table["component"] = of_samples(samples.components, "Int64").replace(-1, pd.NA)
        table["distance_to_real"] = of_samples(distances, "float64")
        for name, cells in self.graphs.columns.items():
            table[f"data_{name}" if name in table else name] = pd.Series(cells, dtype=object)
        return table

    @cached_property
    def parts(self) -> np.ndarray:
        """The part of each row of the table: "train", "test", "samples" and so on."""
        of_graphs = self.run.split.part_names(len(self.graphs))
        return np.array([*of_graphs, *["samples"] * len(self.run.samples)], dtype=object)

    @cached_property
    def shown(self) -> np.ndarray:
        """A mask over the table. Where there are too many points, every group keeps some."""
        run, samples = self.run, self.run.samples
        parts = pd.factorize(self.parts[: len(self.graphs)])[0]
        real = even_subset(parts * len(run.classes) + run.labels, MAX_GRAPHS_SHOWN)
        components = samples.components * len(run.classes) + samples.labels
        return np.concatenate([real, even_subset(components, MAX_SAMPLES_SHOWN)])

    @cached_property
    def places(self) -> np.ndarray:
        """(rows, 2): the table's x and y, but without the work for samples that are not shown."""
        shown = self.shown[len(self.graphs) :]
        placed = np.full((len(shown), 2), np.nan)
        placed[shown] = self.projection.place(self.run.samples.points[shown])[0]
        return np.vstack([self.projection.coordinates, placed])

    @cached_property
    def ellipses(self) -> dict[int, list[Ellipse]]:
        """One for each component of each class's mixture."""
        samples, real, found = self.run.samples, len(self.graphs), {}
        for label, mixture in self.run.mixtures.items():
            own = self.shown[real:] & (samples.labels == label)
            drawn = self.places[real:][own], samples.components[own]
            found[label] = mixture_ellipses(self.projection, mixture, drawn)
        return found

    @property
    def plane(self) -> Plane:
        return Plane(self.projection, _MARGINS["pca"])


def even_subset(groups: np.ndarray, most: int) -> np.ndarray:
    """A fixed mask of `most` items: one of every group first, then the groups in proportion."""
    if len(groups) <= most:
        return np.ones(len(groups), dtype=bool)
    shuffled = pd.Series(groups).sample(frac=1, random_state=0)
    turns = shuffled.groupby(shuffled).cumcount() / shuffled.map(shuffled.value_counts())
    return np.isin(np.arange(len(groups)), turns.sort_values(kind="stable").index[:most])


def map_figure(panes: Sequence[Pane], view: MapView) -> Figure:
    """One pane, or several side by side; on the same projection they share their axes."""
    first = panes[0]
    same = all(
        np.array_equal(p.projection.coordinates, first.projection.coordinates) for p in panes
    )
    tables = (pane.table.assign(pane=pane.title) for pane in panes)
    colourings = [_colours(pane, view) for pane in panes]
    return Figure(
        "map",
        first.run.spec.title if same else first.run.spec.data.name,
        _caption(panes),
        [_panel(pane, number, view, colourings[number]) for number, pane in enumerate(panes)],
        table=first.table if len(panes) == 1 else pd.concat(tables, ignore_index=True),
        linked="xy" if same else "",
        footnote=_footnote(panes, view),
        legend_title=colourings[0].title if isinstance(colourings[0], Groups) else "",
    )


def gliding_layers(pane: Pane, view: MapView) -> list[Layer]:
    """The layers of the first pane that another mixture moves, without their hover texts."""
    parts = ["samples"] if "samples" in view.show else []
    layers = [*_shapes(pane, 0, view), *_points(pane, 0, parts, _colours(pane, view))]
    return [layer for layer in layers if layer.glides]


def tear_note(pane: Pane) -> str:
    return tear_notice(one for own in pane.ellipses.values() for one in own)


def _colours(pane: Pane, view: MapView) -> Groups | Shading:
    return pane.shading or colouring(pane.run, pane.graphs, view.colour)


def _caption(panes: Sequence[Pane]) -> str:
    caption = "Each point is a graph, and close points look alike to the model"
    if any(pane.run.mixtures for pane in panes):
        return f"{caption}; ellipses are components with their weights, and crosses their samples."
    if any(len(pane.run.samples) for pane in panes):
        return f"{caption}; crosses are the new embeddings."
    return f"{caption}."


def _panel(pane: Pane, number: int, view: MapView, colours: Groups | Shading) -> Panel:
    layers = _shapes(pane, number, view)
    parts = [part for part in _MARKS if part in view.show]
    if pane.run.spec.split.rare < 1 and "validation" in parts:
        parts.append("unused")  # These are the graphs that a moved boundary rescues.
    for points in _points(pane, number, parts, colours):
        rows = np.asarray(points.ids) // MAX_PANES
        layers.append(replace(points, hover=_hover(pane, rows, colours, view)))
    # The real points alone set the range, so that tuning the mixture never moves them.
    box = pane.projection.box(_MARGINS[pane.projection.kind])
    x, y = (
        Axis(label, "hidden", range=(float(start), float(end)))
        for label, (start, end) in zip(pane.projection.axis_labels, box.T, strict=True)
    )
    return Panel(layers, pane.title, x=x, y=y)


def _shapes(pane: Pane, number: int, view: MapView) -> list[Layer]:
    layers = list(_outlines(pane, number, view)) if "ellipses" in view.show else []
    if view.regions and pane.projection.kind == "pca" and not pane.run.task.is_regression:
        layers += decision_layers(pane.run, pane.plane)
    return layers


def _outlines(pane: Pane, number: int, view: MapView) -> Iterator[Layer]:
    run, colour = pane.run, "influence" if pane.shading else view.colour
    colour = "value" if colour == "class" and run.task.is_regression else colour
    categories = component_colours(run) if colour == "component" and run.mixtures else {}
    for label, ellipses in pane.ellipses.items():
        groups: dict[Colour, list[Ellipse]] = {}
        for one in ellipses:
            own: Colour = label if colour == "class" else "neutral"
            if colour == "component":
                own = Category(categories[label][one.component]) if label in categories else "faint"
            groups.setdefault(own, []).append(one)
        keys = [Key(run.class_names[label], label)] if colour == "class" else []
        for own, group in groups.items():
            weights = {Component(label, one.component): one.weight for one in group}
            yield Outlines(
                [one.outline for one in group],
                names=[f"{w:.0%}" if w >= _LIGHTEST_NAMED else "" for w in weights.values()],
                titles=[f"{one.title(run)}, weight {w:.0%}" for one, w in weights.items()],
                ids=[] if number else [one.id for one in weights],
                width=1.6,
                colour=own,
                keys=[*keys, _ELLIPSES],
                glides=True,
            )


def _points(
    pane: Pane, number: int, parts: Sequence[str], colours: Groups | Shading
) -> Iterator[Points]:
    codes = colours.codes if isinstance(colours, Groups) else np.isfinite(colours.values) - 1
    diameter = float(np.interp(np.log10(len(pane.graphs)), [2, 4.3], [9, 3.5]))
    for part in parts:
        members, mark = pane.shown & (pane.parts == part), _MARKS[part]
        for code in np.unique(codes[members]):
            rows = np.flatnonzero(members & (codes == code))
            factor = 0.8 if part == "samples" else 1 + 0.18 * np.log2(pane.projection.copies[rows])
            points = Points(
                *pane.places[rows].T,
                symbol=mark.symbol or "circle",
                filled=mark.filled,
                size=diameter * factor,
                opacity={"samples": 0.65, "train": 0.8}.get(part, 1.0),
                ids=rows * MAX_PANES + number,
                colour="faint",
                keys=[mark],
                glides=part == "samples",
            )
            if part == "samples" and not number:
                drawn = pane.run.samples.take(rows - len(pane.graphs))
                points = replace(points, follows=drawn.labels * MAX_K + drawn.components)
            yield points if code < 0 else _coloured(points, colours, code, rows)


def _coloured(points: Points, colours: Groups | Shading, code: int, rows: np.ndarray) -> Points:
    if isinstance(colours, Groups):
        keys = [*colours.keys(code), *points.keys]
        tints = None if colours.tints is None else colours.tints[rows].tolist()
        return replace(points, colour=colours.colours[code], keys=keys, tints=tints)
    scale = Scale(colours.values[rows], colours.title, colours.diverging, colours.limits)
    return replace(points, scale=scale, glides=False)


def _hover(pane: Pane, rows: np.ndarray, colours: Groups | Shading, view: MapView) -> list[str]:
    """Of the data's columns it names only that of the colours, since an export holds every text."""
    titles, column = graph_names(pane.graphs), view.colour.removeprefix(COLUMN)
    cells = pane.graphs.columns.get(column) if view.colour.startswith(COLUMN) else None
    named = dict(zip(pane.run.classes, pane.run.class_names, strict=True))

    def called(cell: str | float) -> str:
        if not isinstance(cell, str):
            return value_text(cell)
        return f"class {cell}" if pane.run.classes == pane.run.class_names else named[cell]

    names = ["number", "part", "label", "predicted", "nodes", "copies", "component"]
    columns = (pane.table[name].array[rows].tolist() for name in [*names, "distance_to_real"])
    texts = []
    for row, number, part, label, predicted, nodes, copies, component, distance in zip(
        rows, *columns, strict=True
    ):
        if part == "samples":
            lines = [f"Sample {number}, {called(label)}"]
            lines += [] if component is pd.NA else [f"From component {component}"]
            lines.append(f"{distance:.3g} from the nearest real graph")
        else:
            lines = [f"{titles[number][:40]} ({part}), {called(label)}"]
            lines.append(f"{nodes} nodes, predicted {called(predicted)}")
            lines += [f"One of {copies} with this embedding"] if copies > 1 else []
            if cells is not None and isinstance(colours, Groups):
                lines.append(f"{column}: {cells[number][:40]}")
        if isinstance(colours, Shading) and np.isfinite(colours.values[row]):
            lines.append(f"{colours.title}: {colours.values[row]:.4g}")
        texts.append("\n".join(lines))
    return texts


def _footnote(panes: Sequence[Pane], view: MapView) -> str:
    notes = [pane.projection.notice for pane in panes]
    for pane in panes:
        on_pca = pane.projection.kind == "pca"
        if "ellipses" in view.show:
            notes.append(tear_note(pane))
        if view.regions and on_pca and pane is panes[0] and not pane.run.task.is_regression:
            notes.append(decision_note(pane.run, pane.plane))
        if pane.projection.copies.max() > 1:
            notes.append("Larger markers stand for several graphs with one embedding.")
        if not pane.shown.all():
            notes.append(f"Showing {pane.shown.sum():,} of {len(pane.shown):,} points.")
    return " ".join(dict.fromkeys(filter(None, notes)))
