"""A random forest on Morgan fingerprints: what a chemist would use without a graph network."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from gda_core.data import TASKS
from gda_core.data.graphs import Graphs
from gda_core.data.task import imputed
from gda_core.errors import BadSetting
from gda_core.methods.base import GraphMethod
from gda_core.models.network import Architecture
from gda_core.progress import Step
from gda_core.settings import setting
from gda_core.training.context import Context, TrainingData
from gda_core.training.loop import History

TREES_PER_STEP = 25


def _molecules(graphs: Graphs) -> list[str]:
    if graphs.smiles is None:
        raise BadSetting(
            "The forest works on fingerprints, so it needs molecules with their atoms and bonds "
            "intact. Leave it out for other data, and under edge or feature corruption."
        )
    return list(graphs.smiles)


def _fingerprints(graphs: Graphs) -> np.ndarray:
    from gda_core.data.molecules import morgan_fingerprints

    return morgan_fingerprints(_molecules(graphs))


def tree_targets(y: np.ndarray) -> tuple[np.ndarray, float]:
    """A number's values for scikit-learn's trees, and the offset that was taken off them.

    A tree's variance is a difference of squares, in which a large offset would cancel all digits.
    """
    values = imputed(y)
    offset = float(values.mean()) if abs(values.mean()) > 1000 * values.std() else 0.0
    return values - offset, offset


@dataclass(frozen=True)
class FittedForest:
    forest: Any
    offset: float = 0.0
    """What was taken off a number's targets."""
    history: History = field(default_factory=History)

    def predict(self, graphs: Graphs) -> np.ndarray:
        if graphs.task.is_regression:
            outputs = self.forest.predict(_fingerprints(graphs)) + self.offset
            return graphs.task.link(outputs[:, None])
        probabilities = np.zeros(graphs.y.shape)
        probabilities[:, self.forest.classes_] = self.forest.predict_proba(_fingerprints(graphs))
        return probabilities


@dataclass(frozen=True)
class Forest(GraphMethod):
    name = "forest"
    title = "Random forest"
    summary = (
        "Each molecule becomes a Morgan fingerprint, and a random forest classifies those. "
        "It uses no graph network, so the backbone's settings do not matter to it. "
        "It can predict new molecules, and has no embeddings to put on a map."
    )
    control, tasks = True, TASKS

    trees: int = setting(
        500, low=1, high=5000, cap=1000, search=(100, 500), help="Number of trees."
    )
    leaf: int = setting(1, low=1, high=100, search=(1, 2, 5), help="Fewest molecules in a leaf.")

    def check(self, architecture: Architecture, data: TrainingData) -> None:
        _molecules(data.train)

    def fit(self, architecture: Architecture, data: TrainingData, run: Context) -> FittedForest:
        from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

        seed = int(run.rng("forest").integers(2**31))
        forest, labels, offset = RandomForestClassifier(), data.train.labels, 0.0
        if data.train.task.is_regression:
            forest = RandomForestRegressor(max_features=0.3)
            labels, offset = tree_targets(data.train.y)
        forest.set_params(min_samples_leaf=self.leaf, random_state=seed, warm_start=True)
        fingerprints = _fingerprints(data.train).astype(np.float32)
        for trees in [*range(TREES_PER_STEP, self.trees, TREES_PER_STEP), self.trees]:
            forest.set_params(n_estimators=trees).fit(fingerprints, labels)
            run.progress(Step("Growing trees", trees, self.trees))
        return FittedForest(forest, offset)
