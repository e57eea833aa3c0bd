"""Text as people save it: encodings, names, numbers and ways to say "nothing here"."""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache

import charset_normalizer
import numpy as np

from gda_core.data.readers.archive import File
from gda_core.errors import BadData

BLANKS = " \t\r\n\xa0\u200b\u202f\u2009\u3000\ufeff\x1a"
_NARROW, _WIDE = ["utf_8", "cp1252"], ["utf_16", "utf_16_le", "utf_16_be", "utf_32"]
_MISSING = {"", "NA", "na", "N/A", "n/a", "N/a", "n.a.", "N.A.", "<NA>", "NaN", "nan", "NAN", "?"}
_MISSING |= {"null", "NULL", "Null", "\\N", "#N/A", "#VALUE!", "#DIV/0!", "#REF!", "#NUM!"}
_MAYBE_MISSING = {"none", "unknown", "missing", "nd", "n.d.", "tbd", "-", "--", "–", "—", "."}
_NUMBER = re.compile(r"[+-]?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?", re.ASCII)
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?")
_TO_ASCII = {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)} | {ord("−"): ord("-")}
_LARGEST = float(np.finfo(np.float32).max)


def text_of(file: File, size: int | None = None) -> str:
    """A file's text, or its first `size` characters, with every line ended by a line feed."""
    data = file.read()
    # Tables are no prose, so the library must bear much "mess", and not prefer "â‚¬" to "€".
    matches = charset_normalizer.from_bytes(
        data,
        cp_isolation=_NARROW + _WIDE if 0 in data else _NARROW,
        threshold=2,
        preemptive_behaviour=False,
    )
    best = min(matches, key=lambda one: "utf_8" not in one.could_be_from_charset, default=None)
    text = data.decode(file.encoding or (best.encoding if best else "cp1252"), "replace")[:size]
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


@lru_cache(maxsize=65_536)
def key(name: str) -> str:
    """A name without its case, spaces and punctuation: `Graph ID` and `graph_id` are one."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold()) or name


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
                f"In {name!r}, {commas[0]!r} was read as {number(commas[0], decimal):g}. "
                "If that is wrong, save the numbers with no commas."
            )
    known = {text: number(text, decimal) for text in distinct}
    return np.array([known.get(text, math.nan) for text in texts], dtype=np.float64)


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
