"""A comparison in plain sentences: the verdict, and what a reader must know beside it."""

from collections.abc import Iterator, Sequence

from gda_core.methods.controls.head_refit import ClassWeights
from gda_core.runs.presets import data_title
from gda_core.runs.spec import RunSpec
from gda_core.studies.compare.plan import weighted_control
from gda_core.studies.compare.scoreboard import Row, Scoreboard
from gda_core.studies.compare.verdicts import FEWEST_PAIRS
from gda_core.text import percent

UNBALANCED = 0.75
"""The share of the largest class from which accuracy flatters."""
MOST_NAMED = 2


def points(fraction: float) -> str:
    """A difference in percentage points, with its sign."""
    return f"{round(100 * fraction, 1) + 0.0:+.1f}".replace("-", "−")


def level_text(level: float) -> str:
    return f"{100 * level:.4g}%"


def conditions(specs: Sequence[RunSpec]) -> dict[RunSpec, str]:
    """For each specification, in words, the circumstances in which it differs from the others."""
    facets = [
        (
            data_title(spec),
            spec.architecture.title,
            f"{100 * spec.split.label_share:g}% of labels",
            f"{100 * spec.corruption.corrupt:g}% corrupted",
        )
        for spec in specs
    ]
    varies = [len(set(values)) > 1 for values in zip(*facets, strict=True)]
    if facets and len({(texts[0], texts[2]) for texts in facets}) == len({t[0] for t in facets}):
        varies[2] = False  # The share of labels follows from the data set.
    return {
        spec: ", ".join(text for text, shown in zip(texts, varies, strict=True) if shown)
        for spec, texts in zip(specs, facets, strict=True)
    }


def subject(specs: Sequence[RunSpec]) -> str:
    """What all of a table's rows are about: the data, the backbone and the kind of damage."""
    damaged = [spec.corruption for spec in specs if spec.corruption.corrupt]
    verbs = {"both": "corrupted", "remove": "removed", "add": "added"}
    parts = {"train": "training", "test": "test"}
    shared = (
        {data_title(spec) for spec in specs},
        {spec.architecture.title for spec in specs},
        {f"{parts[c.corrupt_target]} {c.corrupt_kind} {verbs[c.corrupt_mode]}" for c in damaged},
    )
    return ", ".join(text for texts in shared if len(texts) == 1 for text in texts)


def row_sentence(row: Row, unit: str) -> str:
    assert row.versus is not None
    verdict, ours, theirs = row.verdict, row.entry.title, f"its control, {row.versus.title}"
    if verdict is None:
        return f"There are no scores yet that set {ours} against {theirs}."
    gap = f"{points(verdict.difference)} points"
    if verdict.margin is None:
        return (
            f"Cannot tell whether {ours} beats {theirs}: the difference is {gap}, but an interval "
            f"needs at least {FEWEST_PAIRS} {unit}s."
        )
    margin = f"{_detectable(100 * verdict.margin)} points"
    smallest = f"the smallest gain that could have been detected is {margin}"
    if verdict.word != "cannot tell":
        return f"{ours} is {verdict.word} than {theirs}: the difference is {gap}, and {smallest}."
    found = f"the difference is {gap}" if any(row.differences) else f"they tie in every {unit}"
    return f"Cannot tell whether {ours} beats {theirs}: {found}, and {smallest}."


def sentence(comparison: Scoreboard) -> str:
    judged = [row for row in comparison.rows if row.versus]
    if not judged:
        return "Only controls were run, so there is no verdict."
    if len(judged) == 1:
        return row_sentence(judged[0], unit(comparison))
    verdicts = [(row, row.verdict) for row in judged if row.verdict]
    if not verdicts:
        return "There are no scores yet that set a method against its control."
    margins = sorted(100 * v.margin for _, v in verdicts if v.margin is not None)
    if not margins:
        return f"Cannot tell: an interval needs at least {FEWEST_PAIRS} {unit(comparison)}s."
    parts = []
    for word in ("better", "worse"):
        if rows := [row for row, verdict in verdicts if verdict.word == word]:
            verb = "is" if len(rows) == 1 else "are"
            parts.append(f"{len(rows)} {verb} {word} ({_named(comparison, rows)})")
    unclear = sum(verdict.word == "cannot tell" for _, verdict in verdicts)
    if not parts:
        found = "we cannot tell any method from its control"
    else:
        found = ", ".join(parts) + (f", and for {unclear} we cannot tell" if unclear else "")
    span = " to ".join(dict.fromkeys(map(_detectable, (margins[0], margins[-1]))))
    return (
        f"In {len(verdicts)} comparison{'s' * (len(verdicts) > 1)}, {found}; the smallest gain "
        f"that could have been detected is {span} points."
    )


