"""Rows of cells from CSV-like text or a workbook, each with its line number."""

import csv
import datetime
import io
import re
import warnings
import zipfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import groupby, islice
from typing import Any

from gda_core.data.readers.archive import File, members
from gda_core.data.readers.text import BLANKS, as_cell, key, quoted, text_of
from gda_core.errors import BadData
from gda_core.notices import Notice

Row = tuple[int, list[str]]
"""A line number and the stripped cells. Rows with no content are never given."""

_DELIMITERS = ("\t", ";", ",", "|", " ")
_TAG = re.compile(r"\s*</?[A-Za-z].*>[\s,;]*")
_PADDED = re.compile(r'(?:"([^"]*)")?(00+)')
"""A cell format that adds zeros, and perhaps a prefix, to an id."""
_HEAD_SIZE = 32 * 1024**2
_LAST_EXCEL_ROW = 1_048_576


def sheets(
    file: File,
    wanted: str = "",
    size: int | None = None,
    notices: list[str] | None = None,
    delimiter: str = "",
) -> dict[str, Iterator[Row]]:
    """The rows of each visible sheet, or of the wanted one. A text file is one unnamed sheet."""
    if is_workbook(file):
        return _workbook(file, wanted)
    lines = text_of(file, size).split("\n")
    if size and len(file.read(size + 1)) > size:
        lines.pop()  # It is cut short.
    if lines and _TAG.fullmatch(lines[0]):
        start, end = _inside_tags(lines)
        lines = [""] * start + lines[start:end]
        if notices is not None:
            notices.append(
                f"{file.name}: read lines {start + 1} to {end}, not the tags around them."
            )
    return {"": _rows(lines, delimiter) if delimiter else text_rows(lines)}


def is_workbook(file: File) -> bool:
    return file.read(4) == b"PK\x03\x04"


def text_rows(lines: list[str]) -> Iterator[Row]:
    if hint := re.fullmatch(r'(?i)"?sep=([\t;,| ])"?[\t;,]*', lines[0] if lines else ""):
        return _rows(["", *lines[1:]], hint[1])
    return _rows(lines, _delimiter(lines))


def head(file: File, count: int) -> tuple[list[Row], int]:
    """The first rows of the first sheet, and about how many it has."""
    if is_workbook(file):
        rows = list(islice(next(iter(_workbook(file, "").values())), 2_000))
        return rows[:count], len(rows)
    lines = [line for line in text_of(file, _HEAD_SIZE).split("\n") if line.strip(BLANKS + ",;")]
    rows = list(text_rows(lines[:count]))
    return rows, len(rows) + len(lines[count:])


def _inside_tags(lines: list[str]) -> tuple[int, int]:
    """The lines of the table in a wrapper such as DataWarrior's: the block with the most cells."""
    blocks, start = [], 0
    for is_tag, run in groupby(lines, key=lambda line: bool(_TAG.fullmatch(line))):
        block = list(run)
        cells = sum(line.count(delimiter) for line in block for delimiter in "\t;,")
        blocks.append((not is_tag, cells, len(block), start))
        start += len(block)
    _, _, size, start = max(blocks)
    return start, start + size


def _delimiter(lines: list[str]) -> str:
    """The character that cuts the most lines into one and the same number of cells."""
    # csv.Sniffer and CleverCSV both give up on a table with notes above its header.
    sample = list(islice((line for line in lines if line.strip(BLANKS)), 200))
    sample = [line for line in sample if not line.startswith("#")] or sample

    def agreement(delimiter: str) -> float:
        widths = Counter(len(cells) for _, cells in _rows(sample, delimiter))
        even = max((count for width, count in widths.items() if width > 1), default=0)
        if widths[1] > widths.total() * (0.2 if delimiter == " " else 0.5):
            return 0.0
        # Spaces are in names and titles too, so they must do clearly better than the rest.
        return (even + widths.total() - widths[1]) * (0.5 if delimiter == " " else 1.0)

    best = max(_DELIMITERS, key=agreement)
    return best if agreement(best) else "\t"


def _rows(lines: list[str], delimiter: str) -> Iterator[Row]:
    at = 0
    while at < len(lines):
        line, used = lines[at], 1
        if '"' in line:
            cells, used = _quoted_row(lines, at, delimiter)
        else:
            cells = line.split(None if delimiter == " " else delimiter)
        cells = [cell.strip(BLANKS) for cell in cells]
        if any(cells):
            yield at + 1, cells
        at += used


def _quoted_row(lines: list[str], at: int, delimiter: str) -> tuple[list[str], int]:
    """A row with quotes, and how many lines it takes. A stray quote swallows no later row."""
    following = (lines[line] + "\n" for line in range(at, min(at + 100, len(lines))))
    reader = csv.reader(following, delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        return next(reader), reader.line_num
    except csv.Error:
        line = lines[at]
    if line.count('"') % 2 == 0 and len(line) < csv.field_size_limit():
        return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)), 1
    return line.split(delimiter), 1


def _workbook(file: File, wanted: str) -> dict[str, Iterator[Row]]:
    import openpyxl

    data = io.BytesIO(file.read())
    with _as_workbook(file):
        with zipfile.ZipFile(data) as archive:
            members(archive, file.name)
        book = openpyxl.load_workbook(data, read_only=True, data_only=True, keep_links=False)
        pages = {page.title: page for page in book.worksheets}

    def rows(title: str) -> Iterator[Row]:
        pages[title].reset_dimensions()  # Many programs write wrong ones.
        values = enumerate(islice(pages[title].iter_rows(), _LAST_EXCEL_ROW), 1)
        while True:
            with _as_workbook(file):
                batch = [(at, list(map(_as_shown, row))) for at, row in islice(values, 500)]
            if not batch:
                return
            yield from (row for row in batch if any(row[1]))

    titles = [title for title, page in pages.items() if page.sheet_state == "visible"]
    if wanted:
        titles = [title for title in pages if key(title) == key(wanted)]
    if not titles:
        template = "{file} has no sheet {sheet!r}. Give {--sheet} one of: {sheets}."
        raise BadData(
            Notice("no-such-sheet", template, file=file.name, sheet=wanted, sheets=quoted(pages))
        )
    return {title: rows(title) for title in titles}


def _as_shown(cell: Any) -> str:
    """A workbook's cell, with no time on a date and with the zeros that its format puts first."""
    value = cell.value
    if isinstance(value, datetime.datetime) and "h" not in cell.number_format.lower():
        return str(value).removesuffix(" 00:00:00")
    if type(value) is int and (padded := _PADDED.fullmatch(cell.number_format)):
        return (padded[1] or "") + str(value).zfill(len(padded[2]))
    return as_cell(value)


@contextmanager
def _as_workbook(file: File) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):  # They are about styles.
            yield
    except BadData:
        raise
    except Exception as error:  # openpyxl lets through whatever its parsers raise.
        raise BadData(
            f"{file.name} is not a workbook that can be read. Save it again as xlsx or CSV."
        ) from error
