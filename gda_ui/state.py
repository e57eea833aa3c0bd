"""The visitor's choices, as text by name. Those of the page on screen stand in the URL.

A plain name, such as `backbone`, follows the visitor from page to page. A name with a dot, such as
`dropedge.rate`, belongs to the page on which it was chosen, and acts nowhere else.
"""

import time
from collections import defaultdict
from collections.abc import Container, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, TypeVar

import streamlit as st

from gda_core.errors import BadSetting
from gda_core.settings import Settings, as_text
from gda_ui import hosting

S = TypeVar("S", bound=Settings)

PRESENT = "present"
"""The presentation switch. It belongs to the room, so it outlasts a change of everything else."""

TOUR_STEP = "tour.step"
"""It lasts only while it stands in the address, so that a link to Start leaves the tour."""

_LAG_SECONDS = 1.5
"""A browser may still send its earlier address for this long after it was given a new one."""


@dataclass
class _Choices:
    page: str = ""
    shared: dict[str, str] = field(default_factory=dict)
    of_page: defaultdict[str, dict[str, str]] = field(default_factory=lambda: defaultdict(dict))
    borrowed: set[str] = field(default_factory=set)
    """Shared choices that came with a run, and go with its data."""
    in_use: dict[str, str] = field(default_factory=dict)
    changed_at: float = -_LAG_SECONDS
    published: dict[str, str] = field(default_factory=dict)
    """The address that the browser was last given."""
    quiet: bool = False

    def scope(self, name: str, page: str = "") -> dict[str, str]:
        return self.of_page[page or self.page] if "." in name else self.shared

    @property
    def address(self) -> dict[str, str]:
        return self.shared | self.of_page[self.page]


def _choices() -> _Choices:
    choices: _Choices = st.session_state.setdefault("choices", _Choices())
    return choices


def sync(page: str) -> None:
    """Take over the URL after a link or the Back button; restore it after a change of page."""
    choices, url = _choices(), st.query_params.to_dict()
    is_new = url and url not in (choices.address, choices.published)
    is_settled = time.monotonic() > choices.changed_at + _LAG_SECONDS
    if page != choices.page or (is_settled and TOUR_STEP not in url):
        choices.scope(TOUR_STEP).pop(TOUR_STEP, None)
    choices.page, choices.in_use = page, {}
    if is_new and is_settled:
        choices.shared, choices.of_page[page] = {}, {}
        for name, text in url.items():
            choices.scope(name)[name] = text
    _publish()


def get(name: str, default: str = "") -> str:
    return _choices().scope(name).get(name, default)


def update(changes: Mapping[str, Any], page: str = "", borrowed: bool = False) -> None:
    """Set choices, for this page or another; None removes one."""
    choices = _choices()
    before = choices.address
    for name, new in changes.items():
        if new is None:
            choices.scope(name, page).pop(name, None)
        else:
            choices.scope(name, page)[name] = as_text(new)
        (choices.borrowed.add if borrowed else choices.borrowed.discard)(name)
    if choices.address != before:
        choices.changed_at = time.monotonic()
        if not choices.quiet:
            _publish()


@contextmanager
def quietly() -> Iterator[None]:
    """Updates inside reach the address with the page's next run.

    A new address costs the browser as much as a frame, and is a step of its Back button.
    """
    choices = _choices()
    choices.quiet = True
    try:
        yield
    finally:
        choices.quiet = False


def replace(choices: Mapping[str, Any], page: str, keeping: tuple[str, ...] = ()) -> None:
    """Make these the only choices of `page`, besides those that start with one of `keeping`."""
    known = [*_choices().shared, *_choices().of_page[page]]
    forgotten = [name for name in known if not name.startswith((PRESENT, *keeping))]
    update(dict.fromkeys(forgotten), page)
    update(choices, page, borrowed=True)


def give_back() -> None:
    """Forget the choices that the visitor did not make, but that came with a run."""
    update(dict.fromkeys(name for name in _choices().borrowed if "." not in name))


def value(base: Settings, name: str, prefix: str = "") -> Any:
    """One setting as it was chosen, or else as in `base`. A bad one is reported and forgotten."""
    usual, key = getattr(base, name), prefix + name
    if (text := _choices().scope(key).get(key)) is None:
        return usual
    declared = base.declared()[name]
    try:
        chosen = declared.check(text)
        hosting.store().caps.check_value(declared, chosen, prefix)
    except BadSetting as error:
        from gda_core.plotting.tables import markdown_text

        st.toast(f"A setting in the link was ignored. {markdown_text(str(error))}")
        update({key: None})
        return usual
    if chosen != usual and not base.cosmetic:
        owner = getattr(base, "title", "") if prefix and hasattr(base, "name") else ""
        _choices().in_use[key] = f"{owner} {declared.label} = {text.partition('@')[0]}".strip()
    return chosen


def settings(base: S, prefix: str = "", without: Container[str] = ()) -> S:
    """`base` with the visitor's choices. Each is kept under `prefix` plus the setting's name."""
    address = _choices().address
    names = [name for name in base.declared() if prefix + name in address and name not in without]
    return base.updated({name: value(base, name, prefix) for name in names})


def in_use() -> dict[str, str]:
    """The changed settings that this run of the page has read, each in words."""
    return {name: words for name, words in _choices().in_use.items() if get(name)}


def _publish() -> None:
    choices = _choices()
    choices.published = address = choices.address
    if st.query_params.to_dict() != address:
        st.query_params.from_dict(address)
