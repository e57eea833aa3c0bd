"""Paired differences with their intervals, and scores along a budget or a share of the labels."""

from collections.abc import Callable, Sequence
from typing import Literal

import numpy as np

from gda_core.plotting.description import Axis, Figure, Layer, Line, Panel, Points, Rule
from gda_core.plotting.palette import Category, Colour
from gda_core.studies.compare import wording
from gda_core.studies.compare.result import Comparison
from gda_core.studies.compare.scoreboard import Row
from gda_core.studies.compare.tables import numbers_table
from gda_core.text import percent

Along = Literal["label_share", "corrupt"]

_VERDICT_COLOURS: dict[str, Colour] = {"better": "good", "worse": "bad", "cannot tell": "ink"}
_GAIN = "Gain over the control (points)"


def comparison_figure(comparison: Comparison) -> Figure:
    """The figure that suits what a comparison on one data set varies."""
    for along in ("label_share", "corrupt"):
        if len({_position(row, along) for row in comparison.rows}) > 1:
            return trend_figure(comparison, along)
    return differences_figure(comparison)


def differences_figure(comparison: Comparison) -> Figure:
    """One panel for each condition that has scores, and in it one line for each method."""
    judged = [row for row in comparison.rows if row.versus]
    where = wording.conditions([row.spec for row in comparison.rows])
    titles = list(dict.fromkeys(row.entry.title for row in judged))
    shown = list(dict.fromkeys(where[row.spec] for row in judged if row.verdict)) or [""]
    y = Axis(categories=titles)
    panels = []
    for condition in shown:
        rows = [row for row in judged if where[row.spec] == condition]
        layers = _differences(comparison, rows, titles)
        label = _GAIN if len(shown) < 3 else "Gain (points)"
        panels.append(Panel([Rule("x", 0), *layers], condition, x=Axis(label), y=y))
    return Figure(
        "differences",
        _title(comparison),
        f"A small dot is one {wording.unit(comparison)}'s difference from the control; a method is "
        "better or worse only if its whole interval lies on one side of zero.",
        panels,
        table=numbers_table(comparison),
        columns=len(panels) if len(panels) <= 5 else -(-len(panels) // 2),
        linked="xy",
        footnote=wording.method_note(comparison),
    )


def trend_figure(comparison: Comparison, along: Along) -> Figure:
    """Each method's score, and its gain over its control, along a share or a budget."""
    methods: dict[str, list[Row]] = {}
    for row in sorted(comparison.rows, key=lambda row: _position(row, along)):
        methods.setdefault(row.entry.title, []).append(row)
    places = sorted({_position(row, along) for row in comparison.rows})
    if along == "label_share":  # Shares grow by factors, so they are spaced evenly.
        at = dict(zip(places, map(float, range(len(places))), strict=True))
        names = [f"{100 * place:g}%" for place in places]
        axis = Axis("Share of the training labels", categories=names)
    else:
        at, room = dict(zip(places, places, strict=True)), 0.12 * (places[-1] - places[0])
        axis = Axis("Corruption budget", "percent", range=(places[0] - room, places[-1] + room))
    width = max(at.values()) - min(at.values())
    scores: list[Layer] = []
    gains: list[Layer] = [Rule("y", 0)]
    for number, (title, rows) in enumerate(methods.items()):
        # Methods stand slightly apart, or their intervals would hide each other.
        shift = 0.08 * width * (number - (len(methods) - 1) / 2) / len(methods)
        x = [at[_position(row, along)] + shift for row in rows]
        colour: Colour = Category(number - 1) if number else "neutral"
        means = _values(rows, lambda row: row.mean)
        margins = _values(rows, comparison.margin_of_mean)
        hover = [f"{title}: {percent(row.mean)}" for row in rows]
        ends = (means - margins).clip(0, 1), (means + margins).clip(0, 1)
        scores += _series(x, means, ends, colour, title, hover, rows[0].versus is None)
        if rows[0].versus:
            gain = 100 * _values(rows, lambda row: row.verdict.difference if row.verdict else None)
            margins = 100 * _values(rows, lambda row: row.verdict.margin if row.verdict else None)
            ends = gain - margins, gain + margins
            gains += _series(x, gain, ends, colour, title, list(map(_hover, rows)), False)
    # Around a single value, an automatic range would reach far past 100%.
    few = len({row.mean for row in comparison.rows} - {None}) < 2
    score = Axis(f"Test {_metric(comparison)}", "percent", range=(0, 1) if few else None)
    panels = [Panel(scores, x=axis, y=score)]
    if len(gains) > 1:
        panels.append(Panel(gains, x=axis, y=Axis(_GAIN)))
    return Figure(
        "label-shares" if along == "label_share" else "corruption",
        _title(comparison),
        "Controls are dashed; a method helps only where the interval of its gain lies wholly above "
        "zero.",
        panels,
        table=numbers_table(comparison),
        linked="x",
        footnote=f"Scores: 95% intervals. Gains: {wording.method_note(comparison)}",
    )


def _differences(comparison: Comparison, rows: Sequence[Row], titles: list[str]) -> list[Layer]:
    layers: list[Layer] = []
    for row in rows:
        if row.verdict is None:
            continue
        place, each = titles.index(row.entry.title), 100 * np.array(row.differences)
        spread = np.linspace(-0.22, 0.22, len(each)) if len(each) > 1 else np.zeros(1)
        hover = [f"One {wording.unit(comparison)}: {wording.points(d)}" for d in row.differences]
        low, high = 100 * np.array(row.verdict.interval or (np.nan, np.nan))
        layers += [
            Points(each, place + spread, colour="neutral", opacity=0.55, size=6, hover=hover),
            Points(
                [100 * row.verdict.difference],
                [place],
                colour=_VERDICT_COLOURS[row.verdict.word],
                symbol="diamond",
                size=11,
                x_interval=([low], [high]),
                label=row.verdict.word.capitalize(),
                hover=[_hover(row)],
            ),
        ]
    return layers


def _series(
    x: Sequence[float],
    y: np.ndarray,
    interval: tuple[np.ndarray, np.ndarray],
    colour: Colour,
    label: str,
    hover: Sequence[str],
    dashed: bool,
) -> list[Layer]:
    line = Line(x, y, colour=colour, label=label, dashed=dashed)
    dots = Points(x, y, colour=colour, size=7, y_interval=interval, hover=hover, keys=line.legend())
    return [line, dots]


def _values(rows: Sequence[Row], value: Callable[[Row], float | None]) -> np.ndarray:
    return np.array([value(row) for row in rows], dtype=np.float64)


def _hover(row: Row) -> str:
    if row.verdict is None or row.versus is None:
        return row.entry.title
    ends = " to ".join(map(wording.points, row.verdict.interval or ())) or "no interval"
    gap = wording.points(row.verdict.difference)
    return (
        f"{row.entry.title} against {row.versus.title}\n{gap} points ({ends}): {row.verdict.word}"
    )


def _position(row: Row, along: str) -> float:
    return row.spec.split.label_share if along == "label_share" else row.spec.corruption.corrupt


def _metric(comparison: Comparison) -> str:
    name = comparison.metric_title
    return name if name.isupper() else name.lower()


def _title(comparison: Comparison) -> str:
    subject = wording.subject([row.spec for row in comparison.rows])
    return ": ".join(filter(None, (subject, f"test {_metric(comparison)}")))
