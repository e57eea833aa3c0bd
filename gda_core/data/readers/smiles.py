"""A table with a column of SMILES."""

from gda_core.data.readers.labels import is_id_name
from gda_core.data.readers.listing import Listing, Request, Shapes, Table


def listing(table: Table, column: str, request: Request) -> Listing:
    def build() -> Shapes:
        from gda_core.data import molecules

        return molecules.shapes(table.columns[column], request.progress)

    ids = tuple(filter(is_id_name, table.columns))
    return Listing(table, build, {"smiles_column": column}, (*ids, column), hidden=(column,))
