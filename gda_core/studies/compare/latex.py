"""A comparison as a paper's table: methods by data sets, with the best in bold."""

from gda_core.plotting.tables import fitted_latex, latex_text
from gda_core.runs.presets import data_title
from gda_core.studies.compare.findings import Finding
from gda_core.studies.compare.rows import Row
from gda_core.studies.compare.scoreboard import Scoreboard
from gda_core.studies.compare.wording import (
    interval_text,
    joined,
    method_note,
    unit,
)
from gda_core.text import settings_text
from gda_core.training.scores import METRICS, NUMBER_METRICS, score_cell, signed

_MARKS = {"better": r"\uparrow", "worse": r"\downarrow", "no gain": "=", "open": "?"}


def setup_note(comparison: Scoreboard) -> str:
    """The data, the backbones and every changed setting. It travels with every table."""
    specs = [entry.spec for entry in comparison.plan.entries]
    data = joined(list(dict.fromkeys(map(data_title, specs))))
    backbones = joined(list(dict.fromkeys(spec.architecture.title for spec in specs)))
    values: dict[str, dict[object, None]] = {}
    for spec in specs:
        for group in spec.groups:
            owner = f"{group.name}." if hasattr(group, "name") else ""
            for name, value in group.changed().items():
                values.setdefault(owner + name, {})[value] = None
    changed = settings_text({name: list(taken) for name, taken in values.items()})
    return f"Data: {data}. Backbone: {backbones}. Changed settings: {changed or 'none'}."


def latex_table(comparison: Scoreboard) -> str:
    """Backbones, budgets and shares of labels, where they vary, are blocks of rows."""
    sets = list(dict.fromkeys(data_title(row.spec) for row in comparison.rows))
    summary = {row.entry: line.finding for line in comparison.pooled for row in line.rows}
    if len(sets) == 1:
        summary = {row.entry: row.finding for row in comparison.rows if row.finding}
    titles = [latex_text(name) for name in sets]
    if summary:
        last = "Difference" if len(sets) == 1 else "Pooled difference"
        titles.append(rf"\shortstack{{{last}\\(95\% interval)}}")
    header = ["Method", *(rf"\multicolumn{{2}}{{c}}{{{title}}}" for title in titles)]
    lines = [r"\setlength{\tabcolsep}{3pt}%"]
    lines += [rf"\begin{{tabular}}{{l{'r@{}l' * len(titles)}}}", r"\toprule", _line(header)]
    blocks = _blocks(comparison)
    for block, rows in blocks.items():
        lines.append(r"\midrule")
        if len(blocks) > 1:
            span = 1 + 2 * len(titles)
            lines.append(_line([rf"\multicolumn{{{span}}}{{l}}{{\textit{{{latex_text(block)}}}}}"]))
        for method in dict.fromkeys(row.entry.title for row in rows):
            own = {data_title(row.spec): row for row in rows if row.entry.title == method}
            cells = [latex_text(method), *(_score(own.get(name), rows) for name in sets)]
            found = next((summary[r.entry] for r in own.values() if r.entry in summary), None)
            lines.append(_line([*cells, _difference(found)] if summary else cells))
    lines += [r"\bottomrule", r"\end{tabular}"]
    return "% Needs \\usepackage{booktabs}\n" + fitted_latex("\n".join(lines), _key(comparison))


def _blocks(comparison: Scoreboard) -> dict[str, list[Row]]:
    specs = [row.spec for row in comparison.rows]
    shares = len({(data_title(s), s.split.label_share) for s in specs}) > len(
        {*map(data_title, specs)}
    )
    budgets = len({spec.corruption.corrupt for spec in specs}) > 1
    blocks: dict[str, list[Row]] = {}
    for row in comparison.rows:
        words = [row.spec.architecture.title]
        words += [f"{row.spec.split.label_share:.0%} of labels"] if shares else []
        words += [f"{row.spec.corruption.corrupt:.0%} corrupted"] if budgets else []
        blocks.setdefault(", ".join(words), []).append(row)
    return blocks


def _score(row: Row | None, block: list[Row]) -> str:
    """Two cells that meet after the mean's last digit, so that the means line up."""
    if row is None or row.measured is None or row.mean is None:
        return "-- & "
    metric, spread = row.measured.metric, row.measured.deviation
    rivals = [one.mean for one in block if data_title(one.spec) == data_title(row.spec)]
    best = max((one for one in rivals if one is not None), key=lambda one: signed(one, metric))
    mean = latex_text(score_cell(row.mean, metric))
    small = "" if spread is None else f" ± {score_cell(spread, metric)}"
    if not row.measured.complete:
        small += f" [{len(row.measured.known)} of {len(row.measured.scores)}]"
    if row.published:
        small += f" ({100 * row.published.mean:.1f})"
    if mean == latex_text(score_cell(best, metric)):
        mean = rf"\textbf{{{mean}}}"
    return rf"{mean} & {{\scriptsize\,{latex_text(small)}}}{_mark(row.finding)}"


def _difference(finding: Finding | None) -> str:
    if finding is None:
        return " & "
    interval = latex_text(f"({interval_text(finding)})") if finding.interval else ""
    return rf"{latex_text(finding.text)} & {{\scriptsize\ {interval}}}{_mark(finding)}"


def _mark(finding: Finding | None) -> str:
    return f"$^{{{_MARKS[finding.word]}}}$" if finding else ""


def _line(cells: list[str]) -> str:
    return " & ".join(cells) + r" \\"


def _key(comparison: Scoreboard) -> str:
    metrics = {data_title(row.spec): row.measured.metric for row in comparison.rows if row.measured}
    metric = comparison.metric_title
    if comparison.metric == "mixed":
        metric = joined([f"{METRICS[name]} ({data})" for data, name in metrics.items()])
    in_percent = "" if comparison.metric in NUMBER_METRICS else " in %"
    text = (
        f"{metric} on test graphs{in_percent}: mean ± standard deviation over {unit(comparison)}s"
    )
    if any(row.published for row in comparison.rows):
        text += ", and the published mean in brackets"
    marks = ", ".join(f"${mark}$~{word}" for word, mark in _MARKS.items())
    control = "The control is the head refit for a method on embeddings, and else no augmentation."
    notes = [control, method_note(comparison), setup_note(comparison), *comparison.credits]
    return (
        f"{latex_text(text)}. The best is in bold. Against its control, a method is {marks}. "
        + latex_text(" ".join(notes))
    )
