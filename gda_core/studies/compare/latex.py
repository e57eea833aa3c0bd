"""A comparison as a paper's table: methods by data sets, with the best in bold."""

import pandas as pd

from gda_core.plotting.tables import fitted_latex, latex_text, to_latex
from gda_core.runs.presets import data_title
from gda_core.studies.compare.findings import ALPHA, LOSSES, Finding
from gda_core.studies.compare.published import authors
from gda_core.studies.compare.rows import Row
from gda_core.studies.compare.scoreboard import Scoreboard
from gda_core.studies.compare.tables import most_chosen
from gda_core.studies.compare.wording import (
    conditions,
    in_a_sentence,
    interval_text,
    joined,
    margin_text,
    rival_title,
    unit,
    varied_condition,
)
from gda_core.training.scores import NUMBER_METRICS, score_cell, signed

_MARKS = {"better": r"\uparrow", "worse": r"\downarrow"} | dict.fromkeys(LOSSES, r"(\downarrow)")
_EQUAL = "="
_REPEATED = r"\mathrm{r}"


def latex_table(comparison: Scoreboard) -> str:
    """Backbones and the values of a varied condition are blocks of rows."""
    sets = {data_title(row.spec): row.metric for row in comparison.rows}
    summary = {row.entry: line.finding for line in comparison.pooled for row in line.rows}
    if len(sets) == 1:
        summary = {row.entry: row.finding for row in comparison.rows if row.finding}
    titles = [
        _stacked(name, f"({metric.title})" if metric.title != comparison.metric_title else "")
        for name, metric in sets.items()
    ]
    if summary:
        titles.append(_stacked("Difference" if len(sets) == 1 else "Pooled difference", "(95% CI)"))
    blocks = _blocks(comparison)
    corner = "Method" if len(blocks) > 1 else f"Method ({next(iter(blocks))})"
    header = [latex_text(corner), *(rf"\multicolumn{{2}}{{c}}{{{title}}}" for title in titles)]
    lines = [r"\setlength{\tabcolsep}{4pt}%"]
    lines += [rf"\begin{{tabular}}{{l{'r@{}l' * len(titles)}}}", r"\toprule", _line(header)]
    for block, rows in blocks.items():
        lines.append(r"\midrule")
        if len(blocks) > 1:
            span = 1 + 2 * len(titles)
            lines.append(_line([rf"\multicolumn{{{span}}}{{l}}{{\textit{{{latex_text(block)}}}}}"]))
        for method in dict.fromkeys(row.entry.title for row in rows):
            own = {data_title(row.spec): row for row in rows if row.entry.title == method}
            cells = [latex_text(method), *(_score(own.get(name), rows) for name in sets)]
            finding = next((summary[r.entry] for r in own.values() if r.entry in summary), None)
            lines.append(_line([*cells, _difference(finding)] if summary else cells))
    lines += [r"\bottomrule", r"\end{tabular}"]
    table = fitted_latex("\n".join(lines), _note(comparison, [*summary.values()]))
    return "% Needs \\usepackage{booktabs}\n" + table + _chosen_table(comparison)


def _blocks(comparison: Scoreboard) -> dict[str, list[Row]]:
    blocks: dict[str, list[Row]] = {}
    for row in comparison.rows:
        title = ", ".join(filter(None, (row.spec.architecture.title, varied_condition(row))))
        blocks.setdefault(title, []).append(row)
    return blocks


def _score(row: Row | None, block: list[Row]) -> str:
    """Two cells that meet after the mean's last digit, so that the means line up."""
    if row is None or row.measured is None or row.mean is None:
        return "-- & "
    metric, deviation = row.metric.name, row.measured.deviation
    rivals = [one.mean for one in block if data_title(one.spec) == data_title(row.spec)]
    best = max((one for one in rivals if one is not None), key=lambda one: signed(one, metric))
    mean = latex_text(score_cell(row.mean, metric))
    rest = "" if deviation is None else f" ± {score_cell(deviation, metric)}"
    if not row.measured.complete:
        rest += f" [{len(row.measured.known)} of {len(row.measured.scores)}]"
    if mean == latex_text(score_cell(best, metric)):
        mean = rf"\textbf{{{mean}}}"
    marks = _MARKS.get(row.finding.label, "") if row.finding else ""
    marks += _REPEATED if row.repeat else ""
    published = rf"{{\scriptsize\ ({100 * row.published.mean:.1f})}}" if row.published else ""
    return rf"{mean} & \ {latex_text(rest)}{_raised(marks)}{published}"


def _difference(finding: Finding | None) -> str:
    if finding is None:
        return " & "
    interval = latex_text(f"({interval_text(finding)})") if finding.interval else ""
    mark = _EQUAL if finding.is_equivalent else _MARKS.get(finding.label, "")
    return rf"{latex_text(finding.text)} & \ {interval}{_raised(mark)}"


def _note(comparison: Scoreboard, summary: list[Finding]) -> str:
    """Two lines. It explains only the marks that occur; the rest is in the file's comments."""
    metric = in_a_sentence(comparison.metric_title)
    metric += "" if comparison.metric in NUMBER_METRICS else " (%)"
    over = f"{comparison.plan.pairs} {unit(comparison)}s"
    parts = [latex_text(f"Test {metric}, mean ± s.d. of {over}, best in bold.")]
    if sources := [*dict.fromkeys(authors(row.spec) for row in comparison.rows if row.published)]:
        parts.append(f"( ): {joined(sources)}")
    findings = [*summary, *(row.finding for row in comparison.rows if row.finding)]
    labels = {finding.label for finding in findings}
    baseline = latex_text(rival_title(comparison)) or "its control"
    keys = []
    if labels & {"better", "worse"}:
        keys.append(rf"$\uparrow\downarrow$: better/worse than {baseline} (Holm, $p<{ALPHA}$)")
    elif findings:
        keys.append(rf"None differs from {baseline} (Holm, $p<{ALPHA}$)")
    if labels & {*LOSSES}:
        keys.append(r"$(\downarrow)$: worse, uncorrected")
    if any(finding.is_equivalent for finding in summary):
        keys.append(f"${_EQUAL}$: within {latex_text(margin_text(comparison))}")
    if comparison.repeats:
        keys.append(f"${_REPEATED}$: tested on fresh seeds")
    return " ".join([*parts, "; ".join(keys) + "."] if keys else parts)


def _chosen_table(comparison: Scoreboard) -> str:
    """With tuning: a second table, of the value that each searched setting took most often."""
    where = conditions(comparison)
    records = [
        {"Setting": where[row.spec], "Method": row.entry.title}
        | {name: most_chosen(values) for name, values in row.measured.tuned.items()}
        for row in comparison.rows
        if row.measured and row.measured.tuned
    ]
    if not records:
        return ""
    table = pd.DataFrame(records).fillna("")
    note = "The values that tuning chose most often on validation graphs."
    return "\\medskip\n" + fitted_latex(to_latex(table.loc[:, (table != "").any()]), note)


def _stacked(first: str, second: str) -> str:
    top, bottom = latex_text(first), latex_text(second)
    return rf"\shortstack{{{top}\\{bottom}}}" if second else top


def _raised(marks: str) -> str:
    return f"$^{{{marks}}}$" if marks else ""


def _line(cells: list[str]) -> str:
    return " & ".join(cells) + r" \\"
