"""`.smi` files: on each line a SMILES string, then a name or further columns."""

import math
import re

from gda_core.data.readers import columns, limits, smiles, tables
from gda_core.data.readers.archive import File
from gda_core.data.readers.grid import Row
from gda_core.data.readers.listing import Listing, Request, TextColumns
from gda_core.data.readers.table import QUICK_ROWS, to_table
from gda_core.data.readers.text import BLANKS, number, text_of
from gda_core.errors import BadData

_SPACED = re.compile(r"(\S+(?: \|[^|]*\|)?)\s*(.*)")
"""The molecule, with any extension between bars, and the rest of the line."""


def read(files: list[File], request: Request) -> Listing:
    listings = [_read(file, request) for file in files]
    if len(files) == 1:
        return listings[0]
    for listing in listings:
        found = listing.hidden[0]
        named = listing.table.columns.items()
        listing.table.columns = {"smiles" if n == found else n: cells for n, cells in named}
    table = TextColumns.stacked([listing.table for listing in listings])
    return smiles.listing(table, "smiles", request)


def _read(file: File, request: Request) -> Listing:
    numbered = enumerate(text_of(file).split("\n")[: QUICK_ROWS if request.quick else None], 1)
    lines = [(at, text.strip(BLANKS)) for at, text in numbered if text.strip(BLANKS)]
    filled = {at for at, _ in lines}
    lines = [(at, text) for at, text in lines if text[0] != "#" or _is_header(text.lstrip("# "))]
    limits.check_graphs(len(lines) - 1)
    if not lines:
        raise BadData(f"{file.name} is empty. Check that it is the right file.")
    if any(re.match(r"[^\s,;]+[,;]", text) for _, text in lines[:1] + lines[-1:]):
        return tables.read([file], request.with_options(format="smiles"))

    if place := _smiles_place([text for _, text in lines[:100]]):
        lines = [(at, _moved_to_front(text, place)) for at, text in lines]
    rows = [(at, _cells(text.lstrip("# "))) for at, text in lines]
    has_header = any(_is_header(text.lstrip("# ")) for _, text in lines[:20])
    if not any("\t" in text for _, text in lines):
        rows = _spread(rows, has_header)
    if not has_header:
        width = max(len(cells) for _, cells in rows)
        header = ["smiles", *(f"column {at + 1}" for at in range(1, width))]
        if len({cells[1] for _, cells in rows if cells[1:]}) > len(rows) / 2:
            header[1] = "name"
        rows.insert(0, (0, header))
    table = to_table(iter(rows), file.name, request)
    table.blank_lines = [at for at in table.blank_lines if at >= lines[0][0] and at not in filled]
    request.show("graphs", table)
    return smiles.listing(table, smiles.column_of(table, request), request)


def _smiles_place(lines: list[str]) -> int:
    """Which word of a line is the molecule. The last is -1, since a name may have spaces."""
    rows = list(map(_words, lines))

    def count(place: int) -> int:
        return sum(columns.looks_like_smiles("".join(row[place:][:1])) for row in rows)

    best = max([0, *range(1, min(len(rows[0]), 50)), -1], key=count)
    return best if count(0) < len(rows) / 2 <= count(best) else 0


def _moved_to_front(line: str, place: int) -> str:
    if place < len(words := _words(line)):
        words.insert(0, words.pop(place))
    return ("\t" if "\t" in line else " ").join(words)


def _words(line: str) -> list[str]:
    return line.split("\t" if "\t" in line else None)


def _is_header(text: str) -> bool:
    return any("smiles" in word.lower() for word in text.split()[:1])


def _cells(text: str) -> list[str]:
    if "\t" in text or not (match := _SPACED.fullmatch(text)):
        return [cell.strip(BLANKS) for cell in text.split("\t")]
    return [match[1], match[2]] if match[2] else [match[1]]


def _spread(rows: list[Row], has_header: bool) -> list[Row]:
    """Cut the rest of each line into columns. Spare words belong to the name, which comes first."""
    rests = [cells[1].split() if cells[1:] else [] for _, cells in rows]
    if has_header:
        extra = next(
            (len(r) - 1 for r, (_, c) in zip(rests, rows, strict=True) if _is_header(c[0])), 0
        )
    else:
        ends = [rest[-1] if len(rest) > 1 else "" for rest in rests]
        numeric = sum(not math.isnan(number(end)) for end in ends)
        repeated = len(set(ends)) <= len(ends) / 2 and sum(map(bool, ends)) > 0.8 * len(ends)
        extra = int(numeric > 0.8 * len(ends) or repeated)
    spread = []
    for (at, cells), rest in zip(rows, rests, strict=True):
        cut = max(1, len(rest) - max(extra, 0))
        spread.append((at, [cells[0], *filter(None, [" ".join(rest[:cut]), *rest[cut:]])]))
    return spread
