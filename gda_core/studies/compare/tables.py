"""A comparison as tables: numbers for a spreadsheet, and text for a reader."""

from collections.abc import Callable

import pandas as pd

from gda_core.runs.presets import data_title
from gda_core.studies.compare.findings import Finding
from gda_core.studies.compare.plan import Entry
from gda_core.studies.compare.published import published_seconds
from gda_core.studies.compare.rows import Pooled, Row
from gda_core.studies.compare.scoreboard import Scoreboard
from gda_core.studies.compare.sentences import detail
from gda_core.studies.compare.wording import (
    conditions,
    interval_text,
    pooled_conditions,
    unit,
)
from gda_core.text import duration, settings_text
from gda_core.training.scores import NUMBER_METRICS, score_cell

NOT_RUN = "not run"
NOT_REPRODUCED = "†"
POOLED = "Pooled"


def numbers_table(comparison: Scoreboard) -> pd.DataFrame:
    """One row for each method and condition, in fractions and seconds, with each fold's score."""
    records = []
    for row in comparison.rows:
        record = row.to_dict()
        low, high = record["interval"] or (None, None)
        low_95, high_95 = record["interval_95"] or (None, None)
        about = ("data", "split", "backbone", "label_share", "corrupt", "method")
        records.append(
            {name: record[name] for name in about}
            | {"metric": record["metric"] or comparison.metric}
            | {name: record[name] for name in ("mean", "deviation", "versus", "difference")}
            | {"low": low, "high": high, "verdict": record["verdict"] if row.verdict else None}
            | {"detectable": record["detectable"]}
            | {f"{n}_seconds": (record["seconds"] or {}).get(n) for n in ("train", "augment")}
            | {f"published_{n}": (record["published"] or {}).get(n) for n in ("mean", "deviation")}
            | {"low_95": low_95, "high_95": high_95, "finding": row.finding and row.finding.word}
            | {"settings": settings_text(record["settings"])}
            | {f"{unit(comparison)}_{n}": score for n, score in enumerate(record["scores"])}
        )
    return pd.DataFrame(records)


def pooled_numbers(comparison: Scoreboard) -> pd.DataFrame:
    """`numbers_table`, and under it the pooled lines, whose `data` is "pooled"."""
    records = []
    for line in comparison.pooled:
        record = line.to_dict()
        low, high = record["interval_95"] or (None, None)
        kept = ("label_share", "corrupt", "method", "versus", "difference", "finding")
        records.append(
            {n: record[n] for n in kept} | {"data": "pooled", "low_95": low, "high_95": high}
        )
    rows = numbers_table(comparison)
    return pd.concat([rows, pd.DataFrame(records)], ignore_index=True) if records else rows


def text_table(comparison: Scoreboard) -> pd.DataFrame:
    """Pooled lines and then rows, in percent and points. Empty columns are left out."""
    where = conditions([row.spec for row in comparison.rows])
    pooled_where = pooled_conditions(comparison)

    in_percent = "" if comparison.metric in NUMBER_METRICS else " (%)"

    def record(line: Row | Pooled, setting: str, versus: Entry | None) -> dict[str, str]:
        finding, row = line.finding, line if isinstance(line, Row) else None
        measured = row.measured if row else None
        word = ": ".join(filter(None, (finding.word, detail(comparison, line)))) if finding else ""
        return {
            "Setting": setting,
            "Method": line.entry.title,
            comparison.metric_title + in_percent: ours_text(row) if row else "",
            "Published": theirs_text(row) if row else "",
            "Against": versus.title if versus else "",
            "Difference": finding.text if finding else "",
            "95% interval": interval_text(finding),
            "Finding": word if versus else "control",
            "Training": duration(measured.train_seconds) if measured else "",
            "Augmenting": _seconds(measured.augment_seconds) + " s" if measured else "",
        }

    records = [
        record(
            line, ", ".join(filter(None, ("Pooled", pooled_where[line.entry]))), line.rows[0].versus
        )
        for line in comparison.pooled
    ]
    table = pd.DataFrame(
        records + [record(row, where[row.spec], row.versus) for row in comparison.rows]
    )
    return table.loc[:, (table != "").any()]


