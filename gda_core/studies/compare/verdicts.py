"""Whether paired scores differ by more than their noise."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import stdtrit

ALPHA = 0.05
FEWEST_PAIRS = 3

Word = Literal["better", "worse", "cannot tell"]


@dataclass(frozen=True)
class Verdict:
    """A mean paired difference, method minus control."""

    difference: float
    pairs: int
    margin: float | None
    """Half the interval's width, and so the smallest gain that would have been called better."""
    lower_is_better: bool = False

    @property
    def interval(self) -> tuple[float, float] | None:
        if self.margin is None:
            return None
        return self.difference - self.margin, self.difference + self.margin

    @property
    def word(self) -> Word:
        if self.margin is None or abs(self.difference) <= self.margin:
            return "cannot tell"
        return "better" if (self.difference > 0) != self.lower_is_better else "worse"


def level(comparisons: int) -> float:
    """The level of each interval, so that all of a table's hold together (Bonferroni)."""
    return 1 - ALPHA / max(comparisons, 1)


def standard_error(values: Sequence[float], overlap: float, step: float) -> float | None:
    """That of the mean of paired differences, or None if they are too few.

    `overlap` is n_test / n_train for folds, whose shared training graphs make their differences
    agree too well (Nadeau and Bengio, 2003), and 0 for seeds on one split.

    `step` is the least by which a score can move. Equal differences have no variance, which would
    prove any of them real; they get the variance that one step in one pair would have given.
    """
    if (pairs := len(values)) < FEWEST_PAIRS:
        return None
    variance = max(float(np.var(values, ddof=1)), step**2 / pairs)
    return float(np.sqrt((1 / pairs + overlap) * variance))


def judge(
    differences: Sequence[float], overlap: float = 0.0, comparisons: int = 1, step: float = 0.0
) -> Verdict:
    """The verdict on paired differences, in a table of so many `comparisons`."""
    mean, pairs = float(np.mean(differences)), len(differences)
    if (error := standard_error(differences, overlap, step)) is None:
        return Verdict(mean, pairs, None)
    return Verdict(mean, pairs, float(stdtrit(pairs - 1, (1 + level(comparisons)) / 2) * error))
