"""Paired differences with their intervals, and scores along a budget or a share of the labels."""

from collections.abc import Callable, Sequence
from typing import Literal

import numpy as np

from gda_core.plotting.description import (
    Axis,
    Figure,
    Key,
    Layer,
    Line,
    Panel,
    Points,
    Rule,
    Symbol,
)
from gda_core.plotting.palette import Category, Colour
from gda_core.studies.compare import wording
from gda_core.studies.compare.findings import Finding, FindingWord
from gda_core.studies.compare.result import Comparison
from gda_core.studies.compare.rows import Row
from gda_core.studies.compare.tables import numbers_table, pooled_numbers
from gda_core.training.scores import ERRORS, NUMBER_METRICS, score_text

Along = Literal["label_share", "corrupt"]

COLOURS: dict[FindingWord, Colour] = {
    "better": "good",
    "worse": "bad",
    "no gain": "ink",
    "open": "neutral",
}


def comparison_figure(comparison: Comparison) -> Figure:
    """The figure that suits what a comparison varies."""
    if comparison.pooled:
        return forest_figure(comparison)
    if comparison.plan.several:
        return differences_figure(comparison)
    for along in ("label_share", "corrupt"):
        if len({_position(row, along) for row in comparison.rows}) > 1:
            return trend_figure(comparison, along)
    return differences_figure(comparison)


