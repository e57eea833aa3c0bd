"""One edge list for each graph: two nodes and perhaps a weight on each line, with any header."""

import math
import re
from contextlib import suppress
from dataclasses import replace
from itertools import islice

import numpy as np

from gda_core.data.readers import columns, graph_files, grid
from gda_core.data.readers.archive import File
from gda_core.data.readers.edges import named_ends
from gda_core.data.readers.grid import Row
from gda_core.data.readers.labels import LABEL_NAMES
from gda_core.data.readers.listing import Listing, Request, Shapes, TextColumns
from gda_core.data.readers.table import to_table
from gda_core.data.readers.text import (
    counted,
    counts_rows,
    key,
    may_be_missing,
    node_name,
    number,
    text_of,
)
from gda_core.data.readers.weights import add_weights
from gda_core.errors import BadData
from gda_core.notices import Notice
from gda_core.progress import silent

_HEAD_ROWS = 60
_DICTIONARY = re.compile(r"\{(?:[^{}\n]*?'weight': (?:np\.\w+\()?([^,(){}\n]*))?[^{}\n]*\}$", re.M)
"""The properties that `networkx.write_edgelist` puts after an edge."""


def read(files: list[File], request: Request) -> Listing:
    def properties(file: File) -> dict[str, str]:
        """The label, where the file itself has a column of it."""
        try:
            table = _table(file, request, _HEAD_ROWS)
        except BadData:
            return {}
        names = [request.options.label_column, *(n for n in LABEL_NAMES if n != "target")]
        found = table.find(names)
        values = set(table.columns[found]) - {""} if found else set()
        return {found: values.pop()} if found and len(values) == 1 else {}

    with suppress(BadData):  # The file is reported when the graphs are built.
        first = _table(files[0], request, _HEAD_ROWS)
        request.show("edges", first)
        for role, column in _roles(first, request).items():
            request.reading.assign(column, role, "edges")
    if any(map(properties, files[:3])):
        return graph_files.listing(files, request, _parse, properties)
    return graph_files.listing(files, request, _parse)


def has_ends(cells: list[str]) -> bool:
    return columns.edge_ends(TextColumns({cell: [] for cell in cells[:50]}, [])) is not None


def _roles(table: TextColumns, request: Request) -> dict[str, str]:
    """The columns of the source, the target and any weight."""
    options = request.options
    if len(table.columns) < 2:
        raise BadData(f"{table.name} has one column, and an edge needs two nodes.")
    rest = table.open_to(options, "id", "group")
    if counts_rows(table.columns.get("column 1", [])) and len(table.columns) > 2:
        rest = rest.without(["column 1"])
    guesses = list(columns.edge_ends(table.open_to(options, "source", "target")) or rest.columns)
    roles: dict[str, str] = {}
    for role in ("source", "target"):
        guess = next((n for n in guesses if n in rest.columns and n not in roles.values()), role)
        roles[role] = table.require(getattr(options, f"{role}_column") or guess, f"{role}_column")
    rest = rest.without(roles.values())
    if (graph := rest.find(columns.GRAPH_NAMES)) and len(set(rest.columns.pop(graph))) > 1:
        raise BadData(f"{table.name} holds several graphs, by {graph!r}. Give it on its own.")
    if (asked := options.weight_column).lower() == "none":
        return roles
    numeric = [
        name
        for name, cells in rest.columns.items()
        if key(name) not in ("id", *LABEL_NAMES) and _are_numbers(cells[:_HEAD_ROWS])
    ]
    weight = table.require(asked, "weight_column") if asked else rest.find(columns.WEIGHT_NAMES)
    weight = weight or (numeric[0] if len(numeric) == 1 else None)
    return roles | ({"weight": weight} if weight else {})


def _parse(file: File, request: Request) -> Shapes:
    table = _table(file, request)
    for row, problem in table.problems.items():
        raise BadData(f"{file.name}, line {table.lines[row]}: {problem}")
    roles = _roles(table, request)
    source, target = roles["source"], roles["target"]
    pairs = list(zip(*named_ends(table.columns[source], table.columns[target]), strict=True))
    names = dict.fromkeys(node_name(end) for pair in pairs for end in pair if end)
    nodes = {name: at for at, name in enumerate(names)}
    rows = [row for row, pair in enumerate(pairs) if all(pair)]
    arcs = np.array([nodes[node_name(end)] for row in rows for end in pairs[row]], np.int64)
    shapes = Shapes(np.array([len(nodes)]), arcs.reshape(-1, 2), notices=table.notices)
    if alone := len(pairs) - len(rows):
        template = "{file}: {rows} named no two nodes, and gave no edge."
        shapes.notices.append(
            Notice("no-edge", template, file=file.name, rows=counted(alone, "row"))
        )
    if weight := roles.get("weight"):
        add_weights(shapes, [table.columns[weight][row] for row in rows], weight)
    for problem in shapes.problems.values():
        raise BadData(Notice("in-file", "{file}: {problem}", file=file.name, problem=problem))
    return shapes


def _table(file: File, request: Request, most: int | None = None) -> TextColumns:
    if grid.is_workbook(file):
        found = next(iter(grid.sheets(file, request.options.sheet).values()))
    else:
        found = grid.text_rows(_DICTIONARY.sub(r"\1", text_of(file)).split("\n"))
    rows = [row for row in islice(found, most) if not _is_comment(row[1])]
    if not rows:
        raise BadData(f"{file.name} is empty.")
    rows[0] = rows[0][0], list(rows[0][1][rows[0][1][0] in ("#", "%") :])
    options = request.options
    asked = {key(name) for name in (options.source_column, options.target_column) if name}
    if not _has_header(rows[:_HEAD_ROWS], asked):
        width = max(len(cells) for _, cells in rows)
        header = ["source", "target", *(f"column {at + 1}" for at in range(2, width))]
        if width == 3 and _are_numbers([cells[2] for _, cells in rows[:_HEAD_ROWS] if cells[2:]]):
            header[2] = "weight"
        rows.insert(0, (0, header))
    return to_table(iter(rows), file.name, replace(request, progress=silent), asked)


def _is_comment(cells: list[str]) -> bool:
    """Or a rule of dashes under the header."""
    is_rule = not "".join(cells[:2]).strip("-")
    return (is_rule or cells[0].startswith(("#", "%"))) and not has_ends(cells)


def _has_header(rows: list[Row], asked: set[str]) -> bool:
    if any(has_ends(cells) or asked & set(map(key, cells)) for _, cells in rows):
        return True
    first, body = rows[0][1], [cells for _, cells in rows[1:]]
    for at, cell in enumerate(first):
        below = [cells[at] for cells in body[-10:] if cells[at:]]
        if math.isnan(number(cell)) and not may_be_missing(cell) and _are_numbers(below):
            return True
    # Such as `gene1,gene2` above `TP53,MDM2`.
    twins = re.fullmatch(r"(\D{3,})[1aA]\n\1[2bB]", "\n".join(first[:2]))
    return bool(twins and body and not any(twins[1] in "".join(cells) for cells in body))


def _are_numbers(cells: list[str]) -> bool:
    filled = [cell for cell in cells if not may_be_missing(cell)]
    return sum(not math.isnan(number(cell)) for cell in filled) > 0.8 * len(filled)
