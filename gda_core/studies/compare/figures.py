"""Paired differences with their intervals: by method, by data set, or as a sensitivity curve."""

from collections.abc import Callable, Sequence
from numbers import Real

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
from gda_core.runs.presets import data_title
from gda_core.settings import as_text
from gda_core.studies.compare import wording
from gda_core.studies.compare.findings import LOSSES, Finding
from gda_core.studies.compare.result import Comparison
from gda_core.studies.compare.rows import Row
from gda_core.studies.compare.tables import numbers_table, pooled_numbers, pooled_title
from gda_core.training.scores import ERRORS, NUMBER_METRICS

COLOURS: dict[str, Colour] = {
    "better": "good",
    "worse": "bad",
    "lower": "bad",
    "higher error": "bad",
    "no gain": "ink",
    "inconclusive": "neutral",
}


def comparison_figure(comparison: Comparison) -> Figure:
    """The figure that suits what a comparison varies."""
    if len({row.varied.value for row in comparison.rows if row.varied}) > 1:
        return sensitivity_figure(comparison)
    return forest_figure(comparison) if comparison.pooled else differences_figure(comparison)


def differences_figure(comparison: Comparison) -> Figure:
    """One panel for each condition that has scores, and in it one line for each method."""
    judged = [row for row in comparison.rows if row.versus]
    where = wording.conditions(comparison)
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
        f"A small dot is one {wording.unit(comparison)}'s difference from {_baseline(comparison)}, "
        f"and a diamond their mean. {_reading(comparison)}",
        panels,
        table=numbers_table(comparison),
        columns=len(panels) if len(panels) <= 5 else -(-len(panels) // 2),
        linked="xy",
        footnote=wording.method_note(comparison),
    )


def forest_figure(comparison: Comparison) -> Figure:
    """One panel for each method: its difference on each data set, and pooled over them."""
    where = wording.conditions(comparison)
    pooled_where = {line.entry: pooled_title(line) for line in comparison.pooled}
    scored = [row for row in comparison.rows if row.finding]
    places = [*dict.fromkeys([*(where[row.spec] for row in scored), *pooled_where.values()])]
    methods: dict[str, list[Layer]] = {}
    for row in scored:
        assert row.finding is not None
        layers = methods.setdefault(row.entry.title, _rules(comparison))
        layers.append(mark(row.finding, places.index(where[row.spec]), _hover(row), "square", 7))
    for line in comparison.pooled:
        place = places.index(pooled_where[line.entry])
        hover = f"{line.entry.title}, pooled\n{wording.amount(line.finding)}: {line.finding.label}"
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
    colour, filled = COLOURS[finding.label], finding.label not in ("inconclusive", *LOSSES)
    return Points(
        [100 * finding.gain],
        [place],
        colour=colour,
        filled=filled,
        symbol=symbol,
        size=size,
        x_interval=([low], [high]),
        keys=[Key(finding.label.capitalize(), colour, "diamond", filled)],
        hover=[hover],
    )


def sensitivity_figure(comparison: Comparison) -> Figure:
    """Scores and gains along the varied setting. Several data sets or backbones get a row each."""
    positions, axis = _value_axis(comparison)
    places: dict[str, list[Row]] = {}
    for row in comparison.rows:
        title = f"{data_title(row.spec)}, {row.spec.architecture.title}"
        places.setdefault(title, []).append(row)
    has_gains = any(row.versus for row in comparison.rows)
    panels = []
    for title, rows in places.items():
        scores, gains = _curves(comparison, rows, positions)
        title, metric = title if len(places) > 1 else "", rows[0].metric
        score = Axis(f"Test {wording.in_a_sentence(metric.title)}")
        if metric.name not in NUMBER_METRICS:
            # Around a single value, an automatic range would reach far past 100%.
            is_flat = len({row.mean for row in rows} - {None}) < 2
            score = Axis(score.label, "percent", range=(0, 1) if is_flat else None)
        panels.append(Panel(scores, title, x=axis, y=score))
        if has_gains:
            gain = Axis(_gain(comparison, long=len(places) == 1))
            panels.append(Panel([Rule("y", 0), *gains], title, x=axis, y=gain))
    names = {"label_share": "label-shares", "corrupt": "corruption"}
    return Figure(
        names.get(comparison.plan.varied, "sensitivity"),
        _title(comparison),
        "Baselines are dashed, and bars are 95% intervals.",
        panels,
        table=pooled_numbers(comparison),
        columns=2,
        linked="x",
        footnote=wording.method_note(comparison),
    )


