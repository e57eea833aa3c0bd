"""What every kind of model is: its labels, how it reads graphs, and its answers."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Self

import numpy as np

from gda_core.data.class_names import class_names
from gda_core.data.graphs import Graphs
from gda_core.data.graphset import GraphSet
from gda_core.data.recipe import FeatureRecipe
from gda_core.data.task import Regression, Task
from gda_core.errors import BadSetting
from gda_core.progress import Progress
from gda_core.settings import Setting

COLUMN_OPTIONS = (
    "smiles_column",
    "graph_column",
    "source_column",
    "target_column",
    "weight_column",
    "negative",
    "cut",
)
"""The reading options that may suit another file too."""
RARE = 0.2
"""The smaller of two classes is rare below this share of the labels."""
LEVEL = 0.9
"""That of a number's intervals."""


@dataclass(frozen=True, eq=False)
class Answers:
    """One row for each graph. A graph whose numbers overflow has NaN in its embedding."""

    outputs: np.ndarray
    """(graphs, classes) probabilities, or (graphs, 1) numbers."""
    embeddings: np.ndarray
    unusual: np.ndarray
    reach: np.ndarray
    """For a number: half the width of its interval."""
    nearest: np.ndarray | None = None
    """(graphs, 3): the most similar training graphs, for a model that keeps them."""
    similarities: np.ndarray | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Model(ABC):
    title: str
    run: str
    """The id of the run, or of the search, that it came from."""
    task: Task
    molecules: bool
    """Whether it was trained on molecules."""
    reading: Mapping[str, str]
    """Those of `COLUMN_OPTIONS` that its training file was read with."""
    recipe: FeatureRecipe
    _: KW_ONLY
    weighted: bool | None = None
    """Whether its training graphs had edge weights; None if that is not known."""
    cautions: tuple[str, ...] = ()
    """What held-out graphs showed to be wrong with it."""
    source: str = ""
    """The name of its training data, if that is built in."""
    shares: tuple[float, ...] = ()
    """Each class's share of the training labels, if that is known."""
    call_at: float = 0.5
    """The smaller of two classes is predicted above this probability."""

    @abstractmethod
    def answer(self, graphs: Graphs, progress: Progress) -> Answers: ...

    def __repr__(self) -> str:
        return f"<Model of run {self.run}: {self.title}>"

    @property
    def classes(self) -> tuple[str, ...]:
        return self.task.classes

    @property
    def class_names(self) -> tuple[str, ...]:
        return class_names(self.classes, {"source": self.source})

    @property
    def is_number(self) -> bool:
        return self.task.is_regression

    @property
    def smaller(self) -> int:
        """The smaller of two classes or, if that is not known, the second."""
        return int(bool(not self.shares or self.shares[1] <= self.shares[0]))

    @property
    def has_rare_class(self) -> bool:
        return len(self.shares) == 2 and min(self.shares) < RARE

    def calling_at(self, probability: float | None) -> Self:
        if probability is None:
            return self
        if len(self.classes) != 2:
            raise BadSetting("Only a model of two classes has a threshold to move.")
        checked = Setting(0.5, "", name="call_at", low=0.0, high=1.0).check(probability)
        return replace(self, call_at=checked)

    def called(self, probabilities: np.ndarray) -> np.ndarray:
        """The predicted classes."""
        if len(self.classes) != 2 or self.call_at == 0.5:
            return np.asarray(probabilities.argmax(axis=1))
        small = self.smaller
        return np.where(probabilities[:, small] > self.call_at, small, 1 - small)

    def in_own_unit(self, values: np.ndarray) -> np.ndarray:
        """Numbers as the user's file had them, if the model learnt their logarithms."""
        return self.task.to_user_scale(values) if isinstance(self.task, Regression) else values


def facts_of(graphs: GraphSet, train: np.ndarray) -> dict[str, Any]:
    """The fields of a model that follow from its data."""
    shares = np.bincount(graphs.labels[train], minlength=len(graphs.classes)) / len(train)
    return {
        "task": graphs.task,
        "molecules": graphs.smiles is not None,
        "reading": {name: v for name, v in graphs.origin.items() if name in COLUMN_OPTIONS},
        "weighted": graphs.topology.weights is not None,
        "source": graphs.name if graphs.class_names != graphs.classes else "",
        "shares": tuple(shares.tolist()),
    }


def conformal(scores: np.ndarray) -> float:
    """What a fresh score stays under with a chance of `LEVEL`, if there are nine or more."""
    rank = int(np.ceil((len(scores) + 1) * LEVEL))
    return float(np.sort(scores)[min(rank, len(scores)) - 1])
