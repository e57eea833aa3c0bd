"""Node properties from text.

Whether a property is a tag or a value depends on its name and its type, never on how many values
it has, so that a file to predict is read like the training file.
"""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import compress

import numpy as np

from gda_core.data.graphset import Tags
from gda_core.data.readers import limits
from gda_core.data.readers.listing import Request, Shapes, TextColumns
from gda_core.data.readers.text import (
    canonical,
    counted,
    in_order,
    is_id_name,
    is_infinite,
    is_missing,
    key,
    may_be_missing,
    number,
    numbers,
    quoted,
    vector,
)
from gda_core.errors import BadData
from gda_core.notices import Notice, Option

_TAG_NAME = re.compile(r"(label|type|tag|kind|class|category|element|atom|colou?r|group|role)$")
NO_TAG = "(missing)"
_EDITORS = (
    ("Cytoscape", {"suid"}, {"suid", "selected", "sharedname", "idoriginal"}),
    ("Gephi", {"x", "y", "size", "r", "g", "b"}, {"x", "y", "z", "size", "r", "g", "b", "a"}),
    ("Gephi", {"timeset"}, {"x", "y", "z", "size", "color", "timeset"}),
    ("an editor", {"x", "y", "size", "color"}, {"x", "y", "z", "size", "color"}),
)
"""A program, the properties by which its files are known, and those that it adds to the nodes."""


class DeclaredText(str):
    """A value that its file declares as text. If it is a whole number, it is a code."""


def add_node_properties(
    shapes: Shapes, properties: Mapping[str, Sequence[str]], request: Request
) -> None:
    """Turn columns with one text per node into tags and values.

    A file to predict keeps them all: the model takes only those that it was trained on.
    """
    columns = {name: list(texts) for name, texts in properties.items()}
    table = TextColumns(columns, [0] * int(shapes.node_counts.sum()), "Node properties")
    if columns and "nodes" not in request.tables:
        request.show("nodes", table)
    given = table.given(request.options)
    undecided = [name for name in columns if given.get(name) != "feature"]
    bookkeeping = _bookkeeping(columns, undecided, shapes.notices) if request.labelled else []
    for title, texts in sorted(columns.items()):
        if title in bookkeeping or given.get(title) == "unused" or all(map(is_missing, set(texts))):
            continue
        entries, before = _entries(texts), len(shapes.node_tags) + len(shapes.node_values)
        is_wanted = title not in undecided or not request.labelled
        for name, entry in zip(numbered(title.lower(), len(entries)), entries, strict=True):
            _add(shapes, name, entry, request, is_wanted)
        # A model from before vectors were read took the likes of "1,0,0" for categories.
        if not entries or (entries[1:] and not request.labelled and len(set(texts)) <= 50):
            _add(shapes, title.lower(), texts, request, is_wanted)
        is_left_out = any(stands_for(name, title) for name in _unwanted(request))
        if len(shapes.node_tags) + len(shapes.node_values) > before and not is_left_out:
            request.reading.assign(title, "feature", "nodes")


def numbered(name: str, count: int) -> list[str]:
    """Names for the columns of a matrix."""
    return [name] if count == 1 else [f"{name}_{at + 1}" for at in range(count)]


def leave_out(shapes: Shapes, request: Request) -> None:
    """Drop the properties that the user named, and add to the reading those that no table has."""
    names, reading = [*shapes.node_tags, *shapes.node_values], request.reading
    unwanted = _unwanted(request)
    for given in unwanted:
        if request.labelled and not any(stands_for(given, name) for name in names):
            template = "The nodes have no property {name!r} for {--leave-out}. They have: {names}."
            known = quoted(names, 30) or "none"
            raise BadData(Notice("no-such-property", template, name=given, names=known))
    if shapes.smiles is None:  # The atoms' features are ours, and no columns of the file.
        unwanted += [n for n, role in request.options.given_roles().items() if role == "unused"]
        listed = {key(name) for name in reading.tables.get("nodes", reading.columns("feature"))}
        if new := [n for n in names if not {key(n), key(n.rstrip("0123456789"))} & listed]:
            reading.tables.setdefault("nodes", {}).update(dict.fromkeys(new, "feature"))
    for name in names:
        if any(stands_for(given, name) for given in unwanted):
            shapes.node_tags.pop(name, None)
            shapes.node_values.pop(name, None)
            reading.assign(name, "unused", "nodes", "graphs")


def _unwanted(request: Request) -> list[str]:
    return list(filter(None, map(str.strip, request.options.leave_out.split(","))))


