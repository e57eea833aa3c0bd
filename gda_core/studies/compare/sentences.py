"""Findings in plain sentences, each of which a user can act on."""

import math
from collections.abc import Sequence

from gda_core.data.splits import FOLDS
from gda_core.studies.compare.findings import WORDS, Finding
from gda_core.studies.compare.plan import data_set_of, unaugmented
from gda_core.studies.compare.rows import Pooled, Row
from gda_core.studies.compare.scoreboard import Scoreboard
from gda_core.studies.compare.settling import MOST_DATA_SETS, MOST_ON_ONE_SPLIT, data_sets
from gda_core.studies.compare.verdicts import FEWEST_PAIRS
from gda_core.studies.compare.wording import (
    amount,
    joined,
    named,
    pooled_conditions,
    unit,
)
from gda_core.training.scores import score_text


def finding_sentence(finding: Finding, ours: str, theirs: str) -> str:
    """`ours` and `theirs` are the two sides' names."""
    if finding.word == "no gain":
        return f"{ours} brings no gain over {theirs}: {amount(finding)}, so {ceiling(finding)}."
    if finding.word == "open":
        return f"Whether {ours} beats {theirs} is open: {amount(finding)}."
    return f"{ours} is {finding.word} than {theirs}: {amount(finding)}."


def ceiling(finding: Finding) -> str:
    """The largest gain that the interval leaves, rounded up."""
    assert finding.interval is not None
    if (high := finding.gains[1]) <= 0:
        return "any gain is ruled out"
    rounded_up = math.ceil(round(1000 * high, 6)) / 1000
    return f"any gain is under {finding.scale.gain_text(rounded_up, '.1f')}"


def remedy(comparison: Scoreboard, row: Row) -> str:
    """What would settle an open finding."""
    plan, count = comparison.plan, row.more_seeds
    if len(row.differences) < FEWEST_PAIRS:
        return f"an interval needs at least {FEWEST_PAIRS} {unit(comparison)}s"
    if not plan.by_folds:
        seeds = f"about {count}" if count else f"over {MOST_ON_ONE_SPLIT}"
        return f"it would take {seeds} fresh seeds"
    if count is None:
        return "only more graphs can settle it"
    if count == 1:
        alone = plan.protocol.folds == FOLDS
        return f"{'a repeat of this row alone' if alone else 'all ten folds'} may settle it"
    about = "at least" if plan.protocol.seeds == 1 else "about"
    folds = "per fold" if plan.protocol.folds == FOLDS else "on each of the ten folds"
    return f"it would take {about} {count} fresh seeds {folds}"


def detail(comparison: Scoreboard, line: Row | Pooled) -> str:
    """What a table says after the finding's word."""
    if line.finding is None or line.finding.word in ("better", "worse"):
        return ""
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
    if row.finding.word == "open":
        text += f" {_capitalised(remedy(comparison, row))}."
    return text


def sentence(comparison: Scoreboard) -> str:
    """The findings, and then the best row, which may be a control."""
    return " ".join(filter(None, (_findings(comparison), best_sentence(comparison))))


def best_sentence(comparison: Scoreboard) -> str:
    rows, lead = comparison.best, comparison.lead
    if not rows or len({row.entry.name for row in comparison.rows if row.measured}) < 2:
        return ""
    title = rows[0].entry.title
    best = f"{title} scores best " + (
        f"({score_text(rows[0].mean, comparison.metric)})" if len(rows) == 1 else "on average"
    )
    if rows[0].spec == unaugmented(rows[0].spec):
        return f"{best}, so keep plain training."
    if lead is None:
        return f"{best}."
    gap = f"{lead.text[1:]} {lead.scale.name}"
    if lead.word == "better":
        side = "below" if lead.difference < 0 else "above"
        return f"{best}, a clear {gap} {side} plain training: {_advice(comparison)}."
    return f"{best}, but its lead of {gap} over plain training may be noise."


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
        return "There are no scores yet that set a method against its control."
    if not any(finding.interval for finding in found):
        return f"All is open: an interval needs at least {FEWEST_PAIRS} {unit(comparison)}s."
    if not (pooled := comparison.pooled):
        return _capitalised(_by_word(comparison, judged))
    sets = {data_set_of(row.spec) for line in pooled for row in line.rows}
    alike = all({data_set_of(row.spec) for row in line.rows} == sets for line in pooled)
    count = len(sets) if alike else f"up to {len(sets)}"
    text = f"Pooled over {count} data sets: {_by_word(comparison, pooled)}"
    clear = [row for row in judged if row.finding and row.finding.word in ("better", "worse")]
    if clear and not any(line.finding.word in ("better", "worse") for line in pooled):
        text += f" On single data sets: {_by_word(comparison, clear)}"
    return text


def _by_word(comparison: Scoreboard, lines: Sequence[Row] | Sequence[Pooled]) -> str:
    clauses = []
    for word in WORDS:
        own = [(line, line.finding) for line in lines if line.finding and line.finding.word == word]
        if not own:
            continue
        names = _names(comparison, [line for line, _ in own])
        if word == "no gain":
            widest = max((one for _, one in own), key=lambda one: one.gains[1])
            clauses.append(f"no gain from {names} ({ceiling(widest)})")
        elif word == "open":
            clauses.append(f"still open for {names}")
        else:
            gaps = sorted((one for _, one in own), key=lambda one: abs(one.gain))
            span = " to ".join(dict.fromkeys((gaps[0].text, gaps[-1].text)))
            single = len({line.entry.title for line, _ in own}) == 1
            verb = f"is {word} than its control" if single else f"are {word} than their controls"
            clauses.append(f"{names} {verb} ({span} {gaps[0].scale.name})")
    return "; ".join(clauses) + "."


def _names(comparison: Scoreboard, lines: Sequence[Row | Pooled]) -> str:
    rows = [line for line in lines if isinstance(line, Row)]
    if rows:
        return named(comparison, rows)
    where = pooled_conditions(comparison)
    places: dict[str, list[str]] = {}
    for line in lines:
        places.setdefault(line.entry.title, []).append(where[line.entry])
    everywhere = len(set(where.values()))
    return joined(
        [t if len(own) == everywhere else f"{t} with {joined(own)}" for t, own in places.items()]
    )


def _capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]
