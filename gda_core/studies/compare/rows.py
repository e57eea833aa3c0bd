"""The lines of a comparison: a method in one setting, and a method pooled over data sets."""

from dataclasses import asdict, dataclass
from typing import Any

from gda_core.data.task import Regression, Task
from gda_core.runs.spec import RunSpec
from gda_core.studies.compare.findings import Finding
from gda_core.studies.compare.measurement import Measurement
from gda_core.studies.compare.plan import Plan, PlanEntry
from gda_core.studies.compare.published import Published
from gda_core.studies.compare.setting_values import SettingValue
from gda_core.text import percent
from gda_core.training.scores import ERRORS, METRICS

NO_FINDING = dict.fromkeys(("difference", "interval_95", "p_value", "finding"))
"""The keys of `Finding.to_dict`, for a line that has none."""


@dataclass(frozen=True)
class Metric:
    """A row's metric, with the task that gives it its unit."""

    name: str
    task: Task | None = None
    """None for shipped scores, whose data is not loaded. All of those are of classes."""

    @property
    def title(self) -> str:
        return self.task.metric_title(self.name) if self.task else METRICS[self.name]

    @property
    def unit(self) -> str:
        return self.task.unit if self.name in ERRORS and isinstance(self.task, Regression) else ""

    def text(self, score: float | None) -> str:
        return self.task.score_text(score, self.name) if self.task else percent(score)


@dataclass(frozen=True)
class Row:
    entry: PlanEntry
    metric: Metric
    measured: Measurement | None
    """None until one fold has finished."""
    varied: SettingValue | None
    versus: PlanEntry | None
    differences: list[float]
    finding: Finding | None
    """None for a control, and until there are scores."""
    against_weights: Finding | None
    """For a method that balances the classes."""
    more_seeds: int | None
    """For an inconclusive finding: the fresh seeds that should settle it, if seeds can."""
    repeat: Plan | None
    """The repeat on fresh seeds that the differences and findings come from, if there was one."""
    published: Published | None

    @property
    def spec(self) -> RunSpec:
        return self.entry.spec

    @property
    def mean(self) -> float | None:
        return self.measured.mean if self.measured else None

    @property
    def reproduced(self) -> bool | None:
        """Whether ours and the published mean lie within their standard deviations, combined."""
        ours, theirs = self.measured, self.published
        if ours is None or theirs is None or ours.mean is None or ours.deviation is None:
            return None
        return (ours.mean - theirs.mean) ** 2 <= ours.deviation**2 + theirs.deviation**2

    def to_dict(self) -> dict[str, Any]:
        spec, measured, finding, varied = self.spec, self.measured, self.finding, self.varied
        return {
            "method": self.entry.name,
            "scores": list(measured.scores) if measured else [],
            "metric": self.metric.name,
            "unit": self.metric.unit or None,
            "mean": self.mean,
            "deviation": measured and measured.deviation,
            "versus": self.versus and self.versus.name,
            **(finding.to_dict() if finding else NO_FINDING | {"finding": self.versus and "open"}),
            "more_seeds": self.more_seeds,
            "repeat": self.repeat
            and {"seeds": self.repeat.protocol.seeds, "differences": self.differences},
            "against_class_weights": self.against_weights and self.against_weights.to_dict(),
            "seconds": measured
            and {"train": measured.train_seconds, "augment": measured.augment_seconds},
            "published": self.published and asdict(self.published),
            "reproduced": self.reproduced,
            "data": spec.data.name,
            "split": spec.split.split,
            "backbone": spec.architecture.backbone,
            "label_share": spec.split.label_share,
            "corrupt": spec.corruption.corrupt,
            "settings": spec.changed() | ({varied.name: varied.value} if varied else {}),
            "chosen": list(measured.chosen) if measured else [],
            "tuned": dict(measured.tuned) if measured else {},
        }


@dataclass(frozen=True)
class Pooled:
    """One method's mean difference over data sets. It speaks for those sets only."""

    rows: tuple[Row, ...]
    """Those with scores."""
    finding: Finding
    against_weights: Finding | None

    @property
    def entry(self) -> PlanEntry:
        return self.rows[0].entry

    def to_dict(self) -> dict[str, Any]:
        first, varied = self.rows[0].to_dict(), self.rows[0].varied
        return {
            **{name: first[name] for name in ("method", "versus")},
            **self.finding.to_dict(),
            "against_class_weights": self.against_weights and self.against_weights.to_dict(),
            "data": list(dict.fromkeys(row.spec.data.name for row in self.rows)),
            **{name: first[name] for name in ("label_share", "corrupt")},
            "settings": {varied.name: varied.value} if varied else {},
        }