def stands_for(given: str, name: str) -> bool:
    """The name of a list stands for all its entries: `attribute` for `attribute_1` and so on."""
    return key(given) in (key(name), key(name.rstrip("0123456789")))


def _add(
    shapes: Shapes, name: str, texts: Sequence[str], request: Request, is_wanted: bool
) -> None:
    if any(stands_for(given, name) for given in _unwanted(request)):
        shapes.node_values[name] = np.zeros(len(texts))  # For `leave_out` to find.
        return
    notices: list[str] = []
    values = numbers(texts, name, notices)
    gaps = np.isnan(values)
    words = sorted(t for t in set(compress(texts, gaps)) if not may_be_missing(t))
    named_tag = bool(_TAG_NAME.search(key(name))) or key(name).startswith("atomicnum")
    if request.labelled and words and all(map(is_infinite, words)) and not named_tag:
        template = "The node property {name!r} is infinite. Correct it, or use {option}."
        reason = Notice("infinite-property", template, name=name, option=Option("leave_out", name))
        for graph in np.unique(shapes.graph_of_node()[np.isin(texts, words)]).tolist():
            shapes.problems.setdefault(graph, reason)
        values[np.isin(texts, words)], words = 0, []
        gaps = np.isnan(values)
    are_codes = all(
        isinstance(text, DeclaredText) and text.isdecimal() for text in compress(texts, ~gaps)
    )
    is_tag = named_tag or bool(words) or are_codes
    if not is_wanted and _names_nodes(name, texts, values, shapes, is_tag):
        shapes.notices.append(f"The node property {name!r} names the nodes, and is not used.")
    elif is_tag:
        shapes.node_tags[name] = _tags(texts)
        if words and gaps.mean() < 0.5 and not named_tag:
            shapes.notices.append(
                f"The node property {name!r} has {quoted(words, 3)} among its numbers, "
                "so it was read as categories."
            )
    else:
        shapes.node_values[name] = np.where(gaps, 0, values)
        shapes.notices += notices
        if gaps.any():
            shapes.notices.append(f"{name!r} is 0 for {counted(gaps.sum(), 'node')} without it.")


def _bookkeeping(properties: Iterable[str], undecided: list[str], notices: list[str]) -> list[str]:
    """What a graph editor has added: its own ids, and how it drew the nodes."""
    found: list[str] = []
    for editor, marks, added in _EDITORS:
        own = [name for name in undecided if key(name) in added and name not in found]
        if own and marks <= set(map(key, properties)):
            found += own
            notices.append(
                f"The node properties {quoted(own)} look like the bookkeeping of {editor}, and "
                "are not used."
            )
    return found


def _entries(texts: Sequence[str]) -> list[list[str]]:
    """One column for each entry, if the cells hold vectors such as `[0.1, 0.6]`."""
    filled = [text for text in dict.fromkeys(texts) if not is_missing(text)]
    if sum(math.isnan(number(text)) for text in filled[:100]) <= len(filled[:100]) / 2:
        return []
    vectors = {text: vector(text) for text in filled if vector(filled[0])}
    widths = set(map(len, vectors.values()))
    if len(widths) != 1:
        return []
    limits.check_cells(len(texts) * (width := widths.pop()), "The list of node properties")
    return [[vectors[t][at] if t in vectors else "" for t in texts] for at in range(width)]


def _tags(texts: Sequence[str]) -> Tags:
    spelled = {text: NO_TAG if is_missing(text) else canonical(text) for text in set(texts)}
    spelled |= {text: text.lower() for text in spelled if text.lower() in ("true", "false")}
    values = in_order(set(spelled.values()))
    position = {value: at for at, value in enumerate(values)}
    return Tags(tuple(values), np.array([position[spelled[text]] for text in texts], np.int32))


def _names_nodes(
    name: str, texts: Sequence[str], values: np.ndarray, shapes: Shapes, is_tag: bool
) -> bool:
    distinct = len(set(texts))
    if is_tag and (distinct > limits.MAX_TAG_VALUES or distinct == len(texts) > 50):
        return True
    # A number that runs on through the files tells their order, and so often their class.
    if distinct == len(texts) > 20 and len(shapes.node_counts) > 1 and not (values % 1).any():
        steps = np.diff(values)
        if is_id_name(name) or (steps == steps[0]).all():
            return True
    if key(name) not in ("label", "name", "id", "nodeid", "index") or shapes.node_counts.max() < 2:
        return False
    return len(set(zip(shapes.graph_of_node().tolist(), texts, strict=True))) == len(texts)
