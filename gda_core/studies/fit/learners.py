"""Training each kind of member."""

from dataclasses import replace

import numpy as np

from gda_core.methods.base import Embedded, EmbeddedData, EmbeddingMethod, NetworkMethod
from gda_core.models.network import Dimensions
from gda_core.studies.predict.members import Kernel, Net, Seen, Trees
from gda_core.studies.predict.network import NETWORK
from gda_core.training.context import Context, TrainingData

MOST_COLUMNS = 1000
RIDGES = (0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0)
_FOR_THE_RIDGE = 800


def grow_trees(seen: Seen, trees: int, run: Context) -> Trees:
    """Extremely randomised trees on the descriptors and the commonest substructures."""
    from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor

    y = seen.graphs.y
    columns, users = np.unique(seen.described.counts.indices, return_counts=True)
    most = min(MOST_COLUMNS, max((users > 2).sum(), 1))
    columns = np.sort(columns[np.argsort(-users, kind="stable")[:most]]).astype(np.int64)
    forest, labels = ExtraTreesClassifier(max_features=0.1), seen.graphs.labels
    if y.shape[1] == 1:
        forest, labels = ExtraTreesRegressor(max_features=0.2), y[:, 0]
    forest.set_params(
        n_estimators=trees,
        min_samples_leaf=1 + len(seen) // 5000,
        n_jobs=2,
        random_state=int(run.rng("trees").integers(2**31)),
    )
    inputs = np.asfortranarray(Trees.inputs(seen, columns))  # A split reads one column.
    return Trees.of(forest.fit(inputs, labels), columns, y.shape[1])


def solve_kernel(seen: Seen, most: int, run: Context) -> Kernel:
    from sklearn.kernel_ridge import KernelRidge

    seen = seen.take(run.rng("kernel").permutation(len(seen))[:most])
    matrix, y = Kernel.matrix(seen.described, seen.described), seen.graphs.y.astype(np.float64)
    means, few = y.mean(axis=0), slice(_FOR_THE_RIDGE)
    ridge = RIDGES[left_out_errors(matrix[few, few], (y - means)[few]).argmin()]
    fitted = KernelRidge(alpha=ridge, kernel="precomputed").fit(matrix, y - means)
    return Kernel(seen.described, fitted.dual_coef_, means)


def left_out_errors(matrix: np.ndarray, y: np.ndarray) -> np.ndarray:
    """For each of `RIDGES`, the mean squared error of leaving one graph out, in closed form."""
    values, vectors = np.linalg.eigh(matrix)
    errors = []
    for ridge in RIDGES:
        scaled = vectors / (values + ridge)
        each = scaled @ (vectors.T @ y) / (scaled * vectors).sum(axis=1, keepdims=True)
        errors.append(np.square(each).mean())
    return np.array(errors)


def train_net(seen: Seen, method: NetworkMethod, run: Context) -> Net:
    watched = seen.graphs.take(run.rng("watched").permutation(len(seen))[:32])
    fitted = method.fit(NETWORK, TrainingData(seen.graphs, watched), run)
    return Net(fitted.weights, fitted.head, Dimensions.of(seen.graphs))


def with_heads(net: Net, seen: Seen, methods: list[EmbeddingMethod], run: Context) -> list[Net]:
    train = Embedded.of(net.network.embed(seen.graphs), seen.graphs)
    data = EmbeddedData(train, train, seen.graphs.task)
    return [replace(net, head=method.refit(net.head, data, run).head) for method in methods]
