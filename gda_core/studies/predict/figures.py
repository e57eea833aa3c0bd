"""New graphs on the map of what a model was trained on."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from gda_core.data.readers.text import counted
from gda_core.plotting.description import Axis, Figure, Key, Layer, Outlines, Panel, Points, Scale
from gda_core.runs.result import RunResult
from gda_core.studies.map.ellipses import mixture_ellipses
from gda_core.studies.map.figure import MAX_GRAPHS_SHOWN, MAX_SAMPLES_SHOWN, even_subset
from gda_core.studies.map.projection import Projection, fit_pca
from gda_core.studies.predict.answers import Predictions
from gda_core.studies.predict.model import Model
from gda_core.studies.predict.reference import ClassDensity
from gda_core.text import cell_text, value_text

_TRAINING = Key("Training")
_NEW = {False: Key("New", symbol="diamond"), True: Key("New, unusual", symbol="star")}


def summary_text(found: Predictions) -> str:
    counts = found.summary()
    parts = [f"Predicted {counts['predicted']:,} of {counted(counts['rows'], 'row')}"]
    for name, words in (
        ("problems", "could not be scored"),
        ("unusual", "unlike anything in training"),
        ("unseen_values", "with values unseen in training"),
    ):
        parts += [f"{counts[name]:,} {words}"] if counts[name] else []
    return "; ".join(parts) + "."


def own_projection(model: Model) -> Projection:
    """A map for a model without its run: the principal plane of its descriptors or mixtures."""
    if not isinstance(reference := model.reference, ClassDensity):
        return fit_pca(reference.described.standardised(reference.described))
    rng, mixtures = np.random.default_rng(0), reference.mixtures.values()
    return fit_pca(np.vstack([one.sample(1000 // len(mixtures), rng)[0] for one in mixtures]))


def predictions_map(
    model: Model, projection: Projection, found: Predictions | None, run: RunResult | None
) -> Figure:
    """The new graphs over the training graphs of `run`, or without it over the model's mixtures.

    A new graph's id is its position in `found.graphs`.
    """
    layers = list(_behind(model, projection, run))
    table, footnote = pd.DataFrame(), projection.notice
    if found is not None and len(found.scored):
        table = _placed(found, projection, with_distance=run is not None)
        layers += _new(found, table)
        if len(table) > MAX_SAMPLES_SHOWN:
            footnote += f" Showing {MAX_SAMPLES_SHOWN:,} of {len(table):,} new graphs."
    dots = run is not None or model.index is not None
    behind = "Dots are training graphs" if dots else "Ellipses are the training classes"
    x, y = (Axis(label, "hidden") for label in projection.axis_labels)
    return Figure(
        "predictions",
        f"New graphs: {model.title}",
        f"{behind}; new ones are coloured as predicted.",
        [Panel(layers, x=x, y=y)],
        table=table,
        footnote=footnote.strip(),
    )


def _behind(model: Model, projection: Projection, run: RunResult | None) -> Iterator[Layer]:
    if not isinstance(reference := model.reference, ClassDensity):
        if reference.labels is None or reference.names is None:
            return _anonymous(projection.coordinates)
        return _training(model, projection.coordinates, reference.labels, reference.names)
    if run is None:
        return _mixtures(model, reference, projection)
    train = run.split.train
    names = [f"graph {graph}" for graph in train]
    labels = run.labels if run.targets is None else run.targets
    return _training(model, projection.coordinates[train], labels[train], names)


def _anonymous(places: np.ndarray) -> Iterator[Layer]:
    shown = even_subset(np.zeros(len(places), int), MAX_GRAPHS_SHOWN)
    yield Points(
        *places[shown].T, colour="neutral", size=_dot_size(shown), opacity=0.45, keys=[_TRAINING]
    )


def _dot_size(shown: np.ndarray) -> float:
    return float(np.interp(np.log10(shown.sum()), [2, 4.3], [7, 3]))


def _training(
    model: Model, places: np.ndarray, labels: np.ndarray, names: Sequence[str]
) -> Iterator[Layer]:
    groups = np.zeros(len(labels), int) if model.task.is_regression else labels
    shown = even_subset(groups, MAX_GRAPHS_SHOWN)
    for label, name in enumerate(model.class_names):
        own = np.flatnonzero(shown & (groups == label))
        texts = [
            value_text(labels[at]) if model.task.is_regression else f"class {name}" for at in own
        ]
        yield Points(
            *places[own].T,
            colour=label,
            scale=Scale(labels[own], name) if model.task.is_regression else None,
            size=_dot_size(shown),
            opacity=0.45,
            hover=[
                f"Training {names[int(at)][:40]}, {t}" for at, t in zip(own, texts, strict=True)
            ],
            keys=[_TRAINING] if model.task.is_regression else [Key(name, label), _TRAINING],
        )


def _mixtures(model: Model, density: ClassDensity, projection: Projection) -> Iterator[Layer]:
    for label, mixture in density.mixtures.items():
        drawn = mixture_ellipses(projection, mixture)
        keys = [Key(model.class_names[label], label)]
        yield Outlines([one.outline for one in drawn], colour=label, keys=keys)


def _placed(found: Predictions, projection: Projection, with_distance: bool) -> pd.DataFrame:
    rows = found.places[found.scored]
    coordinates, distances = projection.place(found.embeddings[found.scored])
    table = found.table.iloc[rows][["prediction", "unusual"]].reset_index(drop=True)
    table.insert(0, "row", rows + 1)
    table[["x", "y"]] = coordinates
    return table.assign(distance_to_real=distances) if with_distance else table


def _new(found: Predictions, table: pd.DataFrame) -> Iterator[Layer]:
    chances, classes = found.probabilities[found.scored], found.model.class_names
    groups = 2 * found.model.called(chances) + found.unusual[found.scored]
    shown = even_subset(groups, MAX_SAMPLES_SHOWN)
    size = float(np.interp(np.log10(len(groups)), [1, 3.5], [13, 6]))
    own_columns = list(found.graphs.columns.items())[:3]
    rows, distances = table["row"].tolist(), list(table.get("distance_to_real", ()))

    is_number, cells = found.model.task.is_regression, table["prediction"].tolist()

    def hover(at: int, label: int, unusual: bool) -> str:
        said = f"{classes[label]} ({chances[at, label]:.1%})"
        lines = [f"Row {rows[at]}: predicted {cell_text(cells[at]) if is_number else said}"]
        lines += [f"{name}: {own[found.scored[at]][:40]}" for name, own in own_columns]
        lines += [f"{distances[at]:.3g} from the nearest real graph"] if distances else []
        return "\n".join([*lines, *["Unlike anything in training"] * unusual])

    for group in np.unique(groups).tolist():
        label, unusual = group // 2, bool(group % 2)
        members, mark = np.flatnonzero(shown & (groups == group)), _NEW[unusual]
        yield Points(
            *table[["x", "y"]].to_numpy()[members].T,
            colour=label,
            symbol=mark.symbol or "circle",
            size=size * (1.3 if unusual else 1),
            hover=[hover(at, label, unusual) for at in members.tolist()],
            ids=found.scored[members],
            scale=Scale(chances[members, 0], classes[0]) if is_number else None,
            keys=[mark] if is_number else [Key(classes[label], label), mark],
        )
