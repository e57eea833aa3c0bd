"""The frames of the Mixture page: the map, with its controls and its readouts beside it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import streamlit as st

from gda_core.files import digest
from gda_core.methods.embedding.base import DensityMethod
from gda_core.methods.embedding.gmm import GaussianMixtures
from gda_core.plotting.animation import Animation, Frame, LazyFrames
from gda_core.plotting.blocks import Block, Button, Buttons, Card, Slider, Text
from gda_core.plotting.description import Figure, Layer
from gda_core.runs.result import RunResult
from gda_core.studies.map import (
    K_LABEL,
    Component,
    MapView,
    Pane,
    can_be_partial,
    component_facts,
    em_blocks,
    em_class,
    em_progress,
    influence_inset,
    map_figure,
    partial_figure,
    score_notes,
    score_table,
    tear_note,
    with_selection,
)
from gda_ui import navigation, services
from gda_ui.map import canvas, mixture
from gda_ui.map.tuner import LEAVING, REVEALED, Tuner
from gda_ui.scores import WHY_HIDDEN

SAMPLES = (0, 0.5, 1, 1.5, 2, 3, 4, 5, 7.5, 10)
WEIGHTS = [percent / 100 for percent in range(1, 100)]
USUAL_KS, KS_OF_SMALL_DATA = 20, 50
"""So many values of K are fitted before the slider reaches them."""

_SMALL_DATA = 500  # Graphs.
_NEARBY = 2  # Beyond the usual values, so many on either side of the present one.
_HINT = "Drag an ellipse away from its graphs, then play EM. Click a point to see its graph."


@dataclass(frozen=True)
class MixtureScene:
    tuner: Tuner
    figure: Figure
    """The whole map as of the page's last run, with the marks of a chosen graph."""
    view: MapView
    """That of `figure`."""

    def __call__(self, quick: bool) -> Animation:
        stored = self.tuner.stored
        method = mixture.method(stored)
        if st.session_state.pop(LEAVING, False):
            navigation.go("compare", mixture.compare_choices(method))
        if quick and method.slow:  # A worker fits it, and the page shows how far that is.
            st.rerun()
        self.tuner.history.note()
        view, panes = canvas.view(stored), self.tuner.panes()
        selected, figure = self.tuner.selected(panes[0]), self.figure
        partial = quick and view == self.view and self._can_be_partial(view)
        if quick:
            figure = partial_figure(panes[0], view) if partial else map_figure(panes, view)
        frame = Frame(
            with_selection(figure, panes[0], selected),
            side=self._side(panes[0], method, selected, quick),
            selected=selected and selected.id,
            partial=partial,
        )
        if not isinstance(method, GaussianMixtures) or not mixture.has_one_k(method):
            return Animation([frame])
        frames = self._frames_by_k(method, panes[0], view)
        ticks, at = [str(k + 1) for k in range(len(frames))], int(str(method.k)) - 1
        return Animation(frames, slider=K_LABEL, ticks=ticks, at=at, current=frame)

    def _can_be_partial(self, view: MapView) -> bool:
        return can_be_partial(view) and self.tuner.other is None

    def _frames_by_k(self, method: GaussianMixtures, pane: Pane, view: MapView) -> LazyFrames:
        stored, k = self.tuner.stored, int(str(method.k))
        if em_class(pane.run) is not None and view.colour == "component":
            view = view.updated({"colour": "class"})  # As it is after a change of K.

        def frame(at: int) -> Frame:
            other = replace(method, k=at + 1, edits="")
            own = Pane(mixture.refitted(stored, other), pane.graphs, pane.projection)
            side = self._side(own, other, None, quick=True, is_ahead=True)
            return Frame(partial_figure(own, view), side=side, partial=True)

        count = mixture.highest_k(k)
        usual = KS_OF_SMALL_DATA if len(pane.graphs) <= _SMALL_DATA else USUAL_KS
        ahead = [at for at in range(count) if at < usual or abs(at + 1 - k) <= _NEARBY]
        others = replace(method, k=1, edits="").to_dict()
        family = digest(stored.id, stored.trained.key, others, pane.projection.kind, view.to_dict())
        return LazyFrames(count, frame, family, ahead if self._can_be_partial(view) else [])

    def _side(
        self,
        pane: Pane,
        method: DensityMethod,
        selected: Component | None,
        quick: bool,
        is_ahead: bool = False,
    ) -> list[Block]:
        """A frame that is made ahead serves every visitor, so it holds nothing of this one's."""
        run, stored = pane.run, self.tuner.stored
        # Asking again for every new state keeps the test score from steering the next move.
        with_test = not is_ahead and st.session_state.get(REVEALED) == run.id
        blocks = [*_k_controls(run, method), _samples_slider(method)]
        progress = em_progress(stored, method) if isinstance(method, GaussianMixtures) else []
        if isinstance(method, GaussianMixtures):
            can_undo = is_ahead or bool(self.tuner.history.past or method.edits)
            is_running = any(not one.converged for one in progress)
            blocks += _edit_buttons(is_running, can_undo, bool(method.edits))
        blocks += [*_scores(run, with_test), influence_inset(run, selected)]
        if selected is not None:
            blocks.append(_card(pane, selected, quick))
        elif em_class(run) is not None:
            blocks.append(Card(em_blocks(run, progress[0])))
        elif isinstance(method, GaussianMixtures) and not method.edits:
            blocks.append(Text(_HINT, "note"))
        notes = [tear_note(pane), *score_notes(run, pane.graphs, with_test)]
        return [*blocks, *(Text(note, "note") for note in notes if note)]


