"""The lines of a comparison: a method in one setting, and a method pooled over data sets."""

from dataclasses import asdict, dataclass
from typing import Any

from gda_core.runs.spec import RunSpec
from gda_core.studies.compare.findings import Finding
from gda_core.studies.compare.measurement import Measurement
from gda_core.studies.compare.plan import Entry
from gda_core.studies.compare.published import Published
from gda_core.studies.compare.verdicts import Verdict


@dataclass(frozen=True)
class Row:
    entry: Entry
    measured: Measurement | None
    """None until one fold has finished."""
    versus: Entry | None
    differences: list[float]
    verdict: Verdict | None
    """For programs: its interval is widened for all of the table's rows."""
    finding: Finding | None
    """For people. None for a control, and until there are scores."""
    against_weights: Finding | None
    """For a method that balances the classes."""
    more_seeds: int | None
    """For an open finding: the fresh seeds that should settle it, if seeds can."""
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
        spec, measured, verdict, finding = self.spec, self.measured, self.verdict, self.finding
        return {
            "method": self.entry.name,
            "scores": list(measured.scores) if measured else [],
            "metric": measured and measured.metric,
            "mean": self.mean,
            "deviation": measured and measured.deviation,
            "versus": self.versus and self.versus.name,
            "difference": verdict and verdict.difference,
            "interval_95": finding and finding.interval and list(finding.interval),
            "finding": finding.word if finding else self.versus and "open",
            "more_seeds": self.more_seeds,
            "against_class_weights": self.against_weights and self.against_weights.to_dict(),
            "interval": verdict and verdict.interval and list(verdict.interval),
            "verdict": verdict.word if verdict else self.versus and "cannot tell",
            "detectable": verdict and verdict.margin,
            "seconds": measured
            and {"train": measured.train_seconds, "augment": measured.augment_seconds},
            "published": self.published and asdict(self.published),
            "reproduced": self.reproduced,
            "data": spec.data.name,
            "split": spec.split.split,
            "backbone": spec.architecture.backbone,
            "label_share": spec.split.label_share,
            "corrupt": spec.corruption.corrupt,
            "settings": spec.changed(),
            "chosen": list(measured.chosen) if measured else [],
        }


@dataclass(frozen=True)
class Pooled:
    """One method's mean difference over data sets. It speaks for those sets only."""

    rows: tuple[Row, ...]
    """Those with scores."""
    finding: Finding
    against_weights: Finding | None

    @property
    def entry(self) -> Entry:
        return self.rows[0].entry

    def to_dict(self) -> dict[str, Any]:
        first = self.rows[0].to_dict()
        return {
            **{name: first[name] for name in ("method", "versus")},
            **self.finding.to_dict(),
            "against_class_weights": self.against_weights and self.against_weights.to_dict(),
            "data": list(dict.fromkeys(row.spec.data.name for row in self.rows)),
            **{name: first[name] for name in ("label_share", "corrupt")},
        }
