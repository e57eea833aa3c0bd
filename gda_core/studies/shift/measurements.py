"""The covariate shift of a split or of an augmenter's graphs, computed once and kept."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from statistics import fmean
from typing import Any

import numpy as np

from gda_core.data.graphs import Graphs
from gda_core.data.graphset import GraphSet
from gda_core.data.motif import is_motif
from gda_core.errors import BadSetting
from gda_core.files import digest
from gda_core.jobs.study import CachedStudy
from gda_core.methods.graph.base import Augmenter
from gda_core.methods.registry import AUGMENTERS
from gda_core.methods.shift.aia import AIA
from gda_core.models.stack import Masking
from gda_core.progress import Progress
from gda_core.runs.prepared import Prepared, context, one_round, prepare, stored_graphs
from gda_core.runs.runner import execute
from gda_core.runs.spec import RunSpec
from gda_core.runs.store import Store
from gda_core.studies.shift.damage import least_damage, masked_damage, tracked_damage
from gda_core.studies.shift.gcs import Shift, ShiftSettings, covariate_shift
from gda_core.studies.shift.masks import masked, masks_of
from gda_core.training.context import TrainingData

REVISION = 1
YIELD_GRAPHS = (*AUGMENTERS, AIA.name)
FOR_AUGMENTERS = ShiftSettings(repeats=3, most_graphs=500)
MOST_JUDGED = 200
"""So many new graphs are searched for their motif."""


@dataclass(frozen=True)
class Measured:
    shift: Shift
    damage: float | None = None
    """For an augmenter on Motif: the mean squared Frobenius change on the true motif."""
    searched: bool = False
    """Whether the new graphs have nodes of their own, so that the damage is the least found."""


@dataclass(frozen=True)
class ShiftStudy(CachedStudy[Measured]):
    """Under `none`, training against test graphs; otherwise against the method's own graphs."""

    file = "shift.json"

    spec: RunSpec
    settings: ShiftSettings = field(default_factory=ShiftSettings)

    def __post_init__(self) -> None:
        method = self.spec.method
        if method.name not in ("none", *YIELD_GRAPHS):
            raise BadSetting(
                f"{method.title} makes no graphs, so it has no shift to measure. "
                f"Choose from: {', '.join(YIELD_GRAPHS)}."
            )
        if isinstance(method, AIA) and not method.adversary:
            raise BadSetting("Without its adversary, AIA makes no graphs. Turn `adversary` on.")

    @property
    def key(self) -> str:
        spec, method = self.spec, self.spec.method
        made = [method.name, method.revision, method.to_dict(), spec.corruption.to_dict()]
        trained = isinstance(method, AIA) and spec.encoder.id
        return digest("shift", REVISION, spec.data_key, made, trained, self.settings.to_dict())

    @property
    def title(self) -> str:
        method = self.spec.method
        return f"Shift of {self.spec.data.name if method.name == 'none' else method.title}"

    def measure(self, store: Store, progress: Progress) -> Mapping[str, Any]:
        graphs = stored_graphs(store, self.spec.data.fingerprint)
        prepared = prepare(graphs, self.spec)
        if self.spec.method.name != "none":
            return asdict(self._of_augmenter(graphs, prepared, store, progress))
        train, test = map(prepared.graphs.take, (prepared.split.train, prepared.split.test))
        return asdict(Measured(self._between(train, test, progress)))

    def result(self, content: Mapping[str, Any]) -> Measured:
        return Measured(Shift(**content["shift"]), content["damage"], content["searched"])

    def _between(self, first: Graphs, second: Graphs, progress: Progress) -> Shift:
        return covariate_shift(first, second, self.settings, context(self.spec, progress))

    def _of_augmenter(
        self, graphs: GraphSet, prepared: Prepared, store: Store, progress: Progress
    ) -> Measured:
        spec, method, members = self.spec, self.spec.method, prepared.split.train
        known = is_motif(graphs) and not prepared.recipe.degrees and not spec.corruption.corrupt
        if known:  # A label that was redrawn names a motif that its graph never had.
            named = np.array(graphs.classes)[graphs.labels] == np.array(graphs.columns["motif"])
            members = members[named[members]]
        rng = context(spec).rng("sources")
        train = prepared.graphs.take(rng.permutation(members)[: self.settings.most_graphs])
        if isinstance(method, Augmenter):
            made = one_round(method, spec, TrainingData(train, train), progress)
        else:
            network = execute(spec.encoder, store, progress).network(context(spec).device).network
            assert isinstance(network, Masking)
            made = masked(train, masks_of(network, train)["combined"])
        found = Measured(self._between(train, made, progress))
        if not known:
            return found
        judged = range(min(len(made), len(train), MOST_JUDGED))
        if not isinstance(method, Augmenter):
            each = [masked_damage(train[g], made[g]) for g in judged]
        elif method.sources == 1:
            examples = ((train[g], method.example(train, g, None, rng)) for g in judged)
            each = [tracked_damage(s, e.graph, np.asarray(e.from_first)) for s, e in examples]
        else:
            chosen = rng.permutation(len(made))[: len(judged)]
            each = [least_damage(made[g], train[0].x[0]) for g in chosen]
            found = replace(found, searched=True)
        return replace(found, damage=fmean(each))
