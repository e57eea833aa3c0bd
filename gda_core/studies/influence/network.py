"""Whole-network influence of an augmenter's graphs, as a job whose result is kept in the store."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gda_core.errors import StoreError
from gda_core.files import atomic, digest, read_arrays, reading, write_arrays
from gda_core.jobs.pool import Job, Pool
from gda_core.methods.graph.base import Augmenter
from gda_core.methods.registry import AUGMENTERS
from gda_core.progress import Progress, silent
from gda_core.runs.prepared import context, one_round, prepare, stored_graphs
from gda_core.runs.result import RunResult
from gda_core.runs.run_files import open_run
from gda_core.runs.store import Store
from gda_core.studies.influence.head import On, evaluated, scores_table
from gda_core.studies.influence.solver import Solution, SolverSettings, network_influence
from gda_core.training.device import computing

REVISION = 1
"""Raise it when the solver's results change, so that stored scores are not reused."""


@dataclass(frozen=True, eq=False)
class GraphScores:
    table: pd.DataFrame
    """`sample`, `label` and `influence`. A mixed graph is listed under its larger class."""
    solution: Solution


@dataclass(frozen=True, eq=False)
class NetworkInfluence:
    """What one round of an augmenter's graphs would do to a run's trained network."""

    run: RunResult
    augmenter: Augmenter
    on: On = "validation"
    solver: SolverSettings = field(default_factory=SolverSettings)

    @property
    def key(self) -> str:
        """The same for all runs of one network, whatever their mixtures."""
        method, network = self.augmenter, replace(self.run.spec, refit=None).id
        made = [method.name, method.revision, method.to_dict()]
        asked = [REVISION, self.on, self.solver.to_dict()]
        return digest("influence", network, self.run.trained.key, made, asked)

    def stored(self, store: Store) -> GraphScores | None:
        """The scores, or None if they have not been computed or their file is damaged."""
        try:
            with reading(self._path(store)):
                found = read_arrays(self._path(store))
                facts = (found[name].item() for name in ("parameters", "steps", "residual"))
                return self._result(found["labels"], Solution(found["scores"], *facts))
        except StoreError:
            return None

    def compute(self, store: Store, progress: Progress = silent) -> GraphScores:
        """The scores, computed in this process if need be. A server calls `submit` instead."""
        if (found := self.stored(store)) is not None:
            return found
        spec, method, members = self.run.spec, self.augmenter, evaluated(self.run, self.on)
        prepared = prepare(stored_graphs(store, spec.data.fingerprint), spec)
        data, on = prepared.training_data, prepared.graphs.take(members)
        with computing(1):
            made = one_round(method, spec, data, progress)
            network = self.run.network(context(spec).device).network
            solution = network_influence(network, data.train, on, made, self.solver, progress)
        arrays = {name: np.asarray(value) for name, value in vars(solution).items()}
        with atomic(self._path(store)) as scratch:
            write_arrays(scratch, arrays | {"labels": made.labels})
        return self._result(made.labels, solution)

    def submit(self, pool: Pool, store: Store) -> Job:
        """The run must be in the store. The job's key is `key`."""
        arguments = {
            "run": self.run.id,
            "augmenter": self.augmenter.name,
            "settings": self.augmenter.to_dict(),
            "on": self.on,
            "solver": self.solver.to_dict(),
        }
        title = f"Influence of {self.augmenter.title}"
        return pool.submit(influence_task, store, arguments, key=self.key, title=title)

    def _result(self, labels: np.ndarray, solution: Solution) -> GraphScores:
        return GraphScores(scores_table(self.run, labels, solution.scores), solution)

    def _path(self, store: Store) -> Path:
        return store.shared_folder(self.key) / "influence.npz"


def influence_task(
    store: Store,
    progress: Progress,
    run: str,
    augmenter: str,
    settings: dict[str, Any],
    on: On,
    solver: dict[str, Any],
) -> None:
    method, solving = AUGMENTERS[augmenter].from_dict(settings), SolverSettings.from_dict(solver)
    NetworkInfluence(open_run(run, store), method, on, solving).compute(store, progress)
