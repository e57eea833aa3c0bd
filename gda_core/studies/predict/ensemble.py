"""A model of several members, which keeps its training graphs' names, labels and descriptors."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import minimize, nnls
from scipy.special import log_softmax, softmax

from gda_core.data.graph_names import graph_names
from gda_core.data.graphs import Graphs
from gda_core.data.graphset import GraphSet
from gda_core.methods.controls.forest import Forest
from gda_core.notebook import summary_html
from gda_core.progress import Progress, Step
from gda_core.runs.prepared import context, graphs_of, prepared_for
from gda_core.runs.result import RunResult
from gda_core.runs.store import Store
from gda_core.studies.predict.descriptors import QUICK_DESCRIPTORS, Descriptors, describe
from gda_core.studies.predict.members import Member, Seen, Trees
from gda_core.studies.predict.model import Answers, Model, conformal, facts_of
from gda_core.studies.predict.novelty import FALSE_ALARMS
from gda_core.training.scores import METRICS, score_text

NEIGHBOURS = 3
_BLOCK = 2000


@dataclass(frozen=True)
class Calibration:
    """What predictions for held-out graphs showed of a model's confidence."""

    least_similar: float
    """A graph with no training graph this similar is unusual."""
    slope: float = 1.0
    offsets: Sequence[float] = ()
    """Platt's scaling of the log probabilities. With no offsets, they stay as they are."""
    reach: Sequence[float] = (0.0, 0.0)
    """An interval's half-width is the first, plus the second times (1 − similarity)."""

    @classmethod
    def of(cls, outputs: np.ndarray, y: np.ndarray, similarity: np.ndarray) -> "Calibration":
        """`similarity` is each graph's to the nearest one that its model was trained on."""
        least = float(np.quantile(similarity, FALSE_ALARMS, method="lower")) - 1e-9
        if y.shape[1] == 1:
            errors = np.abs(outputs - y)[:, 0]
            terms = np.column_stack([np.ones(len(y)), 1 - similarity])
            shape = nnls(terms, errors)[0] + (0.25 * errors.mean() + 1e-300, 0)
            return cls(least, reach=(conformal(errors / (terms @ shape)) * shape).tolist())

        def loss(theta: np.ndarray) -> float:
            scaled = log_softmax(np.exp(theta[0]) * _logs(outputs) + theta[1:], axis=1)
            return float(-(y * scaled).sum() + theta @ theta / 2) / len(y)

        theta = minimize(loss, np.zeros(1 + y.shape[1]), method="L-BFGS-B").x
        return cls(least, float(np.exp(theta[0])), theta[1:].tolist())

    def applied(self, outputs: np.ndarray) -> np.ndarray:
        if not self.offsets:
            return outputs
        return np.asarray(softmax(self.slope * _logs(outputs) + self.offsets, axis=1))


def _logs(probabilities: np.ndarray) -> np.ndarray:
    return np.asarray(np.log(probabilities + 0.005))


@dataclass(frozen=True, eq=False)
class Known:
    """The training graphs."""

    described: Descriptors
    names: Sequence[str]
    labels: np.ndarray
    """The classes' positions, or the numbers."""
    descriptors: Sequence[str] = ()
    """For molecules: the names of RDKit's."""

    @classmethod
    def of(
        cls, graphs: GraphSet, train: np.ndarray, described: Descriptors, names: Sequence[str]
    ) -> "Known":
        """A molecule without a name of its own goes by its SMILES."""
        called = [
            graphs.smiles[at] if graphs.smiles and name == f"Graph {at}" else name
            for at, name in enumerate(graph_names(graphs))
        ]
        labels = graphs.labels if graphs.targets is None else graphs.targets
        return cls(described, [called[at] for at in train], labels[train], names)


@dataclass(frozen=True, eq=False, repr=False)
class Ensemble(Model):
    members: Sequence[tuple[float, Member]]
    """With their weights, which sum to 1."""
    known: Known
    calibration: Calibration
    search: dict[str, Any] = field(default_factory=dict)
    """For the winner of `gda fit`: how it was chosen, and what to expect of it."""

    def _repr_html_(self) -> str:
        notes = [*self.search.get("sentences", ()), *self.search.get("notices", ())]
        return summary_html(self.title, self.candidates, notes)

    @property
    def candidates(self) -> pd.DataFrame:
        """The scores that chose the winner. They flatter it a little, and the estimate does not."""
        metric = self.search.get("metric", "")
        return pd.DataFrame(
            {
                "Candidate": one["name"],
                f"{METRICS[metric]} over folds": score_text(one["score"], metric),
                "95% interval": " to ".join(score_text(v, metric) for v in one["interval"] or ()),
            }
            for one in self.search.get("candidates", ())
        )

    def answer(self, graphs: Graphs, progress: Progress) -> Answers:
        described, known = describe(graphs, self.known.descriptors, progress), self.known.described
        seen, blocks = Seen(graphs, described), []
        for at in range(0, len(seen), _BLOCK):
            progress(Step("Predicting", at, len(seen)))
            some = seen.take(np.arange(at, min(at + _BLOCK, len(seen))))
            blocks.append(np.sum([share * one.predict(some) for share, one in self.members], 0))
        outputs, calibration = np.vstack(blocks), self.calibration
        nearest, similarities = known.nearest(described, NEIGHBOURS)
        return Answers(
            calibration.applied(np.nan_to_num(outputs)),
            known.standardised(described) + 0 * outputs[:, :1],
            similarities[:, 0] < calibration.least_similar,
            calibration.reach[0] + calibration.reach[1] * (1 - similarities[:, 0]),
            nearest,
            similarities,
        )


def of_forest(run: RunResult, store: Store) -> Ensemble:
    """A run keeps no trees, so they are grown again from its seed. Its probabilities stay raw."""
    graphs, method, split = graphs_of(run, store), run.spec.method, run.split
    assert isinstance(method, Forest)
    data, names = prepared_for(run, graphs).training_data, QUICK_DESCRIPTORS
    forest = method.fit(run.spec.architecture, data, context(run.spec)).forest
    train, validation = (describe(part, names) for part in (data.train, data.validation))
    similarity = train.nearest(validation, 1)[1][:, 0]
    found = Calibration.of(run.probabilities[split.validation], data.validation.y, similarity)
    return Ensemble(
        title=run.spec.title,
        run=run.id,
        recipe=run.recipe,
        members=[(1.0, Trees.of(forest, np.empty(0, np.int64), len(run.classes)))],
        known=Known.of(graphs, split.train, train, names),
        calibration=Calibration(found.least_similar, reach=found.reach),
        cautions=run.weaknesses("validation"),
        **facts_of(graphs, split.train),
    )
