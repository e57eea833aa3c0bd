"""A comparison's numbers and conditions as text, its method note and its notices."""

from collections.abc import Iterator, Sequence
from itertools import compress

from gda_core.methods.controls.head_refit import ClassWeights
from gda_core.runs.presets import data_title
from gda_core.runs.spec import RunSpec
from gda_core.studies.compare.findings import Finding, GainUnit
from gda_core.studies.compare.plan import Plan
from gda_core.studies.compare.rows import Pooled, Row
from gda_core.studies.compare.scoreboard import Scoreboard
from gda_core.text import plural, settings_text
from gda_core.training.scores import NUMBER_METRICS, signed

UNBALANCED = 0.75
"""The share of the largest class from which accuracy flatters."""
MOST_NAMED = 2


def points(fraction: float) -> str:
    """A difference in percentage points, with its sign."""
    return GainUnit().text(fraction)


def interval_text(finding: Finding | None) -> str:
    return " to ".join(map(finding.scale.text, finding.interval or ())) if finding else ""


def amount(finding: Finding) -> str:
    interval = f" (95% interval {interval_text(finding)})" if finding.interval else ""
    return f"{finding.text} {finding.scale.name}{interval}"


def margin_text(comparison: Scoreboard) -> str:
    return GainUnit(comparison.metric).gain_text(comparison.plan.protocol.margin)


def rival_title(comparison: Scoreboard) -> str:
    """The method that all are judged against, or nothing where each has its own control."""
    baselines = (row.versus.title for row in comparison.rows if row.versus)
    return next(baselines, "") if comparison.plan.protocol.versus else ""


def repeat_text(repeat: Plan) -> str:
    seeds = plural(repeat.protocol.seeds, "fresh seed")
    return f"{repeat.protocol.folds} folds × {seeds}" if repeat.by_folds else seeds


def in_a_sentence(metric_title: str) -> str:
    return metric_title if metric_title.split()[0].isupper() else metric_title.lower()


def joined(names: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(names[:-1]), names[-1])))


def conditions(comparison: Scoreboard) -> dict[RunSpec, str]:
    """For each row: its data set, backbone and varied setting, where the rows differ in them."""
    facets = {
        row.spec: (data_title(row.spec), row.spec.architecture.title, varied_condition(row))
        for row in comparison.rows
    }
    varies = [len(set(texts)) > 1 for texts in zip(*facets.values(), strict=True)]
    return {spec: ", ".join(compress(texts, varies)) for spec, texts in facets.items()}


def varied_condition(line: Row | Pooled) -> str:
    """The varied setting, unless it is a method's. That one stands in the method's title."""
    varied = (line if isinstance(line, Row) else line.rows[0]).varied
    return varied.text if varied and not varied.of_method else ""


def subject(comparison: Scoreboard) -> str:
    """What all of a table's scores are about: the data, the backbone and the kind of damage."""
    specs = [entry.spec for entry in comparison.plan.entries]
    damaged = [
        spec.corruption for spec in comparison.measurements or specs if spec.corruption.corrupt
    ]
    clean_only = not damaged and any(spec.corruption.corrupt for spec in specs)
    verbs = {"both": "corrupted", "remove": "removed", "add": "added"}
    parts = {"train": "training", "test": "test"}
    shared = (
        {data_title(spec) for spec in specs},
        {spec.architecture.title for spec in specs},
        {f"{parts[c.corrupt_target]} {c.corrupt_kind} {verbs[c.corrupt_mode]}" for c in damaged},
        {"clean graphs only"} if clean_only else set(),
        {f"one class thinned to {spec.split.rare:.0%}" for spec in specs if spec.split.rare < 1},
    )
    return ", ".join(text for texts in shared if len(texts) == 1 for text in texts)


def unit(comparison: Scoreboard) -> str:
    return "fold" if comparison.plan.by_folds else "seed"


def method_note(comparison: Scoreboard) -> str:
    """How the intervals were made. It travels with every table and figure."""
    protocol, (count, pools) = comparison.plan.protocol, comparison.planned
    text = "Paired 95% intervals"
    if comparison.plan.by_folds:
        text += f" over {protocol.folds} folds"
        text += f", each the mean of {protocol.seeds} seeds" if protocol.seeds > 1 else ""
        text += ", corrected for the training graphs that folds share."
    else:
        text += f" over {protocol.seeds} seeds on one split: they cover training noise only."
    if comparison.pooled:
        text += " A pooled difference is the mean over these data sets, and speaks for no others."
    if count > 1:
        text += f" “Better” and “worse” are Holm-corrected for {count} planned comparisons"
        text += f", or {pools} pooled ones." if comparison.pooled and pools > 1 else "."
    text += f" “No gain” rules out {margin_text(comparison)}."
    if comparison.repeats:
        text += " A repeat's finding rests on its fresh seeds alone; scores are the first pass's."
    return " ".join(filter(None, (text, _tuning_note(comparison.plan))))


