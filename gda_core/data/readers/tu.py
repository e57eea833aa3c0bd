"""The TU format: `NAME_A.txt`, `NAME_graph_indicator.txt` and their siblings."""

import io
import re
from itertools import islice

import numpy as np

from gda_core.data.graphset import Tags
from gda_core.data.readers import limits
from gda_core.data.readers.archive import TU_PART, File
from gda_core.data.readers.listing import Listing, Request, Shapes, TextColumns
from gda_core.data.readers.properties import numbered
from gda_core.data.readers.text import BLANKS, as_cell, quoted, text_of
from gda_core.errors import BadData

_RULE = "Nodes are numbered from 1 through the whole data set, and do not restart with each graph."


def read(files: list[File], request: Request) -> Listing:
    parts = _parts(files)
    indicator = parts["graph_indicator"]
    owners = number_rows(indicator, np.int64, width=1)[:, 0]
    if (wrong := np.flatnonzero(owners < 1)).size:
        raise fault(indicator, wrong[0], "Graphs are numbered from 1.")
    count = int(owners.max(initial=0))
    limits.check_graphs(count)

    columns = {"graph": [str(graph + 1) for graph in range(count)]}
    for part, name in (("graph_labels", "label"), ("graph_attributes", "attribute")):
        if part in parts:
            columns |= graph_columns(parts[part], name, count)
    if request.labelled and len(columns) == 1 and not request.labels_file:
        raise BadData(
            f"{indicator.name} has no NAME_graph_labels.txt beside it. "
            "Add that file, with one label per line."
        )
    table = TextColumns(columns, list(range(1, count + 1)))
    return Listing(table, lambda: _shapes(parts, owners - 1), ids=("graph",), hidden=("graph",))


def tags_of(values: np.ndarray) -> Tags:
    distinct, codes = np.unique(values, return_inverse=True)
    return Tags(tuple(map(as_cell, distinct.tolist())), codes.astype(np.int32))


def _parts(files: list[File]) -> dict[str, File]:
    sets: dict[str, dict[str, File]] = {}
    for file in files:
        if match := TU_PART.fullmatch(file.name):
            sets.setdefault(match[1].lower(), {})[match[2].lower()] = file
    whole = [parts for parts in sets.values() if {"a", "graph_indicator"} <= parts.keys()]
    if len(whole) > 1:
        names = quoted(parts["a"].name for parts in whole)
        raise BadData(f"There are several TU data sets here: {names}. Give one at a time.")
    if not whole:
        raise BadData(
            "A TU data set needs NAME_A.txt and NAME_graph_indicator.txt side by side, and there "
            f"is only {quoted(file.name for file in files)}. Give the folder, or a zip of it."
        )
    return whole[0]


def graph_columns(file: File, name: str, count: int) -> dict[str, list[str]]:
    lines = [line.strip(BLANKS) for line in text_of(file).split("\n")]
    filled = [line for line in lines if line]
    if len(filled) == count:
        lines = filled
    elif len(lines) - (not lines[-1]) < count or any(lines[count:]):
        raise BadData(
            f"{file.name} has {len(filled):,} lines for {count:,} graphs. Give one line per graph."
        )
    rows = [[cell.strip(BLANKS + '"') for cell in line.split(",")] for line in lines[:count]]
    names = numbered(name, min(max(map(len, rows), default=1), limits.MAX_CLASSES))
    return {n: [row[at] if at < len(row) else "" for row in rows] for at, n in enumerate(names)}


