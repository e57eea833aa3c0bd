"""Text as people save it: encodings, names, numbers and ways to say "nothing here"."""

import codecs
import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache

import charset_normalizer
import numpy as np

from gda_core.data.readers.archive import File
from gda_core.errors import BadData
from gda_core.notices import Notice

BLANKS = " \t\r\n\xa0\u200b\u202f\u2009\u3000\ufeff\x1a"
_ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
_MISSING = {"", "NA", "na", "N/A", "n/a", "N/a", "n.a.", "N.A.", "<NA>", "NaN", "nan", "NAN", "?"}
_MISSING |= {"null", "NULL", "Null", "\\N", "#N/A", "#VALUE!", "#DIV/0!", "#REF!", "#NUM!"}
_MAYBE_MISSING = {"none", "unknown", "missing", "nd", "n.d.", "tbd", "-", "--", "–", "—", "."}
_NUMBER = re.compile(r"[+-]?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?", re.ASCII)
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?")
_VECTOR = re.compile(r"(?:array\(|tensor\(|c(?=\())?[\[({]*([^\[\](){}]*)[\])}]*")
_TO_ASCII = {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)} | {ord("−"): ord("-")}
_ID_NAMES = {"id", "name", "num", "no", "nr", "number", "index", "idx", "row", "title", "file"}
_ID_NAMES |= {"graph", "graphid", "molid", "compound", "cas", "inchi", "inchikey", "unnamed0"}
_ID_NAMES |= {"cid", "suid", "sharedname"}
_LARGEST = float(np.finfo(np.float32).max)


def text_of(file: File, size: int | None = None) -> str:
    """A file's text, or its first `size` characters, with every line ended by a line feed."""
    data = file.read()
    try:
        encoding = codecs.lookup(file.encoding or _encoding_of(data)).name
        text = data.decode(encoding)[:size]
    except (LookupError, UnicodeError) as error:
        raise BadData(
            Notice(
                "encoding",
                "{file} is not a text file in {tried}. If it is text, save it as UTF-8, or name "
                "its encoding with {--encoding}, such as shift_jis, gbk, cp1250 or cp1252.",
                file=file.name,
                tried=file.encoding or "an encoding that can be recognised",
            )
        ) from error
    if encoding not in file.encodings:
        file.encodings.append(encoding)
    # Fixed-width exports pad with NULs. Binary files have other control characters too.
    if "\0" in text and (text[0] == "\0" or re.search(r"[\x01-\x08]", text[:2000])):
        raise BadData(
            f"{file.name} is not a text file, or is damaged. Save it as CSV, xlsx or another "
            "format that is listed in docs/formats.md."
        )
    text = text.lstrip("\ufeff").rstrip("\x1a").replace("\0", "")
    if "\r" in text:
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    if text.startswith("```"):  # Copied out of Markdown.
        text = re.sub(r"(?m)^```\w*$", "", text)
    return unicodedata.normalize("NFC", text)


def _encoding_of(data: bytes) -> str:
    # Left to choose, the library reads a UTF-8 table with "β" on each row as Windows-1252.
    is_utf8 = not data.isascii() and data.decode(errors="ignore").encode() == data
    allowed = ["utf_8"] if is_utf8 else _ENCODINGS
    best = charset_normalizer.from_bytes(data, cp_isolation=allowed).best()
    return best.encoding.replace("ascii", "utf_8") if best is not None else "unknown"


