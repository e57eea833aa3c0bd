"""Tables with many rows per graph, and tables of labels, brought to one row per graph."""

from collections.abc import Sequence
from pathlib import PurePosixPath

from gda_core.data.readers import columns, labels
from gda_core.data.readers.archive import File
from gda_core.data.readers.listing import Listing, Request, Table
from gda_core.data.readers.table import read_table
from gda_core.data.readers.text import canonical, counted, is_missing, key, quoted
from gda_core.errors import BadData


def per_graph(
    table: Table, column: str, owners: Sequence[int], count: int
) -> tuple[list[str], dict[int, str]]:
    """Each graph's value in a column, and why, for some graphs, there is no single value.

    `owners` gives each row's graph, or -1. It is enough for one row of a graph to hold the value.
    """
    values, clashes = [""] * count, {}
    for owner, text, line in zip(owners, table.columns[column], table.lines, strict=True):
        if owner < 0 or text == values[owner] or owner in clashes:
            continue
        if is_missing(values[owner]):
            values[owner] = text
        elif not is_missing(text) and not labels.agree(text, values[owner]):
            both = quoted([values[owner], text])
            clashes[owner] = f"The graph has two values of {column!r}, {both}: see line {line}."
    return values, clashes


def join_labels(listing: Listing, file: File, request: Request) -> None:
    """Add the columns of a second table to the graphs that its rows name."""
    table, other = listing.table, read_table(file, Request(request.options))
    if len(other.columns) == 1 and len(other) == len(table):
        theirs, owners = "", list(range(len(table)))
        table.notices.append(f"{file.name} has no ids, so its rows are in the graphs' order.")
    else:
        theirs, owners = _matched(listing, other)
    for row in other.problems:
        owners[row] = -1
    strays = [line for line, owner in zip(other.lines, owners, strict=True) if owner < 0]
    table.notices += other.notices
    if strays:
        table.notices.append(
            f"{file.name}: {counted(len(strays), 'row')} could not be matched to a graph, "
            f"first line {strays[0]}."
        )
    for name in other.columns:
        if name != theirs and not (name == "column 1" and theirs):
            values, clashes = per_graph(other, name, owners, len(table))
            if (same := table.find([name])) and same not in (*listing.ids, *listing.hidden):
                del table.columns[same]
                table.notices.append(f"{name!r} is taken from {file.name}.")
            table.clashes[table.add(name, values)] = clashes


def _matched(listing: Listing, other: Table) -> tuple[str, list[int]]:
    """The other table's column of ids, and the graph that each of its rows names."""
    table = listing.table
    best: tuple[tuple[int, ...], str, list[int]] | None = None
    shared = [name for name in table.columns if other.find([name]) and not _is_unnamed(name)]
    for ours in (name for name in table.columns if name in listing.ids or name in shared):
        index = _index(table.columns[ours], are_files=ours == "file")
        for theirs, cells in other.columns.items():
            owners = [index.get(cell, index.get(canonical(cell).casefold(), -1)) for cell in cells]
            found = len(set(owners) - {-1})
            if ours == "graph" and ours in listing.hidden and "0" in cells:
                continue  # We count graphs from 1, so every label would go to its neighbour.
            same = ours in shared and key(theirs) == key(ours)
            is_id = labels.is_id_name(theirs) or other.find(columns.GRAPH_NAMES) == theirs
            if found and (same or is_id or found > len(set(cells)) / 2 > 1):
                score = (2 * found > len(other), same, is_id and not _is_unnamed(theirs), found)
                if best is None or score > best[0]:
                    best = score, theirs, owners
    if best is None and table.partial:
        return next(iter(other.columns)), [-1] * len(other)
    if best is None:
        ids = [table.columns[name][0] for name in listing.ids if table.columns.get(name)]
        raise BadData(
            f"No column of {other.name} names these graphs. It needs a column of their ids"
            + (f", such as {quoted(ids)}" if ids else "")
            + ", and a column of labels."
        )
    return best[1:]


def _is_unnamed(name: str) -> bool:
    """Whether this may be the row counter that a data frame writes."""
    return key(name).startswith(("unnamed", "column"))


def _index(ids: Sequence[str], are_files: bool) -> dict[str, int]:
    """The graph behind each way to write an id. One that could mean two graphs means none."""
    loose: dict[str, int] = {}
    exact: dict[str, int] = {}
    for row, text in enumerate(ids):
        path = PurePosixPath(text)
        exact[text] = -1 if text in exact else row
        for form in {canonical(text), *((path.name, path.stem) if are_files else ())}:
            loose[form.casefold()] = row if loose.get(form.casefold(), row) == row else -1
    return loose | exact | {"": -1}
