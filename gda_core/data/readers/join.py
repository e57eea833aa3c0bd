"""Tables with many rows per graph, and tables of labels, brought to one row per graph."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from gda_core.data.readers import columns, keep, labels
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
            where = f"line {line} of {table.name}"
            clashes[owner] = f"The graph has two values of {column!r}, {both}: see {where}."
    return values, clashes


def join_labels(listing: Listing, file: File, request: Request) -> None:
    """Add the columns of a second table to the graphs that its rows name."""
    table, other = listing.table, read_table(file, Request(request.options))
    if len(other) != len(table):
        other = other.with_empty_cells()
    # Several files may share one subject's row. `leaders` is the first file of each one's subject.
    leaders = list(range(len(table)))
    if len(other.columns) == 1 and len(other) == len(table):
        theirs, owners = "", list(leaders)
        table.notices.append(f"{file.name} has no ids, so its rows are in the graphs' order.")
    else:
        theirs, owners = _matched(listing, other)
        if "file" in table.columns and len(set(owners) - {-1}) < len(table):
            theirs, owners, leaders = _within_file_names(table, other, theirs, owners)
        if not theirs and not table.partial:
            raise _unmatched(listing, other)
    named = set(owners)
    absent = {
        graph: f"{_name(listing, graph)} is not in {file.name}. Add a row for it there."
        for graph, leader in enumerate(leaders)
        if leader not in named
    }
    for row in other.problems:
        owners[row] = -1
    strays = [line for line, owner in zip(other.lines, owners, strict=True) if owner < 0]
    for row in keep.rejected(other, request.options.keep):
        owners[row] = -1
    table.notices += other.notices
    if strays:
        table.notices.append(
            f"{file.name}: {counted(len(strays), 'row')} could not be matched to a graph, "
            f"first line {strays[0]}."
        )
    if len(set(leaders)) < len(leaders):
        table.group = table.add(theirs, _spread(other, theirs, owners, leaders)[0])
        listing.ids += (table.group,)
    for name in other.columns:
        if name != theirs and not (name == "column 1" and theirs):
            values, clashes = _spread(other, name, owners, leaders)
            if (same := table.find([name])) and same not in (*listing.ids, *listing.hidden):
                del table.columns[same]
                table.notices.append(f"{name!r} is taken from {file.name}.")
            table.clashes[table.add(name, values)] = clashes | absent


def _spread(
    other: Table, column: str, owners: list[int], leaders: list[int]
) -> tuple[list[str], dict[int, str]]:
    values, clashes = per_graph(other, column, owners, len(leaders))
    found = {graph: clashes[leader] for graph, leader in enumerate(leaders) if leader in clashes}
    return [values[leader] for leader in leaders], found


def _name(listing: Listing, graph: int) -> str:
    cells = listing.table.cells(graph)
    ids = (cells[name] for name in ("file", *listing.ids) if cells.get(name))
    return f"The graph {quoted([next(ids, str(graph + 1))])}"


def _matched(listing: Listing, other: Table) -> tuple[str, list[int]]:
    """The other table's column of ids, and the graph that each of its rows names."""
    table = listing.table
    best: tuple[tuple[int, ...], str, list[int]] | None = None
    shared = [name for name in table.columns if other.find([name]) and not _is_unnamed(name)]
    for ours in (name for name in table.columns if name in listing.ids or name in shared):
        index = _index(table.columns[ours], are_files=ours == "file")
        for theirs, cells in other.columns.items():
            owners = [index.get(cell, index.get(_loose(cell), -1)) for cell in cells]
            found = len(set(owners) - {-1})
            if ours == "graph" and ours in listing.hidden and "0" in cells:
                continue  # We count graphs from 1, so every label would go to its neighbour.
            same = ours in shared and key(theirs) == key(ours)
            is_id = labels.is_id_name(theirs) or other.find(columns.GRAPH_NAMES) == theirs
            if found and (same or is_id or found > len(set(cells)) / 2 > 1):
                score = (2 * found > len(other), same, is_id and not _is_unnamed(theirs), found)
                if best is None or score > best[0]:
                    best = score, theirs, owners
    return best[1:] if best else ("", [-1] * len(other))


def _within_file_names(
    table: Table, other: Table, theirs: str, owners: list[int]
) -> tuple[str, list[int], list[int]]:
    """Match ids that are part of a path, as `sub-01` is of `sub-01_ses-1_dti.csv`, if more fit.

    The id must start at the same word of every path, so that `sub-25_ses-1` is never subject 1.
    """
    paths = [PurePosixPath(text).with_suffix("").parts[::-1] for text in table.columns["file"]]
    words = [[_words(part) for part in path[:3]] for path in paths]
    places = {(p, at) for path in words for p, part in enumerate(path) for at in range(len(part))}
    best, most = (theirs, owners, list(range(len(table)))), len(set(owners) - {-1})
    for name, cells in other.columns.items():
        ids = list(map(_words, cells))
        known = set(ids) - {()}
        is_counter = _is_unnamed(name) and cells[:3] in (["0", "1", "2"], ["1", "2", "3"])
        if is_counter or (2 * len(known) <= len(ids) and not labels.is_id_name(name)):
            continue
        for part, start in sorted(places):
            rests = [path[part][start:] if part < len(path) else () for path in words]
            found = [_longest_start(rest, known) for rest in rests]
            first = {own: graph for graph, own in reversed(list(enumerate(found))) if own}
            # `ses-1` in the names fits a few ids by chance.
            if len(first) > max(most, min(len(known), len(table)) / 2):
                leaders = [first.get(own, graph) for graph, own in enumerate(found)]
                best, most = (name, [first.get(own, -1) for own in ids], leaders), len(first)
    return best


def _words(text: str) -> tuple[str, ...]:
    return tuple(map(_loose, re.findall(r"[^\W_]+", canonical(text))))


def _longest_start(words: tuple[str, ...], known: set[tuple[str, ...]]) -> tuple[str, ...]:
    return next((words[:end] for end in range(len(words), 0, -1) if words[:end] in known), ())


def _loose(text: str) -> str:
    """An id without its letter case, or the zeros that a spreadsheet adds or drops."""
    text = canonical(text).casefold()
    return text.lstrip("0") or "0" if text.isdecimal() else text


def _unmatched(listing: Listing, other: Table) -> BadData:
    table = listing.table
    ids = [table.columns[name][0] for name in listing.ids if table.columns.get(name)]
    return BadData(
        f"No column of {other.name} names these graphs. It needs a column of their ids"
        + (f", such as {quoted(ids)}" if ids else "")
        + ", and a column of labels."
    )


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
        for form in map(_loose, (text, path.name, path.stem) if are_files else (text,)):
            loose[form] = row if loose.get(form, row) == row else -1
    return loose | exact | {"": -1}
