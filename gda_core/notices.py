"""Messages that name an option, worded for a terminal, for Python or for a page."""

from collections.abc import Callable, Iterable, Mapping
from string import Formatter
from typing import Any, NamedTuple, Self


class Option(NamedTuple):
    """A setting that a message names, perhaps with the value to give it."""

    name: str
    value: str = ""


Wording = Callable[[Option], str]


def as_flag(option: Option) -> str:
    is_plain = option.value.replace("_", "").replace(".", "").replace("-", "").isalnum()
    value = f" {option.value}" if is_plain else f' "{option.value}"' if option.value else ""
    return f"--{option.name.replace('_', '-')}{value}"


def as_keyword(option: Option) -> str:
    return f"{option.name}={option.value!r}" if option.value else f"`{option.name}`"


class Notice(str):
    """A sentence with a code, its values, and the options that it concerns.

    As text it is worded for a terminal. In `template`, `{name}` stands for one of `values`, which
    may be an `Option` or another notice, and `{--flag}` or `{--flag value}` for an option.
    """

    code: str
    values: Mapping[str, str]
    parts: tuple[str | Option, ...]

    def __new__(cls, code: str, template: str, **values: Any) -> Self:
        parts: list[str | Option] = []
        for text, name, spec, conversion in Formatter().parse(template):
            parts.append(text)
            if name is None:
                continue
            if name.startswith("--"):
                flag, _, given = name[2:].partition(" ")
                parts.append(Option(flag.replace("-", "_"), given))
            elif isinstance(value := values[name], Option):
                parts.append(value)
            elif isinstance(value, Notice):
                parts += value.parts
            else:
                parts.append(format(repr(value) if conversion else value, spec or ""))
        texts = {n: v.value if isinstance(v, Option) else f"{v}" for n, v in values.items()}
        return cls.of_parts(code, texts, filter(None, parts))

    @classmethod
    def of_parts(
        cls,
        code: str,
        values: Mapping[str, str],
        parts: Iterable[str | Option],
        wording: Wording = as_flag,
    ) -> Self:
        parts = tuple(parts)
        text = "".join(wording(part) if isinstance(part, Option) else part for part in parts)
        notice = str.__new__(cls, text)
        notice.code, notice.values, notice.parts = code, values, parts
        return notice

    def __str__(self) -> str:
        """Itself, so that `str(error)` of an error that holds a notice can still be worded."""
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return self.of_parts, (self.code, self.values, self.parts)


def worded(message: object, wording: Wording) -> str:
    """A notice or an error in another wording. A plain sentence stays as it is."""
    if isinstance(text := str(message), Notice):
        return Notice.of_parts(text.code, text.values, text.parts, wording)
    return text


def options_of(message: object) -> list[Option]:
    parts = text.parts if isinstance(text := str(message), Notice) else ()
    return [part for part in parts if isinstance(part, Option)]


def to_record(notice: str) -> str | dict[str, Any]:
    """For a JSON file. `from_record` reads it, and the plain sentences of release 0.1."""
    if not isinstance(notice, Notice):
        return notice
    parts = [list(part) if isinstance(part, Option) else part for part in notice.parts]
    return {"code": notice.code, "values": dict(notice.values), "parts": parts}


def from_record(record: Any) -> Any:
    if not isinstance(record, dict):
        return record
    parts = (p if isinstance(p, str) else Option(*map(str, p)) for p in record["parts"])
    return Notice.of_parts(str(record["code"]), dict(record["values"]), parts)
