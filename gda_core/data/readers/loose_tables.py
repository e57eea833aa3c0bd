"""Whether tables are one graph each, as matrices or edge lists, and which only describe them."""

import re
from collections import Counter
from itertools import islice

from gda_core.data.readers import columns, edgelist, grid, matrix
from gda_core.data.readers.archive import File
from gda_core.data.readers.grid import Row
from gda_core.data.readers.options import ReadOptions
from gda_core.data.readers.text import key
from gda_core.errors import BadData

_ABOUT = re.compile(r"(?i)label|participants|subjects|pheno|demograph|covariate|metadata|classes")
_SAMPLE = 24


def is_about_graphs(file: File) -> bool:
    """Whether its name is that of a table of labels."""
    return bool(_ABOUT.search(file.stem))


def sort(tables: list[File], options: ReadOptions) -> tuple[str, list[File]]:
    """The format "matrix" or "edgelist" with the tables that have it, or nothing."""
    chosen = options.format
    if chosen in ("smiles", "edges") or options.smiles_column or options.graph_column:
        return "", []
    about = [file for file in tables if is_about_graphs(file)]
    rest = [file for file in tables if file not in about or 2 * len(about) > len(tables)]
    sample = rest[:: -(-len(rest) // _SAMPLE)]
    heads = list(map(_head, sample))
    counts = Counter(_layout(head, options) for head in heads)
    has_one_edge_table = sum(_has_ends(rows, options) for rows, _ in heads) == 1
    if not chosen and (counts["molecules"] or has_one_edge_table or counts.keys() == {""}):
        return "", []
    # A short edge list is square by chance, but then most of its neighbours are not.
    found = chosen or ("matrix" if counts["matrix"] > counts["edgelist"] else "edgelist")
    stems = {key(part) for file in rest for part in _starts(file.name)}
    own = [file for file in rest if not _describes(_head(file), stems, found, options)]
    return (found, own) if len(own) > 1 or (chosen and own) else ("", [])


def hold_graphs(tables: list[File], options: ReadOptions) -> bool:
    """Whether one of them is plainly a table of molecules or of edges."""
    heads = [_head(file) for file in tables[:_SAMPLE] if not is_about_graphs(file)]
    return any(_has_ends(h[0], options) or _layout(h, options) == "molecules" for h in heads)


def single(file: File, options: ReadOptions) -> str:
    """The format of a table on its own, which is one graph only if it can be nothing else."""
    if options.format or options.smiles_column or options.graph_column or options.source_column:
        return "table"
    rows, lines = _head(file)
    if _has_known_header(rows) and matrix.has_equal_margins(rows, lines):
        return "matrix"
    if not rows or _has_known_header(rows):
        return "table"
    width = len(rows[-1][1])
    if width > 3:
        return "matrix" if matrix.is_square(rows, lines) else "table"
    # Three whole numbers may as well be a graph and an edge.
    are_ids = all(cell.isdecimal() for _, cells in rows for cell in cells[:2])
    is_weighted = width == 3 and not all(cells[-1].isdecimal() for _, cells in rows)
    is_list = are_ids and (width == 2 or is_weighted) and matrix.is_numeric(rows)
    return "edgelist" if is_list else "table"


def _head(file: File) -> tuple[list[Row], int]:
    """The first rows, and how many there are. A file that cannot be read has none."""
    try:
        return grid.head(file, 12)
    except BadData:
        return [], 0


def _layout(head: tuple[list[Row], int], options: ReadOptions) -> str:
    rows, lines = head
    if not rows:
        return ""
    if _has_ends(rows, options):
        return "edgelist"
    last = [cells for _, cells in rows[-6:]]
    named = any("smiles" in key(cell) for _, cells in rows for cell in cells[:200])
    if named or all(any(map(_is_molecule, cells[:3])) for cells in last):
        return "molecules"
    if _has_known_header(rows):
        return "matrix" if matrix.has_equal_margins(rows, lines) else ""
    width = max(map(len, last))
    if matrix.is_square(rows, lines) or (width > 4 and matrix.is_numeric(rows[-3:])):
        return "matrix"
    return "edgelist" if 2 <= width <= 4 or last[-1][-1].endswith("}") else ""


def _is_molecule(cell: str) -> bool:
    return len(cell) > 2 and columns.looks_like_smiles(cell)


def _has_ends(rows: list[Row], options: ReadOptions) -> bool:
    source = key(options.source_column)
    return any(edgelist.has_ends(c) or (source and source in map(key, c)) for _, c in rows)


def _has_known_header(rows: list[Row]) -> bool:
    top = rows[0][1] if rows else []
    return edgelist.has_ends(top) or any(map(columns.is_known_name, top[:4]))


def _describes(
    head: tuple[list[Row], int], stems: set[str], found: str, options: ReadOptions
) -> bool:
    """Whether this is no graph, but a table of nodes or one whose rows name the other files."""
    rows, lines = head
    if not rows or (found == "edgelist" and _has_ends(rows, options)):
        return False
    if found == "matrix" and matrix.is_square(rows, lines):
        return False
    if _has_known_header(rows) and (found == "edgelist" or not matrix.is_numeric(rows[:1])):
        return True
    for column in islice(zip(*(cells for _, cells in rows[1:]), strict=False), 4):
        names = {key(cell) for cell in column if not cell.isdecimal()} & stems
        if len(names) > max(1, len(column) / 2):
            return True
    return False


def _starts(path: str) -> list[str]:
    """`a/sub-01_dti.csv` gives `a`, `sub`, `sub-01`, `sub-01_dti` and `sub-01_dti.csv`."""
    return [part[: m.end()] for part in path.split("/") for m in re.finditer(r"[^\W_]+", part)]
