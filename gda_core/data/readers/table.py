"""A table from rows of cells: the header is found, whatever stands above it."""

import math
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice, pairwise

from gda_core.data.readers import grid, limits
from gda_core.data.readers.archive import File
from gda_core.data.readers.columns import is_known_name, looks_like_smiles
from gda_core.data.readers.grid import Row
from gda_core.data.readers.listing import Ambiguous, Request, TextColumns
from gda_core.data.readers.text import counted, counts_rows, key, number, quoted
from gda_core.errors import BadData
from gda_core.notices import Notice
from gda_core.progress import Step

_HEAD_ROWS = 60
QUICK_ROWS, _QUICK_BYTES = 50_000, 8 * 1024**2


def read_table(
    file: File, request: Request, sheet: str | None = None, delimiter: str = ""
) -> TextColumns:
    """The table in a file: of a workbook's sheets, the one whose header says the most.

    `sheet` is None for a file whose sheet the user has no option to choose.
    """
    options = request.options.to_dict()
    asked = {key(value) for name, value in options.items() if name.endswith("_column") and value}
    notices: list[str] = []
    size = _QUICK_BYTES if request.quick else None
    sheets = grid.sheets(file, sheet or "", size, notices, delimiter)
    heads = {title: list(islice(rows, _HEAD_ROWS)) for title, rows in sheets.items()}
    heads = {title: head for title, head in heads.items() if head}
    if not heads:
        raise BadData(f"{file.name} is empty. Check that it is the right file.")
    known = {t: min(2, max(_known(cells, asked) for _, cells in head)) for t, head in heads.items()}
    if len(rivals := [title for title in heads if known[title] == 2]) > 1 and sheet is not None:
        template = "The data could be in any of these sheets: {sheets}. Choose one with {--sheet}."
        raise Ambiguous(Notice("which-sheet", template, sheets=quoted(rivals)), "sheet", rivals)
    title = max(heads, key=known.__getitem__)
    table = to_table(chain(heads[title], sheets[title]), file.name, request, asked)
    table.sheet = title
    table.notices += notices
    if others := [other for other in heads if other != title]:
        template = "{file}: read the sheet {sheet!r}, not {others}"
        template += "." if sheet is None else "; {--sheet} chooses."
        table.notices.append(
            Notice("sheet", template, file=file.name, sheet=title, others=quoted(others))
        )
    return table


def to_table(
    rows: Iterator[Row], name: str, request: Request, asked: Iterable[str] = ()
) -> TextColumns:
    head = list(islice(rows, _HEAD_ROWS))
    start, has_header = _start([cells for _, cells in head], set(asked))
    table = TextColumns({}, [], name)
    if start:
        template = "{file}: {lines} above line {line} taken as a title."
        table.notices.append(
            Notice("title", template, file=name, lines=counted(start, "line"), line=head[start][0])
        )
    header = head[start][1] if has_header else []
    width = len(header) or _usual(len(cells) for _, cells in head[start:])
    if has_header and not _known(header, set(asked)):
        template = "{file}: line {line} was taken as the header."
        table.notices.append(Notice("header", template, file=name, line=head[start][0]))
    if width > limits.MAX_COLUMNS:
        raise BadData(f"{name} has more than {limits.MAX_COLUMNS:,} columns. Keep those you need.")

    is_one_per_row = width == 1 or "smiles" in map(key, header)
    body: Iterator[Row] = chain(head[start + has_header :], rows)
    values: list[list[str]] = [[] for _ in range(width)]
    filled = [head[start][0]] if has_header else []
    for line, cells in islice(body, QUICK_ROWS) if request.quick else body:
        filled.append(line)
        if cells == header:
            template = "{file}: the header stands more than once, and was read once."
            table.notices.append(Notice("repeated-header", template, file=name))
            continue
        if len(cells) != width:
            if any(cells[width:]):
                table.problems[len(table)] = (
                    f"The row has {len(cells)} cells where the table has {width}. "
                    "Put quotes round a cell that holds the separator."
                )
            cells = cells[:width] + [""] * (width - len(cells))
        for column, cell in zip(values, cells, strict=True):
            column.append(sys.intern(cell))
        table.lines.append(line)
        if len(table) % 20_000 == 0:
            limits.check_graphs(len(table) if is_one_per_row else 0)
            limits.check_cells(len(table) * width, name)
            request.progress(Step(f"Reading {name}", len(table)))
    table.partial = request.quick and len(table) >= QUICK_ROWS / 10
    if width == 1 and 1 in {after - before for before, after in pairwise(filled)}:
        # Otherwise the file is double-spaced.
        table.blank_lines = sorted(set(range(filled[0], filled[-1])).difference(filled))
    for at, column in enumerate(values):
        title = header[at] if header else ""
        if request.labelled:  # Predictions repeat it as it was.
            title = " ".join(title.lstrip("#" if at == 0 else "").split())
        if title or any(column):
            table.add(title or f"column {at + 1}", column)
    return table


