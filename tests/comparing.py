"""Comparisons with made-up scores."""

from gda_core.studies.compare.measurement import Measurement
from gda_core.studies.compare.result import Comparison


def invented(plan, **scores):
    """A comparison of MUTAG-sized folds with these scores, by method."""
    measurements = {
        entry.spec: Measurement(scores[entry.name], 1.0, 0.0, 150, 19, 0.66, 0.66, "CPU")
        for entry in plan.entries
        if entry.name in scores
    }
    return Comparison(plan, measurements)
