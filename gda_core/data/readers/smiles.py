"""A table with a column of SMILES."""

from collections.abc import Sequence

from gda_core.data.readers.labels import is_id_name
from gda_core.data.readers.listing import Listing, Request, Shapes, Table


def listing(table: Table, column: str, request: Request) -> Listing:
    if not request.labelled:
        table = table.with_empty_cells()

    def build(rows: Sequence[int] = range(len(table))) -> Shapes:
        from gda_core.data import molecules

        return molecules.shapes([table.columns[column][row] for row in rows], request.progress)

    ids = (*filter(is_id_name, table.columns), column)
    return Listing(table, build, {"smiles_column": column}, ids, (column,), build_rows=build)