def _detectable(margin: float) -> str:
    return f"{margin:.1f}" if margin <= 100 else "over 100"


def unit(comparison: Scoreboard) -> str:
    return "fold" if comparison.plan.by_folds else "seed"


def method_note(comparison: Scoreboard) -> str:
    """How the intervals were made. It travels with every table and figure."""
    protocol, count = comparison.plan.protocol, comparison.comparisons
    text = f"Paired {level_text(comparison.level)} intervals"
    every = "both" if count == 2 else f"all {count}"
    text += f" (95% for {every} comparisons together)" if count > 1 else ""
    if comparison.plan.by_folds:
        text += f" over {protocol.folds} folds"
        text += f", each the mean of {protocol.seeds} seeds" if protocol.seeds > 1 else ""
        text += ", corrected for the training graphs that folds share."
    else:
        text += f" over {protocol.seeds} seeds on one split: they cover training noise only."
    if protocol.tune > 1:
        text += f" Every method had {protocol.tune} trials, chosen on validation graphs."
    return text


def notices(comparison: Scoreboard) -> list[str]:
    return list(dict.fromkeys(_notices(comparison)))


def _notices(comparison: Scoreboard) -> Iterator[str]:
    for reason, count in comparison.failures.items():
        yield f"{count} run{'s' * (count > 1)} failed. {reason}"
    measured = [(row, row.measured) for row in comparison.rows if row.measured]
    if measured and not comparison.complete and not comparison.precomputed:
        yield "Some runs are missing, so these scores and verdicts are provisional."
    if undefined := max((one.undefined for _, one in measured), default=0):
        yield (
            f"ROC-AUC is undefined in {undefined} of {comparison.plan.pairs} {unit(comparison)}s, "
            "because all of their test graphs have the same class. They are left out."
        )
    weak = [row for row, one in measured if one.mean is not None and one.mean <= one.trivial + 1e-9]
    if weak:
        bars = sorted({percent(one.trivial) for row, one in measured if row in weak})
        bar = f" ({bars[0]})" if len(bars) == 1 else ""
        yield f"No better than always naming the largest class{bar}: {_named(comparison, weak)}."
    largest = max((one.largest_class for _, one in measured), default=0.0)
    mixed = comparison.metric == "mixed"
    weighted = any(isinstance(row.spec.refit, ClassWeights) for row in comparison.rows)
    if largest >= UNBALANCED and not (weighted or comparison.precomputed or mixed):
        yield (
            f"The largest class holds {largest:.0%} of the test graphs. Add the class-weights "
            "control, and prefer balanced accuracy or ROC-AUC to accuracy."
        )
    for row, one in measured:
        yield from one.notices
        if verdict := comparison.against(row.spec, weighted_control(row.spec))[1]:
            yield (
                f"{_named(comparison, [row])} balances the classes, which class weights do without "
                f"samples. Against them its difference is {points(verdict.difference)} points: "
                f"{verdict.word}."
            )


def _named(comparison: Scoreboard, rows: Sequence[Row]) -> str:
    """Each method once, with its conditions or their number."""
    where = conditions([row.spec for row in comparison.rows])
    places: dict[str, list[str]] = {}
    for row in rows:
        places.setdefault(row.entry.title, []).append(where[row.spec])
    names = []
    for title, own in places.items():
        named = " and ".join(own) if len(own) <= MOST_NAMED else f"{len(own)} settings"
        names.append(f"{title} with {named}" if named else title)
    return "; ".join(names)