def differences_figure(comparison: Comparison) -> Figure:
    """One panel for each condition that has scores, and in it one line for each method."""
    judged = [row for row in comparison.rows if row.versus]
    where = wording.conditions([row.spec for row in comparison.rows])
    titles = list(dict.fromkeys(row.entry.title for row in judged))
    shown = list(dict.fromkeys(where[row.spec] for row in judged if row.finding)) or [""]
    y = Axis(categories=titles)
    panels = []
    for condition in shown:
        rows = [row for row in judged if where[row.spec] == condition]
        layers = _differences(comparison, rows, titles)
        label = _gain(comparison, long=len(shown) < 3)
        panels.append(Panel([*_rules(comparison), *layers], condition, x=Axis(label), y=y))
    return Figure(
        "differences",
        _title(comparison),
        f"A small dot is one {wording.unit(comparison)}'s difference from the control, and a "
        f"diamond their mean. {_reading(comparison)}",
        panels,
        table=numbers_table(comparison),
        columns=len(panels) if len(panels) <= 5 else -(-len(panels) // 2),
        linked="xy",
        footnote=wording.method_note(comparison),
    )


def forest_figure(comparison: Comparison) -> Figure:
    """One panel for each method: its difference on each data set, and pooled over them."""
    where = wording.conditions([row.spec for row in comparison.rows])
    pooled_where = {
        entry: ", ".join(filter(None, ("Pooled", condition)))
        for entry, condition in wording.pooled_conditions(comparison).items()
    }
    scored = [row for row in comparison.rows if row.finding]
    places = [*dict.fromkeys([*(where[row.spec] for row in scored), *pooled_where.values()])]
    methods: dict[str, list[Layer]] = {}
    for row in scored:
        assert row.finding is not None
        layers = methods.setdefault(row.entry.title, _rules(comparison))
        layers.append(mark(row.finding, places.index(where[row.spec]), _hover(row), "square", 7))
    for line in comparison.pooled:
        place = places.index(pooled_where[line.entry])
        hover = f"{line.entry.title}, pooled\n{wording.amount(line.finding)}: {line.finding.word}"
        methods[line.entry.title].append(mark(line.finding, place, hover, "diamond", 12))
    x, y = Axis(_gain(comparison)), Axis(categories=places)
    return Figure(
        "forest",
        _title(comparison),
        f"A square is one data set, and a diamond their mean. {_reading(comparison)}",
        [Panel(layers, title, x=x, y=y) for title, layers in methods.items()],
        table=pooled_numbers(comparison),
        columns=len(methods) if len(methods) <= 4 else 3 if len(methods) in (5, 6, 9) else 4,
        linked="xy",
        footnote=wording.method_note(comparison),
    )


def mark(finding: Finding, place: float, hover: str, symbol: Symbol, size: float) -> Points:
    """A difference in points with its interval, in its finding's colour."""
    low, high = 100 * np.array(finding.gains)
    colour, filled = COLOURS[finding.word], finding.word != "open"
    return Points(
        [100 * finding.gain],
        [place],
        colour=colour,
        filled=filled,
        symbol=symbol,
        size=size,
        x_interval=([low], [high]),
        keys=[Key(finding.word.capitalize(), colour, "diamond", filled)],
        hover=[hover],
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
        hover = [f"{title}: {score_text(row.mean, comparison.metric)}" for row in rows]
        ends = _ends([comparison.interval_of_mean(row.measured) for row in rows])
        scores += _series(x, means, ends, colour, title, hover, rows[0].versus is None)
        if rows[0].versus:
            gain = 100 * _values(rows, lambda row: row.finding.gain if row.finding else None)
            ends = 100 * _ends([row.finding.gains if row.finding else None for row in rows])
            gains += _series(x, gain, ends, colour, title, list(map(_hover, rows)), False)
    # Around a single value, an automatic range would reach far past 100%.
    few = len({row.mean for row in comparison.rows} - {None}) < 2
    score = Axis(f"Test {_metric(comparison)}", "percent", range=(0, 1) if few else None)
    if comparison.metric in NUMBER_METRICS:
        score = Axis(score.label)
    panels = [Panel(scores, x=axis, y=score)]
    if len(gains) > 1:
        panels.append(Panel(gains, x=axis, y=Axis(_gain(comparison, long=True))))
    return Figure(
        "label-shares" if along == "label_share" else "corruption",
        _title(comparison),
        "Controls are dashed, and bars are 95% intervals.",
        panels,
        table=numbers_table(comparison),
        linked="x",
        footnote=wording.method_note(comparison),
    )


def _differences(comparison: Comparison, rows: Sequence[Row], titles: list[str]) -> list[Layer]:
    layers: list[Layer] = []
    for row in rows:
        if row.finding is None:
            continue
        place, scale = titles.index(row.entry.title), row.finding.scale
        each = 100 * np.array([scale.gain(one) for one in row.differences])
        spread = np.linspace(-0.22, 0.22, len(each)) if len(each) > 1 else np.zeros(1)
        hover = [f"One {wording.unit(comparison)}: {scale.text(d)}" for d in row.differences]
        layers += [
            Points(each, place + spread, colour="faint", size=6, hover=hover),
            mark(row.finding, place, _hover(row), "diamond", 11),
        ]
    return layers


def _rules(comparison: Comparison) -> list[Layer]:
    margin = 100 * comparison.plan.protocol.margin
    return [Rule("x", margin, colour="faint"), Rule("x", 0, dashed=False)]


def _reading(comparison: Comparison) -> str:
    margin = wording.margin_text(comparison)
    return f"A 95% interval that ends left of the dashed line rules out a gain of {margin}."


def _gain(comparison: Comparison, long: bool = False) -> str:
    unit = f"% of its {comparison.metric_title}" if comparison.metric in ERRORS else "points"
    return f"Gain over the control ({unit})" if long else f"Gain ({unit.partition(' ')[0]})"


def _ends(intervals: Sequence[tuple[float, float] | None]) -> np.ndarray:
    """(2, intervals): the low ends and the high ends."""
    return np.array([interval or (np.nan, np.nan) for interval in intervals]).T


def _series(
    x: Sequence[float],
    y: np.ndarray,
    ends: np.ndarray,
    colour: Colour,
    label: str,
    hover: Sequence[str],
    dashed: bool,
) -> list[Layer]:
    line = Line(x, y, colour=colour, label=label, dashed=dashed)
    dots = Points(
        x, y, colour=colour, size=7, y_interval=(ends[0], ends[1]), hover=hover, keys=line.legend()
    )
    return [line, dots]


def _values(rows: Sequence[Row], value: Callable[[Row], float | None]) -> np.ndarray:
    return np.array([value(row) for row in rows], dtype=np.float64)


def _hover(row: Row) -> str:
    if row.finding is None or row.versus is None:
        return row.entry.title
    found = f"{wording.amount(row.finding)}: {row.finding.word}"
    return f"{row.entry.title} against {row.versus.title}\n{found}"


def _position(row: Row, along: str) -> float:
    return row.spec.split.label_share if along == "label_share" else row.spec.corruption.corrupt


def _metric(comparison: Comparison) -> str:
    return wording.in_a_sentence(comparison.metric_title)


def _title(comparison: Comparison) -> str:
    subject = wording.subject(comparison)
    return ": ".join(filter(None, (subject, f"test {_metric(comparison)}")))
