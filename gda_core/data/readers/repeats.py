"""One graph on several rows, each under another condition, such as a temperature."""

from collections import Counter, defaultdict

import numpy as np

from gda_core.data.duplicates import find_duplicates
from gda_core.data.graphset import GraphSet
from gda_core.data.readers.text import is_id_name, quoted
from gda_core.notices import Notice, Option

_LEAST_SHARE = 0.05


def conditions(graphs: GraphSet, labelled: bool) -> list[str]:
    """A notice, if the copies of a graph differ in columns that no model sees."""
    unused = graphs.reading.columns("unused")
    names = [name for name in graphs.columns if name in unused and not is_id_name(name)]
    if not names or len(graphs) < 2:
        return []
    duplicates = find_duplicates(graphs)
    groups = duplicates.groups
    repeated = duplicates.conflicting if labelled else np.bincount(groups)[groups] > 1
    rows = np.flatnonzero(repeated).tolist()
    if len(rows) < max(2, _LEAST_SHARE * len(graphs)):
        return []
    names = [name for name in names if _is_condition(graphs, name, groups, rows, labelled)]
    if not names:
        return []
    facts = {"count": len(rows), "noun": graphs.noun, "columns": quoted(names)}
    if not labelled:
        template = (
            "{count:,} rows repeat a {noun} with another value of {columns}. A model sees only the "
            "{noun}, so they get one and the same prediction."
        )
        return [Notice("same-prediction", template, **facts)]
    template = (
        "{count:,} rows repeat a {noun} with another label, and differ in {columns}. A model sees "
        "only the {noun}, and learns their average. To learn one condition, use {option}."
    )
    commonest = Counter(graphs.columns[names[0]]).most_common(1)[0][0]
    option = Option("keep", f"{names[0]}={commonest}")
    return [Notice("condition", template, option=option, **facts)]


def _is_condition(
    graphs: GraphSet, name: str, groups: np.ndarray, rows: list[int], labelled: bool
) -> bool:
    """Whether it varies within most groups of copies, and is no id and no copy of the label."""
    cells = graphs.columns[name]
    values: dict[int, set[str]] = defaultdict(set)
    for row in rows:
        values[int(groups[row])].add(cells[row])
    if 2 * sum(len(own) > 1 for own in values.values()) <= len(values):
        return False
    if not labelled:
        return True
    y = graphs.y.reshape(len(graphs), -1)[:, 0].tolist()
    distinct = len(set(cells))
    return distinct <= len(cells) / 2 and len(set(zip(cells, y, strict=True))) > distinct
