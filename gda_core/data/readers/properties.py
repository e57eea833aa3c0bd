"""Node properties and edge weights from text.

Whether a property is a tag or a value depends on its name and its type, never on how many values
it has, so that a file to predict is read like the training file.
"""

import math
import re
from collections.abc import Mapping, Sequence
from itertools import compress

import numpy as np

from gda_core.data.graphset import Tags
from gda_core.data.readers import limits
from gda_core.data.readers.listing import Shapes
from gda_core.data.readers.text import (
    canonical,
    counted,
    in_order,
    is_missing,
    key,
    may_be_missing,
    numbers,
    quoted,
)

_TAG_NAME = re.compile(r"(label|type|tag|kind|class|category|element|atom|colou?r|group|role)$")
NO_TAG = "(missing)"


def add_node_properties(
    shapes: Shapes, properties: Mapping[str, Sequence[str]], labelled: bool
) -> None:
    """Turn columns with one text per node into tags and values."""
    for title, texts in sorted(properties.items()):
        name, distinct = title.lower(), set(texts)
        if all(map(is_missing, distinct)):
            continue
        notices: list[str] = []
        values = numbers(texts, name, notices)
        gaps = np.isnan(values)
        words = sorted(t for t in set(compress(texts, gaps)) if not may_be_missing(t))
        named_tag = bool(_TAG_NAME.search(key(name))) or key(name).startswith("atomicnum")
        is_tag = named_tag or bool(words) or bool(gaps.all())
        # A file to predict keeps them all: the model takes only those that it was trained on.
        if labelled and _names_nodes(name, texts, shapes.node_counts, is_tag):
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
                shapes.notices.append(
                    f"{name!r} is 0 for {counted(gaps.sum(), 'node')} without it."
                )


def add_weights(shapes: Shapes, texts: Sequence[str], name: str) -> None:
    """One text per arc. A graph with a weight that cannot be used becomes a problem."""
    values = numbers(texts, name, shapes.notices)
    owners = np.repeat(np.arange(len(shapes.node_counts)), shapes.node_counts)[shapes.arcs[:, 0]]
    gaps = 0
    for at in np.flatnonzero(~(values >= 0)).tolist():
        if math.isnan(values[at]) and may_be_missing(texts[at]):
            gaps += 1
        else:
            shapes.problems.setdefault(
                int(owners[at]),
                f"The edge weight {quoted([texts[at]])} is not a number from 0 up. "
                "Correct it, or ignore the weights with --weight-column none.",
            )
    if 0 < gaps < len(values):
        shapes.notices.append(f"The weight is 1 for {counted(gaps, 'edge')} without one.")
    shapes.weights = np.where(values >= 0, values, 1.0)


def _tags(texts: Sequence[str]) -> Tags:
    spelled = {text: NO_TAG if is_missing(text) else canonical(text) for text in set(texts)}
    spelled |= {text: text.lower() for text in spelled if text.lower() in ("true", "false")}
    values = in_order(set(spelled.values()))
    position = {value: at for at, value in enumerate(values)}
    return Tags(tuple(values), np.array([position[spelled[text]] for text in texts], np.int32))


def _names_nodes(name: str, texts: Sequence[str], node_counts: np.ndarray, is_tag: bool) -> bool:
    distinct = len(set(texts))
    if is_tag and (distinct > limits.MAX_TAG_VALUES or distinct == len(texts) > 50):
        return True
    if key(name) not in ("label", "name", "id", "nodeid", "index") or node_counts.max() < 2:
        return False
    owners = np.repeat(np.arange(len(node_counts)), node_counts).tolist()
    return len(set(zip(owners, texts, strict=True))) == len(texts)
