"""A finished run in memory. Pages, figures and tables are all drawn from this one shape."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import cached_property

import numpy as np
import pandas as pd
import torch

from gda_core.data.class_names import class_names
from gda_core.data.recipe import FeatureRecipe
from gda_core.data.splits import Split
from gda_core.data.task import Task, values_and_bounds, with_bounds
from gda_core.errors import BadSetting
from gda_core.files import digest
from gda_core.methods.base import Embedded, EmbeddedData, NetworkMethod, Refit, Samples
from gda_core.methods.embedding.mixture import Mixture
from gda_core.models.backbones import VECTORS
from gda_core.models.head import Head
from gda_core.models.network import Dimensions
from gda_core.notebook import summary_html
from gda_core.runs.spec import RunSpec
from gda_core.text import duration, settings_text, value_text
from gda_core.training.fitted import FittedNetwork, Snapshots, head_of
from gda_core.training.loop import History
from gda_core.training.scores import (
    METRICS,
    ClassScores,
    Scores,
    metric_name,
    score_text,
    scores_of,
    signed,
    trivial_scores,
)


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


@dataclass(frozen=True, eq=False)
class Encoder:
    """A trained network's weights, and its embedding of every graph of the data set."""

    weights: Mapping[str, np.ndarray]
    embeddings: np.ndarray
    """(graphs, width) float32."""
    task: Task
    snapshots: Snapshots = field(default_factory=dict)
    """Earlier weights, for a network whose masks can be followed over the epochs."""

    @property
    def head(self) -> Head:
        """The head as training left it, before any refit."""
        return head_of(self.weights, self.task)

    @cached_property
    def key(self) -> str:
        return digest(self.embeddings)


