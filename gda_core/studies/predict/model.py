"""The one kind of model: members, a calibration and a recipe. A run's model has one member."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from gda_core.data import subsets
from gda_core.data.class_names import class_names
from gda_core.data.graphset import GraphSet
from gda_core.data.recipe import FeatureRecipe
from gda_core.data.task import Regression, Task
from gda_core.errors import BadSetting
from gda_core.notebook import summary_html
from gda_core.progress import Progress, Step, silent
from gda_core.settings import Setting
from gda_core.studies.predict.calibration import Calibration
from gda_core.studies.predict.descriptors import MOST_ATOMS
from gda_core.studies.predict.features import ModelInputs, encode_finite
from gda_core.studies.predict.members import Member, NetworkMember
from gda_core.studies.predict.reference import NEIGHBOURS, ClassDensity, Reference, TrainingIndex
from gda_core.training.scores import score_text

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
CHUNK = 2000
DIGITS = 6


@dataclass(frozen=True, eq=False)
class Answers:
    """One row for each graph."""

    outputs: np.ndarray
    """(graphs, classes) probabilities, or (graphs, 1) numbers. NaN where the numbers overflow."""
    embeddings: np.ndarray
    """Its place in the space of the model's reference."""
    unusual: np.ndarray
    half_width: np.ndarray
    """That of a number's interval, or NaN."""
    nearest: np.ndarray
    """(graphs, 3): the most similar training graphs. Without an index it is (graphs, 0)."""
    similarities: np.ndarray

    @classmethod
    def joined(cls, parts: Sequence["Answers"]) -> "Answers":
        return cls(*(np.concatenate([getattr(p, one.name) for p in parts]) for one in fields(cls)))


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Model:
    title: str
    run: str
    """The id of the run, or of the search, that it came from."""
    task: Task
    recipe: FeatureRecipe
    members: Sequence[tuple[float, Member]]
    """With their weights, which sum to 1."""
    calibration: Calibration
    reference: Reference
    molecules: bool
    """Whether it was trained on molecules."""
    reading: Mapping[str, str]
    """Those of `COLUMN_OPTIONS` that its training file was read with."""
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
    target_std: float = 0.0
    """That of a number's training targets, if it is known. It sets the digits of predictions."""
    search: dict[str, Any] = field(default_factory=dict)
    """For the winner of `gda fit`: how it was chosen, and what to expect of it."""

    def __repr__(self) -> str:
        return f"<Model of run {self.run}: {self.title}>"

    def _repr_html_(self) -> str:
        notes = [*self.search.get("sentences", ()), *self.search.get("notices", self.cautions)]
        return summary_html(self.title, self.candidates, notes)

    @property
    def candidates(self) -> pd.DataFrame:
        """The scores that chose the winner. They flatter it a little, and the estimate does not."""
        metric = self.search.get("metric", "")
        return pd.DataFrame(
            {
                "Candidate": one["name"],
                self.task.metric_title(metric): score_text(one["score"], metric),
                "95% interval": " to ".join(score_text(v, metric) for v in one["interval"] or ()),
            }
            for one in self.search.get("candidates", ())
        )

    @property
    def classes(self) -> tuple[str, ...]:
        return self.task.classes

    @property
    def class_names(self) -> tuple[str, ...]:
        return class_names(self.classes, {"source": self.source})

    @property
    def networks(self) -> list[NetworkMember]:
        return [member for _, member in self.members if isinstance(member, NetworkMember)]

    @property
    def index(self) -> TrainingIndex | None:
        return self.reference if isinstance(self.reference, TrainingIndex) else None

    @property
    def has_training_data(self) -> bool:
        """Whether it knows its training graphs' names and labels."""
        return self.index is not None and self.index.names is not None

    def without_training_data(self) -> Self:
        return self if self.index is None else replace(self, reference=self.index.anonymous())

    @property
    def is_binary(self) -> bool:
        return not self.task.is_regression and self.task.outputs == 2

    @property
    def smaller(self) -> int:
        """The smaller of two classes or, if that is not known, the second."""
        return int(bool(not self.shares or self.shares[1] <= self.shares[0]))

    @property
    def has_rare_class(self) -> bool:
        return self.is_binary and min(self.shares, default=1) < RARE

    def calling_at(self, probability: float | None) -> Self:
        if probability is None:
            return self
        if not self.is_binary:
            raise BadSetting("Only a model of two classes has a threshold to move.")
        checked = Setting(0.5, "", name="call_at", low=0.0, high=1.0).check(probability)
        return replace(self, call_at=checked)

    def called(self, probabilities: np.ndarray) -> np.ndarray:
        """The predicted classes."""
        if not self.is_binary or self.call_at == 0.5:
            return np.asarray(probabilities.argmax(axis=1))
        small = self.smaller
        return np.where(probabilities[:, small] > self.call_at, small, 1 - small)

    def in_user_unit(self, values: np.ndarray) -> np.ndarray:
        """Numbers as the user's file had them, within their range, to six telling digits."""
        assert isinstance(self.task, Regression)
        values = self.task.to_user_scale(self.task.link(values))
        if self.target_std and not self.task.log:
            return values.round(DIGITS - 1 - math.floor(math.log10(self.target_std)))
        return np.array([float(f"{value:.{DIGITS}g}") for value in values])

    def too_large(self, graphs: GraphSet) -> np.ndarray:
        """A mask of the molecules that it does not describe, and so does not predict."""
        is_described = self.molecules and self.index is not None
        return np.asarray((graphs.topology.node_counts > MOST_ATOMS) & is_described)

    def answer(self, graphs: GraphSet, progress: Progress = silent) -> Answers:
        """In chunks, so that memory does not grow with the number of graphs."""
        if self.index is not None and len(self.networks) < len(self.members):
            self.index.describer.check_rdkit()
        chunks = []
        for start in range(0, len(graphs), CHUNK):
            members = np.arange(start, min(start + CHUNK, len(graphs)))

            def report(step: Step, done: int = start) -> None:
                progress(Step("Predicting", done + step.done, len(graphs)))

            report(Step(""))
            chunks.append(self._answer(subsets.take(graphs, members), report))
        return Answers.joined(chunks)

    def _answer(self, graphs: GraphSet, progress: Progress) -> Answers:
        reference, calibration = self.reference, self.calibration
        if isinstance(reference, ClassDensity):
            inputs, overflowed = ModelInputs(graphs), np.zeros(len(graphs), bool)
            points = self.networks[0].embed(inputs)
            familiarity = reference.log_density(np.nan_to_num(points))
            nearest, similarities = np.empty((len(graphs), 0), np.int64), points[:, :0]
        else:
            encoded, overflowed = encode_finite(self.recipe, graphs)
            if encoded.smiles is not None and (giants := self.too_large(graphs)).any():
                encoded = replace(encoded, smiles=np.where(giants, "C", encoded.smiles))
                overflowed |= giants
            inputs = ModelInputs(graphs, reference.describer.describe(encoded, progress))
            points = reference.described.standardised(inputs.descriptors)
            nearest, similarities = reference.described.nearest(inputs.descriptors, NEIGHBOURS)
            familiarity = similarities[:, 0]
        outputs = np.sum([share * one.predict(inputs, self.task) for share, one in self.members], 0)
        overflowed |= np.isnan(outputs).any(axis=1)
        outputs = calibration.probabilities(np.nan_to_num(outputs))
        outputs[overflowed] = np.nan
        unusual = familiarity < calibration.least_familiar
        half_width = calibration.half_widths(familiarity)
        return Answers(
            outputs, points.astype(np.float32), unusual, half_width, nearest, similarities
        )


def label_facts(task: Task, y: np.ndarray) -> dict[str, Any]:
    """The fields of a model that follow from its training labels."""
    if task.is_regression:
        return {"task": task, "target_std": task.fit_target_scaler(y).std}
    return {
        "task": task,
        "shares": tuple((np.bincount(y, minlength=task.outputs) / len(y)).tolist()),
    }


def data_facts(graphs: GraphSet) -> dict[str, Any]:
    """The fields of a model that follow from the kind of its data."""
    return {
        "molecules": graphs.smiles is not None,
        "reading": {name: v for name, v in graphs.origin.items() if name in COLUMN_OPTIONS},
        "weighted": graphs.topology.weights is not None,
        "source": graphs.name if graphs.class_names != graphs.classes else "",
    }
