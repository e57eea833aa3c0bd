"""Tables with many rows per graph, and tables of labels, brought to one row per graph."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import PurePosixPath

from gda_core.data.readers import columns, grid, keep, labels
from gda_core.data.readers.archive import File
from gda_core.data.readers.listing import Ambiguous, Listing, Request, TextColumns
from gda_core.data.readers.table import read_table
from gda_core.data.readers.text import (
    canonical,
    counted,
    counts_rows,
    is_id_name,
    is_missing,
    key,
    quoted,
)
from gda_core.errors import BadData
from gda_core.notices import Notice
from gda_core.progress import silent

NO_ROW = "no-row"
"""The code of the reason for a graph that was given no label."""


@dataclass
class _Match:
    """One way to join a table of labels to the graphs."""

    column: str
    """Its column of ids, or nothing if its rows are in the graphs' order."""
    owners: list[int]
    """The graph that each row names, or -1."""
    leaders: list[int]
    """Several files may share one subject's row. This is the first file of each one's subject."""
    same_name: bool = False

    @property
    def found(self) -> int:
        return len(set(self.owners) - {-1})

    def contradicts(self, other: "_Match") -> bool:
        pairs = zip(self.owners, other.owners, strict=True)
        return any(a >= 0 and b >= 0 and other.leaders[a] != other.leaders[b] for a, b in pairs)


