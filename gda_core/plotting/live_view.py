"""Animations as JSON for the live view in `browser/`, and as pages that need no server."""

import html
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from graphlib import TopologicalSorter
from importlib.resources import files
from pathlib import Path
from weakref import WeakKeyDictionary

import numpy as np

from gda_core.plotting.animation import Animation, Frame
from gda_core.plotting.blocks import Block, Buttons, Card, Inset, Slider, Table, Text
from gda_core.plotting.palette import LIGHT, Colour
from gda_core.plotting.plotly_renderer import THEMES, Json, to_json

FOLDER = Path(__file__).with_name("browser")
PLOTLY_SCRIPT = Path(str(files("plotly"))) / "package_data" / "plotly.min.js"
FONT_SIZE, INSET_FONT_SIZE = 13, 11

_IMPORT = re.compile(r'^import \{[^}]*\} from "\./(.+)";$', re.MULTILINE)
_written = WeakKeyDictionary[Frame, Json]()


def frame_json(frame: Frame) -> Json:
    """It is written once for as long as the frame lives."""
    if frame not in _written:
        _written[frame] = _frame(frame, FONT_SIZE)
    return _written[frame]


def view_json(animation: Animation) -> Json:
    """All that the live view needs to know of an animation, besides its frames."""
    steps = animation.frames if animation.diagram else []
    control = {
        "count": len(animation.frames),
        "slider": animation.slider,
        "ticks": list(animation.ticks),
        "plays": animation.plays,
        "glides": animation.glides,
        "steps": [{"title": frame.title, "detail": frame.detail} for frame in steps],
    }
    has_control = len(animation.frames) > 1
    return {"control": control if has_control else None, "at": animation.at, "themes": THEMES}


def embedded(
    animation: Animation, font_size: float = FONT_SIZE, cards: Mapping[str, Card] | None = None
) -> str:
    """The animation with all of its frames, as JSON that is safe inside a `<script>` element.

    `cards` are shown on a click. Each is named by a point's id, or by a frame's position and that.
    """
    frames = [
        _frame(replace(frame, side=_without_controls(frame.side)), font_size)
        for frame in animation.all_frames
    ]
    data = view_json(animation) | {"frames": dict(enumerate(frames))}
    if cards:
        data["cards"] = {name: _block(*_without_controls([card])) for name, card in cards.items()}
    return json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")


@cache
def script() -> str:
    """The modules as one classic script, since a page that is opened from disk cannot import.

    They share one scope there, so no two may declare the same name.
    """
    sources = {path.name: path.read_text("utf-8") for path in sorted(FOLDER.glob("*.js"))}
    order = TopologicalSorter({name: _IMPORT.findall(text) for name, text in sources.items()})
    joined = "\n".join(_IMPORT.sub("", sources[name]) for name in order.static_order())
    return re.sub(r"^export ", "", joined, flags=re.MULTILINE)


def style() -> str:
    return (FOLDER / "live.css").read_text("utf-8")


def to_html(animation: Animation, title: str, width: int, font_size: float) -> str:
    """An interactive page that needs no other file and no network."""
    figure = animation.frame.figure
    height = max(0.6 * width, 220 * figure.grid[0], 20 * font_size)
    width += 18 * 16 * bool(animation.slider or animation.frame.side)
    notes = " ".join(filter(None, (figure.caption, figure.footnote)))
    return f"""<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,"><title>{html.escape(title or figure.name)}</title>
<style>{style()}
body {{ max-width: {width}px; margin: 2em auto; padding: 0 1em; background: {LIGHT.paper};
  color: {LIGHT.ink}; font: {font_size}px system-ui, sans-serif; }}
h1 {{ font-size: 1.4em; }} body > p {{ color: {LIGHT.neutral}; }}</style>
<script>{PLOTLY_SCRIPT.read_text("utf-8")}</script></head>
<body><h1>{html.escape(title)}</h1><div id="live" style="--gda-height: {height:.0f}px"></div>
<p>{html.escape(notes)}</p>
<script id="frames" type="application/json">{embedded(animation, font_size)}</script>
<script>{script()}
new LiveView(document.getElementById("live"), Plotly)
  .embed(JSON.parse(document.getElementById("frames").textContent));</script>
</body></html>
"""


def _frame(frame: Frame, font_size: float) -> Json:
    return {
        "figure": to_json(frame.figure, font_size),
        "title": frame.title,
        "detail": frame.detail,
        "seconds": frame.seconds,
        "side": [_block(block) for block in frame.side],
        "selected": frame.selected,
        "partial": frame.partial,
    }


def _block(block: Block) -> Json:
    written: Json
    match block:
        case Card():
            written = {"blocks": [_block(inner) for inner in block.blocks]}
        case Inset():
            figure = block.figure and to_json(block.figure, INSET_FONT_SIZE)
            written = vars(block) | {"figure": figure}
        case Slider():
            texts = [f"{value:.0%}" if block.percent else f"{value:g}" for value in block.values]
            at = int(np.abs(np.subtract(block.values, block.value)).argmin())
            written = vars(block) | {"values": list(block.values), "texts": texts, "at": at}
        case Table():
            written = vars(block) | {"colours": [_css_colour(one) for one in block.colours]}
        case Buttons():
            written = vars(block) | {"buttons": [vars(button) for button in block.buttons]}
        case _:
            written = dict(vars(block))
    if isinstance(block, Text | Buttons):
        written["colour"] = _css_colour(block.colour)
    return written | {"type": type(block).__name__}


def _css_colour(colour: Colour | None) -> str:
    if colour is None:
        return ""
    return f"var(--gda-{colour})" if isinstance(colour, str) else LIGHT.colour(colour)


def _without_controls(blocks: Sequence[Block]) -> list[Block]:
    kept = (block for block in blocks if not isinstance(block, Slider | Buttons))
    return [Card(_without_controls(one.blocks)) if isinstance(one, Card) else one for one in kept]
