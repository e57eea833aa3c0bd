"""The trained parts of a model, as plain arrays that predict without scikit-learn."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from scipy.spatial.distance import cdist

from gda_core.data.graphs import label_type
from gda_core.data.recipe import FeatureRecipe
from gda_core.data.task import Task
from gda_core.methods.base import NetworkMethod
from gda_core.methods.controls.forest import FittedForest
from gda_core.models.head import Head
from gda_core.models.network import Architecture, Dimensions
from gda_core.runs.result import RunResult
from gda_core.studies.predict.descriptors import COLUMNS, Descriptors
from gda_core.studies.predict.features import ModelInputs, encode_finite
from gda_core.training.fitted import FittedNetwork

MOST_TREES, MOST_COLUMNS, MOST_SUPPORT = 5000, 1000, 5000
MORGAN_BITS = 2048


@dataclass(frozen=True, eq=False)
class Trees:
    """All trees' nodes in one list, each tree depth first, so a left child follows its parent."""

    columns: np.ndarray
    """The substructures that it counts. With none, it reads a molecule's Morgan bits."""
    roots: np.ndarray
    features: np.ndarray
    thresholds: np.ndarray
    right: np.ndarray
    """Each node's right child or, for a leaf, −1 minus its row of `leaves`."""
    leaves: np.ndarray

    @classmethod
    def of(cls, fitted: FittedForest, columns: np.ndarray, task: Task) -> "Trees":
        forest = fitted.forest
        trees = [one.tree_ for one in forest.estimators_]
        sizes = [tree.node_count for tree in trees]
        roots = np.cumsum([0, *sizes[:-1]])
        right, features, thresholds, values = (
            np.concatenate([getattr(tree, name) for tree in trees])
            for name in ("children_right", "feature", "threshold", "value")
        )
        is_leaf = right < 0
        right = np.where(is_leaf, -np.cumsum(is_leaf, dtype=int), right + np.repeat(roots, sizes))
        leaves = np.zeros((is_leaf.sum(), task.outputs), label_type(task))
        leaves[:, getattr(forest, "classes_", [0])] = values[is_leaf, 0] + fitted.offset
        # Inputs are float32, so rounding a threshold down to one changes no answer.
        rounded = thresholds.astype(np.float32)
        rounded = np.where(rounded > thresholds, np.nextafter(rounded, -np.inf), rounded)
        return cls(
            columns, roots, features.astype(np.int32), rounded, right.astype(np.int32), leaves
        )

    def predict(self, given: ModelInputs, task: Task) -> np.ndarray:
        inputs, trees = self._inputs(given), len(self.roots)
        nodes = np.tile(self.roots, len(inputs))
        going = np.flatnonzero(self.right[nodes] >= 0)
        while len(going):
            at = nodes[going]
            left = inputs[going // trees, self.features[at]] <= self.thresholds[at]
            nodes[going] = np.where(left, at + 1, self.right[at])
            going = going[self.right[nodes[going]] >= 0]
        leaves = self.leaves[-1 - self.right[nodes]].reshape(len(inputs), trees, -1)
        means = np.asarray(leaves.mean(axis=1, dtype=np.float64))
        return task.link(means) if task.is_regression else means

    def _inputs(self, given: ModelInputs) -> np.ndarray:
        if len(self.columns) or given.graphs.smiles is None:
            return given.descriptors.table(self.columns)
        from gda_core.data.molecules import morgan_fingerprints

        return morgan_fingerprints(given.graphs.smiles, bits=MORGAN_BITS)

    def check(self, descriptors: int, task: Task, molecules: bool) -> None:
        """For a file's trees. Every step must lead onwards, or a walk would never end."""
        width = (
            MORGAN_BITS if molecules and not self.columns.size else descriptors + self.columns.size
        )
        nodes = len(self.right)
        whole = (self.columns, self.roots, self.features, self.right)
        if not (
            all(array.dtype.kind == "i" and array.ndim == 1 for array in whole)
            and self.features.shape == self.thresholds.shape == (nodes,)
            and self.leaves.shape[1:] == (task.outputs,)
            and np.isfinite(self.leaves).all()
            and 0 < len(self.roots) <= MOST_TREES
            and len(self.columns) <= MOST_COLUMNS
            and _within(self.columns, 0, COLUMNS)
            and _within(self.roots, 0, nodes)
            and _within(self.right, -len(self.leaves), nodes)
            and (self.right[inner := np.flatnonzero(self.right >= 0)] > inner).all()
            # Release 0.1 wrote a large number as a negative one, which counts from the end.
            and _within(self.features[inner], -width, width)
        ):
            raise ValueError("its trees are no trees")


def _within(values: np.ndarray, low: int, high: int) -> bool:
    return bool(((low <= values) & (values < high)).all())


@dataclass(frozen=True, eq=False)
class Kernel:
    """Kernel ridge regression over some of the training graphs."""

    support: Descriptors
    coefficients: np.ndarray
    means: np.ndarray

    @staticmethod
    def matrix(new: Descriptors, support: Descriptors) -> np.ndarray:
        """Tanimoto's kernel on the counts, and a Gaussian and a linear one on the descriptors."""
        ours, theirs = support.standardised(new), support.standardised(support)
        width = max(int(theirs.any(axis=0).sum()), 1)
        gaussian = np.exp(-cdist(ours, theirs, "sqeuclidean") / (2 * width))
        return np.asarray(new.similarity(support) + gaussian + 0.5 * ours @ theirs.T / width)

    def predict(self, given: ModelInputs, task: Task) -> np.ndarray:
        outputs = self.matrix(given.descriptors, self.support) @ self.coefficients + self.means
        if task.is_regression:
            return task.link(outputs)
        chances = np.logaddexp(0, 10 * outputs)  # Positive, and still in the same order.
        return np.asarray(chances / chances.sum(axis=1, keepdims=True))

    def check(self, descriptors: int, task: Task, molecules: bool) -> None:
        """For a file's kernel model."""
        count = len(self.support)
        shapes = self.support.numbers.shape, self.coefficients.shape, self.means.shape
        if not (
            0 < count <= MOST_SUPPORT
            and shapes == ((count, descriptors), (count, task.outputs), (task.outputs,))
            and np.isfinite(self.coefficients.sum() + self.means.sum())
        ):
            raise ValueError("its kernel model does not fit its descriptors")


@dataclass(frozen=True, eq=False)
class NetworkMember:
    recipe: FeatureRecipe
    """Learnt from its own training graphs."""
    architecture: Architecture
    method: NetworkMethod
    weights: Mapping[str, np.ndarray]
    head: Head
    """The final head, which replaces the one among `weights`."""

    @classmethod
    def of(cls, run: RunResult) -> "NetworkMember":
        weights, method = run.trained.weights, run.spec.method
        assert isinstance(method, NetworkMethod)  # Only these leave an encoder.
        return cls(run.recipe, run.spec.architecture, method, weights, run.head)

    @cached_property
    def fitted(self) -> FittedNetwork:
        sizes = Dimensions(self.recipe.width, self.recipe.bond_width, self.head.task)
        with torch.random.fork_rng([]):
            return FittedNetwork.restore(self.method.build(self.architecture, sizes), self.weights)

    @property
    def width(self) -> int:
        return self.fitted.network.head.in_features

    def embed(self, given: ModelInputs) -> np.ndarray:
        """(graphs, width), with NaN for a graph whose numbers overflow."""
        if self not in given.embeddings:
            encoded, overflowed = encode_finite(self.recipe, given.graphs)
            embeddings = self.fitted.embed(encoded).astype(np.float64)
            embeddings[overflowed | ~np.isfinite(embeddings).all(axis=1)] = np.nan
            given.embeddings[self] = embeddings
        return given.embeddings[self]

    def predict(self, given: ModelInputs, task: Task) -> np.ndarray:
        embeddings = self.embed(given)
        outputs = self.head.probabilities(np.nan_to_num(embeddings))
        return np.where(np.isnan(embeddings[:, :1]), np.nan, outputs)


Member = Trees | Kernel | NetworkMember
