"""Comparisons with made-up scores."""

from dataclasses import replace

import numpy as np

from gda_core.runs.api import draft
from gda_core.runs.spec import DataRef
from gda_core.studies.compare.measurement import Measurement
from gda_core.studies.compare.plan import Plan
from gda_core.studies.compare.planning import plan_comparison
from gda_core.studies.compare.result import Comparison
from gda_core.studies.compare.rows import Metric

FOLDS, GRAPHS = 10, 200
OVERLAP = 1 / 8


def planned(methods, sets=("MUTAG",), **settings):
    base = draft("none", {}, "cpu")
    bases = [replace(base, data=DataRef(name, name, {"source": name})) for name in sets]
    return Plan.joined([plan_comparison(one, methods, settings) for one in bases])


def invented(plan, **scores):
    """MUTAG-sized folds with these scores: by method or title, and perhaps by data set."""
    measurements = {}
    for entry in plan.entries:
        own = scores.get(entry.title, scores.get(entry.name.replace("-", "_")))
        own = own.get(entry.spec.data.name) if isinstance(own, dict) else own
        if own is not None:
            measurements[entry.spec] = Measurement(list(own), 1.0, 0.0, 150, 19, 0.66, 0.66, "CPU")
    return Comparison(plan, measurements, {e.spec: Metric("accuracy") for e in plan.entries})


def cross_validated(rng, *advantages):
    """The accuracies of 5-nearest-neighbour classifiers, each on its own features, by 8/1/1 fold.

    With equal advantages they are equally good. The folds share training points, so their
    differences are correlated as real ones are.
    """
    labels, folds = np.arange(GRAPHS) // FOLDS % 2, np.arange(GRAPHS) % FOLDS
    held_out = (folds[None] - folds[:, None]) % FOLDS <= 1
    accuracies = []
    for advantage in advantages:
        x = rng.normal(size=GRAPHS) + (0.8 + advantage) * labels
        distances = np.where(held_out, np.inf, np.abs(x[:, None] - x))
        votes = labels[np.argpartition(distances, 5, axis=1)[:, :5]].mean(axis=1)
        accuracies.append(np.bincount(folds, (votes > 0.5) == labels) * FOLDS / GRAPHS)
    return np.array(accuracies)
