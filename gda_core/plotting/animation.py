"""A sequence of figures, to be played or stepped through."""

from collections.abc import Sequence
from dataclasses import dataclass

from gda_core.plotting.description import Figure


@dataclass(frozen=True, eq=False)
class Frame:
    figure: Figure
    title: str
    detail: str = ""
    seconds: float = 0.3
    """How long it is on screen while playing."""


@dataclass(frozen=True, eq=False)
class Animation:
    frames: Sequence[Frame]
    diagram: bool = False
    """Whether the frames are a few steps, shown as boxes with arrows in place of a slider."""
    glides: bool = True
    """Whether marks move smoothly between frames, which must then have the same layers."""
