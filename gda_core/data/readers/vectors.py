"""Embeddings from elsewhere: an array, `.npy` or `.npz` files, or a table of numbers.

Each vector is read as a graph of one node, so that the store and the splits take it as it is.
"""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

import numpy as np

from gda_core.data.readers import labels, limits, matrix, pyg
from gda_core.data.readers.archive import File
from gda_core.data.readers.listing import Listing, Request, Shapes, Table
from gda_core.data.readers.properties import numbered
from gda_core.data.readers.text import key, may_be_missing, numbers, quoted
from gda_core.errors import BadData

_MOST_ARRAYS = 12
_NOT_FEATURES = ("split", "fold", "column1")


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
    table = Table({"graph": [str(at + 1) for at in range(count)]}, [*range(1, count + 1)], name)
    named = dict(
        zip(names or numbered("x", array.shape[1]), np.asfortranarray(array).T, strict=True)
    )
    return Listing(table, lambda: _shapes(named), ids=("graph",), hidden=("graph",))


def is_table_of(table: Table) -> bool:
    """An edge table with unknown column names has whole numbers, and at most a weight or two."""
    numeric, fractional = _numeric(table)
    return len(numeric) >= 8 or (len(fractional) >= 2 and len(table.columns) - len(fractional) <= 2)


def of_table(table: Table, request: Request) -> Listing:
    """Every column of numbers is a feature, except the label and those that name the rows."""
    (numeric, fractional), options = _numeric(table), request.options
    label = table.find(labels.LABEL_NAMES)
    if options.label_column:
        label = table.require(options.label_column, "--label-column")
    elif label is None and request.labelled:
        with suppress(BadData):  # It is raised again once the labels are read.
            label = labels.choose(Listing(table, lambda: _shapes({}), ids=(*fractional,)), options)
    features = [name for name in numeric if name != label]
    if not features:
        raise BadData(f"{table.name} has no column of numbers beside its label.")

    def build() -> Shapes:
        return _shapes(
            {name: numbers(table.columns[name], name, table.notices) for name in features}
        )

    if request.quick or not request.labelled or label is None:
        return Listing(table, build, ids=tuple(features if label else fractional))
    rest = {name: cells for name, cells in table.columns.items() if name not in features}
    return Listing(replace(table, columns=rest), build, ids=tuple(rest.keys() - {label}))


def _numeric(table: Table) -> tuple[list[str], list[str]]:
    """The columns of numbers, and those of them that hold fractions."""
    numeric, fractional = [], []
    for name, cells in table.columns.items():
        values = numbers([cell for cell in cells[:200] if not may_be_missing(cell)], name, [])
        if not len(values) or np.isnan(values).mean() > 0.1:
            continue
        if (np.nan_to_num(values) % 1).any():
            fractional.append(name)
        elif labels.is_id_name(name) or key(name) in _NOT_FEATURES:
            continue
        numeric.append(name)
    return numeric, fractional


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
