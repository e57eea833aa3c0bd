"""The visitor's choices, as text by name. They follow from page to page and stand in the URL."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

import streamlit as st

from gda_core.errors import BadSetting
from gda_core.settings import Settings, as_text
from gda_ui import visitor

S = TypeVar("S", bound=Settings)

PRESENT = "present"
"""The presentation switch. It belongs to the room, so it outlasts a change of everything else."""

_LAG_SECONDS = 1.5
"""A browser may still send its earlier address for this long after it was given a new one."""


@dataclass
class _Choices:
    values: dict[str, str] = field(default_factory=dict)
    changed_at: float = -_LAG_SECONDS


def _choices() -> _Choices:
    choices: _Choices = st.session_state.setdefault("choices", _Choices())
    return choices


def sync() -> None:
    """Take over the URL after a link or the Back button; restore it after a change of page."""
    choices, url = _choices(), st.query_params.to_dict()
    if url and time.monotonic() > choices.changed_at + _LAG_SECONDS:
        choices.values = url
    _publish()


def get(name: str, default: str = "") -> str:
    return _choices().values.get(name, default)


def update(changes: Mapping[str, Any]) -> None:
    """Set choices; None removes one."""
    choices = _choices()
    merged = choices.values | dict(changes)
    values = {name: as_text(value) for name, value in merged.items() if value is not None}
    if values != choices.values:
        choices.values, choices.changed_at = values, time.monotonic()
        _publish()


def replace(choices: Mapping[str, Any], keeping: tuple[str, ...] = ()) -> None:
    """Make these the only choices, besides those whose names start with one of `keeping`."""
    forgotten = [name for name in _choices().values if not name.startswith((PRESENT, *keeping))]
    update(dict.fromkeys(forgotten) | dict(choices))


def value(base: Settings, name: str, prefix: str = "") -> Any:
    """One setting as it was chosen, or else as in `base`. A bad one is reported and forgotten."""
    if (text := _choices().values.get(prefix + name)) is not None:
        try:
            chosen = base.declared()[name].check(text)
            visitor.check(prefix + name, chosen)
            return chosen
        except BadSetting as error:
            from gda_core.plotting.tables import markdown_text

            st.toast(f"A setting in the link was ignored. {markdown_text(str(error))}")
            update({prefix + name: None})
    return getattr(base, name)


def settings(base: S, prefix: str = "") -> S:
    """`base` with the visitor's choices. Each is kept under `prefix` plus the setting's name."""
    return base.updated({name: value(base, name, prefix) for name in base.declared()})


def remember(chosen: Settings, prefix: str = "") -> None:
    """Make these the visitor's choices, in place of any earlier ones."""
    changed = chosen.changed()
    update({prefix + name: changed.get(name) for name in chosen.declared()})


def _publish() -> None:
    if st.query_params.to_dict() != (values := _choices().values):
        st.query_params.from_dict(values)