@lru_cache(maxsize=65_536)
def key(name: str) -> str:
    """A name without its case, spaces and punctuation: `Graph ID` and `graph_id` are one."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold()) or name


def is_id_name(name: str) -> bool:
    if key(name).startswith(("class", "label")):
        return False
    return key(name) in _ID_NAMES or bool(
        re.search(r"(?i:[\W_](id|name|no|nr|number)\.?)$|[a-z]I[Dd]$", name)
    )


def is_missing(text: str) -> bool:
    return text in _MISSING


def may_be_missing(text: str) -> bool:
    """Whether this says "nothing" among numbers, though among words it could be a class."""
    return text in _MISSING or text.lower() in _MAYBE_MISSING


def is_infinite(text: str) -> bool:
    """Whether this says infinity, or is a number too large for a 32-bit float."""
    if _NUMBER.fullmatch(text):
        return abs(float(text)) > _LARGEST
    return text.lower().lstrip("+-−") in ("inf", "infinity", "∞")


def number(text: str, decimal_comma: bool = True) -> float:
    """The number in `text`, or NaN if there is none that fits a 32-bit float."""
    if not _NUMBER.fullmatch(text):
        text = re.sub(r"(?<=\d)[ \xa0\u202f\u2009'’](?=\d{3}(?!\d))", "", text.translate(_TO_ASCII))
        text = text.removesuffix("%").rstrip(BLANKS)
        if _GROUPED.fullmatch(text) and (not decimal_comma or "." in text or text.count(",") > 1):
            text = text.replace(",", "")
        elif re.fullmatch(r"[+-]?(\d*|\d{1,3}(\.\d{3})+),\d+([eE][+-]?\d+)?", text):
            text = text.replace(".", "").replace(",", ".")
        if not _NUMBER.fullmatch(text):
            return math.nan
    return value if abs(value := float(text)) <= _LARGEST else math.nan


def numbers(texts: Sequence[str], name: str, notices: list[str]) -> np.ndarray:
    """A column as float64, NaN where it has no number. The column decides what `1,234` means."""
    distinct = [text for text in dict.fromkeys(texts) if not math.isnan(number(text))]
    commas = [text for text in distinct if "," in text]
    decimal = not all(map(_GROUPED.fullmatch, commas))
    if commas and not decimal:
        decimal = not any("." in text or text.count(",") > 1 for text in distinct)
        if decimal:
            decimal = not any(re.fullmatch(r"[+-]?\d{3}", text) for text in distinct)
            notices.append(
                Notice(
                    "comma",
                    "In {column!r}, {text!r} was read as {value:g}. "
                    "If that is wrong, save the numbers with no commas.",
                    column=name,
                    text=commas[0],
                    value=number(commas[0], decimal),
                )
            )
    known = {text: number(text, decimal) for text in distinct}
    return np.array([known.get(text, math.nan) for text in texts], dtype=np.float64)


def vector(text: str) -> list[str]:
    """The entries of a cell such as `[0.1, 0.6]`, or none if it holds no vector."""
    inside = match[1].strip() if (match := _VECTOR.fullmatch(text)) else ""
    parts = re.split(r"\s*[;|]\s*" if re.search("[;|]", inside) else r"\s*,\s*|\s+", inside)
    odd = [part for part in parts if math.isnan(number(part))]
    is_vector = len(odd) < len(parts) and all(is_missing(t) or is_infinite(t) for t in odd)
    return parts if is_vector else []


def counts_rows(cells: Sequence[str]) -> bool:
    """Whether these are 0, 1, 2 and so on, or 1, 2, 3."""
    first = int(bool(cells) and canonical(cells[0]) == "1")
    return bool(cells) and all(canonical(cell) == str(at) for at, cell in enumerate(cells, first))


def canonical(text: str) -> str:
    """An id or a tag, without the `.0` that data frames add to whole numbers."""
    return text[:-2] if text.endswith((".0", ",0")) and text[:-2].lstrip("-").isdecimal() else text


def node_name(text: str) -> str:
    """Also with plain digits for wide ones, and with R's `1e+05` for 100000 spelt out."""
    if not text.isascii() and text.isdecimal():
        return text.translate(_TO_ASCII)
    if "+" in text and re.fullmatch(r"\d(\.\d+)?[eE]\+(0?\d|1[0-4])", text):
        return canonical(str(float(text)))
    return canonical(text)


def as_cell(value: object) -> str:
    """A typed value as the text that a table would hold."""
    if value is None:
        return ""
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    if isinstance(value, float | np.floating):
        return str(value).removesuffix(".0")
    text = str(value).encode(errors="replace").decode().replace("\0", "")
    return unicodedata.normalize("NFC", text).strip(BLANKS)


def in_order(texts: Iterable[str]) -> list[str]:
    """Numbers by size, then words by the alphabet."""

    def rank(text: str) -> tuple[float, str, str]:
        return (math.inf if math.isnan(value := number(text)) else value, text.casefold(), text)

    return sorted(texts, key=rank)


def quoted(texts: Iterable[str], most: int = 8) -> str:
    """A short list for a message."""
    items = list(texts)
    shown = ", ".join(repr(text if len(text) <= 60 else f"{text[:57]}...") for text in items[:most])
    return shown + (f" and {len(items) - most:,} more" if len(items) > most else "")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
