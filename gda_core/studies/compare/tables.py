"""A comparison as tables: numbers for a spreadsheet, and text for a reader."""

from collections.abc import Callable

import pandas as pd

from gda_core.runs.presets import data_title
from gda_core.studies.compare.published import published_seconds
from gda_core.studies.compare.result import Comparison
from gda_core.studies.compare.scoreboard import Row
from gda_core.studies.compare.wording import conditions, level_text, points, unit
from gda_core.text import duration

NOT_RUN = "not run"


def numbers_table(comparison: Comparison) -> pd.DataFrame:
    """One row for each method and condition, in fractions and seconds, with each fold's score."""
    records = []
    for row in comparison.rows:
        record = row.to_dict()
        low, high = record["interval"] or (None, None)
        about = ("data", "split", "backbone", "label_share", "corrupt", "method")
        records.append(
            {name: record[name] for name in about}
            | {"metric": record["metric"] or comparison.metric}
            | {name: record[name] for name in ("mean", "deviation", "versus", "difference")}
            | {"low": low, "high": high, "verdict": record["verdict"] if row.verdict else None}
            | {"detectable": record["detectable"]}
            | {f"{n}_seconds": (record["seconds"] or {}).get(n) for n in ("train", "augment")}
            | {f"published_{n}": (record["published"] or {}).get(n) for n in ("mean", "deviation")}
            | {f"{unit(comparison)}_{n}": score for n, score in enumerate(record["scores"])}
        )
    return pd.DataFrame(records)


def text_table(comparison: Comparison) -> pd.DataFrame:
    """One row for each method and condition, in percent and points. Empty columns are left out."""
    where = conditions([row.spec for row in comparison.rows])
    records = []
    for row in comparison.rows:
        verdict, measured = row.verdict, row.measured
        interval = verdict and verdict.interval
        records.append(
            {
                "Setting": where[row.spec],
                "Method": row.entry.title,
                f"{comparison.metric_title} (%)": ours_text(row),
                "Published": theirs_text(row),
                "Against": row.versus.title if row.versus else "",
                "Difference": points(verdict.difference) if verdict else "",
                f"{level_text(comparison.level)} interval": " to ".join(
                    map(points, interval or ())
                ),
                "Verdict": verdict.word if verdict else "" if row.versus else "control",
                "Training": duration(measured.train_seconds) if measured else "",
                "Augmenting": _seconds(measured.augment_seconds) + " s" if measured else "",
            }
        )
    table = pd.DataFrame(records)
    return table.loc[:, (table != "").any()]


def accuracy_grid(comparison: Comparison) -> pd.DataFrame:
    """Methods by data sets, like the paper's tables. `GRID_KEY` explains a cell."""

    def cell(row: Row) -> str:
        text = ours_text(row) + (f" ({theirs_text(row)})" if row.published else "")
        if row.verdict is None:
            return text
        return f"{text}; {points(row.verdict.difference)}, {row.verdict.word}"

    return grid(comparison, cell)


def times_grid(comparison: Comparison) -> pd.DataFrame:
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
    "Each cell: our test score in % ± its standard deviation (the published one); then the "
    "difference from the control in points, and the verdict. The control is the head refit for a "
    "method that acts on embeddings, and otherwise no augmentation."
)
TIMES_KEY = (
    "Each cell: our seconds for one run, augmenting + training (the published ones, on an RTX "
    "A6000). The hardware differs, so compare methods within one source."
)


def grid(comparison: Comparison, cell: Callable[[Row], str]) -> pd.DataFrame:
    """Data sets are the columns. Backbones and budgets, where they vary, are blocks of rows."""
    lines: dict[tuple[str, ...], dict[str, str]] = {}
    for row in comparison.rows:
        spec = row.spec
        key = spec.architecture.title, f"{spec.corruption.corrupt:.0%}", row.entry.title
        line = lines.setdefault(key, dict(zip(("Backbone", "Budget", "Method"), key, strict=True)))
        line[data_title(spec)] = cell(row)
    table = pd.DataFrame(lines.values())
    return table.drop(columns=[n for n in ("Backbone", "Budget") if table[n].nunique() == 1])


def ours_text(row: Row) -> str:
    measured = row.measured
    if measured is None:
        return NOT_RUN
    if measured.mean is None:
        return "undefined"
    text = f"{100 * measured.mean:.1f}"
    text += "" if measured.deviation is None else f" ± {100 * measured.deviation:.1f}"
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
