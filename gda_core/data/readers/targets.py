"""A column of measurements as a regression task: its scale, its range and its bounds."""

import re
from collections.abc import Sequence

import numpy as np

from gda_core.data.readers import measurements
from gda_core.data.readers.text import counted, numbers
from gda_core.data.task import AT_LEAST, AT_MOST, EXACT, Regression, imputed, with_bounds
from gda_core.notices import Notice

_BOUNDS = {"": EXACT, "<": AT_MOST, "<=": AT_MOST, ">": AT_LEAST}
_PERCENTAGE = re.compile(r"(?i)%|percent|per cent|(?<![a-z])pct(?![a-z])")


def read_targets(
    texts: Sequence[str], column: str, scale: str, notices: list[str]
) -> tuple[Regression, np.ndarray, np.ndarray]:
    """The task, the targets on its scale, and their bounds. NaN marks a cell that gives none.

    `scale` is "log", "linear", or empty to let the values decide.
    """
    parts = [measurements.split(text) for text in texts]
    values = numbers([rest for _, rest in parts], column, notices)
    bounds = np.array([_BOUNDS[sign] for sign, _ in parts], np.int8)
    known = values[~np.isnan(values)]
    if count := int(np.count_nonzero(bounds[~np.isnan(values)])):
        notices.append(
            f"{column!r} has {counted(count, 'bound')}, such as "
            f"{texts[np.flatnonzero(bounds * ~np.isnan(values))[0]]!r}. A prediction beyond a "
            "bound counts as no error."
        )
    low = 0.0 if known.min(initial=0) >= 0 else None
    is_percentage = low == 0 and known.max(initial=0) <= 100 and _PERCENTAGE.search(column)
    log = scale == "log" or (not scale and not is_percentage and is_wide_ranging(values, bounds))
    if log and not scale:
        template = (
            "{column!r} runs from {low:g} to {high:g}, so its logarithm is learnt. "
            "{--scale linear} learns it as it is."
        )
        low, high = known[known > 0].min(), known.max()
        notices.append(Notice("log-scale", template, column=column, low=low, high=high))
    if log:
        values = _logarithms(values, bounds, notices)
    bounds[np.isnan(values)] = EXACT
    task = Regression(column, log, low, 100.0 if is_percentage else None, bool(bounds.any()))
    return task, values, bounds


def is_wide_ranging(values: np.ndarray, bounds: np.ndarray) -> bool:
    """Whether values span so many powers of ten that a few would decide every error.

    Evenly spread values from near zero span many too, but most of them are not small. An assay's
    limit, which many rows share, counts once towards that. A bound counts as what it may hide.
    """
    is_positive = values > 0
    if (values < 0).any() or is_positive.sum() < max(3, (values == 0).sum()):
        return False
    positive = np.exp(imputed(with_bounds(np.log(values[is_positive]), bounds[is_positive])))
    low, high = np.quantile(positive, [0.05, 0.95])
    return bool(high > 100 * low and high > 5 * np.median(np.unique(positive)))


def _logarithms(values: np.ndarray, bounds: np.ndarray, notices: list[str]) -> np.ndarray:
    """A zero is what an instrument reports below its limit, so it becomes a bound in `bounds`."""
    zeros = (values == 0) & (bounds != AT_LEAST)
    if zeros.any() and (values > 0).any():
        least = values[values > 0].min()
        values, bounds[zeros] = np.where(zeros, least, values), AT_MOST
        notices.append(
            f"A zero has no logarithm, so {counted(int(zeros.sum()), 'zero')} "
            f"counted as “at most {least:g}”, the smallest other value."
        )
    return np.asarray(np.log10(np.where(values > 0, values, np.nan)))
