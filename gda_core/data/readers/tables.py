"""Tables, told apart by their columns: molecules, edges, nodes and labels."""

from dataclasses import replace

from gda_core.data.readers import columns, edges, loose_tables, smiles, vectors
from gda_core.data.readers.archive import File
from gda_core.data.readers.listing import Ambiguous, Listing, Request, TextColumns
from gda_core.data.readers.table import read_table


def read(files: list[File], request: Request) -> Listing:
    tables = {file: read_table(file, request, request.options.sheet) for file in files}
    kinds = {file: _kind(table, request) for file, table in tables.items()}
    # A table of nodes or of subjects may have as many numbers as one of vectors.
    mains = [file for file in files if kinds[file] not in ("", "vectors")]
    mains = mains or [file for file in files if kinds[file]] or files
    if len(mains) > 1:
        mains = [f for f in mains if not (_is_of_nodes(f) or loose_tables.is_about_graphs(f))]
    if len(mains) != 1:
        raise Ambiguous.file("graphs", mains or files)
    table, kind = tables[mains[0]], kinds[mains[0]]
    spare = [file for file in files if file != mains[0]]
    request.reading.format = kind
    request.reading.files |= {file.name: "unused" for file in spare}
    request.show("graphs", table)
    if kind == "smiles":
        listing = smiles.listing(table, smiles.column_of(table, request), request)
    elif kind == "edges":
        if not request.nodes_file and (of_nodes := list(filter(_is_of_nodes, spare))):
            if len(of_nodes) > 1:
                raise Ambiguous.file("nodes", of_nodes)
            request = replace(request, nodes_file=spare.pop(spare.index(of_nodes[0])))
        listing = edges.listing(table, request)
    elif kind == "vectors":
        listing = vectors.of_table(table, request, has_labels=bool(spare or request.labels_file))
    else:
        raise table.lacks(
            "{table} has no column of SMILES and no source and target columns. Name the first with "
            "{--smiles-column}, or the others with {--source-column} and {--target-column}. "
            "If its rows are embeddings, use {--format vectors}."
        )
    return replace(listing, spare_files=spare)


def _is_of_nodes(file: File) -> bool:
    return any(word in file.stem.lower() for word in ("node", "vert"))


def _kind(table: TextColumns, request: Request) -> str:
    options = request.options
    if options.format:
        return options.format
    if options.source_column or options.target_column:
        return "edges"
    undecided = table.open_to(options, "id", "group")
    if options.smiles_column or columns.named_smiles(undecided):
        return "smiles"
    if columns.edge_ends(undecided):
        return "edges"
    if columns.smiles_columns(undecided):
        return "smiles"
    return "vectors" if vectors.is_table_of(table, options) else ""
