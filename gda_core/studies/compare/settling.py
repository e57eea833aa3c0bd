"""How many fresh seeds, or data sets, would settle an inconclusive finding."""

import math

import numpy as np
from scipy.special import ndtri, stdtrit

from gda_core.studies.compare.findings import ALPHA, FEWEST_PAIRS

POWER = 0.8
MOST_ON_ONE_SPLIT = 100
MOST_PER_FOLD = 20
MOST_DATA_SETS = 50


def seeds_on_one_split(difference: float, variance: float, margin: float) -> int | None:
    """`variance` is that of one seed's difference. None if even the most would not do."""
    counts = np.arange(FEWEST_PAIRS, MOST_ON_ONE_SPLIT + 1)
    return _first(counts, variance / counts, counts - 1, difference, margin)


def seeds_per_fold(
    differences: np.ndarray, overlap: float, step: float, margin: float, folds: int
) -> int | None:
    """For all `folds`, from (folds run, seeds) differences. None if only more graphs would do.

    Seeds average away the noise of training, but not what differs between folds. With one seed
    the two cannot be told apart. All is then taken as training's, so the count is a lower bound.
    `step` is that of `standard_error`, for one seed.
    """
    seeds, total = differences.shape[1], differences.mean(axis=1).var(ddof=1)
    training = differences.var(axis=1, ddof=1).mean() if seeds > 1 else total
    between = max(total - training / seeds, 0.0)
    counts = np.arange(1, MOST_PER_FOLD + 1)
    variances = (1 / folds + overlap) * np.maximum(
        between + training / counts, (step / counts) ** 2 / folds
    )
    return _first(counts, variances, folds - 1, float(differences.mean()), margin)


def data_sets(count: int, difference: float, half_width: float, margin: float) -> int | None:
    """How many sets like these `count` a pooled finding needs. None if the most would not do."""
    needed = half_width * (1 + ndtri(POWER) / ndtri(1 - ALPHA / 2))
    gap = _gap(difference, margin)
    if count * needed**2 > MOST_DATA_SETS * gap**2:
        return None
    return math.ceil(count * (needed / gap) ** 2)


def _gap(difference: float, margin: float) -> float:
    """The half-width at which an interval around `difference` clears zero or the margin."""
    return max(abs(difference), margin - difference)


def _first(
    counts: np.ndarray,
    variances: np.ndarray,
    freedom: np.ndarray | int,
    difference: float,
    margin: float,
) -> int | None:
    """The least count at which, if the difference is true, the finding is likely to be settled."""
    needed = (stdtrit(freedom, 1 - ALPHA / 2) + stdtrit(freedom, POWER)) * np.sqrt(variances)
    enough = counts[needed <= _gap(difference, margin)]
    return int(enough[0]) if len(enough) else None
