"""A run as a model of one member."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from gda_core.errors import StoreError
from gda_core.methods.base import Embedded
from gda_core.methods.controls.forest import Forest
from gda_core.methods.embedding.base import DensityMethod
from gda_core.methods.embedding.gmm import GaussianMixtures
from gda_core.runs.prepared import context, graphs_of, prepared_for
from gda_core.runs.result import RunResult
from gda_core.runs.store import Store
from gda_core.studies.predict.calibration import Calibration, half_width, least_familiar
from gda_core.studies.predict.describer import Describer
from gda_core.studies.predict.descriptors import QUICK_DESCRIPTORS
from gda_core.studies.predict.members import NetworkMember, Trees
from gda_core.studies.predict.model import COLUMN_OPTIONS, Model, data_facts, label_facts
from gda_core.studies.predict.reference import (
    ClassDensity,
    Mixtures,
    TrainingIndex,
    held_out_densities,
)


def model_of(run: RunResult, store: Store) -> Model:
    """Its probabilities stay raw, and its intervals come from the validation graphs."""
    parts = _of_forest if isinstance(run.spec.method, Forest) else _of_network
    return Model(
        title=run.spec.title,
        run=run.id,
        recipe=run.recipe,
        cautions=run.weaknesses("validation"),
        **label_facts(run.task, run.y[run.split.train]),
        **_data_facts(run, store),
        **parts(run, store),
    )


def _of_network(run: RunResult, store: Store) -> dict[str, Any]:
    """The density is that of the run's own mixtures, or of the default ones if it has none."""
    member, own, data = NetworkMember.of(run), run.spec.refit, run.embedded_data
    method: DensityMethod = GaussianMixtures()
    if run.mixtures and isinstance(own, DensityMethod) and not own.is_plugin:
        method = own
    train = Embedded(data.train.points, data.train.labels)

    def fit(train: Embedded) -> Mixtures:
        return method.fit_density(replace(data, train=train), context(run.spec)).mixtures

    # A number's mixtures were fitted with its target.
    mixtures = run.mixtures if method is own and not run.task.is_regression else fit(train)
    threshold = least_familiar(held_out_densities(train, fit), round_off=1e-3)
    return {
        "members": [(1.0, member)],
        "reference": ClassDensity(mixtures),
        "calibration": Calibration(threshold, half_width=_half_width(run)),
    }


def _of_forest(run: RunResult, store: Store) -> dict[str, Any]:
    """A run keeps no trees, so they are grown again from its seed."""
    graphs, method = graphs_of(run, store), run.spec.method
    assert isinstance(method, Forest)
    data, describer = prepared_for(run, graphs).training_data, Describer(QUICK_DESCRIPTORS)
    fitted = method.fit(run.spec.architecture, data, context(run.spec))
    train, validation = map(describer.describe, (data.train, data.validation))
    similarity = train.nearest(validation, 1)[1][:, 0]
    threshold = least_familiar(similarity, round_off=1e-9)
    return {
        "members": [(1.0, Trees.of(fitted, np.empty(0, np.int64), run.task))],
        "reference": TrainingIndex.of(graphs, run.split.train, describer, train),
        "calibration": Calibration(threshold, half_width=_half_width(run, similarity)),
    }


def _half_width(run: RunResult, similarity: np.ndarray | None = None) -> list[float]:
    if not run.task.is_regression:
        return []
    validation = run.split.validation
    return half_width(run.probabilities[validation, 0], run.y[validation], similarity)


def _data_facts(run: RunResult, store: Store) -> dict[str, Any]:
    """The run's own name and reading count. Where its data is gone, its recipe tells the kind."""
    data = run.spec.data
    facts = {"molecules": {"element", "hybridisation", "radicals"} <= run.recipe.node_tags.keys()}
    with suppress(StoreError):
        facts = data_facts(graphs_of(run, store))
    return facts | {
        "reading": {name: value for name, value in data.origin.items() if name in COLUMN_OPTIONS},
        "source": data.name if run.class_names != run.classes else "",
    }
