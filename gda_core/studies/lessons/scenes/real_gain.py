"""Lesson 7: one comparison over folds or seeds, with the head-refit control."""

from functools import lru_cache

import numpy as np

from gda_core.errors import StoreError
from gda_core.jobs.sweeps.sweep import Sweep
from gda_core.plotting.description import Axis, Figure, Layer, Panel, Points, Rule, Segments, Symbol
from gda_core.plotting.palette import Category, Colour
from gda_core.studies.compare.result import Comparison
from gda_core.studies.compare.sentences import ceiling, remedy
from gda_core.studies.compare.tables import numbers_table
from gda_core.studies.compare.wording import amount, method_note, points
from gda_core.studies.lessons.course import Course, Over
from gda_core.studies.lessons.scenes.scene import Scene, counted

_LOOKS: list[tuple[Colour, Symbol]] = [
    ("neutral", "circle"),
    (Category(1), "square"),
    ("accent", "triangle"),
]
_GAPS = {"Both together": (2, 0), "The refit alone": (1, 0), "The samples alone": (2, 1)}
"""Rows of the comparison, which are plain training, the head refit and GMM-GDA."""


@lru_cache(maxsize=64)
def gain_scene(course: Course, over: Over, count: int) -> Scene:
    plan, unit = course.plan(over, count), over.removesuffix("s")
    comparison = Comparison.of(plan, Sweep(course.store, plan.specs()))
    if comparison.failures:  # A stored run is damaged.
        raise StoreError(next(iter(comparison.failures)))
    rows = comparison.rows
    scores = np.array([row.measured.known for row in rows if row.measured])
    places = np.arange(count) + np.array([[-0.22], [0], [0.22]])
    ends = np.stack([places, scores], axis=-1)
    joins = np.concatenate([ends[at : at + 2].swapaxes(0, 1) for at in (0, 1)])
    each: list[Layer] = [Segments(joins, colour="faint")]
    for row, at, own, (colour, symbol) in zip(rows, places, scores, _LOOKS, strict=True):
        hover = [f"{row.entry.title}: {score:.1%}" for score in own]
        each.append(
            Points(
                at, own, colour=colour, symbol=symbol, size=9, label=row.entry.title, hover=hover
            )
        )
    gaps: list[Layer] = [Rule("x", 0)]
    findings = []
    for place, (ours, theirs) in enumerate(_GAPS.values()):
        pair = rows[ours].spec, rows[theirs].spec
        differences, finding = comparison.differences(*pair), comparison.finding(*pair)
        assert finding is not None  # Every run is there.
        findings.append(finding)
        low, high = 100 * np.array(finding.interval or (np.nan, np.nan))
        spread = np.linspace(0.16, 0.34, count)
        gaps += [
            Points(100 * np.array(differences), place + spread, colour="faint", size=6),
            Points(
                [100 * finding.difference],
                [place],
                colour="accent" if theirs else "neutral",
                symbol="diamond",
                size=12,
                x_interval=([low], [high]),
                text=[points(finding.difference)],
            ),
        ]
    names = list(map(str, range(course.size.repeats)))
    by = "by fold" if over == "folds" else "by seed, on one split"
    figure = Figure(
        "real-gain",
        f"Is the gain real? {course.spec.architecture.title} on {course.data.name}",
        f"A small dot is one {unit}'s difference, and a diamond their mean. "
        + (method_note(comparison) if findings[0].interval else "An interval needs three."),
        [
            Panel(
                each,
                f"{comparison.metric_title} on the test graphs, {by}",
                x=Axis(unit.capitalize(), categories=names),
                y=Axis("", "percent"),
            ),
            Panel(
                gaps,
                "What GMM-GDA's gain is made of",
                x=Axis("Difference, in points"),
                y=Axis(categories=list(_GAPS)),
            ),
        ],
        table=numbers_table(comparison),
        footnote=method_note(comparison),
    )
    total, refit, samples = (points(finding.difference) for finding in findings)
    gains, finding, measured = scores[2] - scores[0], findings[2], rows[2].measured
    assert measured is not None
    span = " to ".join(dict.fromkeys(map(points, (gains.min(), gains.max()))))
    decided = f"The samples add {amount(finding)}"
    if finding.interval is None:
        decided = f"With {counted(count, unit)} there is no interval"
    elif finding.word == "no gain":
        decided += f", so {ceiling(finding)}"
    elif finding.word == "open":
        decided += f"; {remedy(comparison, rows[2])}"
    worth = f" One test graph is worth {100 / measured.test_graphs:.1f}."
    notices = {
        f"The finding: {finding.label}": f"{decided}.",
        "One run proves little": f"Over plain training, GMM-GDA gains {span} points in "
        f"{counted(count, unit)}.{worth if comparison.metric == 'accuracy' else ''}",
        "Ask for the control": f"Of a mean change of {total} points, the refit alone gives "
        f"{refit}. That leaves {samples} for the samples.",
    }
    return Scene(figure, notices)
