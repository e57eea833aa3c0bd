"""Undo on the Mixture page."""

from dataclasses import dataclass, field

import streamlit as st

from gda_ui import state

UNDONE = ("density", "k", "k_mode", "covariance", "regularisation", "edits", "edited")
"""The choices that decide the mixtures."""
MOST_STEPS = 200

Choices = dict[str, str | None]


@dataclass
class UndoStack:
    run: str
    present: Choices
    past: list[Choices] = field(default_factory=list)
    gesture: str = ""
    """The one that led to the present, if more of it belong to the same step."""

    def note(self, gesture: str = "") -> None:
        """Take note of the visitor's choices, however they were changed."""
        if (choices := _choices()) == self.present:
            return
        if not gesture or gesture != self.gesture:
            self.past = [*self.past[1 - MOST_STEPS :], self.present]
        self.present, self.gesture = choices, gesture

    def undo(self) -> None:
        self.present, self.gesture = self.past.pop(), ""
        state.update(self.present)

    def forget(self) -> None:
        """Take the visitor's choices as the start."""
        self.present, self.past, self.gesture = _choices(), [], ""


def history_of(run: str) -> UndoStack:
    history: UndoStack | None = st.session_state.get("mixture-history")
    if history is None or history.run != run:
        history = st.session_state["mixture-history"] = UndoStack(run, _choices())
    return history


def _choices() -> Choices:
    return {name: state.get(name) or None for name in UNDONE}