@dataclass(frozen=True, eq=False, repr=False)
class RunResult:
    id: str
    spec: RunSpec
    task: Task
    recipe: FeatureRecipe
    split: Split
    labels: np.ndarray
    """(graphs,): the labels as the run saw them, so with any label noise."""
    probabilities: np.ndarray
    """(graphs, classes), from the final head. For a number, (graphs, 1) predictions."""
    history: History
    metric: str
    """The score that `validation` and `test` report."""
    seconds: Mapping[str, float]
    """`load`, `train` (packing included) and `augment`, as first measured by `Context.clock`."""
    hardware: str
    encoder: Encoder | None = None
    """None for a method that leaves scores only."""
    refit: Refit | None = None
    created: str = field(default_factory=now)
    versions: Mapping[str, str] = field(default_factory=dict)
    cached: bool = False
    """Whether it was read from the store."""
    targets: np.ndarray | None = None
    """(graphs,): the values of a number as the run saw them. Its `labels` are all 0."""
    bounds: np.ndarray | None = None
    """(graphs,): the bounds of `targets`, if any is censored."""

    def __repr__(self) -> str:
        score = self.task.score_text(self.validation, self.metric)
        return f"<Run {self.id}: {self.spec.title}, validation {self.metric} {score}>"

    def _repr_html_(self) -> str:
        """Without the test score, which must not steer the next cell."""
        score = {
            f"Validation {METRICS[self.metric]}": self.task.score_text(self.validation, self.metric)
        }
        facts = {"Run": self.id, "Settings": settings_text(self.spec.changed())} | score
        facts["Trained in"] = f"{duration(self.seconds['train'])} on {self.hardware}"
        advice = "One run cannot show a gain. gda.compare gives the control and the interval."
        return summary_html(self.spec.title, pd.DataFrame([facts]), [*self.notices, advice])

    @property
    def classes(self) -> tuple[str, ...]:
        return self.task.classes

    @cached_property
    def y(self) -> np.ndarray:
        """What the run was fitted to and is scored on, for every graph."""
        return self.labels if self.targets is None else with_bounds(self.targets, self.bounds)

    @property
    def validation(self) -> float | None:
        return self.scores("validation").value(self.metric)

    @property
    def test(self) -> float | None:
        return self.scores("test").value(self.metric)

    @property
    def notices(self) -> tuple[str, ...]:
        of_refit = self.refit.notices if self.refit else ()
        return self.split.notices + of_refit + self.weaknesses("validation")

    def scores(self, part: str) -> Scores:
        members, train_y = self.split.parts[part], self.y[self.split.train]
        return scores_of(self.task, self.probabilities[members], self.y[members], train_y)

    def class_scores(self, part: str) -> ClassScores:
        """`scores`, for a caller that works on classes only."""
        scores = self.scores(part)
        assert isinstance(scores, ClassScores)
        return scores

    def trivial(self, part: str) -> Scores:
        """The scores of always naming the training part's largest class, or its mean."""
        return trivial_scores(self.task, self.y[self.split.parts[part]], self.y[self.split.train])

    def label_texts(self, of: Embedded) -> list[str]:
        """The labels of some graphs or samples, for a reader."""
        if self.task.is_regression:
            return list(map(value_text, self.label_cells(of)))
        return [self.class_names[label] for label in of.labels]

    def prediction_texts(self, probabilities: np.ndarray) -> list[str]:
        if self.task.is_regression:
            return list(map(value_text, probabilities[:, 0]))
        return [self.class_names[label] for label in probabilities.argmax(axis=1)]

    def label_cells(self, of: Embedded) -> np.ndarray:
        """The same for a table: the data's own labels, or the numbers."""
        if self.task.is_regression:
            return values_and_bounds(of.y)[0]
        return np.array(self.classes, object)[of.labels]

    def prediction_cells(self, probabilities: np.ndarray) -> np.ndarray:
        if self.task.is_regression:
            return probabilities[:, 0]
        return np.array(self.classes, object)[probabilities.argmax(axis=1)]

    def weaknesses(self, part: str) -> tuple[str, ...]:
        """A warning, if this part's score is no better than a trivial model's."""
        metric, task = self.metric, self.task
        score, trivial = self.scores(part).value(metric), self.trivial(part).value(metric)
        if score is None or trivial is None or signed(score - trivial, metric) > 0:
            return ()
        guess = "predicting the mean" if task.is_regression else "naming the largest class"
        return (
            f"The {part} {metric_name(metric)} ({task.score_text(score, metric)}) is no better "
            f"than always {guess} ({score_text(trivial, metric)}).",
        )

    @property
    def trained(self) -> Encoder:
        """The encoder, for work that cannot do without one."""
        if self.encoder is None:
            raise BadSetting(
                f"Run {self.id} ({self.spec.method_title}) has scores only, and no embeddings or "
                "weights. Choose a run of a graph network."
            )
        return self.encoder

    @property
    def class_names(self) -> tuple[str, ...]:
        """`classes` for a reader, such as "mutagenic" for MUTAG's 1."""
        return class_names(self.classes, self.spec.data.origin)

    @property
    def embeddings(self) -> np.ndarray:
        return self.trained.embeddings

    @property
    def head(self) -> Head:
        """The head that predicts."""
        return self.refit.head if self.refit else self.trained.head

    @property
    def samples(self) -> Samples:
        drawn = self.refit.samples if self.refit else Samples.none(self.embeddings.shape[1])
        lacks_targets = self.task.is_regression and not len(drawn)
        return replace(drawn, targets=np.empty(0)) if lacks_targets else drawn

    @property
    def mixtures(self) -> Mapping[int, Mixture]:
        return self.refit.mixtures if self.refit else {}

    @property
    def real(self) -> Embedded:
        """All of the data set's graphs."""
        return Embedded(self.embeddings, self.labels, targets=self.targets, bounds=self.bounds)

    def embedded(self, part: str | np.ndarray) -> Embedded:
        """A part by its name, or the graphs with these numbers."""
        own = self.real.take(self.split.parts[part] if isinstance(part, str) else part)
        return replace(own, points=own.points.astype(np.float64))

    @property
    def embedded_data(self) -> EmbeddedData:
        parts = self.embedded("train"), self.embedded("validation")
        return EmbeddedData(*parts, self.task, self.spec.architecture.backbone == VECTORS)

    def network(
        self, device: torch.device | str = "cpu", epoch: int | None = None
    ) -> FittedNetwork:
        """The trained network with the head from before any refit, or one of its snapshots."""
        weights = self.trained.weights if epoch is None else self.trained.snapshots[epoch]
        method = self.spec.method
        assert isinstance(method, NetworkMethod)  # Only these leave an encoder.
        sizes = Dimensions(self.recipe.width, self.recipe.bond_width, self.task)
        with torch.random.fork_rng([]):
            network = method.build(self.spec.architecture, sizes).to(device)
        return FittedNetwork.restore(network, weights)
