"""When does it help? Methods by conditions, each cell pooled over four data sets."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd

from gda_core.plotting.description import Axis, Figure, Key, Layer, Outlines, Panel, Points
from gda_core.plotting.reports import Report
from gda_core.studies.compare.conditions import CONDITIONS, EPOCHS, GRID
from gda_core.studies.compare.figures import COLOURS
from gda_core.studies.compare.findings import LABELS, LOSSES, Finding
from gda_core.studies.compare.result import Comparison
from gda_core.studies.compare.rows import Pooled, Row
from gda_core.studies.compare.tables import finding_text, pooled_numbers
from gda_core.studies.compare.wording import amount, interval_text, joined, points

TITLE = "When does it help?"
_SQUARE = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * (0.48, 0.46)
_FILLS = {"better": 0.28, "worse": 0.28, "lower": 0.1, "no gain": 0.22, "inconclusive": 0.0}


@dataclass(frozen=True)
class Cell:
    condition: str
    """Its name among `CONDITIONS`."""
    method: str
    title: str
    """That of its line of the grid."""
    versus: str
    finding: Finding


@dataclass(frozen=True, eq=False)
class WhenItHelps:
    comparisons: Mapping[str, Comparison]
    """By condition."""

    @cached_property
    def cells(self) -> list[Cell]:
        return [
            cell
            for name, comparison in self.comparisons.items()
            for line in comparison.pooled or comparison.rows
            for cell in _cells(name, line)
        ]

    @property
    def headline(self) -> str:
        """One sentence: the conditions in which some method is better than its control."""
        better = [cell for cell in self.cells if cell.finding.word == "better"]
        places = list(dict.fromkeys(CONDITIONS[cell.condition].phrase for cell in better))
        return (
            f"Augmentation clearly helps only {joined(places)}."
            if places
            else "No method clearly helps."
        )

    @property
    def sentence(self) -> str:
        if not self.cells:
            return "None of these cells has scores."
        own = [cell for cell in self.cells if cell.versus != "class-weights"]
        parts = []
        for word, verb in (("better", "helps"), ("worse", "hurts")):
            titles: dict[str, list[str]] = {}
            for cell in (cell for cell in own if cell.finding.word == word):
                titles.setdefault(CONDITIONS[cell.condition].phrase, []).append(cell.title)
            places = [f"{where} ({', '.join(names)})" for where, names in titles.items()]
            parts += [f"Augmentation {verb} {joined(places)}."] if places else []
        counts = Counter(cell.finding.label for cell in own)
        verbs = {
            "no gain": "show no gain",
            "lower": "score lower",
            "inconclusive": "are inconclusive",
        }
        rest = [f"{counts[label]} {verb}" for label, verb in verbs.items() if counts[label]]
        parts += [f"Of the {len(own)} cells, {joined(rest)}."] if rest else []
        parts += [
            "Against class weights, which need no samples, GMM-GDA's balancing "
            f"gives {amount(cell.finding)}: {cell.finding.label}."
            for cell in self.cells
            if cell not in own
        ]
        return " ".join(parts)

    @property
    def note(self) -> str:
        protocol = next(iter(self.comparisons.values())).plan.protocol
        return (
            "Each cell: the gain in balanced accuracy over the control, in points, as the mean "
            f"over the condition's data sets, with its 95% interval. GIN, {EPOCHS} "
            "epochs, default settings. The control is no augmentation, or the head refit for "
            "GMM-GDA. Ten folds that keep identical graphs together; under a shift five seeds, "
            "whose intervals cover training noise only. “Better” and “worse” hold after Holm's "
            "correction over the whole grid, “lower” only before it, and "
            f"“no gain” rules out {100 * protocol.margin:g} points."
        )

    def figure(self, marked: tuple[str, str] | None = None) -> Figure:
        """A cell's id is its place in `cells`. `marked` is a condition and a method to outline."""
        columns, lines = list(self.comparisons), self._lines
        places = np.array([(columns.index(c.condition), lines.index(c.title)) for c in self.cells])
        layers: list[Layer] = []
        for label in LABELS:
            if ids := [n for n, cell in enumerate(self.cells) if cell.finding.label == label]:
                layers += _tiles([self.cells[n] for n in ids], places[ids], ids)
        if ids := [
            n for n, cell in enumerate(self.cells) if (cell.condition, cell.method) == marked
        ]:
            frames = places[ids, None] + _SQUARE
            layers.append(Outlines(frames, colour="ink", width=2.5, fill_opacity=0))
        titles = [CONDITIONS[name].title for name in columns]
        return Figure(
            GRID,
            TITLE,
            "Points of balanced accuracy gained over the control, with their 95% intervals.",
            [Panel(layers, x=Axis(categories=titles), y=Axis(categories=lines))],
            table=self.numbers,
            footnote=self.note,
        )

    @property
    def numbers(self) -> pd.DataFrame:
        tables = {name: pooled_numbers(one) for name, one in self.comparisons.items()}
        return pd.concat(tables, names=["condition"]).reset_index(level=0).reset_index(drop=True)

    def report(self) -> Report:
        titles = [CONDITIONS[name].title for name in self.comparisons]
        table = pd.DataFrame("", pd.Index(self._lines, name="Method"), titles)
        for cell in self.cells:
            table.loc[cell.title, CONDITIONS[cell.condition].title] = finding_text(cell.finding)
        each = {name: one.to_dict() for name, one in self.comparisons.items()}
        record = {
            key: [{"condition": name} | line for name in each for line in each[name].get(key, [])]
            for key in ("pooled", "rows")
        }
        notes = [self.sentence, self.note]
        notes += [f"{CONDITIONS[name].title}: {CONDITIONS[name].description}" for name in each]
        notes += dict.fromkeys(why for one in self.comparisons.values() for why in one.failures)
        about = {"table": GRID, "summary": self.sentence, "claims": []}
        return Report(TITLE, table.reset_index(), notes, self.numbers, about | record, self.figure)

    @property
    def _lines(self) -> list[str]:
        """A second control's line stands under its method's."""
        methods = list(dict.fromkeys(cell.method for cell in self.cells))
        cells = sorted(self.cells, key=lambda cell: methods.index(cell.method))
        return list(dict.fromkeys(cell.title for cell in cells))


