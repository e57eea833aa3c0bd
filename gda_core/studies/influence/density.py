"""One panel of influence densities, made to survive heavy tails and ties."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d

from gda_core.plotting.description import Axis, Layer, Line, Note, Panel, Rule
from gda_core.plotting.palette import Colour
from gda_core.studies.influence.head import share_helping

BINS = 120
"""On each side of zero."""
IN_VIEW = 0.9
TAILS = f"Up to {1 - IN_VIEW:.0%} of the scores lie beyond the axis; the shares count them all."


class Curve(NamedTuple):
    scores: np.ndarray
    label: str = ""
    colour: Colour = "accent"


def reach(scores: np.ndarray) -> float:
    """How far from zero the axis goes. A few extremes would squeeze all the rest into a spike."""
    sizes = np.abs(scores)
    return 1.1 * float(np.quantile(sizes, IN_VIEW, method="higher") or sizes.max() or 1.0)


def density(scores: np.ndarray, limit: float) -> tuple[np.ndarray, np.ndarray]:
    """A kernel estimate from −limit to limit, with the point zero once for each side.

    The sides are smoothed apart. Most scores are tiny, and one kernel across zero would spill half
    of them to the wrong side; this way each side's area is the share that was counted there.
    """
    step = limit / BINS
    quartiles = np.quantile(scores, [0.25, 0.75])
    silverman = 0.9 * (quartiles[1] - quartiles[0]) / 1.34 * len(scores) ** -0.2
    width = np.clip(silverman / step, BINS / 25, BINS / 5)
    x, sides = np.concatenate([[0], (np.arange(BINS) + 0.5) * step, [limit]]), []
    for sizes in (-scores[scores <= 0], scores[scores > 0]):
        counts = np.histogram(sizes, BINS, (0, limit))[0] / (len(scores) * step)
        sides.append(np.pad(gaussian_filter1d(counts, width, mode="reflect"), 1, mode="edge"))
    return np.concatenate([-x[::-1], x]), np.concatenate([sides[0][::-1], sides[1]])


def density_panel(curves: Sequence[Curve], title: str = "", limit: float | None = None) -> Panel:
    """A curve without a label is shaded by side. Others give their share in the legend."""
    limit = limit or max(reach(curve.scores) for curve in curves)
    layers: list[Layer] = []
    hurts, helps, top = "← hurts", "helps →", 0.0
    for scores, label, colour in curves:
        (x, y), share = density(scores, limit), share_helping(scores) or 0.0
        top, half = max(top, y.max()), len(x) // 2
        if label:
            layers.append(Line(x, y, colour=colour, label=f"{label}: {share:.0%} help"))
            continue
        layers.append(Line(x[:half], y[:half], colour="bad", fill=True))
        layers.append(Line(x[half:], y[half:], colour="good", fill=True))
        hurts, helps = f"{hurts}\n{np.mean(scores < 0):.0%}", f"{helps}\n{share:.0%}"
    layers += [
        Rule("x", 0),
        Note(hurts, "top left", colour="bad"),
        Note(helps, "top right", colour="good"),
    ]
    x_axis = Axis("Influence", range=(-limit, limit))
    return Panel(layers, title, x=x_axis, y=Axis("Density", "hidden", range=(0, 1.15 * top or 1)))
