"""Whole-network influence of an augmenter's graphs, as a job whose result is kept in the store."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from gda_core.files import digest
from gda_core.jobs.study import CachedStudy
from gda_core.methods.graph.base import Augmenter
from gda_core.progress import Progress
from gda_core.runs.prepared import (
    context,
    graphs_of,
    one_round,
    prepared_for,
)
from gda_core.runs.result import RunResult
from gda_core.runs.store import Store
from gda_core.studies.influence.head import On, evaluated, scores_table
from gda_core.studies.influence.solver import Solution, SolverSettings, network_influence

REVISION = 1
"""Raise it when the solver's results change, so that stored scores are not reused."""


@dataclass(frozen=True, eq=False)
class GraphScores:
    table: pd.DataFrame
    """`sample`, `label` and `influence`. A mixed graph is listed under its larger class."""
    solution: Solution


@dataclass(frozen=True, eq=False)
class NetworkInfluence(CachedStudy[GraphScores]):
    """What one round of an augmenter's graphs would do to a run's trained network."""

    file = "influence.npz"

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

    @property
    def title(self) -> str:
        return f"Influence of {self.augmenter.title}"

    def measure(self, store: Store, progress: Progress) -> Mapping[str, Any]:
        spec, members = self.run.spec, evaluated(self.run, self.on)
        prepared = prepared_for(self.run, graphs_of(self.run, store))
        data, on = prepared.training_data, prepared.graphs.take(members)
        made = one_round(self.augmenter, spec, data, progress)
        network = self.run.network(context(spec).device).network
        solution = network_influence(network, data.train, on, made, self.solver, progress)
        labels = made.y[:, 0] if made.task.is_regression else made.labels
        return {"labels": labels} | {n: np.asarray(v) for n, v in vars(solution).items()}

    def result(self, content: Mapping[str, Any]) -> GraphScores:
        facts = (content[name].item() for name in ("parameters", "steps", "residual"))
        table = scores_table(self.run, content["labels"], content["scores"])
        return GraphScores(table, Solution(content["scores"], *facts))
