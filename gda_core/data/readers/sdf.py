"""SD files: molecules as connection tables, each followed by its named properties."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from gda_core.data.readers import limits
from gda_core.data.readers.archive import File
from gda_core.data.readers.listing import QUICK_GRAPHS, Listing, Request, Shapes, TextColumns
from gda_core.data.readers.text import BLANKS, text_of

_END = re.compile(r"^\$\$\$\$.*\n?", re.MULTILINE)
_BLOCK_END = re.compile(r"^[ \t]*M\s+END.*\n?|^(?=>.*<.*>)", re.MULTILINE | re.IGNORECASE)
_PROPERTY = re.compile(
    r"^>[^<\n]*<([^\n]*)>[^>\n]*\n((?:(?!>[^<\n]*<)[ \t]*\S.*\n?)*)", re.MULTILINE
)
_COUNTS = re.compile(r"[\s\d]{3}.*V[23]000", re.IGNORECASE)


def read(files: list[File], request: Request) -> Listing:
    blocks, starts, tables = [], [], []
    for file in files[: QUICK_GRAPHS if request.quick else None]:
        rows, lines = [], []
        for line, record in islice(
            _records(text_of(file)), QUICK_GRAPHS if request.quick else None
        ):
            end = match.end() if (match := _BLOCK_END.search(record)) else len(record)
            blocks.append(block := _aligned(record[:end]))
            starts.append(line + record.count("\n", 0, end) - block.count("\n"))
            limits.check_graphs(len(blocks))
            found = {n.strip(): text.strip(BLANKS) for n, text in _PROPERTY.findall(record[end:])}
            title = block.partition("\n")[0].strip(BLANKS)
            has_name = any(name.lower() == "name" for name in found)
            rows.append({"title" if has_name else "name": title} | found)
            lines.append(line)
        tables.append(TextColumns.of(rows, lines, file.name))
    table = TextColumns.stacked(tables)
    table.partial = request.quick and len(table) >= QUICK_GRAPHS

    def build(rows: Sequence[int] = range(len(blocks))) -> Shapes:
        from gda_core.data import molecules

        own = [blocks[row] for row in rows]
        lines = [starts[row] for row in rows]
        return molecules.shapes(own, request.progress, lines, len(rows) > request.most_built)

    return Listing(table, build, ids=("name", "title", "file"), build_rows=build)


def _records(text: str) -> Iterator[tuple[int, str]]:
    line = 1
    for record in _END.split(text):
        if record.strip(BLANKS):
            yield line, record
        line += record.count("\n") + 1


def _aligned(block: str) -> str:
    """Make the counts the fourth line, where editors have added or trimmed empty lines."""
    lines = block.split("\n")
    at = next((at for at, line in enumerate(lines[:20]) if _COUNTS.match(line)), 3)
    return "\n".join([""] * (3 - at) + lines[max(at - 3, 0) :])
