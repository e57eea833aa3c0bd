"""The map: real graphs, each class's mixture, and its samples."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from gda_core.data.graphset import GraphSet
from gda_core.plotting.description import Axis, Figure, Key, Layer, Outlines, Panel, Points, Scale
from gda_core.plotting.palette import Category, Colour
from gda_core.runs.result import RunResult
from gda_core.studies.map.colours import Groups, Shading, colouring, component_colour
from gda_core.studies.map.ellipses import mixture_ellipses
from gda_core.studies.map.projection import Projection
from gda_core.studies.map.view import MapView

MAX_PANES = 4
MAX_GRAPHS_SHOWN = 20_000
MAX_SAMPLES_SHOWN = 3_000

_MARKS = {
    "samples": Key("Samples", symbol="cross"),
    "train": Key("Train", symbol="circle"),
    "validation": Key("Validation", symbol="diamond", filled=False),
    "test": Key("Test", symbol="square", filled=False),
}
_ELLIPSES = Key("Components", symbol=None, line="solid")
LAYER_KEYS = _MARKS | {"ellipses": _ELLIPSES}
"""The legend entry of each layer that `MapView.show` can name."""


class Spot(NamedTuple):
    """What the id of a clicked point stands for."""

    pane: int
    row: int
    """The point's row in `Pane.table`: the real graphs first, then the samples."""

    @classmethod
    def of(cls, point_id: int) -> "Spot":
        return cls(point_id % MAX_PANES, point_id // MAX_PANES)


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
        classes = np.array(run.classes, dtype=object)

        def of_graphs(values: np.ndarray) -> pd.Series:
            return pd.Series(values, dtype="Int64")

        def of_samples(values: np.ndarray, kind: str) -> pd.Series:
            return pd.Series(values, index=real + np.arange(len(samples)), dtype=kind)

        table = pd.DataFrame(
            {
                "kind": ["graph"] * real + ["sample"] * len(samples),
                "number": np.concatenate([np.arange(real), np.arange(len(samples))]),
                "part": [*run.split.part_names(real), *["samples"] * len(samples)],
                "label": classes[np.concatenate([run.labels, samples.labels])],
                "predicted": classes[probabilities.argmax(axis=1)],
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
    def shown(self) -> np.ndarray:
        """A mask over the table. Where there are too many points, every group keeps some."""
        run, samples = self.run, self.run.samples
        parts = pd.factorize(self.table["part"][: len(self.graphs)])[0]
        real = even_subset(parts * len(run.classes) + run.labels, MAX_GRAPHS_SHOWN)
        components = samples.components * len(run.classes) + samples.labels
        return np.concatenate([real, even_subset(components, MAX_SAMPLES_SHOWN)])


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
    drawn = "; crosses are the new embeddings" * any(len(pane.run.samples) for pane in panes)
    if any(pane.run.mixtures for pane in panes):
        drawn = (
            "; ellipses are the mixture's components, and crosses are the new embeddings drawn "
            "from them"
        )
    return Figure(
        "map",
        first.run.spec.title if same else first.run.spec.data.name,
        f"Each point is a graph, and close points look alike to the model{drawn}.",
        [_panel(pane, number, view) for number, pane in enumerate(panes)],
        table=first.table if len(panes) == 1 else pd.concat(tables, ignore_index=True),
        linked="xy" if same else "",
        footnote=_footnote(panes, view),
    )


def _panel(pane: Pane, number: int, view: MapView) -> Panel:
    colours = pane.shading or colouring(pane.run, pane.graphs, view.colour)
    layers: list[Layer] = list(_outlines(pane, view)) if "ellipses" in view.show else []
    layers += _points(pane, number, [part for part in _MARKS if part in view.show], colours)
    # The real points alone set the range, so that tuning the mixture never moves them.
    coordinates = pane.projection.coordinates
    low, high = coordinates.min(axis=0), coordinates.max(axis=0)
    share = 0.18 if pane.projection.kind == "pca" else 0.08  # On PCA, samples reach further out.
    margins = np.maximum(share * (high - low), 0.03 * pane.projection.diagonal)
    x, y = (
        Axis(label, "hidden", range=(float(start - margin), float(end + margin)))
        for label, start, end, margin in zip(
            pane.projection.axis_labels, low, high, margins, strict=True
        )
    )
    return Panel(layers, pane.title, x=x, y=y)


def _outlines(pane: Pane, view: MapView) -> Iterator[Layer]:
    run, colour = pane.run, "influence" if pane.shading else view.colour
    for label, mixture in run.mixtures.items():
        groups: dict[Colour, list[np.ndarray]] = {}
        for one in mixture_ellipses(pane.projection, mixture):
            own: Colour = label if colour == "class" else "neutral"
            if colour == "component":
                own = Category(int(component_colour(run, label, one.component)))
            groups.setdefault(own, []).append(one.outline)
        keys = [Key(run.classes[label], label)] if colour == "class" else []
        for own, shapes in groups.items():
            yield Outlines(shapes, colour=own, keys=[*keys, _ELLIPSES])


def _points(
    pane: Pane, number: int, parts: Sequence[str], colours: Groups | Shading
) -> Iterator[Layer]:
    table = pane.table
    x, y, part_of = (table[name].to_numpy() for name in ("x", "y", "part"))
    copies = table["copies"].to_numpy(np.float64, na_value=1)
    drawn = pane.shown & np.isin(part_of, parts)
    hover = np.empty(len(table), dtype=object)
    hover[drawn] = _hover(pane, np.flatnonzero(drawn), colours)
    codes = colours.codes if isinstance(colours, Groups) else np.isfinite(colours.values) - 1
    diameter = float(np.interp(np.log10(len(pane.graphs)), [2, 4.3], [9, 3.5]))
    for part in parts:
        members, mark = drawn & (part_of == part), _MARKS[part]
        for code in np.unique(codes[members]):
            rows = np.flatnonzero(members & (codes == code))
            points = Points(
                x[rows],
                y[rows],
                symbol=mark.symbol or "circle",
                filled=mark.filled,
                size=diameter * (0.8 if part == "samples" else 1 + 0.18 * np.log2(copies[rows])),
                opacity={"samples": 0.65, "train": 0.8}.get(part, 1.0),
                hover=hover[rows].tolist(),
                ids=rows * MAX_PANES + number,
                colour="faint",
                keys=[mark],
            )
            yield points if code < 0 else _coloured(points, colours, code, rows)


def _coloured(points: Points, colours: Groups | Shading, code: int, rows: np.ndarray) -> Points:
    if isinstance(colours, Groups):
        keys = [*colours.keys(code), *points.keys]
        return replace(points, colour=colours.colours[code], keys=keys)
    scale = Scale(colours.values[rows], colours.title, colours.diverging, colours.limits)
    return replace(points, scale=scale)


def _hover(pane: Pane, rows: np.ndarray, colours: Groups | Shading) -> list[str]:
    own_columns = list(pane.graphs.columns.items())[:4]
    names = ["kind", "number", "part", "label", "predicted", "nodes", "copies", "distance_to_real"]
    texts = []
    for row, kind, number, part, label, predicted, nodes, copies, distance in zip(
        rows, *(pane.table[name].array[rows].tolist() for name in names), strict=True
    ):
        if kind == "sample":
            lines = [
                f"Sample {number}, class {label}",
                f"{distance:.3g} from the nearest real graph",
            ]
        else:
            lines = [f"Graph {number} ({part}), class {label}"]
            lines.append(f"{nodes} nodes, predicted {predicted}")
            lines += [f"One of {copies} with this embedding"] if copies > 1 else []
            lines += [f"{name}: {cells[number][:40]}" for name, cells in own_columns]
        if isinstance(colours, Shading) and np.isfinite(colours.values[row]):
            lines.append(f"{colours.title}: {colours.values[row]:.4g}")
        texts.append("\n".join(lines))
    return texts


def _footnote(panes: Sequence[Pane], view: MapView) -> str:
    notes = [pane.projection.notice for pane in panes]
    for pane in panes:
        if pane.run.mixtures and "ellipses" in view.show:
            exact = pane.projection.kind == "pca"
            notes.append(
                f"Ellipses (2 s.d.) are {'exact on PCA' if exact else 'approximate on UMAP'}."
            )
        if pane.projection.copies.max() > 1:
            notes.append("Larger markers stand for several graphs with one embedding.")
        if not pane.shown.all():
            notes.append(f"Showing {pane.shown.sum():,} of {len(pane.shown):,} points.")
    return " ".join(dict.fromkeys(filter(None, notes)))
