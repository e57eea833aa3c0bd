"""All of a run that new graphs need, with none of its data."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch

from gda_core.data.class_names import class_names
from gda_core.data.recipe import FeatureRecipe
from gda_core.errors import StoreError
from gda_core.methods.base import Embedded, NetworkMethod
from gda_core.methods.embedding.base import DensityMethod
from gda_core.methods.embedding.gmm import GaussianMixtures
from gda_core.models.head import Head
from gda_core.models.network import Architecture, Dimensions
from gda_core.runs.prepared import context, stored_graphs
from gda_core.runs.result import RunResult
from gda_core.runs.store import Store
from gda_core.studies.predict.novelty import Mixtures, Novelty
from gda_core.training.fitted import FittedNetwork

COLUMN_OPTIONS = (
    "smiles_column",
    "graph_column",
    "source_column",
    "target_column",
    "weight_column",
    "negative",
    "cut",
)
"""The reading options that may suit another file too."""


@dataclass(frozen=True, eq=False, repr=False)
class Predictor:
    title: str
    run: str
    """The id of the run that it came from."""
    classes: tuple[str, ...]
    molecules: bool
    """Whether it was trained on molecules."""
    reading: Mapping[str, str]
    """Those of `COLUMN_OPTIONS` that its training file was read with."""
    recipe: FeatureRecipe
    architecture: Architecture
    method: NetworkMethod
    weights: Mapping[str, np.ndarray]
    head: Head
    """The final head, which replaces the one among `weights`."""
    novelty: Novelty
    weighted: bool | None = None
    """Whether its training graphs had edge weights; None if that is not known."""
    cautions: tuple[str, ...] = ()
    """What its validation graphs showed to be wrong with it."""
    source: str = ""
    """The name of its training data, if that is built in."""

    @classmethod
    def of(cls, run: RunResult, store: Store) -> "Predictor":
        weights, spec = run.trained.weights, run.spec
        assert isinstance(spec.method, NetworkMethod)  # Only these leave an encoder.
        return cls(
            spec.title,
            run.id,
            run.classes,
            _has_molecules(run, store),
            {name: value for name, value in spec.data.origin.items() if name in COLUMN_OPTIONS},
            run.recipe,
            spec.architecture,
            spec.method,
            weights,
            run.head,
            _novelty(run),
            _has_weights(run, store),
            run.weaknesses("validation"),
            spec.data.name if run.class_names != run.classes else "",
        )

    def __repr__(self) -> str:
        return f"<Model of run {self.run}: {self.title}>"

    @property
    def class_names(self) -> tuple[str, ...]:
        return class_names(self.classes, {"source": self.source})

    @cached_property
    def network(self) -> FittedNetwork:
        sizes = Dimensions(self.recipe.width, self.recipe.bond_width, len(self.classes))
        with torch.random.fork_rng([]):
            return FittedNetwork.restore(self.method.build(self.architecture, sizes), self.weights)


def _has_molecules(run: RunResult, store: Store) -> bool:
    if run.spec.training.features == "degree":  # The recipe then says nothing of the data.
        return stored_graphs(store, run.spec.data.fingerprint).smiles is not None
    return {"element", "hybridisation", "radicals"} <= run.recipe.node_tags.keys()


def _has_weights(run: RunResult, store: Store) -> bool | None:
    with suppress(StoreError):
        return stored_graphs(store, run.spec.data.fingerprint).topology.weights is not None
    return None


def fits(
    recipe: FeatureRecipe, architecture: Architecture, weights: Mapping[str, np.ndarray]
) -> bool:
    """Whether a file's network is small, or no larger than its weights. Ask before building it."""
    inputs, stored = recipe.width + recipe.bond_width, sum(one.size for one in weights.values())
    return 0 < inputs * architecture.width <= max(stored, 100_000)


def _novelty(run: RunResult) -> Novelty:
    """From the run's own mixtures, or the default ones if it has none."""
    own, data = run.spec.refit, run.embedded_data
    method = own if run.mixtures and isinstance(own, DensityMethod) else GaussianMixtures()

    def fit(train: Embedded) -> Mixtures:
        return method.fit_density(replace(data, train=train), context(run.spec)).mixtures

    return Novelty.calibrated(run.mixtures or fit(data.train), data.train, fit)
