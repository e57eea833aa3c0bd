"""Embeddings from elsewhere: an array, `.npy` or `.npz` files, or a table of numbers.

Each vector is read as a graph of one node, so that the store and the splits take it as it is.
"""

import math
import re
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress

import numpy as np

from gda_core.data.readers import labels, limits, matrix, pyg
from gda_core.data.readers.archive import File
from gda_core.data.readers.listing import Listing, Request, Shapes, TextColumns
from gda_core.data.readers.options import ReadOptions, roles_text
from gda_core.data.readers.properties import numbered
from gda_core.data.readers.text import (
    is_id_name,
    key,
    may_be_missing,
    number,
    numbers,
    quoted,
    vector,
)
from gda_core.errors import BadData
from gda_core.notices import Notice, Option

_MOST_ARRAYS = 12
_SAMPLE = 200
_NUMBERED = re.compile(r"(\D*)\d+\W*")


def are_in(files: list[File], has_labels: bool) -> bool:
    """Whether these arrays are one row for each item, and not adjacency matrices."""
    if not 0 < len(files) <= _MOST_ARRAYS:
        return False
    with suppress(BadData):
        tables, others = _sorted(files)
        if len(tables) == 1:
            rows, width = tables[0].shape
            return rows in map(len, others.values()) or (has_labels and rows != width)
    return False


def read(files: list[File], request: Request) -> Listing:
    tables, others = _sorted(files)
    if len(tables) != 1:
        raise BadData(
            f"Among {quoted(file.name for file in files)}, {len(tables)} arrays have two axes. "
            "Save one with a row for each item, and its labels: numpy.savez(path, X=X, y=y)."
        )
    listing = of_array(tables[0], files[0].name)
    for name, values in others.items():
        if len(values) != len(listing.table):
            listing.table.notices.append(f"{name!r} has {len(values):,} entries, and is not used.")
            continue
        found = pyg.label_columns(list(values.astype(str) if values.dtype.kind == "S" else values))
        listing.table.columns |= {n.replace("label", name, 1): own for n, own in found.items()}
    return listing


def of_array(array: np.ndarray, name: str, names: list[str] | None = None) -> Listing:
    if array.ndim != 2 or array.dtype.kind not in "biuf" or not array.size:
        raise BadData(
            f"Embeddings are a table of numbers with one row for each item, and these have the "
            f"shape {array.shape} and the type {array.dtype.name}."
        )
    limits.check_graphs(count := len(array))
    limits.check_cells(array.size, name)
    table = TextColumns(
        {"graph": [str(at + 1) for at in range(count)]}, [*range(1, count + 1)], name
    )
    named = dict(
        zip(names or numbered("x", array.shape[1]), np.asfortranarray(array).T, strict=True)
    )
    return Listing(table, lambda: _shapes(named), ids=("graph",), hidden=("graph",))


def is_table_of(table: TextColumns, options: ReadOptions) -> bool:
    """An edge table with unknown column names has whole numbers, and at most a weight or two."""
    numeric, fractional = _numeric(table)
    if len(numeric) >= 8 or _packed(table) or "feature" in table.given(options).values():
        return True
    others = len(table.columns) - len(fractional)
    return len(fractional) >= 2 and (others <= max(2, len(fractional)) or bool(_series(fractional)))


def of_table(table: TextColumns, request: Request, has_labels: bool) -> Listing:
    """The features are the vectors in cells and the numbered columns, or else all the numbers.

    A file to predict gives all its numbers: the model takes those that it was trained on.
    """
    given, packed = table.given(request.options), _packed(table)
    numeric, fractional = _numeric(table)
    usual = [*packed, *_series(numeric)] if request.labelled else []
    usual = usual or [*packed, *numeric]
    measured = {*fractional, *packed}
    coordinates = [name for name in usual if name in measured] or _series(numeric)
    label = _label(table, coordinates, request, has_labels)
    guessed = {name for name in usual if name not in given and name != label}
    if label and request.labelled:
        for name in (name for name in usual if name in guessed and _copies(table, name, label)):
            guessed.remove(name)
            template = (
                "{name!r} gives the label away, so it is no feature. To insist, use {option}."
            )
            option = Option("roles", roles_text({name: "feature"}))
            table.notices.append(Notice("label-copy", template, name=name, option=option))
    features = [name for name in table.columns if name in guessed or given.get(name) == "feature"]
    if not features:
        raise table.lacks("{table} has no column of numbers. Name some, as in {--roles a=feature}.")
    for name in features:
        request.reading.assign(name, "feature", "graphs")

    def build() -> Shapes:
        columns: dict[str, np.ndarray] = {}
        for name in features:
            if name in packed:
                columns |= _unpacked(table.columns[name], name)
            else:
                columns[name] = numbers(table.columns[name], name, table.notices)
        return _shapes(columns)

    ids = tuple(name for name in table.columns if is_id_name(name) and name not in features)
    if not request.labelled:
        return Listing(table, build, ids=(*ids, *coordinates))
    # While the label is open, it may be any column that is no coordinate.
    return Listing(table.without(features if label or has_labels else coordinates), build, ids)


