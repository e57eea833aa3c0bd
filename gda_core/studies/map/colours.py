"""What the colours on the map stand for."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gda_core.data.graphset import GraphSet
from gda_core.plotting.description import Key
from gda_core.plotting.palette import Category, Colour, blended
from gda_core.runs.result import RunResult
from gda_core.settings import unknown
from gda_core.studies.influence.head import HeadInfluence
from gda_core.studies.map.em_state import em_class
from gda_core.studies.map.view import COLUMN

CATEGORIES = 12


@dataclass(frozen=True, eq=False)
class Groups:
    """A colour for each point: the real graphs first, then the samples."""

    codes: np.ndarray
    """Positions in `colours`; -1 leaves a point grey."""
    colours: Sequence[Colour]
    names: Sequence[str] = ()
    """For the legend, where the groups have names worth listing."""
    title: str = ""
    tints: np.ndarray | None = None
    """Each point's own colour as `#rrggbb`, where points lie between the groups."""

    def keys(self, code: int) -> list[Key]:
        return [Key(self.names[code], self.colours[code])] if self.names and code >= 0 else []


@dataclass(frozen=True, eq=False)
class Shading:
    """A value for each point: the real graphs first, then the samples. NaN leaves a point grey."""

    values: np.ndarray
    title: str
    diverging: bool = False

    @property
    def limits(self) -> tuple[float, float] | None:
        """Most of the values; a few extremes would wash out all the rest."""
        known = self.values[np.isfinite(self.values)]
        if not len(known):
            return None
        low, high = np.quantile(known, [0.02, 0.98])
        return float(low), float(high)


def colouring(run: RunResult, graphs: GraphSet, colour: str) -> Groups | Shading:
    samples = run.samples
    labels, nothing = np.concatenate([run.labels, samples.labels]), np.full(len(samples), np.nan)
    if colour == "class" or (colour == "component" and not run.mixtures):
        if run.task.is_regression:
            return Shading(_values(run), run.classes[0])
        return Groups(labels, range(len(run.classes)), run.class_names, label_name(graphs))
    if colour == "component":
        return _components(run, labels)
    if colour == "correctness":
        probabilities = np.vstack([run.probabilities, run.head.probabilities(samples.points)])
        if run.task.is_regression:
            errors = probabilities[:, 0] - _values(run)
            return Shading(np.abs(errors), "Error")
        wrong = probabilities.argmax(axis=1) != labels
        return Groups(wrong.astype(np.int64), ("good", "bad"), ("Correct", "Wrong"), "Prediction")
    if colour == "size":
        return Shading(np.concatenate([graphs.topology.node_counts, nothing]), "Nodes")
    if colour == "influence":
        return influence_shading(HeadInfluence(run))
    return _column(graphs, colour.removeprefix(COLUMN), len(samples))


def label_name(graphs: GraphSet) -> str:
    """The column that the user chose as the label, or else "Class"."""
    return graphs.origin.get("label_column") or "Class"


def component_colours(run: RunResult) -> dict[int, np.ndarray]:
    """Each class's categories. They run on through the classes, and repeat.

    While EM runs on one class, only that class has any.
    """
    labels = list(run.mixtures) if (running := em_class(run)) is None else [running]
    sizes = [len(run.mixtures[label]) for label in labels]
    codes = np.split(np.arange(sum(sizes)) % CATEGORIES, np.cumsum(sizes)[:-1])
    return dict(zip(labels, codes, strict=True))


def _values(run: RunResult) -> np.ndarray:
    return np.concatenate([run.label_cells(run.real), run.label_cells(run.samples)])


def _components(run: RunResult, labels: np.ndarray) -> Groups:
    """A real graph mixes the colours of its own class's components by their responsibilities."""
    codes, real = np.full(len(labels), -1), len(run.labels)
    colours, tints = [Category(code) for code in range(CATEGORIES)], np.empty(len(labels), object)
    for label, own in component_colours(run).items():
        members, drawn = np.flatnonzero(run.labels == label), np.flatnonzero(labels[real:] == label)
        shares = np.vstack(
            [
                run.mixtures[label].responsibilities(run.embeddings[members]),
                np.eye(len(own))[run.samples.components[drawn]],
            ]
        )
        rows = np.r_[members, real + drawn]
        codes[rows] = own[shares.argmax(axis=1)]
        tints[rows] = blended(shares, [colours[code] for code in own])
    return Groups(codes, colours, tints=tints)


class _InfluenceShading(Shading):
    @property
    def limits(self) -> tuple[float, float]:
        """Narrower still: most scores are tiny beside the largest, and would all be grey."""
        size = float(np.nanquantile(np.abs(self.values), 0.8))
        return -size, size


def influence_shading(scored: HeadInfluence) -> Shading:
    return _InfluenceShading(scored.of_all_points, "Influence", diverging=True)


def _column(graphs: GraphSet, name: str, samples: int) -> Groups | Shading:
    if name not in graphs.columns:
        raise unknown("column", name, graphs.columns)
    cells = pd.Series(graphs.columns[name], dtype=object).str.strip()
    numbers = pd.to_numeric(cells.str.replace(",", "."), errors="coerce").to_numpy(np.float64)
    if cells.nunique() > CATEGORIES and np.isfinite(numbers[cells != ""]).all():
        return Shading(np.concatenate([numbers, np.full(samples, np.nan)]), name)
    common = sorted(cells[cells != ""].value_counts().index[:CATEGORIES])
    codes = np.concatenate([pd.Index(common).get_indexer(cells), np.full(samples, -1)])
    return Groups(codes, [Category(code) for code in range(len(common))], common, name)