def _value_axis(comparison: Comparison) -> tuple[dict[object, float], Axis]:
    """Each value's position. Values often grow by factors, so they are spaced evenly."""
    varied = [row.varied for row in comparison.rows if row.varied]
    values, name = list(dict.fromkeys(one.value for one in varied)), varied[0].name
    if all(isinstance(value, Real) for value in values):
        values.sort()
    if name == "corrupt":
        room = 0.12 * (values[-1] - values[0])
        axis = Axis("Corruption rate", "percent", range=(values[0] - room, values[-1] + room))
        return {value: value for value in values}, axis
    axis = Axis(varied[0].label, categories=list(map(as_text, values)))
    if name == "label_share":
        axis = Axis("Share of the training labels", categories=[f"{100 * v:g}%" for v in values])
    return {value: float(place) for place, value in enumerate(values)}, axis


def _curves(
    comparison: Comparison, rows: Sequence[Row], positions: dict[object, float]
) -> tuple[list[Layer], list[Layer]]:
    """Each method's scores and gains. One without the varied setting is a level line."""
    methods: dict[str, list[Row]] = {}
    for row in sorted(rows, key=lambda row: positions[row.varied.value] if row.varied else 0):
        is_curve = row.varied is not None and row.varied.of_method
        methods.setdefault(row.spec.method_title if is_curve else row.entry.title, []).append(row)
    first, last = min(positions.values()), max(positions.values())
    scores: list[Layer] = []
    gains: list[Layer] = []
    for number, (title, own) in enumerate(methods.items()):
        x = np.array([positions[row.varied.value] for row in own if row.varied] or [first, last])
        # Methods stand slightly apart, or their intervals would hide each other.
        x = x + 0.08 * (last - first) * (number - (len(methods) - 1) / 2) / len(methods)
        own = own if own[0].varied else [own[0], own[0]]
        colour: Colour = Category(number - 1) if number else "neutral"
        means = _values(own, lambda row: row.mean)
        hover = [f"{row.entry.title}: {row.metric.text(row.mean)}" for row in own]
        ends = _ends([comparison.interval_of_mean(row.measured) for row in own])
        scores += _series(x, means, ends, colour, title, hover, own[0].versus is None)
        if own[0].versus:
            gain = 100 * _values(own, lambda row: row.finding.gain if row.finding else None)
            ends = 100 * _ends([row.finding.gains if row.finding else None for row in own])
            gains += _series(x, gain, ends, colour, title, list(map(_hover, own)), False)
    return scores, gains


def _differences(comparison: Comparison, rows: Sequence[Row], titles: list[str]) -> list[Layer]:
    layers: list[Layer] = []
    for row in rows:
        if row.finding is None:
            continue
        place, scale = titles.index(row.entry.title), row.finding.scale
        each = 100 * np.array([scale.gain(one) for one in row.differences])
        spread = np.linspace(-0.22, 0.22, len(each)) if len(each) > 1 else np.zeros(1)
        one = f"One {wording.unit(comparison)}"
        hover = [f"{one}: {scale.text(gap)} {scale.name}" for gap in row.differences]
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
    unit = "points of R²" if comparison.metric == "r2" else "points"
    if comparison.metric in ERRORS:
        unit = f"% of {'its ' if long else ''}{NUMBER_METRICS[comparison.metric]}"
    return f"Gain over {_baseline(comparison)} ({unit})" if long else f"Gain ({unit})"


def _baseline(comparison: Comparison) -> str:
    return wording.rival_title(comparison) or "the control"


def _ends(intervals: Sequence[tuple[float, float] | None]) -> np.ndarray:
    """(2, intervals): the low ends and the high ends."""
    return np.array([interval or (np.nan, np.nan) for interval in intervals]).T


def _series(
    x: np.ndarray,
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
    found = f"{wording.amount(row.finding)}: {row.finding.label}"
    return f"{row.entry.title} against {row.versus.title}\n{found}"


def _title(comparison: Comparison) -> str:
    metric = wording.in_a_sentence(comparison.metric_title)
    return ": ".join(filter(None, (wording.subject(comparison), f"test {metric}")))
