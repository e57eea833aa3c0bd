"""One round of an augmenter's graphs, and where a run's trained network puts them."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from gda_core.data.graphs import Graphs
from gda_core.errors import StoreError
from gda_core.files import atomic, digest, read_arrays, reading, write_arrays
from gda_core.jobs.study import CachedStudy
from gda_core.methods.base import Embedded
from gda_core.methods.graph.base import Augmenter
from gda_core.progress import Progress, silent
from gda_core.runs.prepared import (
    graphs_of,
    one_round,
    prepared_for,
)
from gda_core.runs.result import RunResult
from gda_core.runs.store import Store
from gda_core.training.context import TrainingData
from gda_core.training.device import computing


@dataclass(frozen=True, eq=False)
class AugmentedSet(CachedStudy[Embedded]):
    """An augmenter's graphs in a run's embedding space. A mixed graph has its larger class."""

    file = "landing.npz"

    run: RunResult
    augmenter: Augmenter

    @cached_property
    def key(self) -> str:
        """The same for all runs of one network, whatever their mixtures."""
        method = self.augmenter
        made = [method.name, method.revision, method.to_dict()]
        encoder = self.run.trained
        weights = (encoder.weights[name] for name in sorted(encoder.weights))
        return digest("landing", self.run.spec.encoder.id, encoder.key, made, *weights)

    @property
    def title(self) -> str:
        return self.augmenter.title

    def measure(self, store: Store, progress: Progress) -> Mapping[str, Any]:
        made = self.graphs(store, progress)
        points = self.run.network().embed(made)
        return {name: a for name, a in vars(Embedded.of(points, made)).items() if a is not None}

    def result(self, content: Mapping[str, Any]) -> Embedded:
        return Embedded(**content)

    def training_data(self, store: Store) -> TrainingData:
        return prepared_for(self.run, graphs_of(self.run, store)).training_data

    def graphs(self, store: Store, progress: Progress = silent) -> Graphs:
        """The graphs themselves. Mixed ones are slow to make, so they are stored."""
        path = self.path(store).with_name("graphs.npz")
        with suppress(StoreError), reading(path):
            return Graphs.from_arrays(read_arrays(path), self.run.task)
        with computing(1):
            made = one_round(self.augmenter, self.run.spec, self.training_data(store), progress)
        if self.augmenter.sources == 2:
            with atomic(path) as scratch:
                write_arrays(scratch, made.to_arrays())
        return made
