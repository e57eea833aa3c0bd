"""Influence on a run's converged head: of its samples, and of its real training graphs."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from gda_core.data.task import values_and_bounds
from gda_core.errors import BadSetting
from gda_core.files import digest
from gda_core.methods.base import Embedded
from gda_core.models.influence import DAMPING, ConvergedHead
from gda_core.progress import Progress, Step, silent
from gda_core.runs.result import Encoder, RunResult
from gda_core.settings import Settings, setting

PARTS = ("validation", "test")
REFITS = 100

On = str | int
"""What influence is evaluated on: one of `PARTS`, or one graph by its number."""

_heads = WeakKeyDictionary[Encoder, dict[str, ConvergedHead]]()


def _parse_on(value: Any) -> On:
    text = str(value).strip().lower()
    if text in PARTS:
        return text
    if not re.fullmatch(r"[0-9]{1,12}", text):
        raise BadSetting(f"on must be validation, test or the number of a graph, not {value!r}.")
    return int(text)


@dataclass(frozen=True)
class InfluenceSettings(Settings):
    on: On = setting(
        "validation",
        parse=_parse_on,
        label="Evaluate on",
        help="Whose loss counts: validation, test, or one graph by its number.",
    )
    damping: float = setting(
        DAMPING,
        low=1e-6,
        high=1.0,
        log=True,
        advanced=True,
        help="The penalty on the converged head's weights. Less of it gives heavier tails.",
    )


def evaluated(run: RunResult, on: On) -> np.ndarray:
    """The numbers of the graphs whose mean loss is watched."""
    if isinstance(on, str):
        return run.split.parts[on]
    if on >= len(run.labels):
        raise BadSetting(
            f"{run.spec.data.name} has no graph {on}. Choose from 0 to {len(run.labels) - 1}."
        )
    return np.array([on])


def on_text(on: On) -> str:
    return f"the {on} graphs" if isinstance(on, str) else f"graph {on}"


def share_helping(scores: np.ndarray | pd.Series) -> float | None:
    """Counted: a score of exactly zero does not help."""
    return float(np.mean(scores > 0)) if len(scores) else None


def scores_table(run: RunResult, y: np.ndarray, scores: np.ndarray) -> pd.DataFrame:
    cells = values_and_bounds(y)[0] if run.task.is_regression else np.array(run.classes, object)[y]
    return pd.DataFrame({"sample": np.arange(len(y)), "label": cells, "influence": scores})


def head_of_real_graphs(run: RunResult, damping: float) -> ConvergedHead:
    """All mixtures on one encoder share it."""
    known, train = _heads.setdefault(run.trained, {}), run.embedded("train")
    if (key := digest(run.split.train, train.y, damping)) not in known:
        known[key] = ConvergedHead.fit(train.points, train.y, run.task, damping)
    return known[key]


@dataclass(frozen=True, eq=False)
class HeadInfluence:
    """Positive scores help: they lower the loss of the evaluated graphs."""

    run: RunResult
    settings: InfluenceSettings = field(default_factory=InfluenceSettings)

    @cached_property
    def head(self) -> ConvergedHead:
        """Fitted to the real training graphs and, if it was tuned by hand, the mixture's samples.

        Those can lie together far from their class. One alone may then help, while all do harm.
        """
        run = self.run
        real = head_of_real_graphs(run, self.settings.damping)
        if run.spec == run.spec.unedited:
            return real
        return real.with_added(run.samples.points, run.samples.y, 1 / len(run.split.train))

    @cached_property
    def samples(self) -> pd.DataFrame:
        """`sample`, `label` and `influence`, in the order of the draw."""
        samples = self.run.samples
        if not len(samples):
            raise BadSetting(
                f"Run {self.run.id} ({self.run.spec.method_title}) has no samples to score. Choose "
                "a run of gmm that draws some, or score this run's training graphs (--of training) "
                "or an augmenter's graphs (--of dropedge)."
            )
        return scores_table(self.run, samples.y, self.scores(samples))

    @cached_property
    def training(self) -> pd.DataFrame:
        """The training graphs, highest `loss` first, which is the order of suspicion.

        `loss` and `predicted` are the trained network's. It was stopped by the validation loss,
        so it has had less chance than the converged head to learn a wrong label by heart.
        """
        run, train = self.run, self.run.embedded("train")
        head, task = run.trained.head, self.head.task
        table = scores_table(run, train.y, self.scores(train)).drop(columns="sample")
        table.insert(0, "graph", run.split.train)
        table.insert(2, "predicted", run.prediction_cells(head.probabilities(train.points)))
        outputs = head.standardised(task).outputs(train.points)
        table.insert(3, "loss", task.losses(outputs, task.encode_targets(train.y)))
        return table.sort_values("loss", ascending=False, kind="stable", ignore_index=True)

    @property
    def of_all_points(self) -> np.ndarray:
        """A score for every graph and then every sample; NaN for graphs that are held out."""
        real = np.full(len(self.run.labels), np.nan)
        real[self.run.split.train] = self.scores(self.run.embedded("train"))
        return np.concatenate([real, self.scores(self.run.samples)])

    def refits(self, most: int = REFITS, progress: Progress = silent) -> pd.DataFrame:
        """Samples chosen at random, with the `predicted_change` and the `real_change` in loss.

        Each is added alone, at the weight of one training graph, and the head is fitted again.
        """
        table = self.samples.sample(min(most, len(self.samples)), random_state=0).sort_index()
        on, weight = self._on, 1 / len(self.run.split.train)
        before, changes = self.head.losses(on.points, on.y), []
        for done, number in enumerate(table["sample"]):
            progress(Step("Refitting the head", done, len(table)))
            one = self.run.samples.take(np.array([number]))
            after = self.head.with_added(one.points, one.y, weight)
            changes.append((after.losses(on.points, on.y) - before).mean())
        return table.assign(predicted_change=-weight * table["influence"], real_change=changes)

    @cached_property
    def _on(self) -> Embedded:
        return self.run.embedded(evaluated(self.run, self.settings.on))

    def scores(self, of: Embedded) -> np.ndarray:
        return self.head.influence(of.points, of.y, self._on.points, self._on.y)


def rank_correlation(refits: pd.DataFrame) -> float | None:
    """Spearman's, of the predicted and the real changes; None if either never varies."""
    changes = refits[["predicted_change", "real_change"]]
    value = changes.corr("spearman").to_numpy()[0, 1]
    return float(value) if np.isfinite(value) else None
