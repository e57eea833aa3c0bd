"""How slow work reports on itself. A callback cancels the work by raising `Cancelled`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Step:
    """One report: `done` of `total` units of `stage`, with any figures worth plotting live."""

    stage: str
    done: float = 0
    total: float | None = None
    values: Mapping[str, float] = field(default_factory=dict)
    points: Sequence[Sequence[float]] = ()
    """A small picture of the work so far: rows of x, y and a class."""


Progress = Callable[[Step], None]


def silent(step: Step) -> None:
    """Ignore a report."""
