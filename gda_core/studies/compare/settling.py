"""How many fresh seeds would settle an open finding."""

import numpy as np
from scipy.special import stdtrit

from gda_core.data.splits import FOLDS
from gda_core.studies.compare.verdicts import ALPHA, FEWEST_PAIRS

POWER = 0.8
MOST_ON_ONE_SPLIT = 100
MOST_PER_FOLD = 20


def seeds_on_one_split(difference: float, variance: float, margin: float) -> int | None:
    """`variance` is that of one seed's difference. None if even the most would not do."""
    counts = np.arange(FEWEST_PAIRS, MOST_ON_ONE_SPLIT + 1)
    return _first(counts, variance / counts, counts - 1, difference, margin)


def seeds_per_fold(
    differences: np.ndarray, overlap: float, step: float, margin: float
) -> int | None:
    """For all ten folds, from (folds, seeds) differences. None if only more graphs would do.

    Seeds average away the noise of training, but not what differs between folds. With one seed
    the two cannot be told apart. All is then taken as training's, so the count is a lower bound.
    `step` is that of `standard_error`, for one seed.
    """
    seeds, total = differences.shape[1], differences.mean(axis=1).var(ddof=1)
    training = differences.var(axis=1, ddof=1).mean() if seeds > 1 else total
    between = max(total - training / seeds, 0.0)
    counts = np.arange(1, MOST_PER_FOLD + 1)
    variances = (1 / FOLDS + overlap) * np.maximum(
        between + training / counts, (step / counts) ** 2 / FOLDS
    )
    return _first(counts, variances, FOLDS - 1, float(differences.mean()), margin)


def _first(
    counts: np.ndarray,
    variances: np.ndarray,
    freedom: np.ndarray | int,
    difference: float,
    margin: float,
) -> int | None:
    """The least count at which, if the difference is true, the interval clears 0 or the margin."""
    reach = (stdtrit(freedom, 1 - ALPHA / 2) + stdtrit(freedom, POWER)) * np.sqrt(variances)
    enough = counts[reach <= max(abs(difference), margin - difference)]
    return int(enough[0]) if len(enough) else None
