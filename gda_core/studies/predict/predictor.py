"""All of a run that new graphs need, with none of its data."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch

from gda_core.data.graphs import Graphs
from gda_core.data.recipe import FeatureRecipe
from gda_core.errors import StoreError
from gda_core.methods.base import Embedded, NetworkMethod
from gda_core.methods.embedding.base import DensityMethod
from gda_core.methods.embedding.gmm import GaussianMixtures
from gda_core.models.backbones import BACKBONES
from gda_core.models.head import Head
from gda_core.models.network import Architecture, Dimensions
from gda_core.progress import Progress
from gda_core.runs.prepared import context, stored_graphs
from gda_core.runs.result import RunResult
from gda_core.runs.store import Store
from gda_core.studies.predict.model import COLUMN_OPTIONS, Answers, Model, conformal
from gda_core.studies.predict.novelty import Mixtures, Novelty
from gda_core.training.fitted import FittedNetwork


@dataclass(frozen=True, eq=False, repr=False)
class Predictor(Model):
    architecture: Architecture
    method: NetworkMethod
    weights: Mapping[str, np.ndarray]
    head: Head
    """The final head, which replaces the one among `weights`."""
    novelty: Novelty
    reach: float = 0.0
    """For a number: half the width of its intervals, from the validation graphs."""

    @classmethod
    def of(cls, run: RunResult, store: Store) -> "Predictor":
        weights, spec = run.trained.weights, run.spec
        assert isinstance(spec.method, NetworkMethod)  # Only these leave an encoder.
        counts = np.bincount(run.labels[run.split.train], minlength=len(run.classes))
        return cls(
            spec.title,
            run.id,
            run.task,
            _has_molecules(run, store),
            {name: value for name, value in spec.data.origin.items() if name in COLUMN_OPTIONS},
            run.recipe,
            spec.architecture,
            spec.method,
            weights,
            run.head,
            _novelty(run),
            _reach(run),
            weighted=_has_weights(run, store),
            cautions=run.weaknesses("validation"),
            source=spec.data.name if run.class_names != run.classes else "",
            shares=tuple((counts / counts.sum()).tolist()),
        )

    def answer(self, graphs: Graphs, progress: Progress) -> Answers:
        embeddings = self.network.embed(graphs).astype(np.float64)
        finite, reach = (
            np.nan_to_num(embeddings, posinf=0, neginf=0),
            np.full(len(graphs), self.reach),
        )
        return Answers(
            self.head.probabilities(finite), embeddings, self.novelty.unusual(finite), reach
        )

    @cached_property
    def network(self) -> FittedNetwork:
        sizes = Dimensions(self.recipe.width, self.recipe.bond_width, self.task)
        with torch.random.fork_rng([]):
            return FittedNetwork.restore(self.method.build(self.architecture, sizes), self.weights)


def _reach(run: RunResult) -> float:
    if run.targets is None:
        return 0.0
    return conformal(np.abs(run.probabilities[:, 0] - run.targets)[run.split.validation])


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
    width = architecture.width if architecture.backbone in BACKBONES else 1
    return 0 < inputs * width <= max(stored, 100_000)


def _novelty(run: RunResult) -> Novelty:
    """From the run's own mixtures, or the default ones if it has none."""
    own, data = run.spec.refit, run.embedded_data
    method: DensityMethod = GaussianMixtures()
    if run.mixtures and isinstance(own, DensityMethod) and not own.is_plugin:
        method = own
    data = replace(data, train=replace(data.train, targets=None, bounds=None))

    def fit(train: Embedded) -> Mixtures:
        return method.fit_density(replace(data, train=train), context(run.spec)).mixtures

    # A number's mixtures were fitted with its target.
    kept = run.mixtures if method is own and run.targets is None else {}
    return Novelty.calibrated(kept or fit(data.train), data.train, fit)
