"""The head's decision regions on a PCA map, with the samples and without them."""

from gda_core.methods.controls.head_refit import RefitsHead
from gda_core.plotting.description import Key, Layer, Outlines, Segments
from gda_core.runs.result import RunResult
from gda_core.studies.map.plane import Plane
from gda_core.studies.map.scores import control_head

_AFTER = Key("Boundary with samples", "ink", None, line="solid")
_BEFORE = Key("Without samples", "ink", None, line="dashed")
_ONLY = Key("Boundary", "ink", None, line="solid")


def decision_layers(run: RunResult, plane: Plane) -> list[Layer]:
    """The regions of the run's head. The dashed boundary is the head refit's, which differs from
    it by the samples alone."""
    key = _AFTER if len(run.samples) else _ONLY
    layers: list[Layer] = [
        Outlines([corners], colour=label, width=0, fill_opacity=0.1, keys=[key], glides=True)
        for label, corners in enumerate(plane.regions(run.head))
        if len(corners)
    ]
    layers.append(
        Segments(plane.boundary(run.head), colour="ink", width=2, keys=[key], glides=True)
    )
    if len(run.samples) and isinstance(stage := run.spec.refit, RefitsHead):
        before = plane.boundary(control_head(run, stage.as_control()))
        layers.append(
            Segments(before, colour="ink", width=1.4, dashed=True, keys=[_BEFORE], glides=True)
        )
    return layers


def decision_note(run: RunResult, plane: Plane) -> str:
    share = plane.faithful(run.head).mean()
    return f"The regions are a slice of the embedding space, and match {share:.0%} of predictions."
