"""Training the members that read descriptors."""

import numpy as np

from gda_core.data.task import Task, imputed
from gda_core.methods.controls.forest import FittedForest, tree_targets
from gda_core.studies.predict.descriptors import Descriptors
from gda_core.studies.predict.members import MOST_COLUMNS, Kernel, Trees

RIDGES = (0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0)
_FOR_THE_RIDGE = 800


def grow_trees(
    described: Descriptors, y: np.ndarray, task: Task, trees: int, rng: np.random.Generator
) -> Trees:
    """Extremely randomised trees on the descriptors and the commonest substructures."""
    from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor

    columns, users = np.unique(described.counts.indices, return_counts=True)
    most = min(MOST_COLUMNS, max((users > 2).sum(), 1))
    columns = np.sort(columns[np.argsort(-users, kind="stable")[:most]]).astype(np.int64)
    forest, offset = ExtraTreesClassifier(max_features=0.1), 0.0
    if task.is_regression:
        forest, (y, offset) = ExtraTreesRegressor(max_features=0.2), tree_targets(y)
    forest.set_params(
        n_estimators=trees,
        min_samples_leaf=1 + len(y) // 5000,
        n_jobs=2,
        random_state=int(rng.integers(2**31)),
    )
    inputs = np.asfortranarray(described.table(columns))  # A split reads one column.
    return Trees.of(FittedForest(forest.fit(inputs, y), offset), columns, task)


def solve_kernel(
    described: Descriptors, y: np.ndarray, task: Task, most: int, rng: np.random.Generator
) -> Kernel:
    from sklearn.kernel_ridge import KernelRidge

    chosen = rng.permutation(len(y))[:most]
    targets = (imputed(y)[:, None] if task.is_regression else task.encode_targets(y))[chosen]
    support, means, few = described.take(chosen), targets.mean(axis=0), slice(_FOR_THE_RIDGE)
    matrix = Kernel.matrix(support, support)
    ridge = RIDGES[left_out_errors(matrix[few, few], (targets - means)[few]).argmin()]
    fitted = KernelRidge(alpha=ridge, kernel="precomputed").fit(matrix, targets - means)
    return Kernel(support, fitted.dual_coef_, means)


def left_out_errors(matrix: np.ndarray, y: np.ndarray) -> np.ndarray:
    """For each of `RIDGES`, the mean squared error of leaving one graph out, in closed form."""
    values, vectors = np.linalg.eigh(matrix)
    errors = []
    for ridge in RIDGES:
        scaled = vectors / (values + ridge)
        each = scaled @ (vectors.T @ y) / (scaled * vectors).sum(axis=1, keepdims=True)
        errors.append(np.square(each).mean())
    return np.array(errors)
