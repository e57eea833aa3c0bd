"""Which column holds the labels, and which classes or numbers it has."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from gda_core.data.graphset import NO_LABEL
from gda_core.data.readers import limits, measurements
from gda_core.data.readers.listing import Ambiguous, Listing, Request, TextColumns
from gda_core.data.readers.options import ReadOptions
from gda_core.data.readers.targets import read_targets
from gda_core.data.readers.text import (
    in_order,
    is_id_name,
    is_infinite,
    is_missing,
    key,
    may_be_missing,
    number,
    numbers,
    quoted,
)
from gda_core.data.task import Classification, Task
from gda_core.errors import BadData
from gda_core.notices import Notice

LABEL_NAMES = ("label", "labels", "class", "y", "target", "graphlabel", "classlabel", "graphclass")
_NO_LABEL = re.compile(r"split|fold|notes?|comments?|remarks?|.*smiles")
_PARTS = {"train", "training", "val", "valid", "validation", "dev", "test", "testing"}
_TRUTH = dict.fromkeys(("true", "yes", "y", "1.0"), "1.0")
_TRUTH |= dict.fromkeys(("false", "no", "n", "0.0"), "0.0")
_ANSWERS = {"0.0", "1.0", "-1.0", "active", "inactive", "positive", "negative"}
_MOST_FRACTIONS = 10
"""A column with more different fractions than this is a measurement, not a set of classes."""


@dataclass
class Labels:
    codes: np.ndarray
    task: Task
    problems: dict[int, str] = field(default_factory=dict)
    """Why a row has no label."""
    notices: list[str] = field(default_factory=list)
    targets: np.ndarray | None = None
    bounds: np.ndarray | None = None


def candidates(listing: Listing, options: ReadOptions) -> dict[str, str]:
    """The columns that could be labels, each with its kind: "classes" or "numbers"."""
    table = listing.table.open_to(options, "label")
    names = [name for name in table.columns if name not in (*listing.ids, *listing.hidden)]
    kinds = {name: _kind(name, table) for name in names}
    varying = {name: kind for name, kind in kinds.items() if kind not in ("", "constant")}
    return varying or {name: "classes" for name, kind in kinds.items() if kind}


def choose(listing: Listing, options: ReadOptions) -> str:
    """The label column. It is guessed only where no other column is a serious rival."""
    table = listing.table
    if options.label_column:
        return table.require(options.label_column, "label_column")
    kinds = candidates(listing, options)
    named = [name for name in kinds if key(name) in LABEL_NAMES]
    measured = [name for name, kind in kinds.items() if kind == "numbers"]
    classed = [name for name in kinds if name not in measured]
    answers = [n for n in classed if set(_meanings(table.columns[n]).values()) <= _ANSWERS]
    if (options.threshold or _wants_a_number(options)) and measured:
        best = [name for name in named if name in measured] or measured
    elif named:
        # To a chemist, "class" and "target" can be a family of compounds and a protein.
        is_loose = key(named[0]) in ("class", "target") and named[0] not in answers
        best = named + answers if is_loose else named
    else:
        # A lone yes-or-no column has no rival in a measurement such as the molecular weight.
        best = classed if len(classed) == 1 and answers else list(kinds)
    if len(best) > 1:
        raise Ambiguous.column("labels", "label_column", list(kinds))
    if not best:
        others = list(table.open_to(options).without(listing.hidden).columns)
        if blank := [name for name in others if key(name) in LABEL_NAMES]:
            return blank[0]  # What is wrong with it is then said of that column.
        among = f" among {quoted(others, 30)}" if others else ""
        raise BadData(
            Notice(
                "no-labels",
                "No column of labels was found{among}. Name it with {--label-column}, "
                "or give a table of ids and labels with {--labels-file}.",
                among=among,
            )
        )
    return best[0]


def can_cut(texts: Sequence[str]) -> bool:
    values = (number(measurements.split(text)[1]) for text in set(texts))
    return len({value for value in values if not math.isnan(value)}) > 2


def cells(table: TextColumns, column: str, request: Request) -> tuple[list[str], ReadOptions]:
    """What `read` takes: the column, with the bounds that another column gives to measurements,
    and the options with the task settled."""
    texts, options = table.columns[column], request.options
    usable = [text for row, text in enumerate(texts) if row not in table.problems]
    if _is_number(usable, column, options):
        options = options.updated({"task": "number"})
    elif not options.threshold:
        return texts, options
    return measurements.qualified(table, column, request), options


def _is_number(texts: Sequence[str], column: str, options: ReadOptions) -> bool:
    """Whether the labels are a number: if the user says so, or else if they are measurements."""
    if options.threshold or options.task or options.scale == "log":
        return _wants_a_number(options)
    if (values := _values_among(texts)) is None:
        return False
    distinct = np.unique(values)
    if (values % 1).any() or len(distinct) > len(values) / 2:
        return True
    if len(distinct) <= limits.MAX_CLASSES:
        return False
    counts_up = distinct[0] in (0, 1) and len(distinct) >= 0.95 * distinct[-1]
    if counts_up or "class" in key(column):
        template = (
            "Column {column!r} has {count:,} different whole numbers, which may name classes, and "
            "the limit is {limit} classes. Merge the rare ones or, if they are a quantity, use "
            "{--task number}."
        )
        question = Notice(
            "class-ids", template, column=column, count=len(distinct), limit=limits.MAX_CLASSES
        )
        raise BadData(question)
    return True


def read(texts: Sequence[str], column: str, options: ReadOptions) -> Labels:
    """Classes or numbers from a column of text. A missing label is neither."""
    threshold = options.threshold
    if options.task == "number":
        labels = _values(texts, column, options.scale)
    else:
        labels = _cut(texts, column, threshold) if threshold else _classes(texts, column)
    for row in np.flatnonzero(labels.codes == NO_LABEL).tolist():
        text, rest = texts[row], measurements.split(texts[row])[1]
        if may_be_missing(text):
            labels.problems[row] = f"No label in {column!r}" + (
                f": {text!r} marks a gap." if text else "."
            )
            continue
        if is_infinite(text):
            fault = "is infinite"
        elif math.isnan(number(rest)):
            fault = "is not a number that can be cut" if threshold else "is not a number"
        elif threshold:
            fault = f"could lie on either side of {threshold}"
        else:
            fault = "has no logarithm"
        labels.problems[row] = f"{quoted([text])} in {column!r} {fault}."
    return labels


def class_names(texts: Sequence[str], task: Task, threshold: str) -> list[str]:
    """The class that each of these cells stands for, or nothing where that is not known."""
    if task.is_regression:
        return [""] * len(texts)
    if threshold:
        codes = measurements.cut(texts, "", float(threshold), []).tolist() if texts else list[int]()
        return ["" if code == NO_LABEL else task.classes[code] for code in codes]
    meanings = _meanings([*task.classes, *texts])
    names = {meanings.get(name): name for name in task.classes}
    return [names.setdefault(meanings[text], text) if text in meanings else "" for text in texts]


def meaning(text: str) -> str:
    """What a label says, whatever its spelling: `1` is `1.0`, and `Non-toxic` is `non toxic`."""
    if not math.isnan(value := number(text)):
        return repr(value + 0.0)
    folded = re.sub(r"(?<=\w)\.$", "", unicodedata.normalize("NFKC", text).casefold())
    return re.sub(r"(?<=[^\W_])[\s_-]+(?=[^\W\d_])", " ", " ".join(folded.split()))


def agree(one: str, other: str) -> bool:
    return len(set(_meanings([one, other]).values())) == 1


def _meanings(texts: Sequence[str]) -> dict[str, str]:
    """The meaning of each spelling, less those that stand for a missing label."""
    found = {text: meaning(text) for text in dict.fromkeys(texts) if not is_missing(text)}
    finite = {text: said for text, said in found.items() if not is_infinite(text)}
    if any(not math.isnan(number(text)) for text in finite):  # Among words, "Inf" is a word.
        found = finite
    sure = {text: said for text, said in found.items() if not may_be_missing(text)}
    if len(set(sure.values())) < 2:
        return found
    if all(said in _TRUTH for said in sure.values()):
        return {text: _TRUTH[said] for text, said in sure.items()}
    if not any(math.isnan(number(text)) for text in sure):
        return sure
    signs = any("+" in text for text in sure)  # As in the scale -, +, ++.
    return {t: said for t, said in found.items() if t in sure or t.isalpha() or signs}


def _kind(name: str, table: TextColumns) -> str:
    texts = [text for text in table.columns[name] if not is_missing(text)]
    named = key(name) in LABEL_NAMES
    if not texts or (not named and (is_id_name(name) or _NO_LABEL.fullmatch(key(name)))):
        return ""
    spellings = list(dict.fromkeys(texts))
    if not named and all(map(measurements.is_sign, spellings)):
        return ""
    distinct = set(_meanings(spellings[: 10 * limits.MAX_CLASSES]).values())
    values = [number(measurements.split(text)[1]) for text in spellings[: 10 * limits.MAX_CLASSES]]
    values = [value for value in values if not math.isnan(value)]
    fractions = any(value % 1 for value in values)
    few = len(distinct) <= min(limits.MAX_CLASSES, max(2, len(texts) / 2, min(5, len(texts) - 1)))
    if few and not (fractions and len(distinct) > _MOST_FRACTIONS):
        if len(distinct) < 2 and not table.partial:
            return "constant" if named else ""
        return "classes" if named or not distinct <= _PARTS else ""
    counts_rows = not fractions and len(spellings) == len(texts) and len(set(np.diff(values))) == 1
    if len(values) >= 0.8 * len(distinct) and (named or not counts_rows):
        return "numbers"
    return "classes" if named and len(distinct) <= _MOST_FRACTIONS else ""


def _classes(texts: Sequence[str], column: str) -> Labels:
    meanings = _meanings(texts)
    spellings: dict[str, list[str]] = {}
    for text, _ in Counter(texts).most_common():
        if text in meanings:
            spellings.setdefault(meanings[text], []).append(text)
    _check_count([group[0] for group in spellings.values()], texts, column)
    classes = in_order(group[0] for group in spellings.values())
    code = {text: classes.index(spellings[said][0]) for text, said in meanings.items()}
    codes = np.array([code.get(text, NO_LABEL) for text in texts], np.int64)
    labels = Labels(codes, Classification(tuple(classes)))
    for first, *others in spellings.values():
        if others:
            labels.notices.append(f"The label {first!r} is also spelled {quoted(others)}.")
    counts = np.bincount(labels.codes[labels.codes != NO_LABEL], minlength=len(classes))
    lone = [name for name, count in zip(classes, counts, strict=True) if count == 1]
    if lone and counts.max() >= 5:
        labels.notices.append(f"Only one graph has the label {quoted(lone)}. Check the spelling.")
    return labels


def _wants_a_number(options: ReadOptions) -> bool:
    return options.task == "number" or options.scale == "log"


def _values_among(texts: Sequence[str]) -> np.ndarray | None:
    """The values of a column that mostly holds numbers, and more than a few different ones."""
    if len(set(_meanings(texts).values())) <= _MOST_FRACTIONS:
        return None
    filled = [measurements.split(text)[1] for text in texts if not may_be_missing(text)]
    values = numbers(filled, "", [])
    values = values[~np.isnan(values)]
    return values if len(values) > len(filled) / 2 else None


def _values(texts: Sequence[str], column: str, scale: str) -> Labels:
    notices: list[str] = []
    task, targets, bounds = read_targets(texts, column, scale, notices)
    codes = np.where(np.isnan(targets), NO_LABEL, 0).astype(np.int64)
    return Labels(codes, task, notices=notices, targets=targets, bounds=bounds)


def _check_count(classes: list[str], texts: Sequence[str], column: str) -> None:
    too_many = len(classes) > limits.MAX_CLASSES
    limit = f", and the limit is {limits.MAX_CLASSES} classes" if too_many else ""
    facts = {"column": column, "count": len(classes), "limit": limit}
    values = _values_among(texts)
    if values is not None and (too_many or (values % 1).any()):
        template = (
            "Column {column!r} holds {count:,} different numbers, from {low:g} to {high:g}{limit}. "
            "Read it as a number with {--task number}, or cut it into two classes with "
            "{--threshold}; its median is {median:g}."
        )
        facts |= {"low": values.min(), "high": values.max(), "median": np.median(values)}
        raise BadData(Notice("numbers-as-classes", template, **facts))
    if too_many:
        template = (
            "Column {column!r} has {count:,} different values{limit}. "
            "Merge the rare ones, or choose another column with {--label-column}."
        )
        raise BadData(Notice("many-classes", template, **facts))


def _cut(texts: Sequence[str], column: str, threshold: str) -> Labels:
    notices = [f"{column!r} was cut into two classes at {threshold}."]
    codes = measurements.cut(texts, column, float(threshold), notices)
    return Labels(
        codes, Classification((f"below {threshold}", f"{threshold} or more")), notices=notices
    )
