"""The sheet that a figure is exported on. Lengths are in points."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Page:
    title: str
    width: float
    height: float | None
    """None lets the content decide. A given height grows only if the content cannot fit."""
    font_size: float
    scale: float
    """Points for each screen pixel of a marker or a line, in a panel that fills the page."""
    font: str = ""
    exact: bool = False
    """Whether `height` holds whatever the content."""
