"""Whether a bundle's data, run and maps are well formed and belong together."""

import math
import re
from collections.abc import Iterable
from datetime import datetime

import numpy as np

from gda_core.data.graphset import GraphSet
from gda_core.data.readers.limits import MAX_CLASSES, MAX_GRAPHS
from gda_core.data.recipe import MAX_DEGREE, MAX_TAG_VALUES
from gda_core.errors import TrainingFailed
from gda_core.methods.base import NetworkMethod
from gda_core.models.network import weights_suffice
from gda_core.runs.result import RunResult
from gda_core.studies.map.projection import Projection

MAX_LONE_NODES = 10_000_000
"""A node without edges or features costs a file nothing, and still takes memory."""
LONGEST_NAME = 300


def check_graphs(graphs: GraphSet) -> None:
    shape, count = graphs.topology, len(graphs)
    _need(0 < count <= MAX_GRAPHS and len(graphs.name) <= LONGEST_NAME, "its data's name or size")
    _texts([graphs.name, *graphs.classes, *graphs.notices], "its data's names")
    fewest, most = (1, 1) if graphs.task.is_regression else (2, MAX_CLASSES)
    _need(fewest <= len(set(graphs.classes)) == len(graphs.classes) <= most, "its classes")
    _check_targets(graphs, count)
    _need(graphs.group_column in ("", *graphs.columns), "its groups")
    _indices(graphs.labels, (count,), len(graphs.classes), "its labels")
    most = shape.edges.size + MAX_LONE_NODES
    _indices(shape.node_counts, (count,), most, "its node counts")
    _need(shape.node_counts.min() > 0 and shape.n_nodes <= most, "its node counts")
    nodes, edges = shape.n_nodes, len(shape.edges)
    _indices(shape.edges, (edges, 2), nodes, "its edges")
    (low, high), (owner, other) = shape.edges.T, shape.graph_of_node[shape.edges].T
    _need(((low < high) & (owner == other)).all() and (np.diff(owner) >= 0).all(), "its edges")
    if shape.weights is not None:
        _numbers(shape.weights, (edges,), "its edge weights")
    for values in graphs.node_values.values():
        _numbers(values, (nodes,), "its node features")
    for values in graphs.edge_values.values():
        _numbers(values, (edges,), "its edge features")
    for group, items in ((graphs.node_tags, nodes), (graphs.edge_tags, edges)):
        for tags in group.values():
            _texts(tags.values, "its tags")
            _indices(tags.codes, (items,), len(tags.values), "its tags")
    for cells in [*graphs.columns.values(), *([] if graphs.smiles is None else [graphs.smiles])]:
        _need(len(cells) == count, "its columns")
        _texts(cells, "its columns")
    for numbers in (graphs.environments, graphs.rows):
        if numbers is not None:
            _indices(numbers, (count,), 2**31, "its rows or environments")
    for row in graphs.skipped:
        _need(isinstance(row.row, int), "its skipped rows")
        _texts([row.reason, *row.cells.values()], "its skipped rows")


def check_run(run: RunResult, graphs: GraphSet) -> None:
    count, classes = len(graphs), len(graphs.classes)
    _need(run.task == graphs.task, "the run's classes")
    _check_targets(run, count)
    _indices(run.labels, (count,), classes, "the run's labels")
    _numbers(run.probabilities, (count, classes), "the run's probabilities")
    for members in run.split.parts.values():
        _indices(members, (max(len(members), 1),), count, "the run's split")
    chosen = np.concatenate([run.split.train, run.split.validation, run.split.test])
    _need(len(np.unique(chosen)) == len(chosen), "the run's split")
    _texts([run.hardware, *run.notices, *run.versions.values()], "the run's notes")
    _need(run.metric in run.task.metrics, "its record")
    _need(re.fullmatch(r"cpu|cuda(:\d+)?", run.spec.device), "its record")
    created = datetime.fromisoformat(run.created)
    _need(1970 < created.year < 2200 and run.created[:19] == created.isoformat()[:19], "its date")
    _need({"load", "train", "augment"} <= run.seconds.keys(), "the run's times")
    _need(all(map(math.isfinite, run.seconds.values())), "the run's times")
    _need(isinstance(run.history.best_epoch, int), "its history")
    for curve in run.history.curves.values():
        _need(isinstance(curve, list) and all(map(math.isfinite, curve)), "its history")
    trains = isinstance(run.spec.method, NetworkMethod)
    has = (run.encoder is not None, run.refit is not None)
    _need(has == (trains, run.spec.refit is not None), "the run's method")
    if trains:
        _check_network(run, graphs)


