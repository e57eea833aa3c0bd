"""One row's test scores, gathered from its runs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean, stdev
from typing import Any

from gda_core.data.task import Regression
from gda_core.jobs.sweeps.outcomes import Outcome
from gda_core.jobs.sweeps.sweep import Sweep
from gda_core.runs.spec import RunSpec
from gda_core.studies.compare.tuning import best, tuned_values


@dataclass(frozen=True)
class Measurement:
    """Plain numbers, which can be shipped as JSON. All but `scores` are means over the runs."""

    scores: Sequence[float | None]
    """One for each fold or seed: None if it is unfinished, failed or undefined."""
    train_seconds: float
    augment_seconds: float
    training_graphs: float
    test_graphs: float
    largest_class: float
    """The share of the test graphs that are in the training part's largest class."""
    trivial: float
    """The score of always predicting that class, or the mean."""
    hardware: str
    undefined: int = 0
    """How many of the pairs finished, but have no score in this metric."""
    chosen: Sequence[Mapping[str, Any]] = ()
    """With tuning: the settings of the trial that won, for each fold and seed."""
    notices: Sequence[str] = ()
    metric: str = "accuracy"
    by_seed: Sequence[Sequence[float]] = ()
    """Where folds have several seeds: the scores behind each of `scores`, or none for a None."""
    unit: str = ""
    """That of an error, for a number."""
    tuned: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    """With tuning: each searched setting's value in the trials of `chosen`."""

    @classmethod
    def of(cls, outcomes: Sequence[Outcome], metric: str) -> "Measurement":
        """From one outcome for each fold."""
        scores = [one.test.value(metric) for one in outcomes]
        task = outcomes[0].task
        chance = {"balanced_accuracy": 1 / task.outputs, "roc_auc": 0.5}
        return cls(
            scores=scores,
            train_seconds=fmean(one.seconds["train"] for one in outcomes),
            augment_seconds=fmean(one.seconds["augment"] for one in outcomes),
            training_graphs=fmean(one.training_graphs for one in outcomes),
            test_graphs=fmean(one.test.total for one in outcomes),
            largest_class=fmean(one.test.value("majority") or 0.0 for one in outcomes),
            trivial=chance.get(metric, fmean(one.trivial.value(metric) or 0.0 for one in outcomes)),
            hardware=", ".join(sorted({one.hardware for one in outcomes})),
            undefined=scores.count(None),
            notices=list(dict.fromkeys(notice for one in outcomes for notice in one.notices)),
            metric=metric,
            unit=task.unit if isinstance(task, Regression) else "",
        )

    @property
    def known(self) -> list[float]:
        return [score for score in self.scores if score is not None]

    @property
    def complete(self) -> bool:
        return len(self.known) + self.undefined == len(self.scores)

    @property
    def mean(self) -> float | None:
        return fmean(self.known) if self.known else None

    @property
    def deviation(self) -> float | None:
        return stdev(self.known) if len(self.known) > 1 else None


def measure(
    pairs: Sequence[Sequence[Sequence[RunSpec]]], sweep: Sweep, metric: str
) -> Measurement | None:
    """From runs laid out as in `Plan.runs`. A pair counts once all of its runs are there."""
    scores: list[float | None] = []
    by_seed: list[list[float]] = []
    winners: list[tuple[RunSpec, Outcome]] = []
    undefined = 0
    for pair in pairs:
        found = [winner for trials in pair if (winner := _winner(trials, sweep, metric))]
        values = [v for _, one in found if (v := one.test.value(metric)) is not None]
        by_seed.append(values if len(values) == len(pair) else [])
        scores.append(fmean(values) if by_seed[-1] else None)
        if len(found) == len(pair):
            winners += found
            undefined += scores[-1] is None
    if not winners:
        return None
    return replace(
        Measurement.of([outcome for _, outcome in winners], metric),
        scores=scores,
        undefined=undefined,
        chosen=[spec.changed() for spec, _ in winners] if len(pairs[0][0]) > 1 else (),
        tuned=tuned_values(pairs[0][0], [spec for spec, _ in winners]),
        by_seed=by_seed if len(pairs[0]) > 1 else (),
    )


def _winner(trials: Sequence[RunSpec], sweep: Sweep, metric: str) -> tuple[RunSpec, Outcome] | None:
    """A trial that failed, as one at too high a learning rate may, has simply lost."""
    finished = [(spec, outcome) for spec in trials if (outcome := sweep.outcome(spec))]
    if not finished or not all(sweep.outcome(spec) or sweep.failure(spec) for spec in trials):
        return None
    return finished[best([outcome for _, outcome in finished], metric)]
