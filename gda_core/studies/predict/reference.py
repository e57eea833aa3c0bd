"""How familiar a new graph is to a model. It is unusual if 98% of held-out graphs were more so.

A model with descriptors measures the similarity to the nearest training graph. A lone network
keeps no training graph, and measures the density of its embeddings instead.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from gda_core.data.graph_names import graph_names
from gda_core.data.graphset import GraphSet
from gda_core.data.task import values_and_bounds
from gda_core.methods.base import Embedded
from gda_core.methods.embedding.mixture import Mixture
from gda_core.studies.predict.describer import Describer
from gda_core.studies.predict.descriptors import Descriptors

NEIGHBOURS = 3
_FOLDS = 5
_ENOUGH_SCORES = 1_000

Mixtures = Mapping[int, Mixture]


@dataclass(frozen=True, eq=False)
class TrainingIndex:
    """The training graphs' descriptors and, unless they were left out, their names and labels."""

    describer: Describer
    described: Descriptors
    names: Sequence[str] | None = None
    labels: np.ndarray | None = None
    """The classes' positions, or the numbers."""

    @classmethod
    def of(
        cls, graphs: GraphSet, train: np.ndarray, describer: Describer, described: Descriptors
    ) -> "TrainingIndex":
        """A molecule without a name of its own goes by its SMILES."""
        names, y = graph_names(graphs), graphs.y[train]
        called = [
            graphs.smiles[at] if graphs.smiles and names[at] == f"Graph {at}" else names[at]
            for at in train
        ]
        labels = values_and_bounds(y)[0] if graphs.task.is_regression else y
        return cls(describer, described, called, labels)

    def anonymous(self) -> "TrainingIndex":
        return replace(self, names=None, labels=None)


@dataclass(frozen=True, eq=False)
class ClassDensity:
    """A Gaussian mixture for each class of a network's training embeddings."""

    mixtures: Mixtures

    def log_density(self, embeddings: np.ndarray) -> np.ndarray:
        """(graphs,): under the class that suits each best, however small that class is."""
        points = np.asarray(embeddings, dtype=np.float64)
        return np.asarray(np.max([one.log_density(points) for one in self.mixtures.values()], 0))


def held_out_densities(train: Embedded, fit: Callable[[Embedded], Mixtures]) -> np.ndarray:
    """Log densities of training points, each under mixtures that were fitted without it.

    A mixture finds its own points far likelier than fresh ones, so a threshold taken from those
    would flag ordinary graphs.
    """
    folds = np.random.default_rng(0).permutation(len(train)) % _FOLDS
    scores: list[float] = []
    for fold in np.unique(folds):
        others = ClassDensity(fit(train.take(folds != fold)))
        scores += others.log_density(train.points[folds == fold]).tolist()
        if len(scores) >= _ENOUGH_SCORES:
            break
    return np.array(scores)


Reference = TrainingIndex | ClassDensity
