"""What the live view shows: frames along one slider, each a figure with a side column."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, fields, replace
from typing import overload

from gda_core.plotting.blocks import Block
from gda_core.plotting.description import Figure, Key


@dataclass(frozen=True, eq=False)
class Frame:
    """The layers and the numbers of one state."""

    figure: Figure
    title: str = ""
    detail: str = ""
    seconds: float = 0.3
    """How long it is on screen while playing."""
    _: KW_ONLY
    side: Sequence[Block] = ()
    """The column beside the figure."""
    selected: int | None = None
    """The id of the selected outline."""
    partial: bool = False
    """Whether the figure has only gliding layers, which replace those of the last whole frame.
    Such a frame is quicker to make and to send. An export needs whole ones."""


@dataclass(frozen=True, eq=False)
class LazyFrames(Sequence[Frame]):
    """Frames that are made when they are needed. The app shares them among its visitors."""

    length: int
    make: Callable[[int], Frame]
    family: str
    """Names the frames, so it must cover all that they depend on."""
    ahead: Sequence[int] | None = None
    """The positions that the app makes before the slider reaches them. By default, all."""

    def __len__(self) -> int:
        return self.length

    @overload
    def __getitem__(self, at: int) -> Frame: ...
    @overload
    def __getitem__(self, at: slice) -> list[Frame]: ...
    def __getitem__(self, at: int | slice) -> Frame | list[Frame]:
        positions = range(self.length)[at]
        return self.make(positions) if isinstance(positions, int) else [*map(self.make, positions)]


@dataclass(frozen=True, eq=False)
class Animation:
    frames: Sequence[Frame]
    diagram: bool = False
    """Whether the frames are a few steps, shown as boxes with arrows in place of a slider."""
    glides: bool = True
    """Whether marks move smoothly between frames. If no layer `glides`, all of them move, and the
    frames must then have the same layers."""
    _: KW_ONLY
    slider: str = ""
    """The label of a slider at the top of the side column, which takes the place of the player."""
    ticks: Sequence[str] = ()
    """That slider's value at each frame."""
    plays: bool = False
    """Whether that slider has a Play button."""
    at: int = 0
    """The position that is shown first."""
    current: Frame | None = None
    """Takes the place of the frame at that position, as a state that was edited by hand does."""

    @property
    def frame(self) -> Frame:
        return self.current or self.frames[self.at]

    @property
    def all_frames(self) -> list[Frame]:
        return [self.frame if at == self.at else self.frames[at] for at in range(len(self.frames))]

    def with_figures(self, change: Callable[[Figure], Figure]) -> "Animation":
        frames = [replace(frame, figure=change(frame.figure)) for frame in self.all_frames]
        return replace(self, frames=frames, current=None)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class AnimatedFigure(Figure):
    """One frame's figure, whose HTML and GIF exports hold all of the frames."""

    animation: Callable[[], Animation]

    @classmethod
    def of(cls, figure: Figure, animation: Callable[[], Animation]) -> "AnimatedFigure":
        parts = {field.name: getattr(figure, field.name) for field in fields(Figure)}
        return cls(**parts, animation=animation)

    def without(self, hidden: Collection[Key]) -> "AnimatedFigure":
        return self.changed(lambda figure: Figure.without(figure, hidden))

    def zoomed(self, ranges: Mapping[tuple[int, str], tuple[float, float]]) -> "AnimatedFigure":
        return self.changed(lambda figure: Figure.zoomed(figure, ranges))

    def changed(self, change: Callable[[Figure], Figure]) -> "AnimatedFigure":
        """With one change to this figure and to that of every frame."""
        return self.of(change(self), lambda: self.animation().with_figures(change))
