"""Tables, told apart by their columns: molecules, edges, nodes and labels."""

from gda_core.data.readers import columns, edges, smiles, vectors
from gda_core.data.readers.archive import File
from gda_core.data.readers.listing import Listing, Request, Table
from gda_core.data.readers.table import read_table
from gda_core.data.readers.text import quoted
from gda_core.errors import BadData


def read(files: list[File], request: Request) -> Listing:
    tables = {file: read_table(file, request, request.options.sheet) for file in files}
    kinds = {file: _kind(table, request) for file, table in tables.items()}
    mains = [file for file in files if kinds[file]] or files
    if len(mains) > 1:
        mains = [file for file in mains if not _is_named(file, "node", "label")]
    if len(mains) != 1:
        raise BadData(
            f"It is not clear which of {quoted(file.name for file in files)} holds the graphs. "
            "Give one table, or name them edges.csv, nodes.csv and labels.csv."
        )
    table, kind = tables.pop(mains[0]), kinds[mains[0]]
    if kind == "smiles":
        listing = smiles.listing(table, _smiles_column(table, request), request)
    elif kind == "edges":
        node_files = [file for file in tables if _is_named(file, "node", "vert")]
        nodes = tables.pop(node_files[0]) if node_files else None
        listing = edges.listing(table, nodes, request)
    elif kind == "vectors" or vectors.is_table_of(table):
        listing, kind = vectors.of_table(table, request), "vectors"
    else:
        raise columns.ColumnNotFound(
            f"{table.name} has no column of SMILES and no source and target columns. Name the "
            "first with --smiles-column, or the others with --source-column and --target-column. "
            "If its rows are embeddings, give --format vectors.",
            table,
        )
    listing.guessed |= {"format": kind, "sheet": table.sheet}
    if tables:
        listing.labels_file = min(tables, key=lambda file: not _is_named(file, "label", "graph"))
        if unused := [file.name for file in tables if file != listing.labels_file]:
            listing.table.notices.append(f"These tables were not read: {quoted(unused)}.")
    return listing


def _is_named(file: File, *words: str) -> bool:
    return any(word in file.stem.lower() for word in words)


def _kind(table: Table, request: Request) -> str:
    options = request.options
    if options.format:
        return options.format
    if options.source_column or options.target_column:
        return "edges"
    if options.smiles_column or columns.named_smiles(table):
        return "smiles"
    if columns.edge_ends(table):
        return "edges"
    return "smiles" if columns.smiles_by_content(table) else ""


def _smiles_column(table: Table, request: Request) -> str:
    if list(table.columns) == ["column 1"]:  # A bare list.
        table.columns = {"smiles": table.columns["column 1"]}
    if asked := request.options.smiles_column:
        return table.require(asked, "--smiles-column")
    if named := columns.named_smiles(table):
        if named[1:]:
            table.notices.append(
                f"The molecules are those of {named[0]!r}, not {quoted(named[1:])}; "
                "--smiles-column chooses."
            )
        return named[0]
    if found := columns.smiles_by_content(table):
        return found
    raise columns.ColumnNotFound(
        f"{table.name} has no column of SMILES. Name it with --smiles-column.", table
    )
