"""The rows that give no graph, and the stop when too many of them had a label."""

import math
from collections import Counter

from gda_core.data.graphset import GraphSet, Skipped
from gda_core.data.readers import labels
from gda_core.data.readers.join import NO_ROW
from gda_core.data.readers.listing import TextColumns
from gda_core.data.readers.text import may_be_missing
from gda_core.data.task import Task
from gda_core.errors import BadData
from gda_core.notices import Notice, Option, options_of


def skipped_rows(
    table: TextColumns,
    problems: dict[int, str],
    column: str | None,
    texts: list[str],
    task: Task,
    threshold: str,
) -> list[Skipped]:
    """`texts` are the cells of `column`, the label."""
    if column is None:
        return [Skipped(table.lines[row], why, table.cells(row)) for row, why in problems.items()]
    clashes = table.clashes.get(column, {})
    names = labels.class_names([texts[row] for row in problems], task, threshold)
    skipped = []
    for (row, why), name in zip(problems.items(), names, strict=True):
        is_clash = row in clashes and getattr(clashes[row], "code", "") != NO_ROW
        labelled = is_clash or name in task.classes or not may_be_missing(texts[row])
        skipped.append(Skipped(table.lines[row], why, table.cells(row), labelled, name * labelled))
    return skipped


def check(graphs: GraphSet, most: float) -> None:
    if notice := excess(graphs, most):
        raise BadData(notice)


def excess(graphs: GraphSet, most: float) -> Notice | None:
    """What to say if more than the share `most` of the labelled rows, or of a class, is skipped."""
    lost = [skip for skip in graphs.skipped if skip.labelled]
    parts = [("labelled rows", lost, len(graphs))]
    kept = dict(zip(graphs.classes, graphs.class_counts.tolist(), strict=True))
    for name, count in Counter(skip.class_name for skip in lost).items():
        # One bad row with a label of its own is a footer or a slip, and no class.
        if name and (name in kept or count > 1):
            own = [skip for skip in lost if skip.class_name == name]
            parts.append((f"rows of the class {name!r}", own, kept.get(name, 0)))
    shares = [len(own) / max(len(own) + left, 1) for _, own, left in parts]
    if max(shares) <= most:
        return None
    what, own, left = parts[shares.index(max(shares))]
    example = next((skip for skip in own if options_of(skip.reason)), own[0])
    return Notice(
        "too-many-skipped",
        "{lost:,} of the {total:,} {what} would be left out, which can bias every result. "
        "Row {row}: {reason} Mend that, or go on without these rows with {option}.",
        lost=len(own),
        total=len(own) + left,
        what=what,
        row=example.row,
        reason=example.reason,
        option=Option("max_skipped", f"{min(math.floor(max(shares) * 20 + 1) / 20, 1):g}"),
    )
