"""What the gestures on the Mixture page do to the visitor's choices."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import streamlit as st

from gda_core.methods.embedding.edits import Edit, appended, read_edits
from gda_core.methods.embedding.gmm import GaussianMixtures
from gda_core.runs.result import RunResult
from gda_core.studies.map import (
    Component,
    Pane,
    Projection,
    added,
    component_of,
    em_class,
    em_progress,
    merged,
    moved,
    resized,
)
from gda_ui import current, graph_panel, state
from gda_ui.map import canvas, mixture
from gda_ui.map.history import UndoStack, history_of

SELECTED, REVEALED, LEAVING = "map.component", "mixture-revealed", "mixture-leaving"

_MOST_FITTED_AHEAD = 100_000  # Numbers in the embeddings.
_ONE_STEP_BACK = {"slide": "k", "weight": "weight", "play": "em", "step": "em"}
"""Gestures of which Undo takes back a whole series."""


@dataclass(frozen=True)
class Tuner:
    stored: RunResult
    projection: Projection
    other: RunResult | None
    """The run that is shown beside the live one."""
    other_projection: Projection

    @property
    def history(self) -> UndoStack:
        return history_of(self.stored.id)

    def panes(self, run: RunResult | None = None) -> list[Pane]:
        """The live state, and beside it any pinned state or second run."""
        run, other = run or mixture.tuned(self.stored), self.other
        if other is None:
            return [canvas.pane(run, self.projection)]
        # A run that has no mixture of its own follows the live one.
        stage = run.spec.unedited.refit
        if other.refit is None and stage is not None and not stage.slow:
            other = mixture.refitted(other, stage)
        return [
            canvas.pane(run, self.projection, mixture.headline(run)),
            canvas.pane(other, self.other_projection, mixture.headline(other)),
        ]

    def fit_other_covariances(self) -> None:
        """Ahead of the visitor's choice, with their ellipses, on data where that is quick."""
        method = mixture.method(self.stored)
        is_small = self.stored.embeddings.size <= _MOST_FITTED_AHEAD
        if isinstance(method, GaussianMixtures) and not method.slow and is_small:
            for covariance in method.declared()["covariance"].choices:
                other = replace(method, covariance=covariance, edits="")
                _ = canvas.pane(mixture.refitted(self.stored, other), self.projection).ellipses

    def selected(self, pane: Pane) -> Component | None:
        text = state.get(SELECTED)[:9]
        is_editable = isinstance(pane.run.spec.refit, GaussianMixtures)
        return component_of(pane, int(text)) if text.isdecimal() and is_editable else None

    def handle(self, name: str, *values: Any) -> None:
        """Carry out one gesture of the live view."""
        history, panes = self.history, self.panes()
        history.note()
        match name:
            case "click":
                graph_panel.pick(panes, int(values[0]))
                state.update({SELECTED: None})
            case "select":
                self._select(panes, values[0])
            case "samples":
                own = getattr(self.stored.spec.refit, "samples", GaussianMixtures.samples)
                state.update({"samples": None if values[0] == own else values[0]})
            case "reveal":
                is_shown = st.session_state.get(REVEALED) == panes[0].run.id
                st.session_state[REVEALED] = None if is_shown else panes[0].run.id
            case "compare":
                st.session_state[LEAVING] = True
            case "play" | "step":
                self._step_em(panes[0])
            case _:
                if em_class(panes[0].run) is not None and state.get("colour") == "component":
                    state.update({"colour": None})
                self._change(panes, name, values)
        history.note(_ONE_STEP_BACK.get(name, ""))

    def _change(self, panes: list[Pane], name: str, values: tuple[Any, ...]) -> None:
        if name == "slide":
            state.update({"k": values[0] + 1, SELECTED: None})
        elif name.startswith("k-"):
            mixture.set_one_k(self.stored, int(name.removeprefix("k-")), values[0])
            state.update({SELECTED: None})
        elif name == "reset":
            mixture.set_edits(self.stored, [])
            state.update({SELECTED: None})
        elif name == "undo" and self.history.past:
            self.history.undo()
        elif name == "undo":  # The edits came with a link, or with a saved run.
            mixture.set_edits(self.stored, self._edits()[:-1])
            self.history.forget()
        else:
            self._edit(panes, name, values)
        mixture.method(self.stored)  # Drops the edits of another K.

    def _edit(self, panes: list[Pane], name: str, values: tuple[Any, ...]) -> None:
        pane, chosen = panes[0], self.selected(panes[0])
        if name == "add":
            edit = added(pane, np.array(values), chosen and chosen.label)
            self._append(edit)
            self._select(panes, Component(edit.label, len(pane.run.mixtures[edit.label])).id)
            return
        target = component_of(pane, values[0]) if name in ("move", "scale", "merge") else chosen
        if target is None:
            return
        match name:
            case "move":
                self._append(moved(pane, target, np.array(values[1:])))
            case "scale":
                self._append(resized(target, values[1]))
            case "merge" if chosen is not None:
                self._append(merged(chosen, target))
                target = min(chosen, target)
            case "weight" | "split" | "delete":
                self._append(Edit.of((name, *target, *values)))
        self._select(panes, None if name == "delete" else target.id)

    def _step_em(self, pane: Pane) -> None:
        """One step on a class that has not converged. If all have, one starts from a new guess."""
        method, chosen = mixture.method(self.stored), self.selected(pane)
        if not isinstance(method, GaussianMixtures):
            return
        edited = em_progress(self.stored, method)
        if moving := [one.label for one in edited if not one.converged]:
            label = chosen.label if chosen and chosen.label in moving else moving[0]
            self._append(Edit("em", label, (1,)))
        else:
            largest = int(np.bincount(pane.run.labels[pane.run.split.train]).argmax())
            label = chosen.label if chosen else edited[0].label if edited else largest
            self._append(Edit("restart", label, (len(self._edits()),)))
        state.update({SELECTED: None})
        if canvas.view(self.stored).colour == "class":
            state.update({"colour": "component"})

    def _select(self, panes: list[Pane], ellipse_id: int | None) -> None:
        state.update({SELECTED: ellipse_id})
        if ellipse_id is not None:
            graph_panel.pick(panes, None)

    def _edits(self) -> tuple[Edit, ...]:
        return read_edits(getattr(mixture.method(self.stored), "edits", ""))

    def _append(self, edit: Edit) -> None:
        mixture.set_edits(self.stored, appended(self._edits(), edit))


def tuner_for(stored: RunResult) -> Tuner:
    """It may write a line on the page, while UMAP is not ready."""
    view = canvas.view(stored)
    projection, other = canvas.projection(stored, view), current.opened(state.get("beside"))
    if other is None or other.encoder is None or other.spec.data != stored.spec.data:
        return Tuner(stored, projection, None, projection)
    is_same = other.trained.key == stored.trained.key
    return Tuner(
        stored, projection, other, projection if is_same else canvas.projection(other, view)
    )
