"""A comparison's numbers, finished or not: each row beside its control, with a verdict."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any, Self

from gda_core.jobs.sweeps.sweep import Sweep
from gda_core.runs.spec import RunSpec
from gda_core.studies.compare.measurement import Measurement, measure
from gda_core.studies.compare.plan import Entry, Plan
from gda_core.studies.compare.published import Published, credit, published_score
from gda_core.studies.compare.verdicts import Verdict, judge, level
from gda_core.training.scores import METRICS


@dataclass(frozen=True)
class Row:
    entry: Entry
    measured: Measurement | None
    """None until one fold has finished."""
    versus: Entry | None
    differences: list[float]
    verdict: Verdict | None
    published: Published | None

    @property
    def spec(self) -> RunSpec:
        return self.entry.spec

    @property
    def mean(self) -> float | None:
        return self.measured.mean if self.measured else None

    def to_dict(self) -> dict[str, Any]:
        spec, measured, verdict = self.spec, self.measured, self.verdict
        return {
            "method": self.entry.name,
            "scores": list(measured.scores) if measured else [],
            "metric": measured and measured.metric,
            "mean": self.mean,
            "deviation": measured and measured.deviation,
            "versus": self.versus and self.versus.name,
            "difference": verdict and verdict.difference,
            "interval": verdict and verdict.interval and list(verdict.interval),
            "verdict": verdict.word if verdict else self.versus and "cannot tell",
            "detectable": verdict and verdict.margin,
            "seconds": measured
            and {"train": measured.train_seconds, "augment": measured.augment_seconds},
            "published": self.published and asdict(self.published),
            "data": spec.data.name,
            "split": spec.split.split,
            "backbone": spec.architecture.backbone,
            "label_share": spec.split.label_share,
            "corrupt": spec.corruption.corrupt,
            "settings": spec.changed(),
            "chosen": list(measured.chosen) if measured else [],
        }


@dataclass(frozen=True, eq=False, repr=False)
class Scoreboard:
    plan: Plan
    measurements: Mapping[RunSpec, Measurement]
    """By the specification of each entry that has any score."""
    failures: Mapping[str, int] = field(default_factory=dict)
    """How many runs failed for each reason."""
    commands: tuple[str, ...] = ()
    """For precomputed scores: the commands that made them."""
    precomputed: bool = False

    @classmethod
    def of(cls, plan: Plan, sweep: Sweep) -> Self:
        """From whatever the sweep has in its store by now."""
        metric = plan.protocol.metric
        found = {entry.spec: measure(runs, sweep, metric) for entry, runs in plan.runs.items()}
        reasons = (f"{s.method_title}: {why}" for s in sweep.specs if (why := sweep.failure(s)))
        return cls(plan, {s: m for s, m in found.items() if m}, Counter(reasons))

    @cached_property
    def metric(self) -> str:
        """That of all rows, or `mixed` where data sets differ in theirs."""
        found = {one.metric for one in self.measurements.values()}
        asked = self.plan.protocol.metric.replace("auto", "accuracy")
        return "mixed" if len(found) > 1 else next(iter(found), asked)

    @property
    def metric_title(self) -> str:
        return METRICS.get(self.metric, "Score")

    @property
    def credits(self) -> list[str]:
        return list(dict.fromkeys(credit(row.spec) for row in self.rows if row.published))

    @cached_property
    def comparisons(self) -> int:
        """How many verdicts the table holds. One that is filling in counts those to come."""
        judged = [entry for entry in self.plan.entries if entry.control]
        return sum(not self.precomputed or entry.spec in self.measurements for entry in judged)

    @property
    def level(self) -> float:
        return level(self.comparisons)

    @property
    def complete(self) -> bool:
        return all(row.measured and row.measured.complete for row in self.rows)

    @cached_property
    def rows(self) -> list[Row]:
        entries = {entry.spec: entry for entry in self.plan.entries}
        return [
            Row(
                entry,
                self.measurements.get(entry.spec),
                entries[entry.control] if entry.control else None,
                *self.against(entry.spec, entry.control),
                published_score(entry.spec, self.plan.protocol.metric),
            )
            for entry in self.plan.entries
        ]

    def against(self, spec: RunSpec, other: RunSpec | None) -> tuple[list[float], Verdict | None]:
        """The paired differences between two rows, and the verdict on them."""
        if other is None or not {spec, other} <= self.measurements.keys():
            return [], None
        ours, theirs = self.measurements[spec], self.measurements[other]
        pairs = zip(ours.scores, theirs.scores, strict=True)
        differences = [a - b for a, b in pairs if a is not None and b is not None]
        if not differences:
            return [], None
        return differences, self._judge(differences, ours, self.comparisons)

    def margin_of_mean(self, row: Row) -> float | None:
        """Half the width of the 95% interval of one row's own mean."""
        measured = row.measured
        return self._judge(measured.known, measured).margin if measured and measured.known else None

    def _judge(self, values: list[float], sizes: Measurement, comparisons: int = 1) -> Verdict:
        tested, by_folds = sizes.test_graphs, self.plan.by_folds
        step = {"accuracy": 1, "balanced_accuracy": 1 / 2, "roc_auc": 4 / tested}[sizes.metric]
        step /= tested * (self.plan.protocol.seeds if by_folds else 1)
        return judge(values, tested / sizes.training_graphs if by_folds else 0.0, comparisons, step)