def _shapes(parts: dict[str, File], owners: np.ndarray) -> Shapes:
    arcs = number_rows(parts["a"], np.int64, width=2) - 1
    shapes = Shapes(np.bincount(owners), arcs)
    _check_numbering(parts["a"], shapes, owners)
    order = np.argsort(owners, kind="stable")
    shapes.arcs = np.argsort(order)[arcs]

    for part, name in (("node_labels", "label"), ("node_attributes", "attribute")):
        if part not in parts:
            continue
        matrix = number_rows(parts[part], np.float64)
        if len(matrix) != len(owners):
            raise BadData(
                f"{parts[part].name} has {len(matrix):,} lines for {len(owners):,} nodes. "
                "Give one line per node."
            )
        columns = dict(zip(numbered(name, matrix.shape[1]), matrix[order].T, strict=True))
        if part == "node_labels":
            shapes.node_tags = {n: tags_of(values) for n, values in columns.items()}
        else:
            shapes.node_values = columns
    if unused := [p.replace("_", " ") for p in ("edge_labels", "edge_attributes") if p in parts]:
        shapes.notices.append(f"The {' and '.join(unused)} are not used.")
    return shapes


def _check_numbering(file: File, shapes: Shapes, owners: np.ndarray) -> None:
    arcs = shapes.arcs
    if (wrong := np.flatnonzero((arcs < 0) | (arcs >= len(owners)))).size:
        node = arcs.flat[wrong[0]] + 1
        reason = f"There is no node {node}: the last is {len(owners)}. {_RULE}"
        raise fault(file, wrong[0] // 2, reason)
    ends = owners[arcs]
    if (wrong := np.flatnonzero(ends[:, 0] != ends[:, 1])).size:
        one, other = ends[wrong[0]] + 1
        raise fault(file, wrong[0], f"This edge joins graph {one} to graph {other}. {_RULE}")
    # Numbers that restart cross no border if the first graph is the largest.
    bare = np.count_nonzero(shapes.node_counts[1:] > 1)
    if len(arcs) and bare and not ends.any():
        first = np.unique(arcs, axis=0, return_index=True)[1]
        repeats = np.setdiff1d(np.arange(len(arcs)), first)
        warning = f"Every edge lies in graph 1, so the numbering seems to restart. {_RULE}"
        if bare >= 3 and repeats.size:
            raise fault(file, repeats[0], warning)
        shapes.notices.append(f"{file.name}: {warning}")


def number_rows(file: File, dtype: type, width: int | None = None) -> np.ndarray:
    text = text_of(file)
    spaced = text.replace(",", " ").replace(";", " ").replace('"', " ")
    if not spaced or spaced.isspace():
        return np.zeros((0, width or 1), dtype)
    try:
        # Floats, because some writers save every number as one. They are exact up to 2^53.
        matrix = np.loadtxt(io.BytesIO(spaced.encode()), ndmin=2, comments=None, encoding="utf-8")
    except ValueError:
        matrix = None
    if matrix is None or matrix.shape[1] != (width or matrix.shape[1]):
        row, width = _first_bad(spaced, width)
        raise fault(file, row, f"Each line must hold {width} number(s), and nothing else.")
    if dtype is np.int64:
        whole = (abs(matrix) < 2**53) & (np.rint(matrix) == matrix)
        if not whole.all():
            raise fault(file, np.flatnonzero(~whole.all(axis=1))[0], "Ids are whole numbers.")
    elif (wrong := np.flatnonzero(~(abs(matrix) <= np.finfo(np.float32).max).all(axis=1))).size:
        raise fault(file, wrong[0], "Every value must be a finite number.")
    return matrix.astype(dtype, copy=False)


def _first_bad(spaced: str, width: int | None) -> tuple[int, int]:
    for row, cells in enumerate(filter(None, map(str.split, spaced.split("\n")))):
        width = width or len(cells)
        try:
            if len([float(cell) for cell in cells]) != width:
                return row, width
        except ValueError:
            return row, width
    return 0, width or 1


def fault(file: File, row: int | np.integer, reason: str) -> BadData:
    """The error for a row of numbers, with the line number that it has among any empty lines."""
    lines = enumerate(text_of(file).split("\n"), 1)
    filled = ((at, line) for at, line in lines if re.search(r'[^\s,;"]', line))
    at, line = next(islice(filled, int(row), None), (1, ""))
    return BadData(f"{file.name}, line {at} ({quoted([line.strip()])}): {reason}")
