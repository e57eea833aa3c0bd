"""A measured label with what qualifies it: a bound such as `>100`, a unit, a kind of assay."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import partial
from itertools import islice

import numpy as np

from gda_core.data.graphset import NO_LABEL
from gda_core.data.readers.listing import Ambiguous, Request, TextColumns
from gda_core.data.readers.options import conditions, roles_text
from gda_core.data.readers.text import BLANKS, is_id_name, is_missing, key, number, numbers, quoted
from gda_core.errors import BadData
from gda_core.notices import Notice, Option

_SIGNS = {"<": "<", "<<": "<", "＜": "<", "<=": "<=", "=<": "<=", "≤": "<=", "=": "", "==": ""}
_SIGNS |= {">": ">", ">>": ">", "＞": ">", ">=": ">", "=>": ">", "≥": ">", "~": "", "≈": ""}
"""What each sign means for a cut. The upper class includes the threshold, so ≥ is as >."""
_RELATION = re.compile(r"relation(ship)?|qualifier|operator|modifier|prefix|censor(ed)?|sign$")
_UNIT, _TYPE = re.compile(r"units?$"), re.compile(r"type$")
_KIND = re.compile(r"(?i)p?((IC|EC|AC|CC|DC|XC|GI|LC|LD|ED)\s?[1-9]0|K[abdim])|potency|inhibition")
_ANNOTATED = re.compile(
    r"(?P<value>[-+−]?[\d.,]++([eE][+-]?\d+)?)\s*+%?\s*+"
    r"(?P<error>(±|\+/?[-−])\s*[\d.,]++([eE][+-]?\d+)?\s*+%?|\(±?\s*[\d.,]+\))?\s*+"
    r"(?P<unit>([fpnuµμmck]?(M|mol|g|m|s|[lL]|V|J|cal|Da)|h|min|K|°C|eV|ppm)(/\w+)?)?"
    r"\s*+(\(n ?= ?\d+\))?"
)
"""A number with what a paper prints after it, as in `3.5 ± 0.4 µM (n=3)`."""


def split(text: str) -> tuple[str, str]:
    """A cell's bound ("<", "<=", ">" or none) and its value, without any error or unit."""
    sign, rest = _signed(text)
    return sign, found["value"] if (found := _ANNOTATED.fullmatch(rest)) else rest


def _signed(text: str) -> tuple[str, str]:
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


def qualified(table: TextColumns, column: str, request: Request) -> list[str]:
    """The column's cells, each with the bound that another column gives it.

    Values in several units or of several kinds are refused.
    """
    cells = table.columns[column]
    rows = [row for row, text in enumerate(cells) if _is_value(text)]
    beside = table.open_to(request.options, "label", "bound", "group")
    _check_cells(table, column)
    _check_units(table, column, rows, beside)
    _check_kinds(beside, column, rows, request)
    relations = [name for name, texts in beside.columns.items() if _holds_signs(texts)]
    if relation := _relation(beside, column, relations, request):
        request.reading.assign(relation, "bound", "labels", "graphs")
        signs = (_SIGNS.get(text.strip("'\""), "") for text in table.columns[relation])
        table.notices.append(f"The bounds in {relation!r} were applied to {column!r}.")
        return [
            cell if is_missing(cell) or split(cell)[0] else sign + _signed(cell)[1]
            for sign, cell in zip(signs, cells, strict=True)
        ]
    for name in relations:
        if any(_SIGNS.get(table.columns[name][row].strip("'\"")) for row in rows):
            table.notices.append(
                Notice(
                    "other-bounds",
                    "The bounds in {name!r} were not applied to {column!r}. To apply them, use "
                    "{apply}. To take only the exact values, use {exact}.",
                    name=name,
                    column=column,
                    apply=Option("roles", roles_text({name: "bound"})),
                    exact=Option("keep", f"{name}=="),
                )
            )
    return cells


def is_sign(text: str) -> bool:
    return text.strip("'\"") in _SIGNS


def _holds_signs(texts: Sequence[str]) -> bool:
    signs = {text.strip("'\"") for text in set(texts) if not is_missing(text)} - {"None"}
    return signs <= _SIGNS.keys() and any(_SIGNS[sign] for sign in signs)


def unit_key(text: str) -> str:
    """`µM`, `μM` and `uM` are one unit."""
    return unicodedata.normalize("NFKC", text).casefold().replace("μ", "u").replace(" ", "")


def _is_value(text: str) -> bool:
    return not math.isnan(number(split(text)[1]))