def per_graph(
    table: TextColumns, column: str, owners: Sequence[int], count: int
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
    table, other = listing.table, _labels_table(file, len(listing.table), request)
    request.show("labels", other)
    match = _by_ids(listing, other, request) or _in_order(listing, other, request)
    theirs, owners, leaders = match.column, match.owners, match.leaders
    request.reading.assign(theirs, "id", "labels")
    named = set(owners)
    # With rows to spare, a graph's label is probably there, under another spelling of its id.
    code, template = (
        "unmatched" if -1 in named else NO_ROW,
        "{graph} is not in {file}. Add its row.",
    )
    absent: dict[int, str] = {
        graph: Notice(code, template, graph=_name(listing, graph), file=file.name)
        for graph, leader in enumerate(leaders)
        if leader not in named
    }
    for row in other.problems:
        owners[row] = -1
    strays = [line for line, owner in zip(other.lines, owners, strict=True) if owner < 0]
    for row in keep.rejected(other, request.options.keep):
        owners[row] = -1
    table.notices += other.notices
    if strays and not table.partial:
        table.notices.append(
            f"{file.name}: {counted(len(strays), 'row')} could not be matched to a graph, "
            f"first line {strays[0]}."
        )
    is_group = other.given(request.options).get(theirs) == "group" and not table.find([theirs])
    if len(set(leaders)) < len(leaders) or is_group:
        table.group = table.add(theirs, _spread(other, theirs, owners, leaders)[0])
        listing.ids += (table.group,)
    for name in other.columns:
        if name != theirs and not (_is_unnamed(name) and counts_rows(other.columns[name])):
            values, clashes = _spread(other, name, owners, leaders)
            if (same := table.find([name])) and same not in (*listing.ids, *listing.hidden):
                del table.columns[same]
                table.notices.append(f"{name!r} is taken from {file.name}.")
            table.clashes[title := table.add(name, values)] = clashes | absent
            listing.ids += (title,) if same in listing.ids else ()


def _labels_table(file: File, graphs: int, request: Request) -> TextColumns:
    request = replace(request, labelled=True, progress=silent, quick=False)
    table = read_table(file, request)
    if len(table.columns) > 1 and not grid.is_workbook(file):
        # Lines that repeat hold no ids, so what parts `T cell` is no separator.
        lines = read_table(file, request, delimiter="\t")
        cells = next(iter(lines.columns.values()), [])
        is_parted = file.suffix != ".tsv" and all(re.search("[,;|]", cell) for cell in cells)
        if len(lines.columns) == 1 and len(set(cells)) <= 0.8 * len(cells) and not is_parted:
            table = lines
    if list(table.columns) == ["column 1"]:
        table.columns = {"label": table.columns["column 1"]}
    return table if len(table) == graphs else table.with_empty_cells()


def _spread(
    other: TextColumns, column: str, owners: list[int], leaders: list[int]
) -> tuple[list[str], dict[int, str]]:
    values, clashes = per_graph(other, column, owners, len(leaders))
    found = {graph: clashes[leader] for graph, leader in enumerate(leaders) if leader in clashes}
    return [values[leader] for leader in leaders], found


def _name(listing: Listing, graph: int) -> str:
    cells = listing.table.cells(graph)
    ids = (cells[name] for name in ("file", *listing.ids) if cells.get(name))
    return f"The graph {quoted([next(ids, str(graph + 1))])}"


def _by_ids(listing: Listing, other: TextColumns, request: Request) -> _Match | None:
    """The join on the one column that names the graphs. If rivals disagree, the user is asked."""
    options = request.options
    undecided = other.open_to(options, "id", "group", "graph", "smiles")
    names = [name for name in undecided.columns if key(name) not in labels.LABEL_NAMES]
    ours, asked = (
        listing.table.open_to(options, "id", "group", "graph", "smiles"),
        options.id_column,
    )
    if asked and not other.find([asked]) and (own := ours.find([asked])):
        request.reading.assign(own, "id", "graphs")
        ours, asked = ours.without(ours.columns.keys() - {own}), ""
        listing.ids += (own,)
    if asked:
        names = [other.require(asked, "id_column")]
    elif len(other.columns) == 1:
        return None
    matches = []
    for name in names:
        exact = _exact(listing, ours, other, name, bool(options.id_column))
        ways = [*exact, *_in_paths(ours, other, name)]
        if ways:
            matches.append(max(ways, key=lambda match: (match.found, match.same_name)))
    most = max((match.found for match in matches), default=0)

    def is_rival(match: _Match) -> bool:
        cells = other.columns[match.column]
        is_id = match.same_name or _is_id(match.column) or len(set(cells)) > 0.9 * len(cells)
        return match.found == most or (is_id and 2 * match.found > most)

    rivals = sorted(filter(is_rival, matches), key=lambda match: -match.found)
    counters = {match.column for match in rivals if counts_rows(other.columns[match.column])}
    rivals = (
        [match for match in rivals if match.same_name and match.column not in counters]
        or [m for m in rivals if not (m.column in counters and _is_unnamed(m.column))]
        or rivals
    )
    if any(match.contradicts(rivals[0]) for match in rivals[1:]):
        candidates = [name for name in names if name in {match.column for match in rivals}]
        raise Ambiguous.column(f"graphs' ids in {other.name}", "id_column", candidates)
    return rivals[0] if rivals else None


def _exact(
    listing: Listing, ours: TextColumns, other: TextColumns, theirs: str, asked: bool
) -> Iterator[_Match]:
    """The joins on a whole id: one of our columns, or the graphs' positions if they have none."""
    cells, leaders = other.columns[theirs], list(range(len(ours)))
    is_id, distinct = asked or _is_id(theirs), len(set(cells))
    if is_id and (owners := _positions(listing, cells)) and -1 not in owners:
        yield _Match(theirs, owners, leaders)
    digits = [found[1] if (found := re.fullmatch(r"\D*(\d+)", cell)) else "" for cell in cells]
    for name in ours.columns:
        same = key(name) == key(theirs) and not _is_unnamed(name)
        if not (same or name in listing.ids) or (name == "graph" and name in listing.hidden):
            continue
        index = _index(ours.columns[name], are_files=name == "file")
        owners = [index.get(cell, index.get(_loose(cell), -1)) for cell in cells]
        if max(owners, default=0) < 0 and len(set(digits)) == len(cells) > 2:  # `P07` is graph 7.
            owners = [index.get(_loose(number), -1) for number in digits]
        match = _Match(theirs, owners, leaders, same)
        if match.found and (same or is_id or match.found > distinct / 2 > 1):
            yield match


def _has_no_ids(listing: Listing) -> bool:
    return not listing.ids or "graph" in listing.hidden


def _positions(listing: Listing, cells: list[str]) -> list[int]:
    """For graphs without ids, the one at each of these positions, counted from 0 or from 1."""
    if not _has_no_ids(listing):
        return []
    first = 0 if "0" in cells else 1
    index = {str(at + first): at for at in range(len(listing.table))}
    return [index.get(_loose(cell), -1) for cell in cells]


def _in_paths(ours: TextColumns, other: TextColumns, theirs: str) -> Iterator[_Match]:
    """The joins on an id that is part of a path, as `sub-01` is of `sub-01_ses-1_dti.csv`.

    The id must start at the same word of every path, so that `sub-25_ses-1` is never subject 1.
    """
    if "file" not in ours.columns:
        return
    ids = list(map(_words, other.columns[theirs]))
    known = set(ids) - {()}
    is_counter = _is_unnamed(theirs) and counts_rows(other.columns[theirs])
    if is_counter or (2 * len(known) <= len(ids) and not is_id_name(theirs)):
        return
    words = list(map(_path_words, ours.columns["file"]))
    places = {(p, at) for path in words for p, part in enumerate(path) for at in range(len(part))}
    for part, start in sorted(places):
        rests = [path[part][start:] if part < len(path) else () for path in words]
        found = [_longest_start(rest, known) for rest in rests]
        first = {own: graph for graph, own in reversed(list(enumerate(found))) if own}
        # `ses-1` in the names fits a few ids by chance.
        if len(first) > min(len(known), len(ours)) / 2:
            leaders = [first.get(own, graph) for graph, own in enumerate(found)]
            yield _Match(theirs, [first.get(own, -1) for own in ids], leaders)


def _in_order(listing: Listing, other: TextColumns, request: Request) -> _Match:
    """Row by row, where one side has no ids and both are equally long."""
    table = listing.table
    undecided = other.open_to(request.options, "id")
    places = [_positions(listing, v) for name, v in undecided.columns.items() if _is_id(name)]
    has_positions = any(2 * own.count(-1) < len(own) for own in places)
    lacks_ids = len(other.columns) == 1 or (_has_no_ids(listing) and not has_positions)
    if table.partial or (lacks_ids and len(other) == len(table)):
        table.notices.append(f"The rows of {other.name} were taken in the graphs' order.")
        owners = [row if row < len(table) else -1 for row in range(len(other))]
        return _Match("", owners, list(range(len(table))))
    if lacks_ids:
        raise BadData(
            f"{other.name} has {counted(len(other), 'row')} for {counted(len(table), 'graph')}, "
            "and no ids to match them by. Give it a header, and then one row for each graph."
        )
    ids = [table.columns[name][0] for name in listing.ids if table.columns.get(name)]
    raise BadData(
        f"No column of {other.name} names these graphs. It needs a column of their ids"
        + (f", such as {quoted(ids)}" if ids else "")
        + ", and a column of labels."
    )


def _is_id(name: str) -> bool:
    return is_id_name(name) or key(name) in {*map(key, columns.GRAPH_NAMES), "participant"}


@lru_cache(maxsize=65_536)
def _path_words(path: str) -> list[tuple[str, ...]]:
    """Those of the file's name, and then of two folders above it."""
    return list(map(_words, PurePosixPath(path).with_suffix("").parts[::-1][:3]))


def _words(text: str) -> tuple[str, ...]:
    return tuple(map(_loose, re.findall(r"[^\W_]+", canonical(text))))


def _longest_start(words: tuple[str, ...], known: set[tuple[str, ...]]) -> tuple[str, ...]:
    return next((words[:end] for end in range(len(words), 0, -1) if words[:end] in known), ())


def _loose(text: str) -> str:
    """An id without its letter case, or the zeros that a spreadsheet adds or drops."""
    text = canonical(text).casefold()
    return text.lstrip("0") or "0" if text.isdecimal() else text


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
