"""The edit that a gesture on the map stands for."""

import math

import numpy as np

from gda_core.errors import BadSetting
from gda_core.methods.embedding.edits import SCALES, Edit
from gda_core.methods.embedding.mixture import common_scale
from gda_core.studies.map.ellipses import mean_at
from gda_core.studies.map.figure import Component, Pane
from gda_core.studies.map.projection import nearest

_DIGITS = 3  # Of a mean, below the embeddings' spread. More would only lengthen a link.


def component_of(pane: Pane, ellipse_id: int | None) -> Component | None:
    """The component with this id, if the pane has it."""
    if ellipse_id is None:
        return None
    label, number = component = Component.of(ellipse_id)
    return component if number < len(pane.run.mixtures.get(label, ())) else None


def moved(pane: Pane, component: Component, place: np.ndarray) -> Edit:
    mixture = pane.run.mixtures[component.label]
    mean = mean_at(pane.projection, mixture, component.number, place)
    return Edit.of(("move", *component, _rounded(pane, mean)))


def resized(component: Component, factor: float) -> Edit:
    return Edit.of(("scale", *component, round(float(np.clip(factor, *SCALES)), 2)))


def added(pane: Pane, place: np.ndarray, label: int | None) -> Edit:
    """Without a class, the new component joins that of the nearest training graph."""
    train = pane.run.split.train
    if label is None:
        label = pane.run.labels[train[nearest(pane.projection.coordinates[train], place, 1)[0][0]]]
    return Edit.of(("add", label, _rounded(pane, pane.projection.lift(place)[0])))


def merged(component: Component, other: Component) -> Edit:
    if other.label != component.label:
        raise BadSetting("Only two components of the same class can be merged.")
    return Edit.of(("merge", *component, other.number))


def _rounded(pane: Pane, mean: np.ndarray) -> np.ndarray:
    spread = common_scale(pane.projection.embeddings)
    return np.round(mean, _DIGITS - math.floor(math.log10(spread)) - 1) + 0.0
