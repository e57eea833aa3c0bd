"""Findings in plain sentences, each of which a user can act on."""

import math
from collections.abc import Sequence

from gda_core.runs.presets import data_title
from gda_core.studies.compare.findings import FEWEST_PAIRS, LABELS, LOSSES, Finding
from gda_core.studies.compare.plan import data_set_of, unaugmented
from gda_core.studies.compare.rows import Pooled, Row
from gda_core.studies.compare.scoreboard import Scoreboard
from gda_core.studies.compare.settling import MOST_DATA_SETS, MOST_ON_ONE_SPLIT, data_sets
from gda_core.studies.compare.wording import (
    amount,
    in_a_sentence,
    joined,
    named,
    repeat_text,
    rival_title,
    unit,
    varied_condition,
)
from gda_core.text import plural

MOST_LISTED = 3
UNCORRECTED = "not significant after Holm's correction"


def finding_sentence(finding: Finding, ours: str, theirs: str) -> str:
    """`ours` and `theirs` are the two sides' names."""
    if finding.label in LOSSES:
        verb = "scores lower" if finding.label == "lower" else "has a higher error"
        return f"{ours} {verb} than {theirs}: {amount(finding)}, which is {UNCORRECTED}."
    if finding.word == "no gain":
        return f"{ours} brings no gain over {theirs}: {amount(finding)}, so {ceiling(finding)}."
    if finding.word == "open":
        return f"{ours} against {theirs} is inconclusive: {amount(finding)}."
    return f"{ours} is {finding.word} than {theirs}: {amount(finding)}."


def ceiling(finding: Finding) -> str:
    """The largest gain that the interval leaves, rounded up."""
    assert finding.interval is not None
    if (high := finding.gains[1]) <= 0:
        return "any gain is ruled out"
    rounded_up = math.ceil(round(1000 * high, 6)) / 1000
    return f"any gain is under {finding.scale.gain_text(rounded_up, '.1f')}"


def remedy(comparison: Scoreboard, row: Row) -> str:
    """What would settle an inconclusive finding."""
    plan, count = comparison.plan, row.more_seeds
    if len(row.differences) < FEWEST_PAIRS:
        return f"an interval needs at least {FEWEST_PAIRS} {unit(comparison)}s"
    if not plan.by_folds:
        seeds = f"about {count}" if count else f"over {MOST_ON_ONE_SPLIT}"
        return f"it would take {seeds} fresh seeds"
    if count is None:
        return "only more graphs can settle it"
    ran_all, every = plan.protocol.folds == plan.fold_count, f"all {plan.fold_count} folds"
    if count == 1:
        return f"{'a repeat of this row alone' if ran_all else every} may settle it"
    about = "at least" if plan.protocol.seeds == 1 else "about"
    folds = "per fold" if ran_all else f"on {every}"
    return f"it would take {about} {count} fresh seeds {folds}"


def detail(comparison: Scoreboard, line: Row | Pooled) -> str:
    """The table's remark after a finding's label."""
    if isinstance(line, Row) and line.repeat:
        return f"in a repeat on {repeat_text(line.repeat)}"
    if line.finding is None or line.finding.word in ("better", "worse"):
        return ""
    if line.finding.label in LOSSES:
        return UNCORRECTED
    if line.finding.word == "no gain":
        return ceiling(line.finding)
    return remedy(comparison, line) if isinstance(line, Row) else _pooled_remedy(comparison, line)


def _pooled_remedy(comparison: Scoreboard, line: Pooled) -> str:
    if (interval := line.finding.interval) is None:
        return remedy(comparison, line.rows[0])
    sets, half_width = (
        len({data_set_of(row.spec) for row in line.rows}),
        (interval[1] - interval[0]) / 2,
    )
    needed = data_sets(sets, line.finding.gain, half_width, comparison.plan.protocol.margin)
    if needed is not None and needed <= sets:
        return "a repeat of this method alone may settle it"
    count = f"about {needed}" if needed else f"over {MOST_DATA_SETS}"
    return f"it would take {count} such data sets"


def row_sentence(comparison: Scoreboard, row: Row) -> str:
    assert row.versus is not None
    ours, theirs = row.entry.title, row.versus.title
    if row.finding is None:
        return f"There are no scores yet that set {ours} against {theirs}."
    text = finding_sentence(row.finding, ours, theirs)
    if not any(row.differences):
        text += f" So far they tie in every {unit(comparison)}."
    if row.finding.word == "open" and not row.repeat:
        text += f" {_capitalised(remedy(comparison, row))}."
    return text


def plan_sentence(comparison: Scoreboard) -> str:
    """What running it will do."""
    plan, judged = comparison.plan, [row for row in comparison.rows if row.versus]
    methods = list(dict.fromkeys(row.spec.method_title for row in judged or comparison.rows))
    sets = list(dict.fromkeys(data_title(row.spec) for row in comparison.rows))
    names = joined(methods) if len(methods) <= MOST_LISTED else plural(len(methods), "method")
    data = joined(sets) if len(sets) <= MOST_LISTED else plural(len(sets), "data set")
    where = f"{plural(plan.pairs, unit(comparison))} of {data}"
    if not plan.by_folds:
        where = f"{data}, with {plural(plan.pairs, 'seed')}"
    if values := {row.varied.value for row in comparison.rows if row.varied}:
        label = next(row.varied.label for row in comparison.rows if row.varied)
        where += f", at {plural(len(values), 'value')} of “{label}”"
    score = f"test {in_a_sentence(comparison.metric_title)}"
    if not judged:
        return f"Run trains {names} on {where}, and gives the {score}."
    baseline = rival_title(comparison) or ("its control" if len(methods) == 1 else "their controls")
    return f"Run sets {names} against {baseline} on {where}, by {score}."


