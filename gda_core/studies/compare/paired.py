"""Whether one model beats another on the same graphs by more than the luck of their choice."""

import math
from statistics import fmean

import numpy as np
from scipy.special import ndtri, stdtrit

from gda_core.studies.compare.verdicts import FEWEST_PAIRS, Verdict, level


def accuracy_gain(ours: np.ndarray, theirs: np.ndarray) -> Verdict:
    """From each model's hits: a Wald interval with one win and one loss added.

    Without them, two models that agree on every graph would get an interval of no width. The
    interval is widened to be symmetric about the plain difference.
    """
    graphs, wins, losses = len(ours), int((ours & ~theirs).sum()), int((theirs & ~ours).sum())
    difference = (wins - losses) / graphs
    if graphs < FEWEST_PAIRS:
        return Verdict(difference, graphs, None)
    centre, disagreeing = (wins - losses) / (graphs + 2), (wins + losses + 2) / (graphs + 2)
    error = np.sqrt((disagreeing - centre**2) / (graphs + 2))
    margin = ndtri((1 + level(1)) / 2) * error + abs(difference - centre)
    return Verdict(difference, graphs, float(margin))


def balanced_gain(ours: np.ndarray, theirs: np.ndarray, labels: np.ndarray) -> Verdict:
    """The mean of the classes' own gains, which are independent."""
    gains = [accuracy_gain(ours[labels == c], theirs[labels == c]) for c in np.unique(labels)]
    margins = [gain.margin for gain in gains if gain.margin is not None]
    margin = math.hypot(*margins) / len(gains) if len(margins) == len(gains) else None
    return Verdict(fmean(gain.difference for gain in gains), len(labels), margin)


def area_gain(ours: np.ndarray, theirs: np.ndarray, positive: np.ndarray) -> Verdict:
    """From each model's scores for the positive class: DeLong's variance of the ROC-AUCs' gap.

    Both classes must occur. As in `judge`, equal differences get the variance of one step.
    """
    gaps = [
        _outranked(sign * ours, members) - _outranked(sign * theirs, members)
        for sign, members in ((1, positive), (-1, ~positive))
    ]
    difference, fewest = float(gaps[0].mean()), min(map(len, gaps))
    if fewest < FEWEST_PAIRS:
        return Verdict(difference, len(positive), None)
    step = 1 / (len(gaps[0]) * len(gaps[1]))
    variance = max(sum(float(gap.var(ddof=1)) / len(gap) for gap in gaps), step**2)
    margin = stdtrit(fewest - 1, (1 + level(1)) / 2) * np.sqrt(variance)
    return Verdict(difference, len(positive), float(margin))


def rmse_gain(ours: np.ndarray, theirs: np.ndarray) -> Verdict:
    """From each model's errors, by the delta method on the two mean squares."""
    first, second = (float(np.sqrt(np.square(one).mean())) for one in (ours, theirs))
    if len(ours) < FEWEST_PAIRS:
        return Verdict(first - second, len(ours), None, lower_is_better=True)
    each = ours**2 / (2 * first or 1.0) - theirs**2 / (2 * second or 1.0)
    error = max(each.std(ddof=1) / np.sqrt(len(ours)), 1e-9 * (second or 1.0))
    margin = float(stdtrit(len(ours) - 1, (1 + level(1)) / 2) * error)
    return Verdict(first - second, len(ours), margin, lower_is_better=True)


def _outranked(scores: np.ndarray, members: np.ndarray) -> np.ndarray:
    """For each member, the share of the others with a lower score; a tie counts half."""
    others, own = np.sort(scores[~members]), scores[members]
    below = np.searchsorted(others, own, "left") + np.searchsorted(others, own, "right")
    return np.asarray(below / (2 * len(others)))