def _check_targets(owner: GraphSet | RunResult, count: int) -> None:
    _need((owner.targets is not None) == owner.task.is_regression, "its labels")
    _need(owner.bounds is not None or not owner.task.censored, "its bounds")
    for values in (owner.targets, owner.bounds):
        if values is not None:
            _numbers(values.astype(np.float64), (count,), "its labels")


def check_map(projection: Projection, run: RunResult) -> None:
    count, width = run.embeddings.shape
    _need(np.array_equal(projection.embeddings, run.embeddings), "a map's embeddings")
    _numbers(projection.coordinates, (count, 2), "a map's coordinates")
    _indices(projection.originals, (count,), count, "a map's copies")
    _texts(projection.axis_labels, "a map's axes")
    if projection.basis is not None:
        _numbers(projection.basis, (width, 2), "a map's axes")


def _check_network(run: RunResult, graphs: GraphSet) -> None:
    """The sizes come first, so that a small file cannot ask for a huge network."""
    recipe, weights, classes = run.recipe, run.trained.weights, len(run.classes)
    for known, given in (
        (recipe.node_tags, graphs.node_tags),
        (recipe.edge_tags, graphs.edge_tags),
    ):
        for name, values in known.items():
            _need(len(values) <= MAX_TAG_VALUES and {*values} <= {*given[name].values}, "its tags")
    for name, (mean, scale) in recipe.node_values.items():
        _need(name in graphs.node_values and math.isfinite(mean / scale), "its features")
    _need(isinstance(recipe.degrees, int) and 0 <= recipe.degrees <= MAX_DEGREE + 1, "its features")
    _need(weights_suffice(recipe, run.spec.architecture, weights), "its weights")
    shapes = {name: one.shape for name, one in weights.items()}
    for state in (weights, *run.trained.snapshots.values()):
        _need({name: one.shape for name, one in state.items()} == shapes, "its snapshots")
        _need(all(np.isfinite(one).all() for one in state.values()), "its weights")
    try:
        width = run.network().network.head.in_features
    except TrainingFailed:  # Its plug-in is not here, and its map and scores need none.
        width = run.trained.head.weight.shape[-1]
    except RuntimeError as error:
        raise ValueError("its weights do not fit its network") from error
    _numbers(run.embeddings, (len(graphs), width), "its embeddings")
    _numbers(run.head.weight, (classes, width), "its head")
    _numbers(run.head.bias, (classes,), "its head")
    samples = run.samples
    _numbers(samples.points, (len(samples), width), "its samples")
    _indices(samples.labels, (len(samples),), classes, "its samples")
    if run.task.is_regression:
        _numbers(samples.y, (len(samples),), "its samples")
    most = max(map(len, run.mixtures.values()), default=0)
    _indices(samples.components + 1, (len(samples),), most + 1, "its samples")
    for mixture in run.mixtures.values():
        _numbers(mixture.weights, (len(mixture),), "its mixtures")
        _numbers(mixture.covariances, (len(mixture), width, width), "its mixtures")
        _numbers(mixture.means, (len(mixture), width), "its mixtures")
        _need(mixture.weights.min() >= 0 < mixture.weights.sum(), "its mixtures")
        np.linalg.cholesky(mixture.covariances)


def _need(holds: object, what: str) -> None:
    if not holds:
        raise ValueError(f"{what} cannot be right")


def _numbers(array: np.ndarray, shape: tuple[int, ...], what: str) -> None:
    _need(array.dtype in (np.float32, np.float64) and array.shape == shape, what)
    _need(np.isfinite(array).all(), what)


def _indices(array: np.ndarray, shape: tuple[int, ...], limit: int, what: str) -> None:
    _need(array.dtype in (np.int32, np.int64) and array.shape == shape, what)
    _need(((array >= 0) & (array < limit)).all(), what)


def _texts(values: Iterable[object], what: str) -> None:
    """JSON can spell half a character, which no page or terminal can show."""
    for value in values:
        _need(isinstance(value, str) and value.encode(errors="ignore").decode() == value, what)
