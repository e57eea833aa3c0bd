"""A paired difference with its interval and p-value, and the finding that follows from them."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Literal

import numpy as np
from scipy.special import stdtr, stdtrit

from gda_core.text import value_text
from gda_core.training.scores import ERRORS, NUMBER_METRICS, signed

ALPHA = 0.05
FEWEST_PAIRS = 3
MARGIN = 0.02
"""The smallest gain that is worth having, unless the user says otherwise."""

FindingWord = Literal["better", "worse", "no gain", "open"]
"""As programs get a finding, in JSON and CSV."""
LOSSES = ("lower", "higher error")
LABELS = ("better", "worse", *LOSSES, "no gain", "inconclusive")
"""As readers get it."""


def standard_error(values: Sequence[float], overlap: float, step: float) -> float | None:
    """The standard error of the mean of paired differences, or None if they are too few.

    `overlap` is n_test / n_train for folds, whose shared training graphs make their differences
    agree too well (Nadeau and Bengio, 2003), and 0 for seeds on one split.

    `step` is the least by which a score can move. Equal differences have no variance, which would
    prove any of them real; they get the variance that one step in one pair would have given.
    """
    if (pairs := len(values)) < FEWEST_PAIRS:
        return None
    return math.sqrt((1 / pairs + overlap) * max(float(np.var(values, ddof=1)), step**2 / pairs))


@dataclass(frozen=True)
class GainUnit:
    """The unit of a difference. A gain is a fraction, and more of it is better."""

    metric: str = "accuracy"
    control: float | None = None
    """For an error in the label's unit: the control's, of which a gain is a share. Differences
    that are pooled over data sets are such shares already."""
    unit: str = ""
    """That of `control`, such as nM."""

    def gain(self, difference: float) -> float:
        return signed(difference, self.metric) / (self.control or 1.0)

    def text(self, difference: float) -> str:
        """With its sign. Percentage points go without their name."""
        if self.metric == "r2" or self.control is not None:
            return ("+" if difference >= 0 else "") + value_text(difference, 2)
        text = f"{round(100 * difference, 1) + 0.0:+.1f}".replace("-", "−")
        return f"{text}%" if self.metric in ERRORS else text

    @property
    def name(self) -> str:
        """What follows `text` in a sentence."""
        if self.metric not in NUMBER_METRICS:
            return "points"
        return f"{self.unit} in {NUMBER_METRICS[self.metric]}".lstrip()

    def gain_text(self, gain: float, form: str = "g") -> str:
        if self.metric in ERRORS:
            return f"{100 * gain:{form}}% of the control's {NUMBER_METRICS[self.metric]}"
        return f"{gain:.3g} in R²" if self.metric == "r2" else f"{100 * gain:{form}} points"


@dataclass(frozen=True)
class Estimate:
    """A mean with its standard error, which is None where there were too few values."""

    mean: float
    error: float | None
    freedom: float
    """The degrees of freedom of its t distribution."""
    limits: tuple[float, float] = (-1.0, 1.0)
    """The range of the true value."""
    scale: GainUnit = GainUnit()

    @classmethod
    def pooled(cls, parts: Sequence["Estimate"]) -> "Estimate":
        """The plain mean of independent estimates, with Satterthwaite's degrees of freedom."""
        if len(parts) == 1:
            return parts[0]
        parts = [part._as_share() for part in parts]
        mean, scale = fmean(part.mean for part in parts), parts[0].scale
        variances = [(part.error**2, part.freedom) for part in parts if part.error is not None]
        if len(variances) < len(parts):
            return cls(mean, None, 0, scale=scale)
        total = sum(variance for variance, _ in variances)
        freedom = total**2 / sum(variance**2 / own for variance, own in variances)
        low, high = (fmean(ends) for ends in zip(*(part.limits for part in parts), strict=True))
        return cls(mean, total**0.5 / len(parts), freedom, (low, high), scale)

    def _as_share(self) -> "Estimate":
        """Errors in different units can be pooled only as shares of their controls'."""
        if not (control := self.scale.control):
            return self
        error, limits = self.error and self.error / control, (-1.0, math.inf)
        scale = GainUnit(self.scale.metric)
        return Estimate(self.mean / control, error, self.freedom, limits, scale)

    @property
    def half_width(self) -> float | None:
        """That of the plain 95% interval."""
        return self.error and float(stdtrit(self.freedom, 1 - ALPHA / 2)) * self.error

    @property
    def interval(self) -> tuple[float, float] | None:
        """The plain 95% interval, cut at the limits."""
        if (half := self.half_width) is None:
            return None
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
    """Method minus control: a fraction or, for an error on one data set, in the label's unit."""
    interval: tuple[float, float] | None
    """The plain 95% interval."""
    scale: GainUnit = GainUnit()
    p_value: float | None = None
    """Two-sided, and before Holm's correction. None where there is no interval."""
    margin: float = MARGIN

    @property
    def label(self) -> str:
        """One of `LABELS`. A loss is called one, even if it does not survive Holm's correction."""
        if self.word == "no gain" and self.gains[1] < 0 and not self.is_equivalent:
            return "higher error" if self.scale.metric in ERRORS else "lower"
        return "inconclusive" if self.word == "open" else self.word

    @property
    def is_equivalent(self) -> bool:
        """Whether the whole interval lies within the margin, on both sides."""
        return self.word == "no gain" and self.gains[0] > -self.margin

    @property
    def gain(self) -> float:
        return self.scale.gain(self.difference)

    @property
    def gains(self) -> tuple[float, float]:
        """The interval of the gain, or NaNs."""
        low, high = sorted(map(self.scale.gain, self.interval or (math.nan, math.nan)))
        return low, high

    @property
    def text(self) -> str:
        return self.scale.text(self.difference)

    def to_dict(self) -> dict[str, object]:
        return {
            "difference": self.difference,
            "interval_95": self.interval and list(self.interval),
            "p_value": self.p_value,
            "finding": self.word,
        }


def find(estimate: Estimate, others: Iterable[float] = (), margin: float = MARGIN) -> Finding:
    """`others` are the p-values of the rest of the planned comparisons, 1 for any not yet run."""
    p_value = None if estimate.error is None else estimate.p_value
    finding = Finding("open", estimate.mean, estimate.interval, estimate.scale, p_value, margin)
    if _survives_holm(estimate.p_value, others):
        return replace(finding, word="better" if finding.gain > 0 else "worse")
    return replace(finding, word="no gain") if finding.gains[1] < margin else finding


def _survives_holm(p_value: float, others: Iterable[float]) -> bool:
    family = sorted([p_value, *others])
    return all(p < ALPHA / (len(family) - rank) for rank, p in enumerate(family) if p <= p_value)
