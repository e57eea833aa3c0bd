"""What a difference means for the user: better, worse, no gain, or open."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal

from scipy.special import stdtr, stdtrit

from gda_core.studies.compare.verdicts import ALPHA

MARGIN = 0.02
"""The smallest gain that is worth having, unless the user says otherwise."""

FindingWord = Literal["better", "worse", "no gain", "open"]
WORDS: tuple[FindingWord, ...] = ("better", "worse", "no gain", "open")


@dataclass(frozen=True)
class Estimate:
    """A mean with its standard error, which is None where there were too few values."""

    mean: float
    error: float | None
    freedom: float
    """The degrees of freedom of its t distribution."""
    limits: tuple[float, float] = (-1.0, 1.0)
    """What the true value can be at all."""

    @classmethod
    def pooled(cls, parts: Sequence["Estimate"]) -> "Estimate":
        """The plain mean of independent estimates, with Satterthwaite's degrees of freedom."""
        if len(parts) == 1:
            return parts[0]
        mean = fmean(part.mean for part in parts)
        variances = [(part.error**2, part.freedom) for part in parts if part.error is not None]
        if len(variances) < len(parts):
            return cls(mean, None, 0)
        total = sum(variance for variance, _ in variances)
        freedom = total**2 / sum(variance**2 / own for variance, own in variances)
        low, high = (fmean(ends) for ends in zip(*(part.limits for part in parts), strict=True))
        return cls(mean, total**0.5 / len(parts), freedom, (low, high))

    @property
    def interval(self) -> tuple[float, float] | None:
        """The plain 95% interval, cut at the limits."""
        if self.error is None:
            return None
        half = float(stdtrit(self.freedom, 1 - ALPHA / 2)) * self.error
        low, high = max(self.mean - half, self.limits[0]), min(self.mean + half, self.limits[1])
        return min(low, self.mean), max(high, self.mean)

    @property
    def p_value(self) -> float:
        """Two-sided, against a mean of zero."""
        if self.error is None:
            return 1.0
        return float(2 * stdtr(self.freedom, -abs(self.mean) / self.error))


@dataclass(frozen=True)
class Finding:
    word: FindingWord
    difference: float
    """Method minus control, as a fraction."""
    interval: tuple[float, float] | None
    """The plain 95% interval."""

    def to_dict(self) -> dict[str, object]:
        return {
            "difference": self.difference,
            "interval_95": self.interval and list(self.interval),
            "finding": self.word,
        }


def find(estimate: Estimate, others: Iterable[float] = (), margin: float = MARGIN) -> Finding:
    """`others` are the p-values of the rest of the planned comparisons, 1 for any not yet run."""
    interval = estimate.interval
    word: FindingWord = "open"
    if _survives_holm(estimate.p_value, others):
        word = "better" if estimate.mean > 0 else "worse"
    elif interval is not None and interval[1] < margin:
        word = "no gain"
    return Finding(word, estimate.mean, interval)


def _survives_holm(p_value: float, others: Iterable[float]) -> bool:
    family = sorted([p_value, *others])
    return all(p < ALPHA / (len(family) - rank) for rank, p in enumerate(family) if p <= p_value)
