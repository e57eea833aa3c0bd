"""A measured label with what qualifies it: a bound such as `>100`, a unit, a kind of assay."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

import numpy as np

from gda_core.data.graphset import NO_LABEL
from gda_core.data.readers.listing import Table
from gda_core.data.readers.text import BLANKS, is_missing, key, number, numbers, quoted
from gda_core.errors import BadData

_SIGNS = {"<": "<", "<<": "<", "＜": "<", "<=": "<=", "=<": "<=", "≤": "<=", "=": "", "==": ""}
_SIGNS |= {">": ">", ">>": ">", "＞": ">", ">=": ">", "=>": ">", "≥": ">", "~": "", "≈": ""}
"""What each sign means for a cut. The upper class includes the threshold, so ≥ is as >."""
_RELATION = re.compile(r"relation(ship)?|qualifier|operator|modifier|prefix|censor(ed)?|sign$")
_UNIT, _TYPE = re.compile(r"units?$"), re.compile(r"type$")


def split(text: str) -> tuple[str, str]:
    """A cell's bound ("<", "<=", ">" or none) and the rest of it."""
    sign = next((text[:size] for size in (2, 1) if text[:size] in _SIGNS), "")
    return _SIGNS.get(sign, ""), text[len(sign) :].lstrip(BLANKS)


def cut(texts: Sequence[str], column: str, threshold: float, notices: list[str]) -> np.ndarray:
    """0 below the threshold, 1 from it up, and `NO_LABEL` where a cell does not say which."""
    parts = [split(text) for text in texts]
    signs = np.array([sign for sign, _ in parts], str)
    values = numbers([rest for _, rest in parts], column, notices)
    below = (signs != ">") & np.where(signs == "<", values <= threshold, values < threshold)
    above = np.isin(signs, ["", ">"]) & (values >= threshold)
    return np.select([below, above], [0, 1], NO_LABEL).astype(np.int64)


def qualified(table: Table, column: str) -> list[str]:
    """The column's cells, each with the bound that another column gives it.

    Values in several units are refused, and what else must be known joins the table's notices.
    """
    cells = table.columns[column]
    rows = [row for row, text in enumerate(cells) if not math.isnan(number(split(text)[1]))]
    _check_units(table, column, rows)
    types = [name for name in table.columns if _TYPE.search(key(name)) and key(name) != "type"]
    if kind := _companion(table, column, types, _TYPE, by_place=False):
        kinds = Counter(filter(None, (table.columns[kind][row] for row in rows)))
        if len(kinds) > 1:
            table.notices.append(f"{column!r} mixes {_choice(kind, kinds)}")
    relations = [name for name, texts in table.columns.items() if _holds_signs(texts)]
    relation = _companion(table, column, relations, _RELATION, by_place=True)
    # A logarithm such as pIC50 turns a bound round, and a table may or may not have done so too.
    is_logarithm = re.match(r"p[A-Z]|(?i:-|neg|pchembl)", column)
    if relation and (not is_logarithm or key(column) in key(relation)):
        signs = (_SIGNS.get(text.strip("'\""), "") for text in table.columns[relation])
        table.notices.append(f"The bounds in {relation!r} were applied to {column!r}.")
        return [
            cell if is_missing(cell) or split(cell)[0] else sign + split(cell)[1]
            for sign, cell in zip(signs, cells, strict=True)
        ]
    for name in relations:
        if any(_SIGNS.get(table.columns[name][row].strip("'\"")) for row in rows):
            table.notices.append(
                f"The bounds in {name!r} were not applied to {column!r}. "
                f'--keep "{name}==" takes only the exact values.'
            )
    return cells


def _holds_signs(texts: Sequence[str]) -> bool:
    signs = {text.strip("'\"") for text in set(texts) if not is_missing(text)} - {"None"}
    return signs <= _SIGNS.keys() and any(_SIGNS[sign] for sign in signs)


def _check_units(table: Table, column: str, rows: list[int]) -> None:
    names = [name for name in table.columns if _UNIT.search(key(name))]
    if not (name := _companion(table, column, names, _UNIT, by_place=True)):
        return
    cells, spelled = table.columns[name], dict[str, str]()
    units = Counter(
        spelled.setdefault(unit_key(cells[row]), cells[row])
        for row in rows
        if not is_missing(cells[row])
    )
    if len(units) > 1:
        raise BadData(f"The values of {column!r} differ in unit: it mixes {_choice(name, units)}")
    if units:
        lacking = {row: f"No unit in {name!r}." for row in rows if is_missing(cells[row])}
        table.clashes[column] = lacking | table.clashes.get(column, {})


def unit_key(text: str) -> str:
    """`µM`, `μM` and `uM` are one unit."""
    return unicodedata.normalize("NFKC", text).casefold().replace("μ", "u").replace(" ", "")


def _choice(name: str, counts: Counter[str]) -> str:
    values = [value for value, _ in counts.most_common()]
    return f'{quoted(values)} of {name!r}. To take one, give --keep "{name}={values[0]}".'


def _companion(
    table: Table, column: str, names: list[str], role: re.Pattern[str], by_place: bool
) -> str | None:
    """Which of `names` qualifies `column`: `Standard Units` goes with `Standard Value`.

    Failing that, one that is named after no column does, if it is bare (`Units`) or a neighbour.
    """
    order = list(table.columns)
    stems = {name: role.sub("", key(name)) for name in names if name != column}
    if named := [name for name, stem in stems.items() if stem and key(column).startswith(stem)]:
        return max(named, key=lambda name: len(stems[name]))
    others = [key(name) for name in order if name not in stems]
    free = [n for n, s in stems.items() if not s or not any(o.startswith(s) for o in others)]
    distance = {name: abs(order.index(name) - order.index(column)) for name in free}
    near = [name for name in free if distance[name] == 1 or not stems[name]]
    return min(near, key=distance.__getitem__) if near and by_place else None
