"""What stands beside the map: the samples' influence, the climb of EM, and a chosen component."""

from dataclasses import replace
from functools import lru_cache
from weakref import WeakKeyDictionary

import numpy as np

from gda_core.methods.controls.head_refit import RefitsHead
from gda_core.plotting.blocks import Block, Inset, Text
from gda_core.plotting.description import Axis, Figure, Layer, Line, Note, Panel, Points, Rule
from gda_core.plotting.drawing import gallery
from gda_core.plotting.palette import Colour
from gda_core.runs.derived import with_refit
from gda_core.runs.result import Encoder, RunResult
from gda_core.studies.influence.density import SignedLog, density
from gda_core.studies.influence.head import HeadInfluence, share_helping
from gda_core.studies.map.em_state import EmProgress
from gda_core.studies.map.figure import Component, Pane
from gda_core.studies.map.scores import loss
from gda_core.text import plural, value_text

TYPICAL_GRAPHS = 3

_SPARE_DECADES = 0.6  # Beyond the training graphs' influence, for samples that were moved.
_scales = WeakKeyDictionary[Encoder, SignedLog]()


@lru_cache(maxsize=8)
def sample_influence(run: RunResult) -> np.ndarray:
    """Each sample's influence on the validation loss, as the Influence page scores it."""
    return HeadInfluence(run).scores(run.samples)


def drawn_by(run: RunResult, component: Component) -> np.ndarray:
    """A mask over the samples."""
    samples = run.samples
    return np.asarray(
        (samples.labels == component.label) & (samples.components == component.number)
    )


def influence_inset(run: RunResult, selected: Component | None = None) -> Block:
    """The density of the samples' influence, with that of a selected component's over it."""
    if not len(run.samples):
        return Text("No samples are drawn, so only the head is refitted.", "note")
    scores, scale = sample_influence(run), _scale(run)
    x, y = density(scores, scale)
    middle = len(x) // 2
    sides: dict[Colour, slice] = {"bad": slice(middle + 1), "good": slice(middle, None)}
    layers: list[Layer] = [
        Line(x[side], y[side] / y.max(), colour=colour, width=1.6, fill=True, glides=True)
        for colour, side in sides.items()
    ]
    if selected is not None and len(own := scores[drawn_by(run, selected)]):
        y = density(own, scale)[1]
        layers.append(Line(x, y / y.max(), colour="ink", width=1.3, dashed=True, glides=True))
    layers += [Rule("x", x[middle]), Note("hurts", colour="bad")]
    layers.append(Note("helps", "top right", colour="good"))
    across, up = Axis(ticks="hidden", range=(x[0], x[-1])), Axis(ticks="hidden", range=(-0.02, 1.1))
    figure = Figure("", "", "", [Panel(layers, x=across, y=up)])
    return Inset(figure, "Influence of the samples", f"{share_helping(scores):.0%} help", 66)


def em_blocks(run: RunResult, progress: EmProgress) -> list[Block]:
    """The log-likelihood, step by step. The dashed line is that of the mixture before any edit."""
    values, steps = np.array(progress.likelihoods), np.arange(progress.steps + 1)
    # A component that was moved away can start thousands lower, and would flatten the climb.
    top, rest = max(values.max(), progress.fitted), np.r_[values[1:], progress.fitted]
    low = max(min(values.min(), progress.fitted), top - 3 * np.ptp(rest) - 1)
    low = low if progress.steps else min(values[0], progress.fitted)
    room = 0.1 * (top - low) or 1.0
    layers: list[Layer] = [
        Rule("y", progress.fitted),
        Line(steps, values),
        Points(steps, values, size=np.r_[np.full(progress.steps, 4), 9]),
    ]
    across = Axis(ticks="integer", range=(-0.3, max(progress.steps, 6) + 0.4))
    panel = Panel(layers, x=across, y=Axis(range=(low - room, top + room)))
    whose = "" if run.task.is_regression else f" on {run.class_names[progress.label]}"
    stage = f"step {progress.steps}" if progress.steps else "a new first guess"
    if progress.converged:
        stage = f"converged after {plural(progress.steps, 'step')}"
    figure, reached = Figure("", "", "", [panel]), f"{values[-1]:.2f}".replace("-", "−")
    return [
        Text(f"EM{whose}: {stage}", "heading"),
        Inset(figure, "Mean log-likelihood", reached, 110),
        Text("Dashed: the fit before any edit. Points mix their components' colours.", "note"),
    ]


def component_facts(pane: Pane, component: Component, quick: bool) -> list[Block]:
    """Its graphs, and what its samples do. A `quick` one leaves out the drawings and the refit."""
    run, mixture = pane.run, pane.run.mixtures[component.label]
    train = run.split.train[run.labels[run.split.train] == component.label]
    joint = mixture.log_joint(run.embeddings[train].astype(np.float64))
    own = np.flatnonzero(joint.argmax(axis=1) == component.number)
    typical = train[own[np.argsort(-joint[own, component.number], kind="stable")]]
    drawn = drawn_by(run, component)
    counts = f"{plural(len(own), 'training graph')}, {plural(int(drawn.sum()), 'sample')}"
    blocks: list[Block] = [Text(counts)]
    if len(own) and not pane.graphs.is_vectors:
        figure = None if quick else _typical_graphs(pane, typical)
        blocks.append(Inset(figure, height=62))
    if drawn.any():
        blocks.append(_effect(run, drawn, quick))
    return blocks


def _scale(run: RunResult) -> SignedLog:
    """It depends on the real graphs alone, so the axis stands still while the mixture changes."""
    if run.trained not in _scales:
        real = HeadInfluence(with_refit(run, None)).scores(run.embedded("train"))
        scale = SignedLog.of(real)
        _scales[run.trained] = replace(scale, reach=scale.reach + _SPARE_DECADES)
    return _scales[run.trained]


def _typical_graphs(pane: Pane, ranked: np.ndarray) -> Figure:
    """The first few, without copies of one embedding."""
    firsts = np.sort(np.unique(pane.projection.originals[ranked], return_index=True)[1])
    shown = ranked[firsts[:TYPICAL_GRAPHS]]
    figure = gallery(pane.graphs, shown, [""] * len(shown), TYPICAL_GRAPHS)

    def small(layer: Layer) -> Layer:
        if isinstance(layer, Points):
            return replace(layer, size=np.minimum(layer.size, 8 if layer.text else 4.5))
        return layer

    panels = [replace(panel, layers=[*map(small, panel.layers)]) for panel in figure.panels]
    return replace(figure, panels=panels)


def _effect(run: RunResult, drawn: np.ndarray, quick: bool) -> Text:
    """Measured by a refit of the head without these samples."""
    name = "RMSE" if run.task.is_regression else "loss"
    stage = run.spec.refit
    if quick or not isinstance(stage, RefitsHead):
        return Text(f"Its samples change the validation {name} by …", "note")
    data = run.embedded_data
    others = stage.fit_head(run.trained.head, data.train.joined(run.samples.take(~drawn)), data)
    change = loss(run, run.head) - loss(run, others)
    verb = "raise" if change > 0 else "lower"
    words = f"Its samples {verb} the validation {name} by {value_text(abs(change), 2)}."
    return Text(words, "note", "bad" if change > 0 else "good")
