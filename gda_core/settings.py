"""Settings declared once, from which widgets, flags, URLs, tuning and saved records are built."""

import dataclasses
import difflib
import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, ClassVar, Self, TypeVar

from gda_core.errors import BadSetting

T = TypeVar("T")

_TRUTH = {"true": True, "yes": True, "on": True, "1": True}
_TRUTH |= {"false": False, "no": False, "off": False, "0": False}


@dataclass(frozen=True)
class Setting:
    """What is known about one setting. Its type is that of its default."""

    default: Any
    help: str
    name: str = ""
    label: str = ""
    low: float | None = None
    high: float | None = None
    cap: float | None = None
    """The highest value on a server that many share, for a setting that costs time or memory."""
    choices: tuple[Any, ...] = ()
    search: tuple[Any, ...] = ()
    """The values that tuning may try."""
    log: bool = False
    """Whether a control should move by factors rather than by steps."""
    advanced: bool = False
    by_hand: bool = False
    """Whether it is tuned by hand on one run. No form offers it, and no comparison takes it."""
    parse: Callable[[Any], Any] | None = None
    """Replaces the built-in checks, for a setting with several forms."""

    def check(self, value: Any) -> Any:
        """Return `value`, which may be text, in this setting's type, or raise `BadSetting`."""
        if self.parse is not None:
            return self.parse(value)
        if isinstance(self.default, bool):
            if (truth := _TRUTH.get(str(value).strip().lower())) is None:
                raise BadSetting(f"{self.name} must be true or false, not {value!r}.")
            return truth
        if isinstance(self.default, int | float):
            return self._number(value)
        if not self.choices:
            return str(value)
        if (choice := str(value).strip().lower()) not in self.choices:
            raise unknown(self.name, str(value), self.choices)
        return choice

    def _number(self, value: Any) -> float:
        whole = isinstance(self.default, int)
        try:
            number = float(value)
        except (TypeError, ValueError, OverflowError):
            number = math.nan
        low = -math.inf if self.low is None else self.low
        high = math.inf if self.high is None else self.high
        if not (math.isfinite(number) and low <= number <= high) or (whole and number % 1):
            kind = "a whole number" if whole else "a number"
            raise BadSetting(f"{self.name} must be {kind} from {low} to {high}, not {value!r}.")
        return int(number) if whole else number


def setting(default: T, *, help: str, **details: Any) -> T:
    """Declare a field of a method. It becomes a control in the app, and a name for `--set`.

    Parameters
    ----------
    default
        Its type is the setting's type.
    help
        One sentence for the user.
    **details
        `low` and `high` bound a number, `choices` lists the allowed texts, and `search` has the
        values that tuning may try. `label`, `log` and `advanced` shape the control.

    Returns
    -------
    object
        A dataclass field.
    """
    declared = Setting(default=default, help=help, **details)
    return dataclasses.field(default=default, metadata={"setting": declared})


@dataclass(frozen=True)
class Settings:
    """Base of every frozen group of settings. Values are checked, and converted, on creation."""

    cosmetic: ClassVar[bool] = False
    """Whether they only choose how something is shown, and change no result."""

    def __post_init__(self) -> None:
        for name, declared in self.declared().items():
            object.__setattr__(self, name, declared.check(getattr(self, name)))

    @classmethod
    @cache
    def declared(cls) -> Mapping[str, Setting]:
        """The settings of this class by name, in order."""
        found = {}
        for field in dataclasses.fields(cls):
            if declared := field.metadata.get("setting"):
                label = declared.label or field.name.replace("_", " ").capitalize()
                found[field.name] = dataclasses.replace(declared, name=field.name, label=label)
        return found

    @classmethod
    def from_dict(cls, values: Mapping[str, Any]) -> Self:
        return cls().updated(values)

    def updated(self, values: Mapping[str, Any]) -> Self:
        """A copy with some settings changed. Names may be spelled with hyphens."""
        changes = {name.replace("-", "_"): value for name, value in values.items()}
        declared = self.declared()
        for name in changes.keys() - declared.keys():
            raise unknown("setting", name, declared)
        return dataclasses.replace(self, **changes)

    def to_dict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.declared()}

    def changed(self) -> dict[str, Any]:
        """The settings that differ from their defaults."""
        values = self.to_dict()
        return {n: values[n] for n, s in self.declared().items() if values[n] != s.default}


def as_text(value: Any) -> str:
    """A setting's value as typed in a flag or a URL; `Setting.check` reads it back exactly."""
    if isinstance(value, tuple | list):
        return ",".join(map(as_text, value))
    return str(value).lower() if isinstance(value, bool) else str(value)


def unknown(kind: str, name: str, known: Iterable[str]) -> BadSetting:
    """The error for a name that is not among `known`, with the nearest match."""
    names = list(known)
    close = difflib.get_close_matches(name.lower(), names, n=1)
    hint = f" Did you mean {close[0]!r}?" if close else ""
    offer = f"Choose from: {', '.join(names)}." if names else "There is none to choose from."
    return BadSetting(f"Unknown {kind} {name!r}.{hint} {offer}")
