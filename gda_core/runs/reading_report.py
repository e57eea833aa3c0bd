"""The few lines that say what reading took and what it left out.

They go to the logger `gda_core.reading`. Unless a program sets up logging, Python writes its
warnings to standard error. The commands and the app show the lines in their own ways.
"""

import logging
from collections.abc import Iterable
from typing import Any

from gda_core.data import catalog
from gda_core.data.graphset import GraphSet
from gda_core.data.readers.options import FORMATS
from gda_core.data.readers.text import counted, quoted
from gda_core.data.roles import STRUCTURE
from gda_core.data.task import values_and_bounds
from gda_core.notices import Notice, as_keyword, worded

logger = logging.getLogger("gda_core.reading")

_MOST_CLASSES = 6


def announce(graphs: GraphSet, labelled: bool = True) -> None:
    """A built-in set is read by no guess, so it is a warning only if it has lost rows."""
    is_routine = graphs.origin.get("source") in catalog.BUILT_IN and not graphs.skipped
    lines = [*summary(graphs, labelled), *graphs.notices]
    logger.log(
        logging.INFO if is_routine else logging.WARNING,
        "%s",
        "\n".join(worded(line, as_keyword) for line in lines),
        extra={"graphs": graphs, "labelled": labelled},
    )


def summary(graphs: GraphSet, labelled: bool = True) -> list[str]:
    lines = (_headline(graphs, labelled), roles_text(graphs), features_text(graphs))
    return list(filter(None, (*lines, _skipped_text(graphs, labelled))))


def skipped_rows(graphs: GraphSet) -> list[dict[str, Any]]:
    return [{"row": skip.row, "reason": skip.reason} for skip in graphs.skipped]


def roles_text(graphs: GraphSet) -> str:
    reading = graphs.reading
    files = list(reading.files.items())
    return _listed(
        [
            ("Labels from", [name for name, role in files if role == "labels"]),
            ("Nodes from", [name for name, role in files if role == "nodes"]),
            ("Structure", reading.columns(*STRUCTURE)),
            ("Label", reading.columns("label") + reading.columns("bound")),
            ("Id", reading.columns("id")),
            ("Group", reading.columns("group")),
            ("Unused", reading.columns("unused")),
        ]
    )


def features_text(graphs: GraphSet) -> str:
    """What a model will see of these graphs, beside their edges."""
    if graphs.is_vectors:
        names = list(graphs.node_values)
        return f"Each is a vector of {counted(len(names), 'number')}: {quoted(names, 10)}."
    if graphs.smiles is not None:
        return ""
    kinds = {"categories": list(graphs.node_tags), "numbers": list(graphs.node_values)}
    parts = [f"{quoted(names, 12)} as {kind}" for kind, names in kinds.items() if names]
    text = f"Node features: {'; '.join(parts) or 'the degrees'}."
    if edge_features := [*graphs.edge_tags, *graphs.edge_values]:
        text += f" Edge features: {quoted(edge_features)}."
    if (weights := graphs.topology.weights) is not None and len(weights):
        text += f" Edge weights: from {weights.min():g} to {weights.max():g}."
    return text


def source_text(graphs: GraphSet) -> str:
    """The format and the encodings, where there was a file."""
    reading = graphs.reading
    return "; ".join(filter(None, [FORMATS.get(reading.format), ", ".join(reading.encodings)]))


def _headline(graphs: GraphSet, labelled: bool) -> str:
    source = f" ({text})" if (text := source_text(graphs)) else ""
    text = f"Read {counted(len(graphs), graphs.noun)} from {graphs.name}{source}"
    if not labelled or not len(graphs) or not graphs.classes:
        return f"{text}."
    if graphs.task.is_regression:
        values = values_and_bounds(graphs.y)[0]
        return f"{text}: {graphs.classes[0]} runs from {values.min():g} to {values.max():g}."
    if len(graphs.classes) > _MOST_CLASSES:
        return f"{text}, in {len(graphs.classes)} classes."
    counts = zip(graphs.class_counts.tolist(), graphs.class_names, strict=True)
    return f"{text}: {', '.join(f'{count:,} {name!r}' for count, name in counts)}."


def _skipped_text(graphs: GraphSet, labelled: bool) -> str:
    if not graphs.skipped:
        return ""
    with_label = [skip for skip in graphs.skipped if skip.labelled]
    example = (with_label or graphs.skipped)[0]
    start = ("Left out" if labelled else "No graph in") + " {count:,} of {total:,} rows"
    if 0 < len(with_label) < len(graphs.skipped):
        start += ", {with_label:,} of which had a label"
    return Notice(
        "skipped",
        start + ". Row {row}: {reason}",
        count=len(graphs.skipped),
        total=len(graphs) + len(graphs.skipped),
        with_label=len(with_label),
        row=example.row,
        reason=example.reason,
    )


def _listed(parts: Iterable[tuple[str, list[str]]]) -> str:
    return " ".join(f"{title}: {quoted(names)}." for title, names in parts if names)
