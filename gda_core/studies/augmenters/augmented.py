"""One round of an augmenter's graphs, and where a run's trained network puts them."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from gda_core.data.graphs import Graphs
from gda_core.errors import StoreError
from gda_core.files import atomic, digest, read_arrays, reading, write_arrays
from gda_core.jobs.pool import Job, Pool
from gda_core.methods.base import Embedded
from gda_core.methods.graph.base import Augmenter
from gda_core.methods.registry import AUGMENTERS
from gda_core.progress import Progress, silent
from gda_core.runs.prepared import context, one_round, prepare, stored_graphs
from gda_core.runs.result import RunResult
from gda_core.runs.run_files import open_run
from gda_core.runs.store import Store
from gda_core.training.context import TrainingData
from gda_core.training.device import computing


@dataclass(frozen=True, eq=False)
class AugmentedSet:
    """An augmenter's graphs in a run's embedding space. A mixed graph has its larger class."""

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

    def stored(self, store: Store) -> Embedded | None:
        try:
            with reading(self._path(store)):
                return Embedded(**read_arrays(self._path(store)))
        except StoreError:
            return None

    def compute(self, store: Store, progress: Progress = silent) -> Embedded:
        """In this process. A server calls `submit` instead."""
        made, network = (
            self.graphs(store, progress),
            self.run.network(context(self.run.spec).device),
        )
        with computing(1):
            points = network.embed(made).astype(np.float64)
        with atomic(self._path(store)) as scratch:
            write_arrays(scratch, {"points": points, "labels": made.labels})
        return Embedded(points, made.labels)

    def training_data(self, store: Store) -> TrainingData:
        spec = self.run.spec
        return prepare(stored_graphs(store, spec.data.fingerprint), spec).training_data

    def graphs(self, store: Store, progress: Progress = silent) -> Graphs:
        """The graphs themselves. Mixed ones are slow to make, so they are stored."""
        path = self._path(store).with_name("graphs.npz")
        with suppress(StoreError), reading(path):
            return Graphs.from_arrays(read_arrays(path))
        with computing(1):
            made = one_round(self.augmenter, self.run.spec, self.training_data(store), progress)
        if self.augmenter.sources == 2:
            with atomic(path) as scratch:
                write_arrays(scratch, made.to_arrays())
        return made

    def submit(self, pool: Pool, store: Store) -> Job:
        """The run must be in the store. The job's key is `key`."""
        method = self.augmenter
        arguments = {"run": self.run.id, "augmenter": method.name, "settings": method.to_dict()}
        return pool.submit(landing_task, store, arguments, key=self.key, title=method.title)

    def _path(self, store: Store) -> Path:
        return store.shared_folder(self.key) / "landing.npz"


def landing_task(
    store: Store, progress: Progress, run: str, augmenter: str, settings: dict[str, Any]
) -> None:
    AugmentedSet(open_run(run, store), AUGMENTERS[augmenter].from_dict(settings)).compute(
        store, progress
    )
