"""Paired tests of two models on the same test graphs."""

import math
from statistics import fmean

import numpy as np
from scipy.special import ndtri

from gda_core.studies.compare.findings import ALPHA, FEWEST_PAIRS, Estimate, GainUnit


def accuracy_gain(ours: np.ndarray, theirs: np.ndarray) -> Estimate:
    """From each model's hits: a Wald interval with one win and one loss added.

    Without them, two models that agree on every graph would get an interval of no width. The
    interval is widened to be symmetric about the plain difference.
    """
    graphs, wins, losses = len(ours), int((ours & ~theirs).sum()), int((theirs & ~ours).sum())
    difference = (wins - losses) / graphs
    if graphs < FEWEST_PAIRS:
        return Estimate(difference, None, math.inf)
    centre, disagreeing = (wins - losses) / (graphs + 2), (wins + losses + 2) / (graphs + 2)
    error = np.sqrt((disagreeing - centre**2) / (graphs + 2))
    widening = abs(difference - centre) / ndtri(1 - ALPHA / 2)
    return Estimate(difference, float(error + widening), math.inf)


def balanced_gain(ours: np.ndarray, theirs: np.ndarray, labels: np.ndarray) -> Estimate:
    """The mean of the classes' own gains, which are independent."""
    gains = [accuracy_gain(ours[labels == c], theirs[labels == c]) for c in np.unique(labels)]
    errors = [gain.error for gain in gains if gain.error is not None]
    error = math.hypot(*errors) / len(gains) if len(errors) == len(gains) else None
    return Estimate(fmean(gain.mean for gain in gains), error, math.inf)


def area_gain(ours: np.ndarray, theirs: np.ndarray, positive: np.ndarray) -> Estimate:
    """From each model's scores for the positive class: DeLong's variance of the ROC-AUCs' gap.

    Both classes must occur. As in `standard_error`, equal differences get the variance of a step.
    """
    gaps = [
        _outranked(sign * ours, members) - _outranked(sign * theirs, members)
        for sign, members in ((1, positive), (-1, ~positive))
    ]
    difference, fewest = float(gaps[0].mean()), min(map(len, gaps))
    if fewest < FEWEST_PAIRS:
        return Estimate(difference, None, 0)
    step = 1 / (len(gaps[0]) * len(gaps[1]))
    variance = max(sum(float(gap.var(ddof=1)) / len(gap) for gap in gaps), step**2)
    return Estimate(difference, math.sqrt(variance), fewest - 1)


def rmse_gain(ours: np.ndarray, theirs: np.ndarray, unit: str) -> Estimate:
    """From each model's errors, by the delta method on the two mean squares."""
    first, second = (float(np.sqrt(np.square(one).mean())) for one in (ours, theirs))
    limits, scale = (-second, math.inf), GainUnit("rmse", second, unit)
    if len(ours) < FEWEST_PAIRS:
        return Estimate(first - second, None, 0, limits, scale)
    each = ours**2 / (2 * first or 1.0) - theirs**2 / (2 * second or 1.0)
    error = max(each.std(ddof=1) / np.sqrt(len(ours)), 1e-9 * (second or 1.0))
    return Estimate(first - second, float(error), len(ours) - 1, limits, scale)


def _outranked(scores: np.ndarray, members: np.ndarray) -> np.ndarray:
    """For each member, the share of the others with a lower score; a tie counts half."""
    others, own = np.sort(scores[~members]), scores[members]
    below = np.searchsorted(others, own, "left") + np.searchsorted(others, own, "right")
    return np.asarray(below / (2 * len(others)))
