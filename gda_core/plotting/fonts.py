"""The installed fonts, and which of them a text needs."""

import logging
import re
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

import matplotlib
from matplotlib import font_manager, ft2font

DEFAULT = "DejaVu Sans"
GENERIC = ("sans-serif", "serif", "monospace")
# Matplotlib's settings and fonts belong to the whole process, and Streamlit has many threads.
LOCK = threading.RLock()

_KANA = re.compile("[\u3040-\u30ff]")


def families() -> list[str]:
    """The names that a user may choose from."""
    return [*GENERIC, *sorted(_files(), key=str.casefold)]


class Cover(NamedTuple):
    families: tuple[str, ...] = (DEFAULT,)
    missing: str = ""
    """The characters that no installed font has."""
    truetype: bool = True
    """False if a font has PostScript outlines, which Matplotlib cannot embed as TrueType."""


@lru_cache(maxsize=64)
def covering(family: str, characters: frozenset[str]) -> Cover:
    """`family`, and then any fonts for the characters that it lacks."""
    files = _files()
    # Chinese and Japanese share characters, but write some of them differently.
    region = "JP" if any(map(_KANA.match, characters)) else "SC"
    others = sorted(
        files, key=lambda name: ("Sans" not in name, "Mono" in name, region not in name, name)
    )
    with LOCK:
        first = font_manager.findfont(font_manager.FontProperties(family=[family or DEFAULT]))
    chosen = {family or DEFAULT: first, DEFAULT: files[DEFAULT]}
    missing = {one for one in characters if one.isprintable()}
    for path in chosen.values():
        missing -= _among(path, missing)
    offers = {name: _among(files[name], missing) for name in others if missing}
    while offers and offers[best := max(offers, key=lambda name: len(offers[name]))]:
        chosen[best] = files[best]
        missing -= offers[best]
        offers = {name: offer & missing for name, offer in offers.items()}
    return Cover(tuple(chosen), "".join(sorted(missing)), all(map(_is_truetype, chosen.values())))


@contextmanager
def quietly() -> Iterator[None]:
    """Without Matplotlib's line for every missing glyph, and for a font that has no bold."""
    log = logging.getLogger(font_manager.__name__)
    with LOCK, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        level = log.level
        log.setLevel(logging.ERROR)
        try:
            yield
        finally:
            log.setLevel(level)


def _is_truetype(path: str) -> bool:
    """OpenType gives this table the version 0.5 in a font of PostScript outlines."""
    table = ft2font.FT2Font(path).get_sfnt_table("maxp")
    return table is not None and table["version"][0] == 1


def _among(path: str, characters: set[str]) -> set[str]:
    font = ft2font.FT2Font(path)
    return {one for one in characters if font.get_char_index(ord(one))}


@cache
def _files() -> dict[str, str]:
    """A file of each family. Matplotlib's own list misses what was installed after it was made."""
    manager, bundled = font_manager.fontManager, Path(matplotlib.get_data_path())
    with LOCK:
        listed = {entry.fname for entry in manager.ttflist}
        for path in sorted(set(font_manager.findSystemFonts()) - listed):
            with suppress(OSError, RuntimeError):  # A damaged font, or one of bitmaps.
                manager.addfont(path)
    return {
        entry.name: entry.fname
        for entry in sorted(manager.ttflist, key=lambda entry: entry.style == "normal")
        if re.fullmatch(r"\w[\w .-]*", entry.name) and Path(entry.fname).is_file()
        # Most of what Matplotlib brings is for formulas, and one font draws only boxes.
        if bundled not in Path(entry.fname).parents
        or entry.name in (DEFAULT, "DejaVu Serif", "DejaVu Sans Mono", "STIXGeneral")
    }
