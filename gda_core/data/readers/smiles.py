"""A table with a column of SMILES."""

from collections.abc import Sequence

from gda_core.data.readers import columns
from gda_core.data.readers.listing import Ambiguous, Listing, Request, Shapes, TextColumns
from gda_core.data.readers.text import is_id_name, quoted
from gda_core.notices import Notice


def listing(table: TextColumns, column: str, request: Request) -> Listing:
    request.show("graphs", table)
    request.reading.assign(column, "smiles", "graphs")
    if not request.labelled:
        table = table.with_empty_cells()

    def build(rows: Sequence[int] = range(len(table))) -> Shapes:
        from gda_core.data import molecules

        texts = [table.columns[column][row] for row in rows]
        return molecules.shapes(texts, request.progress, postponed=len(rows) > request.most_built)

    ids = (*filter(is_id_name, table.columns), column)
    return Listing(table, build, ids, (column,), build_rows=build)


def column_of(table: TextColumns, request: Request) -> str:
    """The column of molecules. A plain name such as `smiles` has no rival."""
    if list(table.columns) == ["column 1"]:  # A bare list.
        table.columns = {"smiles": table.columns["column 1"]}
    if asked := request.options.smiles_column:
        return table.require(asked, "smiles_column")
    undecided = table.open_to(request.options, "id", "group")
    found, plain = columns.smiles_columns(undecided), undecided.find(columns.SMILES_NAMES)
    if not found:
        raise table.lacks("{table} has no column of SMILES. Name it with {--smiles-column}.")
    if plain is None and len(found) > 1:
        raise Ambiguous.column("molecules", "smiles_column", found)
    column = plain or found[0]
    if others := [name for name in found if name != column]:
        template = "The molecules are those of {column!r}, not {others}; {--smiles-column} chooses."
        table.notices.append(Notice("smiles", template, column=column, others=quoted(others)))
    return column