def accuracy_grid(comparison: Scoreboard) -> pd.DataFrame:
    """Methods by data sets, like the paper's tables. `GRID_KEY` explains a cell."""

    def cell(row: Row) -> str:
        text = ours_text(row) + (f" ({theirs_text(row)})" if row.published else "")
        text += f" {NOT_REPRODUCED}" if row.reproduced is False else ""
        finding = row.finding
        if finding is None or (comparison.pooled and finding.word not in ("better", "worse")):
            return text
        return f"{text}; {finding_text(finding)}"

    return grid(comparison, cell, finding_text)


def finding_text(finding: Finding) -> str:
    interval = f" ({interval_text(finding)})" if finding.interval else ""
    return f"{finding.word}: {finding.text}{interval}"


def times_grid(comparison: Scoreboard) -> pd.DataFrame:
    """Methods by data sets, like the paper's Table 7. `TIMES_KEY` explains a cell."""

    def cell(row: Row) -> str:
        ours, theirs = times_texts(row)
        return f"{ours} ({theirs})" if theirs else ours

    return grid(comparison, cell)


def times_texts(row: Row) -> tuple[str, str]:
    """Our seconds and the paper's, each as augmenting + training."""
    measured, (augmenting, training) = row.measured, published_seconds(row.spec)
    theirs = "" if training is None else f"{augmenting or 0:,g} + {training:,g}"
    if measured is None:
        return NOT_RUN, theirs
    return f"{_seconds(measured.augment_seconds)} + {_seconds(measured.train_seconds)}", theirs


GRID_KEY = (
    "Each cell: our test score in % ± its standard deviation (the published one). "
    f"{NOT_REPRODUCED} marks one that does not reproduce: the two differ by more than their "
    "deviations combined. A finding gives the difference from the control in points, with its 95% "
    "interval. The control is the head refit for a method that acts on embeddings, and otherwise "
    "no augmentation."
)
TIMES_KEY = (
    "Each cell: our seconds for one run, augmenting + training (the published ones, on an RTX "
    "A6000). The hardware differs, so compare methods within one source."
)


def grid(
    comparison: Scoreboard,
    cell: Callable[[Row], str],
    pooled: Callable[[Finding], str] | None = None,
) -> pd.DataFrame:
    """Data sets are the columns. Backbones and budgets, where they vary, are blocks of rows.

    A pooled finding stands in each of the rows that it covers.
    """
    covered = [(row, line) for line in comparison.pooled for row in line.rows]
    found = {row.entry: pooled(line.finding) for row, line in covered} if pooled else {}
    lines: dict[tuple[str, ...], dict[str, str]] = {}
    for row in comparison.rows:
        spec = row.spec
        key = spec.architecture.title, f"{spec.corruption.corrupt:.0%}", row.entry.title
        start = dict(zip(("Backbone", "Budget", "Method", POOLED), (*key, ""), strict=True))
        line = lines.setdefault(key, start)
        line[POOLED] = found.get(row.entry, line[POOLED])
        line[data_title(spec)] = cell(row)
    table = pd.DataFrame(lines.values())
    alike = [name for name in ("Backbone", "Budget") if table[name].nunique() == 1]
    return table.drop(columns=alike if found else [*alike, POOLED])


def ours_text(row: Row) -> str:
    measured = row.measured
    if measured is None:
        return NOT_RUN
    if measured.mean is None:
        return "undefined"
    text = score_cell(measured.mean, measured.metric)
    text += (
        ""
        if measured.deviation is None
        else f" ± {score_cell(measured.deviation, measured.metric)}"
    )
    done, planned = len(measured.known), len(measured.scores)
    return text if done == planned else f"{text} [{done} of {planned}]"


def theirs_text(row: Row) -> str:
    theirs = row.published
    return f"{100 * theirs.mean:.1f} ± {100 * theirs.deviation:.1f}" if theirs else ""


def _seconds(seconds: float) -> str:
    return (
        f"{seconds:.2f}"
        if seconds < 1
        else f"{seconds:.1f}"
        if seconds < 100
        else f"{seconds:,.0f}"
    )
