"""Densities of influence scores, on an axis that shows the many small ones and the few large."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d

from gda_core.plotting.description import Axis, Layer, Line, Note, Outlines, Panel, Points, Rule
from gda_core.plotting.palette import Colour
from gda_core.studies.influence.head import share_helping

TAILS = "The axis is logarithmic on either side of zero."
_MOST_IN_A_RUG = 1_500

_MOST_DECADES = 3
_BINS = 100  # On each side of zero.
_MARGIN = 0.45  # In decades, beyond the largest score.
_CUBIC = (1 - 1 / np.log(10)) / 2  # Gives the middle of the axis the logarithm's slope at ±1.


class ScoreGroup(NamedTuple):
    scores: np.ndarray
    label: str = ""
    colour: Colour = "accent"
    ids: np.ndarray | None = None
    """Of the scores' marks in the rug, by which a brush selects them."""


@dataclass(frozen=True)
class SignedLog:
    """A symmetric logarithmic axis: one step from 0 to ±10^power, and one for each decade on."""

    power: int
    reach: float
    """The steps from zero to either end."""

    @classmethod
    def of(cls, scores: np.ndarray) -> "SignedLog":
        """It holds every score, and about the smallest quarter lie within the first step."""
        if not len(sizes := np.abs(scores[scores != 0])):
            return cls(0, 1.0)
        small, largest = np.log10([np.quantile(sizes, 0.25), sizes.max()])
        power = int(max(np.floor(small + 0.5), np.floor(largest) - _MOST_DECADES, -300))
        return cls(power, max(1 + float(largest) - power, 1.0) + _MARGIN)

    def steps(self, scores: np.ndarray) -> np.ndarray:
        """Each score's signed distance from zero. One beyond the axis is put at its end."""
        sizes = np.abs(scores) / 10.0**self.power
        inner = sizes.clip(max=1)
        steps = inner + _CUBIC * (inner - inner**3) + np.log10(sizes.clip(min=1))
        return np.asarray(np.sign(scores) * steps.clip(max=self.reach))

    def axis(self, label: str = "Influence") -> Axis:
        marks = {0.0: "0"}
        for step in range(int(self.reach), 0, -1 if self.reach < 4 else -2):
            size = f"{10.0 ** (self.power + step - 1):g}".replace("e-0", "e-").replace("-", "−")
            marks |= {-step: f"−{size}", step: size}
        return Axis(label, range=(-self.reach, self.reach), marks=dict(sorted(marks.items())))


def density(scores: np.ndarray, scale: SignedLog) -> tuple[np.ndarray, np.ndarray]:
    """A Gaussian kernel estimate along the axis: places, with zero in the middle, and heights."""
    steps, spacing = scale.steps(scores), scale.reach / _BINS
    edges = (np.arange(-_BINS, _BINS + 2) - 0.5) * spacing
    counts = np.histogram(steps, edges)[0] / (len(scores) * spacing)
    width = np.clip(0.6 * steps.std() * len(scores) ** -0.2, 0.1, 0.25)
    return edges[:-1] + spacing / 2, gaussian_filter1d(counts, width / spacing)


def density_panel(
    curves: Sequence[ScoreGroup], title: str = "", scale: SignedLog | None = None, rug: bool = True
) -> Panel:
    """A curve without a label is shaded by side, over its rug. Others go in the legend."""
    scale = scale or SignedLog.of(np.concatenate([curve.scores for curve in curves]))
    estimates = [density(curve.scores, scale) for curve in curves]
    top = max(float(y.max()) for _, y in estimates)
    layers: list[Layer] = []
    hurts, helps, bottom = "← hurts", "helps →", 0.0
    for curve, (x, y) in zip(curves, estimates, strict=True):
        share = share_helping(curve.scores) or 0.0
        if curve.label:
            label = f"{curve.label}: {share:.0%} help"
            layers.append(Line(x, y, colour=curve.colour, label=label, hover=[label] * len(x)))
            continue
        layers += _shaded(x, np.zeros(len(x)), y)
        hurts, helps = f"{hurts}\n{np.mean(curve.scores < 0):.0%}", f"{helps}\n{share:.0%}"
        if rug:
            layers += _rug(curve, scale, -0.15 * top, -0.03 * top)
            bottom = -0.18 * top
    layers += [Rule("x", 0), *_sides(hurts, helps)]
    y_axis = Axis("Density", "hidden", range=(bottom, 1.2 * top))
    return Panel(layers, title, x=scale.axis(), y=y_axis)


def ridge_panel(curves: Sequence[ScoreGroup], title: str, scale: SignedLog) -> Panel:
    """A row for each curve, named by its label, with its density over its rug."""
    layers: list[Layer] = []
    for row, curve in enumerate(curves):
        x, y = density(curve.scores, scale)
        base = np.full(len(x), row + 0.15)
        layers += _shaded(x, base, base - 0.66 * y / y.max())
        layers += _rug(curve, scale, row + 0.24, row + 0.4)
    layers += [Rule("x", 0), *_sides("← hurts", "helps →")]
    names = [f"{curve.label} ({share_helping(curve.scores):.0%})" for curve in curves]
    ends = -0.55 - 0.08 * len(curves), len(curves) - 0.5
    rows = Axis("In brackets, the share that helps", categories=names, range=ends)
    return Panel(layers, title, x=scale.axis(), y=rows)


def _largest_and_spread(scores: np.ndarray, most: int) -> np.ndarray:
    """The positions of at most `most` scores: the largest, and an even choice of the rest."""
    order = np.argsort(-np.abs(scores), kind="stable")
    rest = order[most // 2 :]
    return np.sort(np.r_[order[: most // 2], rest[:: max(1, -(-len(rest) // (most // 2)))]])


def _shaded(x: np.ndarray, base: np.ndarray, y: np.ndarray) -> list[Layer]:
    curve, floor = np.column_stack([x, y]), np.column_stack([x, base])
    sides: dict[Colour, slice] = {"bad": slice(_BINS + 1), "good": slice(_BINS, None)}
    return [
        layer
        for colour, side in sides.items()
        for layer in (
            Outlines(
                [np.vstack([curve[side], floor[side][[-1, 0]]])],
                colour=colour,
                width=0,
                fill_opacity=0.18,
            ),
            Line(x[side], y[side], colour=colour, width=1.8, hover=[""] * (_BINS + 1)),
        )
    ]


def _rug(curve: ScoreGroup, scale: SignedLog, start: float, end: float) -> list[Layer]:
    """A dot for each score, at a random height between `start` and `end`."""
    shown = _largest_and_spread(curve.scores, _MOST_IN_A_RUG)
    scores, heights = curve.scores[shown], np.random.default_rng(0).uniform(start, end, len(shown))
    sides: dict[Colour, np.ndarray] = {"bad": scores <= 0, "good": scores > 0}
    return [
        Points(
            scale.steps(scores[own]),
            heights[own],
            colour=colour,
            size=5 if len(scores) < 300 else 3.5,
            opacity=0.6,
            ids=None if curve.ids is None else curve.ids[shown][own],
            hover=[f"Influence {score:+.3g}" for score in scores[own]],
        )
        for colour, own in sides.items()
    ]


def _sides(hurts: str, helps: str) -> list[Layer]:
    return [Note(hurts, "top left", colour="bad"), Note(helps, "top right", colour="good")]
