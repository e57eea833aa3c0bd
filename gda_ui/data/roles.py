"""A file's preview, with a control over each column and file that says what it is read as."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import streamlit as st

from gda_core.data.loading import Preview
from gda_core.data.readers.measurements import is_sign
from gda_core.data.readers.options import FILE_OPTIONS
from gda_core.data.roles import FILE_ROLES, STRUCTURE
from gda_core.files import digest
from gda_ui import widgets
from gda_ui.wording import ROLE_TITLES

Assign = Callable[[str, str, str], None]
"""Takes a column or file, the role that it had, and its new one."""

_EDGES = ("graph", "source", "target", "weight")
_OF_GRAPHS = ("label", "id", "group", "unused")
_BY_FORMAT = {
    "": ("smiles", *_EDGES, "feature", *_OF_GRAPHS),
    "smiles": ("smiles", *_OF_GRAPHS),
    "smi": ("smiles", *_OF_GRAPHS),
    "edges": (*_EDGES, *_OF_GRAPHS),
    "vectors": ("feature", *_OF_GRAPHS),
}
"""The roles that a column of the main table can have."""
_COLOURS = dict.fromkeys((*STRUCTURE, "graphs"), "blue") | {"id": "violet", "group": "violet"}
_COLOURS |= dict.fromkeys(("label", "bound", "labels"), "green") | {"unused": "gray"}
_COLOURS |= {"feature": "orange", "nodes": "orange"}
_MOST_CARDS, _MOST_ALIKE = 8, 3
_CARD_WIDTH, _CELL_LENGTH = 158, 16


@dataclass(frozen=True)
class _Card:
    name: str
    role: str
    choices: Sequence[str]
    cells: Sequence[str] = ()


def show_roles(preview: Preview, assign: Assign, key: str) -> None:
    reading, options = preview.reading, preview.options
    first = [*options.given_roles(), *preview.answers, *preview.label_candidates]
    for kind, table in preview.tables.items():
        choices, roles = _choices(preview.format, kind), dict(reading.tables[kind])
        if preview.question:  # Reading may have stopped before it came to the user's choices.
            given = table.given(options).items()
            roles |= {n: role for n, role in given if role in choices and roles[n] == "unused"}
        cards = [
            _Card(name, roles[name], (*choices, *_bound(kind, cells)), cells)
            for name, cells in table.columns.items()
        ]
        title = "The graphs" if table.name == "The data" else table.name
        _show_cards(title, "columns", cards, first, assign, f"{key}-{kind}")
    apart = {Path(getattr(options, name)).name for name in FILE_OPTIONS}
    files = [_Card(n, role, FILE_ROLES) for n, role in reading.files.items() if n not in apart]
    if len(files) > 1:
        _show_cards("Files", "files", files, first, assign, f"{key}-files")


def _choices(format: str, kind: str) -> Sequence[str]:
    if kind == "nodes":
        return ("node-graph", "node", "feature", "unused")[0 if format == "edges" else 2 :]
    if kind == "edges":
        return ("source", "target", "weight", "unused")[0 if format == "edgelist" else 2 :]
    return _BY_FORMAT.get(format, _OF_GRAPHS) if kind == "graphs" else _OF_GRAPHS


def _bound(kind: str, cells: Sequence[str]) -> list[str]:
    return ["bound"] if kind in ("graphs", "labels") and any(map(is_sign, cells)) else []


def _show_cards(
    title: str, noun: str, cards: list[_Card], first: Sequence[str], assign: Assign, key: str
) -> None:
    """Of many, those that matter most. The others are shown on request."""
    if not cards:
        return
    shown = _foremost(cards, first)
    others = {card.name: card for card in cards if card.name not in shown}
    with st.container(gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(f"**{widgets.escaped(title)}**", width="stretch")
            if others:
                tally = Counter(ROLE_TITLES[card.role] for card in others.values())
                counts = ", ".join(f"{count:,} × {role}" for role, count in tally.most_common())
                shown |= set(
                    st.multiselect(
                        f"Other {noun}",
                        [card.name for card in cards],
                        key=f"{key}-others",
                        placeholder=f"More {noun}: {counts}",
                        label_visibility="collapsed",
                        width=340,
                    )
                )
        with st.container(horizontal=True, gap="xsmall"):
            for card in cards:
                if card.name in shown:
                    _show_card(card, assign, f"{key}-{digest(card.name)}")


def _foremost(cards: list[_Card], first: Sequence[str]) -> set[str]:
    if len(cards) <= _MOST_CARDS:
        return {card.name for card in cards}
    ranks = {name: -at for at, name in enumerate(reversed(first), 1)}
    shown, taken = set(), Counter[str]()
    for card in sorted(cards, key=lambda card: ranks.get(card.name, 0)):
        taken[card.role] += 1
        if taken[card.role] <= (_MOST_CARDS if card.name in ranks else _MOST_ALIKE):
            shown.add(card.name)
    return shown


def _show_card(card: _Card, assign: Assign, key: str) -> None:
    st.session_state[key] = card.role
    with st.container(border=True, width=_CARD_WIDTH, height="stretch", gap="xsmall"):
        st.selectbox(
            f":{_COLOURS[card.role]}[**{widgets.escaped(card.name)}**]",
            list(dict.fromkeys((*card.choices, card.role))),
            format_func=ROLE_TITLES.__getitem__,
            key=key,
            on_change=lambda: assign(card.name, card.role, st.session_state[key]),
        )
        if card.cells:
            st.text("\n".join(map(_shortened, card.cells)))


def _shortened(cell: str) -> str:
    text = "\xa0".join(cell.split()) or "\xa0"
    return text if len(text) <= _CELL_LENGTH else f"{text[: _CELL_LENGTH - 2]}…"