def _label(
    table: TextColumns, coordinates: list[str], request: Request, has_labels: bool
) -> str | None:
    if asked := request.options.label_column:
        return table.find([asked]) if has_labels else table.require(asked, "label_column")
    undecided = table.open_to(request.options)
    rest = undecided.without(set(coordinates))
    named = rest.find(labels.LABEL_NAMES) or undecided.find(labels.LABEL_NAMES)
    if has_labels or not request.labelled or named in coordinates:
        return None if has_labels and named in coordinates else named
    with suppress(BadData):  # It is raised again once the labels are read.
        return labels.choose(Listing(rest, lambda: _shapes({})), request.options)
    return None


def _numeric(table: TextColumns) -> tuple[list[str], list[str]]:
    """The columns of numbers that name no row, and those of them that hold fractions."""
    numeric, fractional = [], []
    for name, cells in table.columns.items():
        values = numbers([cell for cell in cells[:_SAMPLE] if not may_be_missing(cell)], name, [])
        if not len(values) or np.isnan(values).mean() > 0.1:
            continue
        is_index = name == "column 1" and len(set(values.tolist())) == len(values)
        if (np.nan_to_num(values) % 1).any():
            fractional.append(name)
        elif is_id_name(name) or key(name) in ("split", "fold") or is_index:
            continue
        numeric.append(name)
    return numeric, fractional


def _series(names: list[str]) -> list[str]:
    """Those named like `e0`, `e1` and so on, if one such series is at least half of them all."""
    stems = {name: found[1] for name in names if (found := _NUMBERED.fullmatch(name))}
    sizes = Counter(stems.values())
    longest = max(sizes.values(), default=0)
    if longest < max(2, len(names) / 2):
        return []
    return [name for name, stem in stems.items() if sizes[stem] >= min(3, longest)]


def _packed(table: TextColumns) -> list[str]:
    """The columns with a whole vector in each cell."""

    def is_vector(cell: str) -> bool:
        return math.isnan(number(cell)) and len(vector(cell)) > 1

    samples = {name: list(filter(None, cells[:20])) for name, cells in table.columns.items()}
    return [name for name, cells in samples.items() if 2 * sum(map(is_vector, cells)) > len(cells)]


def _unpacked(cells: list[str], name: str) -> dict[str, np.ndarray]:
    """A column for each entry. A vector of another length than the usual gives NaN."""
    width = Counter(filter(None, map(len, map(vector, cells[:_SAMPLE])))).most_common(1)[0][0]
    limits.check_cells(len(cells) * width, name)
    matrix = np.full((len(cells), width), np.nan, order="F")
    for row, entries in enumerate(map(vector, cells)):
        if len(entries) == width:
            matrix[row] = list(map(number, entries))
    return dict(zip(numbered(name, width), matrix.T, strict=True))


def _copies(table: TextColumns, name: str, label: str) -> bool:
    """Whether a column is the label in another form: a code for each class, or another scale."""
    cells, texts = table.columns[name], table.columns[label]
    pairs = {pair for pair in zip(cells, texts, strict=True) if not any(map(may_be_missing, pair))}
    if not 1 < len(pairs) == len({cell for cell, _ in pairs}) == len({text for _, text in pairs}):
        return False
    if len(pairs) <= len(cells) / 2:
        return True
    steps = np.diff([text for _, text in sorted((number(a), number(b)) for a, b in pairs)])
    return len(pairs) >= 10 and bool((steps > 0).all() or (steps < 0).all())


def _sorted(files: list[File]) -> tuple[list[np.ndarray], dict[str, np.ndarray]]:
    """The arrays of vectors, and by name those that describe their rows."""
    arrays = {file.stem: np.atleast_1d(matrix.array_of(file)) for file in files}
    beside = {n: a for n, a in arrays.items() if a.ndim == 1 or key(n) in labels.LABEL_NAMES}
    return [one for name, one in arrays.items() if name not in beside and one.ndim == 2], beside


def _shapes(columns: Mapping[str, np.ndarray]) -> Shapes:
    problems: dict[int, str] = {}
    values = {}
    for name, own in columns.items():
        finite = np.abs(own.astype(np.float64)) <= np.finfo(np.float32).max
        for row in np.flatnonzero(~finite).tolist():
            problems.setdefault(row, f"Its {name!r} is missing, or is no finite number.")
        values[name] = own if finite.all() else np.where(finite, own, 0)
    count = len(next(iter(columns.values())))
    arcs = np.zeros((0, 2), np.int64)
    return Shapes(np.ones(count, np.int64), arcs, node_values=values, problems=problems)
