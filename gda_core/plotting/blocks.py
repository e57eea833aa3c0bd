"""The blocks of a frame's side column. All text is literal.

A slider or a button reports a gesture under its `name`. Both need a server, so exports omit them.
"""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Literal

from gda_core.plotting.description import Figure
from gda_core.plotting.palette import Colour

Icon = Literal["", "play", "step", "undo", "reset", "add", "split", "merge", "delete", "close"]


@dataclass(frozen=True)
class Text:
    text: str
    kind: Literal["heading", "body", "note"] = "body"
    colour: Colour | None = None


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    """The last row is emphasised."""
    colours: Sequence[Colour | None] = ()
    """A stroke before each row, which makes the table the legend of some curves."""


@dataclass(frozen=True)
class Inset:
    """A small figure without a legend, under one line of text."""

    figure: Figure | None
    """None keeps the last one on screen, dimmed, until a frame brings another."""
    title: str = ""
    detail: str = ""
    height: int = 80


@dataclass(frozen=True)
class Slider:
    """Reports `(name, value)` while it moves."""

    name: str
    label: str
    values: Sequence[float]
    value: float
    _: KW_ONLY
    percent: bool = False
    help: str = ""


@dataclass(frozen=True)
class Button:
    """Reports `(name,)`."""

    name: str
    label: str
    icon: Icon = ""
    _: KW_ONLY
    help: str = ""
    key: str = ""
    """A shortcut, as a keyboard event names it: "s", "Delete", or "Control+z"."""
    enabled: bool = True
    look: Literal["plain", "primary", "quiet", "icon"] = "plain"
    picks: Literal["", "outline", "place"] = ""
    """The viewer then picks one on the figure. It reports `(name, id)` or `(name, x, y)`."""
    repeats: str = ""
    """After a press, this gesture is reported for each new frame whose button still has it."""


@dataclass(frozen=True)
class Buttons:
    buttons: Sequence[Button]
    label: str = ""
    colour: Colour | None = None
    """That of the label."""


@dataclass(frozen=True)
class Card:
    """Blocks in a frame of their own."""

    blocks: Sequence["Block"]


Block = Text | Table | Inset | Slider | Buttons | Card
