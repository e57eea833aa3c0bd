"""Hand edits of the classes' mixtures, and the text in which a link or a record holds them.

An edit is a tuple: its kind, the position of a class, and the arguments that `ARGUMENTS` names.
"""

import math
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from gda_core.errors import BadSetting
from gda_core.settings import Setting, unknown

MAX_K = 100
MAX_STEPS = 500
"""Of all edits together. Each step of EM counts as one."""
SCALES, WEIGHTS = (0.01, 100.0), (0.001, 0.999)

ARGUMENTS = {
    "move": ("component", "mean"),
    "scale": ("component", "factor"),
    "weight": ("component", "weight"),
    "add": ("mean",),
    "split": ("component",),
    "merge": ("component", "other"),
    "delete": ("component",),
    "em": ("steps",),
    "restart": ("seed",),
}
_RANGES = {"component": (0, MAX_K - 1), "other": (0, MAX_K - 1), "factor": SCALES}
_RANGES |= {"weight": WEIGHTS, "steps": (1, MAX_STEPS), "seed": (0, 2**31 - 1), "class": (0, 10**6)}
_BETWEEN_EDITS, _BETWEEN_VALUES = "~", "_"  # An address holds these as they are.


class Edit(NamedTuple):
    kind: str
    label: int
    values: tuple[Any, ...]
    """Its arguments in a row, so a mean's coordinates come last."""

    @classmethod
    def of(cls, given: Any) -> "Edit":
        """From a user's tuple, such as `("scale", 0, 1, 2.0)`, or from its text."""
        if isinstance(given, Edit):
            return given
        parts = given.split(_BETWEEN_VALUES) if isinstance(given, str) else given
        if not isinstance(parts, Sequence) or not parts:
            raise BadSetting(f"An edit is a tuple such as ('split', 0, 1), not {given!r}.")
        if (kind := str(parts[0])) not in ARGUMENTS:
            raise unknown("edit", kind[:40], ARGUMENTS)
        names = ("class", *ARGUMENTS[kind])
        numbers = [name for name in names if name != "mean"]
        rest = parts[1 + len(numbers) :]
        if len(parts) <= len(names) or (len(rest) and "mean" not in names):
            raise BadSetting(f"The edit {kind!r} takes the form ({kind!r}, {', '.join(names)}).")
        label, *values = map(_number, numbers, parts[1:])
        return cls(kind, label, (*values, *_mean(rest)))

    @property
    def steps(self) -> list["Edit"]:
        """The same in single steps."""
        return [self._replace(values=(1,))] * self.values[0] if self.kind == "em" else [self]


def edits_text(given: Any) -> str:
    """A list of edits, or its text, checked and in the one spelling that a run's id covers."""
    if isinstance(given, str):
        edits = read_edits(given)
    elif given is None or isinstance(given, Iterable):
        edits = tuple(map(Edit.of, given or ()))
    else:
        raise BadSetting(f"edits must be a list of tuples such as ('split', 0, 1), not {given!r}.")
    if (count := sum(len(edit.steps) for edit in edits)) > MAX_STEPS:
        raise BadSetting(
            f"At most {MAX_STEPS} edits and steps of EM are kept, and these are {count:,}. Reset "
            "the mixture, or undo some."
        )
    rows = ([edit.kind, edit.label, *edit.values] for edit in edits)
    return _BETWEEN_EDITS.join(_BETWEEN_VALUES.join(map(str, row)) for row in rows)


@lru_cache(maxsize=256)
def read_edits(text: str) -> tuple[Edit, ...]:
    return tuple(map(Edit.of, filter(None, text.strip().split(_BETWEEN_EDITS))))


def appended(edits: Sequence[Edit], new: Edit) -> list[Edit]:
    """The edits with one more, which joins the last one if the two amount to a single edit."""
    if not edits or edits[-1][:2] != new[:2]:
        return [*edits, new]
    last = edits[-1]
    if new.kind == "em":
        return [*edits[:-1], new._replace(values=(last.values[0] + new.values[0],))]
    replaces = new.kind in ("move", "weight") and last.values[0] == new.values[0]
    return [*edits[:-1], new] if replaces else [*edits, new]


def _number(name: str, value: Any) -> Any:
    low, high = _RANGES[name]
    return Setting(low, "", f"An edit's {name}", low=low, high=high).check(value)


def _mean(parts: Sequence[Any]) -> list[float]:
    try:
        mean = np.asarray(parts, dtype=np.float64).ravel().tolist()
    except (TypeError, ValueError):
        mean = [math.nan]
    if not all(map(math.isfinite, mean)):
        raise BadSetting("An edit's mean must be an embedding: a row of finite numbers.")
    return list(mean)