def with_marks(figure: Figure, marks: Sequence[Sequence[Layer]]) -> Figure:
    """With more layers on each panel."""
    marked = zip(figure.panels, marks, strict=True)
    panels = [replace(panel, layers=[*panel.layers, *own]) for panel, own in marked]
    return replace(figure, panels=panels)


def _k_controls(run: RunResult, method: DensityMethod) -> list[Block]:
    """One K for all classes is the animation's own slider."""
    if not isinstance(method, GaussianMixtures):
        return [Text(f"Density: {method.title}", "heading")]
    if method.k == "auto":
        return [Text("K is chosen automatically; see More.", "note")]
    if mixture.has_one_k(method):
        return []
    ks = mixture.k_of_each_class(run, method)
    values = range(1, mixture.highest_k(max(ks)) + 1)
    return [
        Slider(f"k-{label}", f"K for {name}", values, k)
        for label, (name, k) in enumerate(zip(run.class_names, ks, strict=True))
    ]


def _samples_slider(method: DensityMethod) -> Slider:
    declared = method.declared()["samples"]
    most = services.store().caps.highest(declared)
    values = sorted({*(value for value in SAMPLES if value <= most), method.samples})
    return Slider("samples", declared.label, values, method.samples, help=declared.help)


def _edit_buttons(is_running: bool, can_undo: bool, is_edited: bool) -> list[Block]:
    about = "from where the components stand" if is_running else "from a new first guess"
    em = [
        Button(
            "play",
            "Play EM",
            "play",
            help=f"Run expectation-maximisation {about}",
            look="primary",
            repeats="step" if is_running else "",
        ),
        Button("step", "Step", "step", help=f"One step of EM {about}", key="e"),
    ]
    others = [
        Button(
            "add", "Add", "add", help="Click where the new component goes", key="a", picks="place"
        ),
        Button("undo", "Undo", "undo", key="Control+z", enabled=can_undo),
        Button("reset", "Reset", "reset", help="Drop every edit", enabled=is_edited),
    ]
    return [Buttons(em), Buttons(others)]


def _scores(run: RunResult, with_test: bool) -> list[Block]:
    reveal = f"{'Hide' if with_test else 'Show'} the test score"
    compare = "Compare these settings with their controls over folds, without any edits"
    links = [
        Button("reveal", reveal, help=WHY_HIDDEN, look="quiet"),
        Button("compare", "Is a gain real?", help=compare, look="quiet"),
    ]
    test: list[Block] = [score_table(run, "test"), Text(WHY_HIDDEN, "note")] if with_test else []
    return [score_table(run), *test, Buttons(links)]


def _card(pane: Pane, component: Component, quick: bool) -> Card:
    weights = pane.run.mixtures[component.label].weights
    has_others, weight = len(weights) > 1, float(weights[component.number])
    colour = None if pane.run.task.is_regression else component.label
    merge = "Click the component to merge it with"
    actions = [
        Button("split", "Split", "split", help="In two, along its main axis", key="s"),
        Button("merge", "Merge", "merge", help=merge, key="m", picks="outline", enabled=has_others),
        Button("delete", "Delete", "delete", key="Delete", enabled=has_others),
    ]
    blocks: list[Block] = [Text(component.title(pane.run), "heading", colour)]
    blocks += component_facts(pane, component, quick)
    if has_others:
        blocks.append(Slider("weight", "Weight", WEIGHTS, weight, percent=True))
    return Card([*blocks, Buttons(actions)])
