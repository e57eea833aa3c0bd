"""The map as frames of the live view: one state with its readouts, and one for each K."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gda_core.methods.embedding.gmm import GaussianMixtures
from gda_core.plotting.animation import AnimatedFigure, Animation, Frame
from gda_core.plotting.blocks import Text
from gda_core.plotting.description import Figure, Layer, Panel, Points
from gda_core.plotting.palette import LIGHT
from gda_core.runs.derived import with_refit
from gda_core.studies.map.figure import MAX_PANES, Component, Pane, gliding_layers, map_figure
from gda_core.studies.map.readouts import influence_inset, sample_influence
from gda_core.studies.map.scores import score_notes, score_table
from gda_core.studies.map.view import MapView

K_LABEL = "Components K"
EXPORTED_KS, KS_OF_LARGE_DATA = (*range(1, 11), 12, 15, 20), (1, 2, 5, 10)

_LARGE_DATA = 3_000  # Graphs.
_MOVING_COLOURS = ("component", "correctness", "influence")


def can_be_partial(view: MapView) -> bool:
    """Whether the real points keep their colours when the mixture changes."""
    return view.colour not in _MOVING_COLOURS


def partial_figure(pane: Pane, view: MapView) -> Figure:
    """Only what another mixture moves."""
    return Figure("map", pane.run.spec.title, "", [Panel(gliding_layers(pane, view))])


def with_selection(figure: Figure, pane: Pane, selected: Component | None) -> Figure:
    """With a component's samples larger, and coloured by whether they help."""
    if selected is None:
        return figure

    def marked(layer: Layer) -> Layer:
        if not isinstance(layer, Points) or layer.follows is None or layer.scale is not None:
            return layer
        own = np.asarray(layer.follows) == selected.id
        scores = sample_influence(pane.run)[np.asarray(layer.ids) // MAX_PANES - len(pane.graphs)]
        verdicts = np.where(scores > 0, LIGHT.good, LIGHT.bad)
        tints = np.where(own, verdicts, LIGHT.colour(layer.colour)).tolist()
        return replace(layer, tints=tints, size=np.where(own, 1.4, 1) * np.asarray(layer.size))

    first, *others = figure.panels
    return replace(figure, panels=[replace(first, layers=[*map(marked, first.layers)]), *others])


def tunable_figure(panes: Sequence[Pane], view: MapView) -> Figure:
    """The map. If it has one K, its HTML and GIF exports have a frame for each of several."""
    figure, first = map_figure(panes, view), panes[0]
    method = first.run.spec.refit
    if not isinstance(method, GaussianMixtures) or not isinstance(own_k := method.k, int):
        return figure

    def frame(k: int) -> Frame:
        run = first.run if k == own_k else with_refit(first.run, method.updated({"k": k}))
        pane = replace(first, run=run, title=first.title and f"K = {k}")
        notes = [Text(note, "note") for note in score_notes(run, pane.graphs)]
        side = [score_table(run), influence_inset(run), *notes]
        return Frame(map_figure([pane, *panes[1:]], view), seconds=0.8, side=side)

    def animation() -> Animation:
        usual = KS_OF_LARGE_DATA if len(first.graphs) > _LARGE_DATA else EXPORTED_KS
        ks = sorted({*usual, own_k})
        frames, ticks = list(map(frame, ks)), list(map(str, ks))
        return Animation(frames, slider=K_LABEL, ticks=ticks, plays=True, at=ks.index(own_k))

    return AnimatedFigure.of(figure, animation)
