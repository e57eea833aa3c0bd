"""`--keep`: only the rows with certain values, such as one unit or one kind of assay."""

from dataclasses import replace

import numpy as np

from gda_core.data.readers.listing import Listing, Request, TextColumns
from gda_core.data.readers.measurements import unit_key
from gda_core.data.readers.options import conditions
from gda_core.data.readers.text import canonical, counted, in_order, quoted
from gda_core.errors import BadData
from gda_core.notices import Notice


def rejected(table: TextColumns, keep: str, empty_too: bool = False) -> set[int]:
    """The rows that fail a condition on one of this table's columns.

    Where a graph has many rows, its value need stand on only one, so an empty cell fails nothing.
    """
    rows: set[int] = set()
    wanted: dict[str, set[str]] = {}
    for name, values in conditions(keep).items():
        if column := table.find([name]):
            wanted.setdefault(column, set() if empty_too else {""}).update(map(_plain, values))
    for column, allowed in wanted.items():
        failing = {cell for cell in set(table.columns[column]) if _plain(cell) not in allowed}
        rows |= {row for row, cell in enumerate(table.columns[column]) if cell in failing}
    return rows


def kept(listing: Listing, request: Request) -> Listing:
    """The listing of the graphs that meet every condition."""
    table, keep = listing.table, request.options.keep
    if not keep:
        return listing
    columns = [table.require(name, "keep") for name in conditions(keep)]
    chosen = np.ones(len(table), bool)
    chosen[list(rejected(table, keep, empty_too=True))] = False
    if not chosen.any() and not table.partial:
        source = next((one for one in request.tables.values() if one.find(columns[-1:])), table)
        values = in_order(set(source.columns[source.require(columns[-1], "keep")]) - {""})
        template = "No row has {keep}. Change {--keep}: {column!r} holds {values}."
        raise BadData(
            Notice("none-kept", template, keep=keep, column=columns[-1], values=quoted(values, 20))
        )
    rows = np.flatnonzero(chosen).tolist()
    part = table.take(rows)
    part.notices.append(f"Kept the {len(rows):,} of {counted(len(table), 'graph')} with {keep}.")
    if build := listing.build_rows:
        return replace(listing, table=part, build=lambda: build(rows))
    return replace(listing, table=part, build=lambda: listing.build().take(chosen))


def _plain(cell: str) -> str:
    return unit_key(canonical(cell.strip("'\"")))