def _cells(condition: str, line: Row | Pooled) -> Iterator[Cell]:
    name, title, control = line.entry.name, line.entry.title, line.entry.control
    if line.finding and control:
        yield Cell(condition, name, title, control.method_name, line.finding)
    if line.against_weights:
        yield Cell(condition, name, "…vs class weights", "class-weights", line.against_weights)


def _tiles(cells: Sequence[Cell], places: np.ndarray, ids: Sequence[int]) -> list[Layer]:
    """Cells with the same label. The tint comes last, to cover the blank discs behind the text."""
    label, (x, y) = cells[0].finding.label, places.T
    colour = COLOURS[label] if label in ("better", "worse", *LOSSES) else "faint"
    keys = [Key(label.capitalize(), colour, "square", label != "inconclusive")]
    hover = [f"{cell.title}\n{amount(cell.finding)}: {label}" for cell in cells]
    target = partial(Points, hover=hover, ids=ids, keys=keys, text_at="instead")
    word = "" if label == "inconclusive" else f" {label}"  # That would not fit a printed cell.
    leads = [f"{points(cell.finding.difference)}{word}" for cell in cells]
    return [
        target(x, y - 0.17, colour="ink", size=14, text=leads),
        target(
            x, y + 0.22, colour="neutral", size=12.5, text=[interval_text(c.finding) for c in cells]
        ),
        *(
            target(x + aside, y, opacity=0) for aside in (-0.3, 0.3)
        ),  # So that all of it takes a click.
        Outlines(places[:, None] + _SQUARE, colour=colour, fill_opacity=_FILLS[label], keys=keys),
    ]