def _start(rows: list[list[str]], asked: set[str]) -> tuple[int, bool]:
    """Where the table starts, and whether that row is a header."""
    filled = [sum(map(bool, cells)) for cells in rows]
    usual, is_data = _usual(filled), _data_rows(rows)
    first_data = is_data.index(True) if any(is_data) else len(rows)

    def could_be_header(at: int) -> bool:
        # One known name proves little: a title may say "Source", and a molecule be a "sample".
        known, is_wide = _known(rows[at], asked), filled[at] >= max(usual - 1, min(usual, 2))
        return known > 2 or (is_wide and (known == 2 or (known == 1 and at < first_data)))

    if named := list(filter(could_be_header, range(len(rows)))):
        return max(named, key=lambda at: (_known(rows[at], asked), filled[at])), True
    if max(filled) == 1 and any(looks_like_smiles(cells[0]) for cells in rows):
        return 0, False  # A bare list: whatever else stands in it is reported as a bad row.
    if max(filled) == 1 and rows[0] in rows[1:]:
        return 0, False  # A bare list of labels.
    for at, cells in enumerate(rows):
        if is_data[at]:
            return at, _numbers_columns(cells, rows[at + 1 :])
        if filled[at] + (not cells[0]) >= usual:
            return at, True
    return 0, True


def _numbers_columns(cells: list[str], below: list[list[str]]) -> bool:
    """Whether a row of numbers is the header `0,1,2` that a data frame gives its columns."""
    places = [at for at, cell in enumerate(cells) if not math.isnan(number(cell))]
    has_fractions = any(number(row[at]) % 1 > 0 for row in below for at in places[:2] if row[at:])
    return counts_rows([cells[at] for at in places]) and len(places) >= (2 if has_fractions else 5)


def _data_rows(rows: list[list[str]]) -> list[bool]:
    """Which rows have molecules, or have numbers, in the columns that mostly hold them."""
    found = [False] * len(rows)
    for test in (looks_like_smiles, lambda cell: not math.isnan(number(cell))):
        hits = [{at for at, cell in enumerate(cells[:200]) if test(cell)} for cells in rows]
        counts = Counter(chain.from_iterable(hits))
        if columns := {at for at, count in counts.items() if count >= len(rows) / 2}:
            found = [was or columns <= hit for was, hit in zip(found, hits, strict=True)]
    return found


def _known(cells: list[str], asked: set[str]) -> int:
    """How much a row reads like column names. Those that are never data count twice."""
    names = {key(cell) for cell in cells if 0 < len(cell) < 100}
    return sum(2 if name in asked or name == "smiles" else is_known_name(name) for name in names)


def _usual(counts: Iterable[int]) -> int:
    tally = Counter(counts)
    return max(tally, key=lambda count: (tally[count], count))
