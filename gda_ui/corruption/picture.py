"""The live view of a corruption, whose rate, repair and chosen graph stand in the address."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import streamlit as st

from gda_core.data.corruption import Corruption
from gda_core.plotting.animation import Animation
from gda_core.studies.corruption import FIRST_RATE, CorruptionView, Results, Trial
from gda_ui import state
from gda_ui.live import Selection, live

REPAIR, GRAPH = "corruption.repair", "corruption.graph"
BEFORE_SECONDS, AFTER_SECONDS = 0.1, 1.0
"""How long the curves are worked on before the picture is sent, and then before each update."""


class _Rate(Corruption):
    cosmetic = True


@dataclass(frozen=True)
class Picture:
    trials: Sequence[Trial]
    rates: Sequence[float]
    """Those of the slider."""

    @property
    def rate(self) -> float:
        asked = state.value(_Rate(FIRST_RATE), "corrupt")
        return min(self.rates, key=lambda rate: abs(rate - asked))

    @property
    def results(self) -> Results:
        return Results(self.trials, self.rates, repaired=state.get(REPAIR) == "1")

    def view(self, seconds: float = 0.0) -> CorruptionView:
        """With the curves as far as they get in that time."""
        text, trial = state.get(GRAPH)[:9], self.trials[0]
        part = trial.run.split.parts[trial.settings.target]
        graph = int(text) if text.isdecimal() and int(text) in part else None
        return CorruptionView(self.results.computed(seconds), self.rates, graph)

    def show(self) -> tuple[CorruptionView, Selection]:
        views = []

        def scene(quick: bool) -> Animation:
            views.append(self.view(BEFORE_SECONDS))
            return views[-1].animation(self.rate)

        about = [(trial.run.id, trial.settings.title) for trial in self.trials]
        options: dict[str, Any] = {"view": str(about), "selectable": True, "clicking": True}
        _, selection = live(scene, key="corruption", on_gesture=self._handle, **options)
        if len(self.trials) == 1:  # An export has that map twice.
            second = {(1, axis): ends for (_, axis), ends in selection.zoom.items()}
            selection = replace(selection, zoom=selection.zoom | second)
        return views[-1], selection

    def fill_in(self, shown: CorruptionView) -> None:
        """Work on the curves, and run the page again, until they cover all rates."""
        if len(shown.results.rates) < len(self.rates):
            self.view(AFTER_SECONDS)
            st.rerun()

    def _handle(self, name: str, *values: Any) -> None:
        match name, values:
            case "slide", [int(at)] if at < len(self.rates):
                state.update({"corrupt": self.rates[at]})
            case "click", [int(graph)]:
                state.update({GRAPH: graph})
            case "close", _:
                state.update({GRAPH: None})
            case "repair", _:
                state.update({REPAIR: None if self.results.repaired else 1})
