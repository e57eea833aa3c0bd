"""How far one method's outputs lie from a run's training graphs, by each measure that applies."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from gda_core.data.graphs import Graphs
from gda_core.jobs.study import CachedStudy
from gda_core.methods.graph.base import Augmenter, EveryEpoch, KeepsSomeNodes
from gda_core.progress import Progress, Step
from gda_core.runs.prepared import context
from gda_core.runs.result import RunResult
from gda_core.runs.store import Store
from gda_core.studies.augmenters.augmented import AugmentedSet
from gda_core.studies.bound.curves import Augmentation, augmented, key_of
from gda_core.studies.bound.distances import GraphMetric, Matching, match
from gda_core.studies.bound.terms import lipschitz
from gda_core.studies.compare.findings import Estimate, standard_error

PAIRS = 48
MAX_NODES = 300
"""Graph distances are means over `PAIRS` random pairs, of graphs up to this size."""


@dataclass(frozen=True)
class Mean:
    value: float
    margin: float | None
    """Half the width of the 95% interval over graphs; None under three of them."""
    count: int

    @classmethod
    def of(cls, values: np.ndarray | list[float]) -> "Mean":
        mean, error = float(np.mean(values)), standard_error(list(values), 0.0, 0.0)
        return cls(mean, Estimate(mean, error, len(values) - 1).half_width, len(values))


@dataclass(frozen=True, eq=False)
class MeasuredDistances:
    method: Augmentation
    outputs: int
    term: float
    """2·L·E‖G′ − G‖ on the matched embeddings, with the L of the run's own head."""
    means: dict[str, Mean]
    """`matched`; with a source, `source` and `known`; for graphs, `aligned`."""


@dataclass(frozen=True, eq=False)
class Distances(CachedStudy[MeasuredDistances]):
    file = "bound.json"

    run: RunResult
    method: Augmentation
    metric: GraphMetric = field(default_factory=GraphMetric)

    @property
    def key(self) -> str:
        metric = self.metric.to_dict() if isinstance(self.method, Augmenter) else None
        return key_of("distances", self.run, self.method, metric)

    @property
    def title(self) -> str:
        return f"Distances of {self.method.title}"

    def measure(self, store: Store, progress: Progress) -> Mapping[str, Any]:
        real = self.run.embedded("train")
        _, made = augmented(self.run, self.method, store, progress)
        matching = match(real, made)
        means = {"matched": Mean.of(matching.distances)}
        if isinstance(method := self.method, Augmenter):
            # Such a method's graph i is a copy of graph i, though another may be mixed into it.
            copies = isinstance(method, EveryEpoch) or method.sources == 1
            if sourced := copies and len(made) == len(real):
                means["source"] = Mean.of(np.linalg.norm(made.points - real.points, axis=1))
            added = AugmentedSet(self.run, method)
            graphs = added.training_data(store).train, added.graphs(store, progress)
            means |= self._between_graphs(*graphs, None if sourced else matching, progress)
        return {"outputs": len(made), "means": {n: asdict(mean) for n, mean in means.items()}}

    def result(self, content: Mapping[str, Any]) -> MeasuredDistances:
        means = {name: Mean(**mean) for name, mean in content["means"].items()}
        term = 2 * float(lipschitz(self.run.head.weight)) * means["matched"].value
        return MeasuredDistances(self.method, content["outputs"], term, means)

    def _between_graphs(
        self, train: Graphs, made: Graphs, matching: Matching | None, progress: Progress
    ) -> dict[str, Mean]:
        """From each output to its source, or else to the graph that `matching` gives it."""
        kept = np.ones(train.topology.n_nodes, dtype=bool)
        if isinstance(self.method, KeepsSomeNodes):
            kept = self.method.kept(train, context(self.run.spec).rng("augment"))
        pairs, found = _pairs(train, made, matching), dict[str, list[float]]()
        for done, (source, output) in enumerate(pairs):
            progress(Step("Aligning graphs", done, len(pairs)))
            first, second = train[source], made[output]
            places = np.flatnonzero(kept[train.topology.node_slice(source)])
            if known := matching is None and len(places) == len(second.x):
                found.setdefault("known", []).append(self.metric.between(first, second, places))
            least = self.metric.aligned(first, second, places if known else None)
            found.setdefault("aligned", []).append(least)
        return {name: Mean.of(values) for name, values in found.items()}


def _pairs(train: Graphs, made: Graphs, matching: Matching | None) -> list[tuple[int, int]]:
    """Random training graphs, the same for every method, each with one of its outputs."""
    random, pairs = np.random.default_rng(0), []
    for source in random.permutation(len(train)).tolist():
        output = source
        if matching is not None:
            own = matching.shares[[source]]
            output = int(random.choice(own.indices, p=own.data))
        if output < len(made):  # A class with no output has no pair.
            sizes = train.topology.node_counts[source], made.topology.node_counts[output]
            pairs += [(source, output)] if max(sizes) <= MAX_NODES else []
        if len(pairs) == PAIRS:
            break
    return pairs
