"""Colours by role. A figure names roles, and a theme turns them into colours when it is drawn."""

import colorsys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal

import numpy as np


@dataclass(frozen=True)
class Category:
    """The colour of something that is not a class: a node tag, a component, a method."""

    index: int


@dataclass(frozen=True)
class Paint:
    """A colour that is itself the data, as `#rrggbb`."""

    code: str


Role = Literal["ink", "neutral", "faint", "accent", "good", "bad"]
Colour = int | Category | Paint | Role
"""A plain integer is a class, by its position in `GraphSet.classes`."""

# The first seven are Okabe and Ito's colour-blind-safe hues, adjusted to show on white and on
# black. They are the same in both themes, so that an export has the colours of the screen.
_CLASSES = ("#1f7fc4", "#e8900c", "#009e73", "#cc79a7", "#6cc0ee", "#c8500a", "#cfc22e")
# No early category is near the blue and the orange of the first two classes.
_CATEGORIES = ("#8a63d2", "#2fb5a3", "#e0527e", "#9bb832", "#a9744f", "#f0a3d0", "#3d8b37")


@dataclass(frozen=True)
class Theme:
    """The colours of one background, as `#rrggbb`."""

    paper: str
    grid: str
    ink: str
    neutral: str
    faint: str
    accent: str
    good: str
    bad: str
    sequential: tuple[str, ...]
    diverging: tuple[str, ...]
    """From `bad`, below zero, to `good`, above it."""

    def colour(self, colour: Colour) -> str:
        if isinstance(colour, str):
            return str(getattr(self, colour))
        if isinstance(colour, Paint):
            return colour.code
        if isinstance(colour, Category):
            return _nth(_CATEGORIES, colour.index)
        return _nth(_CLASSES, int(colour))


LIGHT = Theme(
    paper="#ffffff",
    grid="#e8ebf0",
    ink="#1c2330",
    neutral="#687385",
    faint="#b4bcc9",
    accent="#5b4fd6",
    good="#0b8f84",
    bad="#d13d54",
    sequential=("#e3cf2a", "#6cc85d", "#22a385", "#2c738e", "#414487", "#440154"),
    diverging=("#b01d3c", "#e37f88", "#cdd0d6", "#55b8ad", "#04695f"),
)
DARK = Theme(
    paper="#11151c",
    grid="#262d39",
    ink="#e6e9ef",
    neutral="#9aa5b6",
    faint="#566072",
    accent="#a59dff",
    good="#35c7b8",
    bad="#ff7185",
    sequential=("#5a4aa8", "#3c73b0", "#259c9a", "#45bf78", "#a5db36", "#fde725"),
    diverging=("#ff7185", "#b2505f", "#565d6a", "#27958b", "#4fe3d2"),
)


def blended(shares: np.ndarray, colours: Sequence[Colour]) -> list[str]:
    """For each row of `shares`, (points, colours), the colours mixed in those proportions."""
    palette = np.array([list(bytes.fromhex(LIGHT.colour(colour)[1:])) for colour in colours])
    return [f"#{bytes(mix).hex()}" for mix in (shares @ palette).round().astype(np.uint8)]


def _nth(first: tuple[str, ...], index: int) -> str:
    if index < len(first):
        return first[index]
    colours = _extended(first)
    return colours[index % len(colours)]


@cache
def _extended(first: tuple[str, ...], count: int = 100) -> tuple[str, ...]:
    """`first`, then each time the mid-toned colour that is farthest from all before it."""
    pool = [tuple(bytes.fromhex(colour[1:])) for colour in first]
    pool += [
        tuple(round(255 * part) for part in colorsys.hls_to_rgb(hue / 48, lightness, saturation))
        for hue in range(48)
        for lightness in (0.33, 0.42, 0.51, 0.6, 0.7)
        for saturation in (0.3, 0.55, 0.8)
    ]
    rgb = np.array(pool)
    luma = rgb @ (0.299, 0.587, 0.114)
    seen = rgb * np.sqrt((2, 4, 3))  # Roughly the eye's weights.
    gaps = np.where((luma > 70) & (luma < 200), np.inf, -1.0)
    chosen: list[int] = []
    while len(chosen) < count:
        chosen.append(len(chosen) if len(chosen) < len(first) else int(gaps.argmax()))
        gaps = np.minimum(gaps, np.linalg.norm(seen - seen[chosen[-1]], axis=1))
    return tuple("#" + bytes(pool[index]).hex() for index in chosen)
