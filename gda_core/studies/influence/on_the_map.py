"""The samples' density beside their places on a map, so that a brush on one lights the other."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gda_core.plotting.description import Axis, Figure, Key, Layer, Outlines, Panel, Points
from gda_core.plotting.palette import Colour
from gda_core.studies.influence.density import (
    SignedLog,
    density_panel,
    ridge_panel,
)
from gda_core.studies.influence.figures import densities_figure, split_scores
from gda_core.studies.influence.head import HeadInfluence

MOST_GRAPHS = 3_000


class Places(NamedTuple):
    """Where a run lies on a map."""

    graphs: np.ndarray
    samples: np.ndarray
    outlines: Mapping[int, Sequence[np.ndarray]]
    """Each class's ellipses."""
    axis_labels: tuple[str, str]


def samples_figure(scored: HeadInfluence, places: Places, by: str = "none") -> Figure:
    """The points' ids are the samples' numbers."""
    run, scores = scored.run, scored.samples["influence"].to_numpy()
    scale, curves = SignedLog.of(scores), split_scores(scored, by)
    if len(curves) > 1:
        density = ridge_panel(curves, "", scale)
    else:
        density = density_panel([curves[0]._replace(label="")], "", scale)
    rugs = (layer.ids for layer in density.layers if isinstance(layer, Points))
    shown = np.concatenate([np.asarray(ids) for ids in rugs])
    x, y = (Axis(label, "hidden") for label in places.axis_labels)
    layers = [*_background(scored, places), *_samples(scored, places, shown)]
    table = scored.samples.assign(
        component=run.samples.components, x=places.samples[:, 0], y=places.samples[:, 1]
    )
    panels = [replace(density, brush=True), Panel(layers, x=x, y=y)]
    return densities_figure(run.spec.title, [scored], panels, table)


def _background(scored: HeadInfluence, places: Places) -> list[Layer]:
    run, graphs = scored.run, places.graphs[:: -(-len(places.graphs) // MOST_GRAPHS)]
    layers: list[Layer] = [Points(*graphs.T, colour="faint", size=4, opacity=0.6, label="Graphs")]
    for label, outlines in places.outlines.items():
        key = Key(run.class_names[label], label, None, line="solid")
        layers.append(Outlines(outlines, colour=label, width=1, fill_opacity=0.03, keys=[key]))
    return layers


def _samples(scored: HeadInfluence, places: Places, shown: np.ndarray) -> list[Layer]:
    """A marker's area grows with its score, and the largest lie underneath."""
    scores, labels = (
        scored.samples["influence"].to_numpy(),
        scored.run.label_texts(scored.run.samples),
    )
    shown = shown[np.argsort(-np.abs(scores[shown]))]
    smallest, largest = (5, 17) if len(shown) < 300 else (3, 13)
    sizes = np.abs(scores) / (np.abs(scores).max() or 1.0)
    sides: dict[str, tuple[Colour, np.ndarray]] = {
        "Hurts": ("bad", shown[scores[shown] <= 0]),
        "Helps": ("good", shown[scores[shown] > 0]),
    }
    return [
        Points(
            *places.samples[own].T,
            colour=colour,
            label=label,
            size=smallest + (largest - smallest) * np.sqrt(sizes[own]),
            opacity=0.75,
            ids=own,
            hover=[f"Sample {n}, {labels[n]}\nInfluence {scores[n]:+.3g}" for n in own],
        )
        for label, (colour, own) in sides.items()
    ]