def _relation(
    table: TextColumns, column: str, relations: list[str], request: Request
) -> str | None:
    """The column of signs that belongs to `column`."""
    given = table.given(request.options)
    if chosen := [name for name in table.columns if given.get(name) == "bound"]:
        return chosen[0]
    # A logarithm such as pIC50 turns a bound round, and a table may or may not have done so too.
    if re.match(r"p[A-Z]|(?i:-|neg|pchembl)", column):
        return next((name for name in relations if key(column) in key(name)), None)
    if named := [name for name in relations if column in _named_owners(table, name, _RELATION)]:
        return max(named, key=len)
    for name in (name for name in relations if not _named_owners(table, name, _RELATION)):
        owners = _neighbours(table, name) or list(
            filter(partial(_holds_values, table), table.columns)
        )
        if owners == [column]:
            return name
        if column in owners:
            answers = [roles_text({name: role}) for role in ("bound", "unused")]
            question = Notice(
                "whose-bounds",
                "The signs in {name!r} could belong to any of {owners}. If they are those of "
                "{column!r}, use {yes}, and otherwise {no}.",
                name=name,
                owners=quoted(owners),
                column=column,
                yes=Option("roles", answers[0]),
                no=Option("roles", answers[1]),
            )
            raise Ambiguous(question, "roles", answers)
    return None


def _check_cells(table: TextColumns, column: str) -> None:
    """What the cells say after their numbers."""
    cells = dict.fromkeys(table.columns[column])
    found = [match for cell in cells if (match := _ANNOTATED.fullmatch(_signed(cell)[1]))]
    units = {unit_key(match["unit"]): match["unit"] for match in found if match["unit"]}
    if len(units) > 1:
        raise BadData(
            f"The values of {column!r} differ in unit: it mixes {quoted(units.values())}. "
            "Convert them to one unit."
        )
    if first := next((match for match in found if match["error"]), None):
        table.notices.append(
            f"The errors in {column!r} are not used: {first[0]!r} was read as {first['value']}."
        )


def _check_units(table: TextColumns, column: str, rows: list[int], beside: TextColumns) -> None:
    names = [name for name in beside.columns if _UNIT.search(key(name)) and name != column]
    owners = {name: _named_owners(table, name, _UNIT) for name in names}
    free = [name for name in names if not owners[name]]
    own = sorted((name for name in names if column in owners[name]), key=len, reverse=True)
    own += [name for name in free if column in _neighbours(table, name)]
    own += [name for name in free if _UNIT.fullmatch(key(name))]
    if not own:
        return
    cells, spelled = table.columns[own[0]], dict[str, str]()
    units = Counter(
        spelled.setdefault(unit_key(cells[row]), cells[row])
        for row in rows
        if not is_missing(cells[row])
    )
    if len(units) > 1:
        raise _mixed(column, "unit", own[0], units)
    if units:
        lacking = {row: f"No unit in {own[0]!r}." for row in rows if is_missing(cells[row])}
        table.clashes[column] = lacking | table.clashes.get(column, {})


def _check_kinds(table: TextColumns, column: str, rows: list[int], request: Request) -> None:
    """IC50 and Ki are not pooled, unless the user has listed both."""
    listed = set(map(key, conditions(request.options.keep)))
    for name, cells in table.columns.items():
        if name == column or key(name) in listed:
            continue
        stem, sample = _TYPE.sub("", key(name)), list(filter(None, cells[:200]))
        if not (stem and stem != key(name) and key(column).startswith(stem)):
            if 2 * sum(bool(_KIND.fullmatch(cell)) for cell in sample) <= len(sample):
                continue
            owners = _named_owners(table, name, _TYPE)
            if owners and column not in owners and not key(column).startswith("pchembl"):
                continue
        spelled: dict[str, str] = {}
        kinds = Counter(
            spelled.setdefault(unit_key(cells[row]), cells[row]) for row in rows if cells[row]
        )
        if len(kinds) > 1:
            raise _mixed(column, "kind", name, kinds)


def _mixed(column: str, what: str, name: str, counts: Counter[str]) -> Ambiguous:
    values = [value for value, _ in counts.most_common()]
    answers = [f"{name}={value}" for value in values]
    question = Notice(
        f"mixed-{what}s",
        "The values of {column!r} differ in {what}: it mixes {values} of {name!r}. "
        "To take one, use {option}.",
        column=column,
        what=what,
        values=quoted(values),
        name=name,
        option=Option("keep", answers[0]),
    )
    return Ambiguous(question, "keep", answers)


def _named_owners(table: TextColumns, name: str, suffix: re.Pattern[str]) -> list[str]:
    """The columns that `name` qualifies, by their names.

    `Standard Units` goes with `Standard Value`, and `Units` with `Value`.
    """
    stem, others = suffix.sub("", key(name)), [other for other in table.columns if other != name]
    named = [other for other in others if stem and key(other).startswith(stem)]
    bare = [other for other in others if key(other) in ("value", "result", "measurement")]
    holds_values = partial(_holds_values, table)
    return list(filter(holds_values, named)) or list(filter(holds_values, bare))


def _neighbours(table: TextColumns, name: str) -> list[str]:
    order = list(table.columns)
    at = order.index(name)
    return [other for other in order[max(at - 1, 0) : at + 2] if _holds_values(table, other)]


def _holds_values(table: TextColumns, name: str) -> bool:
    sample = list(islice((cell for cell in table.columns[name] if not is_missing(cell)), 200))
    return 2 * sum(map(_is_value, sample)) > len(sample) and not is_id_name(name)
