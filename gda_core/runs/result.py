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
from gda_core.training.scores import METRICS, NumberScores, Scores, score_text


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


@dataclass(frozen=True, eq=False)
class Encoder:
    """A trained network's weights, and its embedding of every graph of the data set."""

    weights: Mapping[str, np.ndarray]
    embeddings: np.ndarray
    """(graphs, width) float32."""
    snapshots: Snapshots = field(default_factory=dict)
    """Earlier weights, for a network whose masks can be followed over the epochs."""

    @property
    def head(self) -> Head:
        """The head as training left it, before any refit."""
        return head_of(self.weights)

    @cached_property
    def key(self) -> str:
        return digest(self.embeddings)


@dataclass(frozen=True, eq=False, repr=False)
class RunResult:
    id: str
    spec: RunSpec
    classes: tuple[str, ...]
    recipe: FeatureRecipe
    split: Split
    labels: np.ndarray
    """(graphs,): the labels as the run saw them, so with any label noise."""
    probabilities: np.ndarray
    """(graphs, classes), from the final head. For a number, (graphs, 1) predictions."""
    history: History
    metric: str
    """The score that `validation` and `test` report: ROC-AUC for two classes of molecules."""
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

    def __repr__(self) -> str:
        score = score_text(self.validation, self.metric)
        return f"<Run {self.id}: {self.spec.title}, validation {self.metric} {score}>"

    def _repr_html_(self) -> str:
        """Without the test score, which must not steer the next cell."""
        score = {f"Validation {METRICS[self.metric]}": score_text(self.validation, self.metric)}
        facts = {"Run": self.id, "Settings": settings_text(self.spec.changed())} | score
        facts["Trained in"] = f"{duration(self.seconds['train'])} on {self.hardware}"
        advice = "One run cannot show a gain. gda.compare gives the control and the interval."
        return summary_html(self.spec.title, pd.DataFrame([facts]), [*self.notices, advice])

    @property
    def task(self) -> str:
        return "classes" if self.targets is None else "number"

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

    def scores(self, part: str) -> Scores | NumberScores:
        members = self.split.parts[part]
        if self.targets is not None:
            return NumberScores.of(self.probabilities[members, 0], self.targets[members])
        return self.class_scores(part)

    def class_scores(self, part: str) -> Scores:
        """`scores`, for a caller that works on classes only."""
        return self._scores(part, self.probabilities[self.split.parts[part]])

    def trivial(self, part: str) -> Scores | NumberScores:
        """The scores of always naming the training part's largest class, or its mean."""
        members, train = self.split.parts[part], self.split.train
        if self.targets is not None:
            return NumberScores.of(self.targets[train].mean(keepdims=True), self.targets[members])
        shares = np.bincount(self.labels[train], minlength=len(self.classes)) / len(train)
        return self._scores(part, np.tile(shares, (len(members), 1)))

    def label_texts(self, of: Embedded) -> list[str]:
        """The labels of some graphs or samples, for a reader."""
        if of.targets is not None:
            return list(map(value_text, of.targets))
        return [self.class_names[label] for label in of.labels]

    def prediction_texts(self, probabilities: np.ndarray) -> list[str]:
        if self.targets is not None:
            return list(map(value_text, probabilities[:, 0]))
        return [self.class_names[label] for label in probabilities.argmax(axis=1)]

    def label_cells(self, of: Embedded) -> np.ndarray:
        """The same for a table: the data's own labels, or the numbers."""
        return of.y if self.targets is not None else np.array(self.classes, object)[of.labels]

    def prediction_cells(self, probabilities: np.ndarray) -> np.ndarray:
        if self.targets is not None:
            return probabilities[:, 0]
        return np.array(self.classes, object)[probabilities.argmax(axis=1)]

    def weaknesses(self, part: str) -> tuple[str, ...]:
        """Signs, in this part's scores, that the model should not be used."""
        after, found = self.scores(part), []
        if isinstance(after, NumberScores):
            return self._number_weaknesses(part, after)
        if self.metric == "balanced_accuracy":
            name, score, trivial = (
                "balanced accuracy",
                after.balanced_accuracy,
                1 / len(self.classes),
            )
        else:
            name, score, trivial = "accuracy", after.accuracy, after.majority
        if score <= trivial:
            found.append(
                f"The {part} {name} ({score:.1%}) is no better than always naming the largest "
                f"class ({trivial:.1%})."
            )
        if self.refit is not None:
            members = self.split.parts[part]
            before = self._scores(part, self.trained.head.probabilities(self.embeddings[members]))
            much_worse = before.correct - after.correct >= max(0.1 * after.total, 4)
            # Rescuing a rare class rightly costs accuracy.
            if much_worse and after.balanced_accuracy < before.balanced_accuracy + 0.05:
                found.append(
                    f"Refitting the head made the model much worse: {after.correct:,} of "
                    f"{after.total:,} {part} graphs are right, against {before.correct:,} before. "
                    "Use the model as trained, or the converged head."
                )
        return tuple(found)

    def _number_weaknesses(self, part: str, after: NumberScores) -> tuple[str, ...]:
        found, own, rmse = [], self.embedded(part) if self.refit else None, value_text(after.rmse)
        if after.rmse >= (trivial := self.trivial(part).value("rmse") or 0.0):
            found.append(
                f"The {part} RMSE ({rmse}) is no better than always predicting the mean "
                f"({value_text(trivial)})."
            )
        if own is not None:
            before = NumberScores.of(self.trained.head.probabilities(own.points)[:, 0], own.y).rmse
            if after.rmse > 1.25 * before:
                found.append(
                    f"Refitting the head made the model much worse: its {part} RMSE is {rmse}, "
                    f"against {value_text(before)} before. Use the model as trained, or the "
                    "converged head."
                )
        return tuple(found)

    def _scores(self, part: str, probabilities: np.ndarray) -> Scores:
        largest = int(np.bincount(self.labels[self.split.train]).argmax())
        return Scores.of(probabilities, self.labels[self.split.parts[part]], largest)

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
        return drawn if len(drawn) or self.targets is None else replace(drawn, targets=np.empty(0))

    @property
    def mixtures(self) -> Mapping[int, Mixture]:
        return self.refit.mixtures if self.refit else {}

    @property
    def real(self) -> Embedded:
        """All of the data set's graphs."""
        return Embedded(self.embeddings, self.labels, targets=self.targets)

    def embedded(self, part: str | np.ndarray) -> Embedded:
        """A part by its name, or the graphs with these numbers."""
        own = self.real.take(self.split.parts[part] if isinstance(part, str) else part)
        return replace(own, points=own.points.astype(np.float64))

    @property
    def embedded_data(self) -> EmbeddedData:
        parts = self.embedded("train"), self.embedded("validation")
        return EmbeddedData(*parts, self.classes, self.spec.architecture.backbone == VECTORS)

    def network(
        self, device: torch.device | str = "cpu", epoch: int | None = None
    ) -> FittedNetwork:
        """The trained network with the head from before any refit, or one of its snapshots."""
        weights = self.trained.weights if epoch is None else self.trained.snapshots[epoch]
        method = self.spec.method
        assert isinstance(method, NetworkMethod)  # Only these leave an encoder.
        sizes = Dimensions(self.recipe.width, self.recipe.bond_width, len(self.classes))
        with torch.random.fork_rng([]):
            network = method.build(self.spec.architecture, sizes).to(device)
        return FittedNetwork.restore(network, weights)
