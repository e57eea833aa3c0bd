"""The trained parts of an ensemble, as plain arrays that predict without scikit-learn."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import torch
from scipy.spatial.distance import cdist

from gda_core.data.graphs import Graphs
from gda_core.models.head import Head
from gda_core.models.network import Dimensions, Network
from gda_core.studies.predict.descriptors import Descriptors
from gda_core.studies.predict.network import NETWORK
from gda_core.training.fitted import FittedNetwork


@dataclass(frozen=True, eq=False)
class Seen:
    """Graphs in both of the forms that members read."""

    graphs: Graphs
    described: Descriptors

    def __len__(self) -> int:
        return len(self.graphs)

    def take(self, members: np.ndarray) -> "Seen":
        return Seen(self.graphs.take(members), self.described.take(members))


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
    def of(cls, forest: Any, columns: np.ndarray, outputs: int) -> "Trees":
        """From a fitted forest of scikit-learn."""
        trees = [one.tree_ for one in forest.estimators_]
        sizes = [tree.node_count for tree in trees]
        roots = np.cumsum([0, *sizes[:-1]])
        right, features, thresholds, values = (
            np.concatenate([getattr(tree, name) for tree in trees])
            for name in ("children_right", "feature", "threshold", "value")
        )
        is_leaf = right < 0
        right = np.where(is_leaf, -np.cumsum(is_leaf, dtype=int), right + np.repeat(roots, sizes))
        leaves = np.zeros((is_leaf.sum(), outputs), np.float32)
        leaves[:, getattr(forest, "classes_", [0])] = values[is_leaf, 0]
        # Inputs are float32, so rounding a threshold down to one changes no answer.
        rounded = thresholds.astype(np.float32)
        rounded = np.where(rounded > thresholds, np.nextafter(rounded, -np.inf), rounded)
        return cls(
            columns, roots, features.astype(np.int16), rounded, right.astype(np.int32), leaves
        )

    @staticmethod
    def inputs(seen: Seen, columns: np.ndarray) -> np.ndarray:
        if not len(columns) and seen.graphs.smiles is not None:
            from gda_core.data.molecules import morgan_fingerprints

            return morgan_fingerprints(list(seen.graphs.smiles))
        counts = seen.described.counts[:, columns].toarray()
        return np.hstack([seen.described.numbers, counts], dtype=np.float32)

    def predict(self, seen: Seen) -> np.ndarray:
        inputs, trees = self.inputs(seen, self.columns), len(self.roots)
        nodes = np.tile(self.roots, len(inputs))
        going = np.flatnonzero(self.right[nodes] >= 0)
        while len(going):
            at = nodes[going]
            left = inputs[going // trees, self.features[at]] <= self.thresholds[at]
            nodes[going] = np.where(left, at + 1, self.right[at])
            going = going[self.right[nodes[going]] >= 0]
        leaves = self.leaves[-1 - self.right[nodes]].reshape(len(inputs), trees, -1)
        return np.asarray(leaves.mean(axis=1, dtype=np.float64))

    def check(self) -> None:
        """Every step must lead onwards, or a walk would never end."""
        inner = np.flatnonzero(self.right >= 0)
        onwards = (self.right[inner] > inner).all() and self.right.max() < len(self.right)
        if not onwards or self.roots.min() < 0 or -self.right.min() > len(self.leaves):
            raise ValueError("its trees are no trees")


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

    def predict(self, seen: Seen) -> np.ndarray:
        outputs = self.matrix(seen.described, self.support) @ self.coefficients + self.means
        if len(self.means) == 1:
            return np.asarray(outputs)
        chances = np.logaddexp(0, 10 * outputs)  # Positive, and still in the same order.
        return np.asarray(chances / chances.sum(axis=1, keepdims=True))


@dataclass(frozen=True, eq=False)
class Net:
    weights: Mapping[str, np.ndarray]
    head: Head
    sizes: Dimensions

    @cached_property
    def network(self) -> FittedNetwork:
        with torch.random.fork_rng([]):
            return FittedNetwork.restore(Network(NETWORK, self.sizes), self.weights)

    def predict(self, seen: Seen) -> np.ndarray:
        """NaN for a graph whose numbers overflow."""
        embeddings = self.network.embed(seen.graphs).astype(np.float64)
        finite = np.isfinite(embeddings).all(axis=1, keepdims=True)
        return np.where(finite, self.head.probabilities(np.where(finite, embeddings, 0)), np.nan)


Member = Trees | Kernel | Net