def sentence(comparison: Scoreboard) -> str:
    """The findings, and then the best row, which may be a control."""
    parts = _findings(comparison), _repeated(comparison), best_sentence(comparison)
    return " ".join(filter(None, parts))


def _repeated(comparison: Scoreboard) -> str:
    rows = [row for row in comparison.rows if row.repeat]
    if not rows:
        return ""
    if comparison.pooled:
        return f"Repeated on fresh seeds: {_by_label(comparison, rows)}"
    return f"For {named(comparison, rows)}, that is from a repeat on fresh seeds."


def best_sentence(comparison: Scoreboard) -> str:
    rows, lead = comparison.best, comparison.lead
    if not rows or len({row.entry.title for row in comparison.rows if row.measured}) < 2:
        return ""
    best = f"{rows[0].entry.title} scores best{_scope(comparison)}"
    if rows[0].spec == unaugmented(rows[0].spec):
        return f"{best}, so keep plain training."
    if lead is None:
        return f"{best}."
    gap = f"{lead.text[1:]} {lead.scale.name}"
    if lead.word == "better":
        side = "below" if lead.difference < 0 else "above"
        return f"{best}, a clear {gap} {side} plain training: {_advice(comparison)}."
    return f"{best}, but its lead of {gap} over plain training may be noise."


def _scope(comparison: Scoreboard) -> str:
    """Where the best rows are best: only what all methods were run on is ranked."""
    rows = comparison.best
    scored = {unaugmented(row.spec) for row in comparison.rows if row.measured}
    if len(rows) < len(scored):
        sets = len({data_set_of(row.spec) for row in rows})
        shared = plural(sets, "data set") if sets == len(rows) else plural(len(rows), "condition")
        return f" on the {shared} that all methods share"
    if len(rows) > 1:
        return " on average"
    return "" if comparison.repeats else f" ({rows[0].metric.text(rows[0].mean)})"


def _advice(comparison: Scoreboard) -> str:
    rows = comparison.best
    lines: list[Row | Pooled] = [line for line in comparison.pooled if line.entry == rows[0].entry]
    weighted = (lines or rows)[0].against_weights
    if weighted is not None and weighted.word == "no gain":
        return "use it, or class weights, which do as well"
    return "use it"


def _findings(comparison: Scoreboard) -> str:
    judged = [row for row in comparison.rows if row.versus]
    if not judged:
        return "Only controls were run."
    if len(judged) == 1:
        return row_sentence(comparison, judged[0])
    found = [row.finding for row in judged if row.finding]
    if not found:
        return "There are no scores yet that set a method against its baseline."
    if not any(finding.interval for finding in found):
        return (
            f"All is inconclusive: an interval needs at least {FEWEST_PAIRS} {unit(comparison)}s."
        )
    if not (pooled := comparison.pooled):
        return _capitalised(_by_label(comparison, judged))
    sets = {data_set_of(row.spec) for line in pooled for row in line.rows}
    alike = all({data_set_of(row.spec) for row in line.rows} == sets for line in pooled)
    count = len(sets) if alike else f"up to {len(sets)}"
    text = f"Pooled over {count} data sets: {_by_label(comparison, pooled)}"
    clear = [
        row
        for row in judged
        if row.finding and row.finding.word in ("better", "worse") and not row.repeat
    ]
    if clear and not any(line.finding.word in ("better", "worse") for line in pooled):
        text += f" On single data sets: {_by_label(comparison, clear)}"
    return text


def _by_label(comparison: Scoreboard, lines: Sequence[Row] | Sequence[Pooled]) -> str:
    clauses, rival = [], rival_title(comparison)
    for label in LABELS:
        own = [(one, one.finding) for one in lines if one.finding and one.finding.label == label]
        if not own:
            continue
        names = _names(comparison, [line for line, _ in own])
        if label == "no gain":
            widest = max((finding for _, finding in own), key=lambda finding: finding.gains[1])
            over = f" over {rival}" if rival else ""
            clauses.append(f"no gain{over} from {names} ({ceiling(widest)})")
        elif label == "inconclusive":
            clauses.append(f"inconclusive {f'against {rival} ' if rival else ''}for {names}")
        else:
            single = len({line.entry.title for line, _ in own}) == 1
            verbs = {"lower": ("scores", "score"), "higher error": ("has a", "have a")}
            one, many = verbs.get(label, ("is", "are"))
            baseline = rival or ("its control" if single else "their controls")
            span = _span([finding for _, finding in own])
            caveat = f", {UNCORRECTED}" if label in LOSSES else ""
            verb = f"{one if single else many} {label}"
            clauses.append(f"{names} {verb} than {baseline} ({span}{caveat})")
    return "; ".join(clauses) + "."


def _span(findings: Sequence[Finding]) -> str:
    """From the smallest difference to the largest. Each end keeps its own unit."""
    least, most = (pick(findings, key=lambda finding: abs(finding.gain)) for pick in (min, max))
    if least.scale.name != most.scale.name:
        return f"{least.text} {least.scale.name} to {most.text} {most.scale.name}"
    return f"{' to '.join(dict.fromkeys((least.text, most.text)))} {least.scale.name}"


def _names(comparison: Scoreboard, lines: Sequence[Row | Pooled]) -> str:
    rows = [line for line in lines if isinstance(line, Row)]
    if rows:
        return named(comparison, rows)
    where = {line.entry: varied_condition(line) for line in comparison.pooled}
    places: dict[str, list[str]] = {}
    for line in lines:
        places.setdefault(line.entry.title, []).append(where[line.entry])
    everywhere = len(set(where.values()))
    return joined(
        [t if len(own) == everywhere else f"{t} with {joined(own)}" for t, own in places.items()]
    )


def _capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]