def _tuning_note(plan: Plan) -> str:
    counts = {entry.title: len(entry.trials) for entry in plan.entries}
    if (most := max(counts.values())) == 1:
        return ""
    text = f"Every method had {most} trials, chosen on validation graphs"
    fewer = [f"{title} had {count}" for title, count in counts.items() if count < most]
    return f"{text}; with less to search, {joined(fewer)}." if fewer else f"{text}."


def setup_note(comparison: Scoreboard) -> str:
    """The data, the backbones, and all values of each setting that any row changes."""
    specs = [entry.spec for entry in comparison.plan.entries]
    data = joined(list(dict.fromkeys(map(data_title, specs))))
    backbones = joined(list(dict.fromkeys(spec.architecture.title for spec in specs)))
    values: dict[str, dict[object, None]] = {}
    changed = set()
    for spec in specs:
        for group in spec.groups:
            if group is spec.corruption and not spec.corruption.corrupt:
                values.setdefault("corrupt", {})[0.0] = None  # Its kind and mode are idle.
                continue
            owner = f"{group.name}." if hasattr(group, "name") else ""
            changed |= {owner + name for name in group.changed()}
            for name, value in group.to_dict().items():
                values.setdefault(owner + name, {})[value] = None
    text = settings_text({name: [*taken] for name, taken in values.items() if name in changed})
    return f"Data: {data}. Backbone: {backbones}. Changed settings: {text or 'none'}."


def notices(comparison: Scoreboard) -> list[str]:
    return list(dict.fromkeys(_notices(comparison)))


def _notices(comparison: Scoreboard) -> Iterator[str]:
    for reason, count in comparison.failures.items():
        yield f"{plural(count, 'run')} failed. {reason}"
    measured = [(row, row.measured) for row in comparison.rows if row.measured]
    numbers = comparison.metric in NUMBER_METRICS
    if measured and not comparison.complete and not comparison.precomputed:
        yield "Some runs are missing, so these scores and findings are provisional."
    if undefined := max((one.undefined for _, one in measured), default=0):
        yield (
            f"{'R²' if numbers else 'ROC-AUC'} is undefined in {undefined} of "
            f"{comparison.plan.pairs} {unit(comparison)}s, because all of their test graphs have "
            f"the same {'value' if numbers else 'class'}. They are left out."
        )
    weak = [
        row
        for row, one in measured
        if one.mean is not None and signed(one.mean - one.trivial, one.metric) <= 1e-9
    ]
    if weak:
        bars = sorted({row.metric.text(one.trivial) for row, one in measured if row in weak})
        bar = f" ({bars[0]})" if len(bars) == 1 else ""
        guess = "predicting the mean" if numbers else "naming the largest class"
        yield f"No better than always {guess}{bar}: {named(comparison, weak)}."
    largest = max((one.largest_class for _, one in measured), default=0.0)
    mixed = comparison.metric == "mixed"
    weighted = any(isinstance(row.spec.refit, ClassWeights) for row in comparison.rows)
    if largest >= UNBALANCED and not (weighted or comparison.precomputed or mixed):
        yield (
            f"The largest class holds {largest:.0%} of the test graphs. Add the class-weights "
            "control, and prefer balanced accuracy or ROC-AUC to accuracy."
        )
    if mixed and comparison.pooled and not comparison.precomputed:
        yield "The data sets differ in their metric, and are pooled in points. You can choose one."
    for _, one in measured:
        yield from one.notices
    lines: Sequence[Row | Pooled] = comparison.pooled or comparison.rows
    for line in lines:
        if (finding := line.against_weights) is not None:
            name = named(comparison, [line]) if isinstance(line, Row) else line.entry.title
            yield (
                f"{name} balances the classes, which class weights do without samples. Against "
                f"them its difference is {amount(finding)}: {finding.label}."
            )


def named(comparison: Scoreboard, rows: Sequence[Row]) -> str:
    """Each method once, with its conditions or their number."""
    where = conditions(comparison)
    places: dict[str, list[str]] = {}
    for row in rows:
        places.setdefault(row.entry.title, []).append(where[row.spec])
    names = []
    for title, own in places.items():
        settings = " or ".join(own) if len(own) <= MOST_NAMED else f"{len(own)} settings"
        names.append(f"{title} with {settings}" if settings else title)
    return joined(names)
