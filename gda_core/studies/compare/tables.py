"""A comparison as tables: numbers for a spreadsheet, and text for a reader."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd

from gda_core.runs.presets import data_title
from gda_core.settings import as_text
from gda_core.studies.compare.findings import Finding
from gda_core.studies.compare.plan import PlanEntry
from gda_core.studies.compare.published import published_seconds
from gda_core.studies.compare.rows import NO_FINDING, Pooled, Row
from gda_core.studies.compare.scoreboard import Scoreboard
from gda_core.studies.compare.sentences import detail
from gda_core.studies.compare.wording import (
    conditions,
    interval_text,
    unit,
    varied_condition,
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
        about = ("data", "split", "backbone", "label_share", "corrupt", "method", "metric", "unit")
        records.append(
            {name: record[name] for name in (*about, "mean", "deviation", "versus")}
            | _finding_columns(row.finding)
            | {"repeat_seeds": row.repeat and row.repeat.protocol.seeds}
            | {f"{n}_seconds": (record["seconds"] or {}).get(n) for n in ("train", "augment")}
            | {f"published_{n}": (record["published"] or {}).get(n) for n in ("mean", "deviation")}
            | {"settings": settings_text(record["settings"])}
            | _varied_column(comparison, row)
            | {f"chosen_{n}": " ".join(map(as_text, v)) for n, v in record["tuned"].items()}
            | {f"{unit(comparison)}_{n}": score for n, score in enumerate(record["scores"])}
        )
    return pd.DataFrame(records)


def _finding_columns(finding: Finding | None) -> dict[str, Any]:
    record: dict[str, Any] = finding.to_dict() if finding else NO_FINDING
    low, high = record["interval_95"] or (None, None)
    rest = {name: record[name] for name in ("p_value", "finding")}
    return {"difference": record["difference"], "low": low, "high": high} | rest


def _varied_column(comparison: Scoreboard, row: Row) -> dict[str, Any]:
    return {"value": row.varied and row.varied.value} if comparison.plan.varied else {}


def pooled_numbers(comparison: Scoreboard) -> pd.DataFrame:
    """`numbers_table`, and under it the pooled lines, whose `data` is "pooled"."""
    records = []
    for line in comparison.pooled:
        record = line.to_dict()
        records.append(
            {name: record[name] for name in ("label_share", "corrupt", "method", "versus")}
            | {"data": "pooled"}
            | _finding_columns(line.finding)
            | _varied_column(comparison, line.rows[0])
        )
    rows = numbers_table(comparison)
    return pd.concat([rows, pd.DataFrame(records)], ignore_index=True) if records else rows


def text_table(comparison: Scoreboard) -> pd.DataFrame:
    """Pooled lines and then rows, in percent and points. Empty columns are left out."""
    where = conditions(comparison)
    in_percent = "" if comparison.metric in NUMBER_METRICS else " (%)"
    unjudged = "baseline" if comparison.plan.protocol.versus else "control"

    def record(line: Row | Pooled, setting: str, versus: PlanEntry | None) -> dict[str, str]:
        finding, row = line.finding, line if isinstance(line, Row) else None
        measured = row.measured if row else None
        said = [finding.label, detail(comparison, line)] if finding else []
        score = ours_text(row) if row else ""
        if row and row.mean is not None and row.metric.title != comparison.metric_title:
            score += f" {row.metric.unit}".rstrip()
        tuned = measured.tuned.items() if measured else ()
        return {
            "Setting": setting,
            "Method": line.entry.title,
            comparison.metric_title + in_percent: score,
            "Published": theirs_text(row) if row else "",
            "Baseline": versus.title if versus else "",
            "Difference": finding.text if finding else "",
            "95% interval": interval_text(finding),
            "Finding": ": ".join(filter(None, said)) if versus else unjudged,
            "Chosen": ", ".join(f"{name}={most_chosen(values)}" for name, values in tuned),
            "Training": duration(measured.train_seconds) if measured else "",
            "Augmenting": _seconds(measured.augment_seconds) + " s" if measured else "",
        }

    records = [record(line, pooled_title(line), line.rows[0].versus) for line in comparison.pooled]
    table = pd.DataFrame(
        records + [record(row, where[row.spec], row.versus) for row in comparison.rows]
    )
    return table.loc[:, (table != "").any()]


def pooled_title(line: Pooled) -> str:
    return ", ".join(filter(None, (POOLED, varied_condition(line))))


def most_chosen(values: Sequence[Any]) -> str:
    """The value that tuning chose most often, and how often."""
    ((value, count),) = Counter(values).most_common(1)
    return f"{as_text(value)} ({count} of {len(values)})"


def accuracy_grid(comparison: Scoreboard) -> pd.DataFrame:
    """Methods by data sets, like the paper's tables. `GRID_KEY` explains a cell."""

    def cell(row: Row) -> str:
        text = ours_text(row) + (f" ({theirs_text(row)})" if row.published else "")
        text += f" {NOT_REPRODUCED}" if row.reproduced is False else ""
        finding = row.finding
        if finding is None or (comparison.pooled and finding.label in ("no gain", "inconclusive")):
            return text
        return f"{text}; {finding_text(finding)}"

    return grid(comparison, cell, finding_text)


def finding_text(finding: Finding) -> str:
    interval = f" ({interval_text(finding)})" if finding.interval else ""
    return f"{finding.label}: {finding.text}{interval}"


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
    """Data sets are the columns. Backbones and corruption rates are blocks of rows.

    A pooled finding stands in each of the rows that it covers.
    """
    covered = [(row, line) for line in comparison.pooled for row in line.rows]
    found = {row.entry: pooled(line.finding) for row, line in covered} if pooled else {}
    lines: dict[tuple[str, ...], dict[str, str]] = {}
    for row in comparison.rows:
        spec = row.spec
        key = spec.architecture.title, f"{spec.corruption.corrupt:.0%}", row.entry.title
        start = dict(
            zip(("Backbone", "Corruption rate", "Method", POOLED), (*key, ""), strict=True)
        )
        line = lines.setdefault(key, start)
        line[POOLED] = found.get(row.entry, line[POOLED])
        line[data_title(spec)] = cell(row)
    table = pd.DataFrame(lines.values())
    alike = [name for name in ("Backbone", "Corruption rate") if table[name].nunique() == 1]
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
