"""Adjacency matrices: as text or a workbook, with or without the nodes' names, or as `.npy`."""

import io
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from gda_core.data.readers import graph_files, grid, limits
from gda_core.data.readers.archive import File
from gda_core.data.readers.grid import Row
from gda_core.data.readers.listing import Listing, Request, Shapes, TextColumns
from gda_core.data.readers.text import counted, is_infinite, may_be_missing, number, numbers, quoted
from gda_core.errors import BadData
from gda_core.notices import Notice


def read(files: list[File], request: Request) -> Listing:
    if len(files) == 1 and _is_array(files[0]) and (stack := array_of(files[0])).ndim == 3:
        if stack.shape[0] == stack.shape[1] != stack.shape[2]:  # MATLAB puts the graphs last.
            stack = np.moveaxis(stack, 2, 0)
        return of_arrays(list(stack), files[0].name)
    return graph_files.listing(files, request, _parse)


def of_arrays(matrices: Sequence[Any], name: str) -> Listing:
    limits.check_graphs(count := len(matrices))
    table = TextColumns(
        {"graph": [str(at + 1) for at in range(count)]}, [*range(1, count + 1)], name
    )

    def build() -> Shapes:
        return graph_files.joined(count, lambda at: _shapes(matrices[at], "The matrix"))

    return Listing(table, build, ids=("graph",), hidden=("graph",))


def is_square(rows: list[Row], lines: int) -> bool:
    """Whether a file of so many lines, which starts with these rows, may hold a matrix."""
    body = _without_title(rows)
    width = max((len(cells) for _, cells in body), default=0)
    height = lines - len(rows) + len(body)
    names = [cells[0] for _, cells in body if _is_word(cells[0])]
    if len(set(names)) < len(names):
        return False
    return len(body) > 1 and abs(height - width) <= 1 < width and is_numeric(body[1:4])


def has_equal_margins(rows: list[Row], lines: int) -> bool:
    """Whether the rows are named as the columns are, whatever stands in the corner."""
    top, *body = [cells for _, cells in _without_title(rows)] or [[]]
    return {cells[0] for cells in body} <= set(top[1:]) and is_square(rows, lines)


def is_numeric(rows: list[Row]) -> bool:
    """Whether all is numbers, beyond a first column that may name the rows."""
    return not any(_is_word(cell) for _, cells in rows for cell in cells[1:20])


def _parse(file: File, request: Request) -> Shapes:
    if _is_array(file):
        return _shapes(array_of(file), file.name)
    rows = _without_title(list(next(iter(grid.sheets(file, request.options.sheet).values()))))
    if not rows:
        raise BadData(f"{file.name} is empty.")
    notices: list[str] = []
    shapes = _shapes(_values(_inner(rows, file.name), file.name, notices), file.name)
    shapes.notices += notices
    return shapes


def _shapes(matrix: Any, name: str) -> Shapes:
    """From a NumPy array or a SciPy sparse matrix."""
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        size = " by ".join(map(str, matrix.shape)) or "one number"
        raise BadData(
            Notice(
                "not-square",
                "{name} is {size}, and an adjacency matrix is square, with a row and a column for "
                "each node. Turn time series into a matrix of correlations first. If its rows are "
                "embeddings, give their labels too, with {--labels-file}.",
                name=name,
                size=size,
            )
        )
    if matrix.dtype.kind not in "biuf":
        raise BadData(f"{name} holds {matrix.dtype.name}, not real numbers.")
    size, (source, target) = matrix.shape[0], matrix.nonzero()
    values = np.asarray(matrix[source, target] if len(source) else [], np.float64).ravel()
    shapes = Shapes(np.array([size]), np.column_stack([source, target]).astype(np.int64), values)
    upper, lower, known = source < target, source > target, ~np.isnan(values)
    if upper.any() and lower.any():
        mirrored = np.asarray(matrix[target, source], np.float64).ravel()
        shapes.directed = not np.allclose(values, mirrored, atol=0, equal_nan=True)
    listed = known & (shapes.directed | ~lower | ~upper.any())
    shapes.arcs, shapes.weights = shapes.arcs[listed], values[listed]
    if gaps := int((~known & (upper | lower)).sum()):
        template = "{name}: {cells} without a number gave no edge."
        shapes.notices.append(Notice("gaps", template, name=name, cells=counted(gaps, "cell")))
    return shapes


def _is_array(file: File) -> bool:
    return file.read(6) == b"\x93NUMPY"


def array_of(file: File) -> np.ndarray:
    data = io.BytesIO(file.read())
    try:
        array: np.ndarray = np.load(data, allow_pickle=False)
    except Exception as error:  # NumPy lets through whatever parsing the header raises.
        raise BadData(
            f"{file.name} is damaged, or holds Python objects, which are never opened. "
            "Save a plain array of numbers with numpy.save."
        ) from error
    if not array.size or not array.itemsize:
        raise BadData(f"{file.name} is empty.")
    return array


def _is_word(cell: str) -> bool:
    return math.isnan(number(cell)) and not (may_be_missing(cell) or is_infinite(cell))


def _without_title(rows: list[Row]) -> list[Row]:
    """Less comments, and less the short rows of words at the top."""
    rows = [row for row in rows if not row[1][0].startswith(("#", "%"))]
    width = max((len(cells) for _, cells in rows), default=0)
    for at, (_, cells) in enumerate(rows):
        if not _is_word(cells[0]) or sum(map(bool, cells)) >= width - 1:
            return rows[at:]
    return rows


def _inner(rows: list[Row], name: str) -> list[Row]:
    """The rows without the names of the nodes, above them or beside them."""
    if not any(cells[-1] for _, cells in rows):  # Each line ends in the separator.
        rows = [(line, cells[:-1]) for line, cells in rows]
    top, side = rows[0][1], [cells[0] for _, cells in rows[1:]]
    width = len(rows[-1][1])
    is_counter = len(set(top)) == len(top) and all(map(str.isdecimal, top))
    # A symmetric matrix with an empty diagonal has an empty corner and equal margins too.
    has_corner = math.isnan(number(top[0])) and side and rows[1][1][1:2] != top[:1]
    if (
        any(map(_is_word, top[1:]))
        or (is_counter and (len(rows) == width + 1 or top == side))
        or (has_corner and top[1:] == side)
    ):
        header, rows = top[-len(side) :], rows[1:]
        if side != header and sorted(side) == sorted(header):
            rows = [rows[side.index(node)] for node in header]
    names = [cells[0] for _, cells in rows]
    are_ids = width == len(rows) + 1 == len(set(names)) + 1 and all(map(str.isdecimal, names))
    if are_ids or sum(map(_is_word, names)) > len(names) / 2:
        rows, width = [(line, cells[1:]) for line, cells in rows], width - 1
    for line, cells in rows:
        if len(cells) != width:
            raise BadData(f"{name}, line {line}: {len(cells)} cells, and the last row has {width}.")
    return rows


def _values(rows: list[Row], name: str, notices: list[str]) -> np.ndarray:
    try:
        return np.array([cells for _, cells in rows], np.float64)
    except ValueError:
        texts = [cell for _, cells in rows for cell in cells]
    values = numbers(texts, name, notices)
    for at in np.flatnonzero(np.isnan(values)).tolist():
        if _is_word(texts[at]):
            line = rows[at // len(rows[0][1])][0]
            raise BadData(f"{name}, line {line}: {quoted([texts[at]])} is not a number.")
        values[at] = math.inf if is_infinite(texts[at]) else math.nan
    return values.reshape(len(rows), -1)
