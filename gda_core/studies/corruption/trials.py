"""One network under rising corruption: of its test graphs, or of what it is trained on."""

from abc import ABC, abstractmethod
from dataclasses import replace
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
from scipy.linalg import orthogonal_procrustes

from gda_core.data.corruption import NestedCorruption
from gda_core.data.graphs import Graphs
from gda_core.data.graphset import GraphSet
from gda_core.methods.base import Embedded, EmbeddedData, Refit
from gda_core.methods.controls.head_refit import unless_wrecked
from gda_core.methods.embedding.gmm import GaussianMixtures
from gda_core.progress import Progress, silent
from gda_core.runs.derived import kept_density
from gda_core.runs.prepared import context, graphs_of, prepared_for
from gda_core.runs.result import RunResult
from gda_core.runs.runner import execute
from gda_core.runs.spec import RunSpec
from gda_core.runs.store import Store
from gda_core.studies.corruption.outcome import Corrupted, Support
from gda_core.studies.corruption.settings import RATES, CorruptionSettings
from gda_core.studies.map.figure import even_subset
from gda_core.studies.map.projection import Projection, fit_pca
from gda_core.training.fitted import FittedNetwork

MOST_SHOWN = 300
"""Test graphs on the map. The scores count all of them."""
MOST_COPIED = 4_000
"""Training graphs that a repair is fitted to, each with its copy."""


class Repair(NamedTuple):
    repaired: Corrupted
    """Mixtures fitted to the corrupted training graphs, and a head refitted with their samples."""
    control: Corrupted
    """The same refit without the samples."""
    clean: Corrupted
    """The repaired model on clean test graphs."""
    clean_control: Corrupted
    train: Embedded
    """What the mixtures were fitted to."""
    notices: tuple[str, ...]


class Trial(ABC):
    """Each rate's results are computed when they are first asked for, and then kept."""

    def __init__(
        self,
        run: RunResult,
        settings: CorruptionSettings,
        mixture: GaussianMixtures,
        store: Store,
        progress: Progress = silent,
    ) -> None:
        self.run, self.settings = run, settings
        self.mixture = replace(mixture, edits="")  # They name the components of one fit only.
        self.store, self.progress = store, progress
        self.graphs: GraphSet = graphs_of(run, store)
        if settings.kind != "labels":
            self.graphs.need_graphs(f"Corrupting {settings.kind}")
        self.projection = cache(self._projection)
        self._outcomes: dict[float, Corrupted] = {}
        self._repairs: dict[float, Repair] = {}

    @staticmethod
    def of(
        run: RunResult,
        settings: CorruptionSettings,
        mixture: GaussianMixtures,
        store: Store,
        progress: Progress = silent,
    ) -> "Trial":
        kind = CorruptedTraining if settings.trains else CorruptedTest
        return kind(run, settings, mixture, store, progress)

    def outcome(self, rate: float) -> Corrupted:
        if rate not in self._outcomes:
            self._outcomes[rate] = self._outcome(rate)
        return self._outcomes[rate]

    def repair(self, rate: float) -> Repair:
        if rate not in self._repairs:
            self._repairs[rate] = self._repair(rate)
        return self._repairs[rate]

    def is_computed(self, rate: float, repaired: bool) -> bool:
        return rate in (self._repairs if repaired else self._outcomes)

    def untrained(self, rate: float) -> list[RunSpec]:
        """The runs that this rate needs, and that are not in the store."""
        return []

    @cached_property
    def shown(self) -> np.ndarray:
        """The positions in the test part of the graphs that the map shows."""
        return np.flatnonzero(even_subset(self.run.labels[self.run.split.test], MOST_SHOWN))

    @abstractmethod
    def before_and_after(self, graph: int, rate: float) -> tuple[Graphs, Graphs]:
        """One graph by its number in the data set, clean and as this rate corrupts it."""

    @abstractmethod
    def _outcome(self, rate: float) -> Corrupted: ...

    @abstractmethod
    def _projection(self, rate: float) -> Projection: ...

    @abstractmethod
    def _repair_data(self, rate: float) -> tuple[EmbeddedData, Corrupted]:
        """What a repair is fitted to, and the unrepaired model on clean test graphs."""

    def _support(self, run: RunResult) -> Support:
        mixtures = run.mixtures
        if run.spec.unedited.refit != self.mixture:
            mixtures = kept_density(run, self.mixture.for_fitting())[0].marginals
        return Support(mixtures, run.embedded("validation").points)

    def _repair(self, rate: float) -> Repair:
        before, (data, clean) = self.outcome(rate), self._repair_data(rate)
        trained, work = before.run.trained.head, context(before.run.spec)
        method = self._repair_method
        with_samples, without = (
            unless_wrecked(stage.refit(trained, data, work), trained, data)
            for stage in (method, method.as_control())
        )
        support = Support(with_samples.mixtures, data.validation.points)

        def refitted(outcome: Corrupted, refit: Refit) -> Corrupted:
            return replace(outcome, head=refit.head, support=support)

        return Repair(
            refitted(before, with_samples),
            refitted(before, without),
            refitted(clean, with_samples),
            refitted(clean, without),
            data.train,
            with_samples.notices[-1:] if with_samples.head is trained else (),
        )

    @property
    def _repair_method(self) -> GaussianMixtures:
        return self.mixture


class CorruptedTest(Trial):
    """The trained network meets corrupted test graphs. Two networks meet the same ones."""

    def path(self, rate: float) -> np.ndarray:
        """(steps, shown graphs, width): the first draw from clean to `rate`, and then at rest."""
        beyond = np.array(RATES)[:, None, None] >= rate
        end = self.outcome(rate).embeddings[0, self.shown]
        return np.concatenate([np.where(beyond, end, self._steps), end[None]])

    def before_and_after(self, graph: int, rate: float) -> tuple[Graphs, Graphs]:
        own = np.flatnonzero(self.run.split.test == graph)
        return self._draws[0].at(0).take(own), self._draws[0].at(rate).take(own)

    def _outcome(self, rate: float) -> Corrupted:
        draws = self._draws if rate else self._draws[:1]
        embeddings = self._embedded([draw.at(rate) for draw in draws])
        return Corrupted(self.run, embeddings, self.run.head, self._clean_support)

    def _projection(self, rate: float) -> Projection:
        """PCA of clean and corrupted embeddings together, which is one map up to the top rate."""
        if 0 < rate <= RATES[-1]:
            return self.projection(0.0)
        corrupted = self.path(rate) if rate else self._steps
        train = self.run.split.train
        train = train[even_subset(self.run.labels[train], MOST_COPIED)]
        return fit_pca(np.vstack([self.run.embeddings[train], *corrupted]))

    def _repair_data(self, rate: float) -> tuple[EmbeddedData, Corrupted]:
        """The validation graphs get copies too, since they judge the head on both kinds."""
        train, validation = (
            clean.joined(replace(clean, points=self._network.embed(copies.at(rate))))
            for clean, copies in self._copies
        )
        return replace(self.run.embedded_data, train=train, validation=validation), self.outcome(
            0.0
        )

    @property
    def _repair_method(self) -> GaussianMixtures:
        """The copies lie far from what the trained head knows, so a new one is fitted."""
        return self.mixture.updated({"head": "converged"})

    @cached_property
    def _clean_support(self) -> Support:
        return self._support(self.run)

    @cached_property
    def _network(self) -> FittedNetwork:
        return self.run.network()

    @cached_property
    def _encoded(self) -> Graphs:
        """As the network was trained on them, and so with clean test graphs."""
        return prepared_for(self.run, self.graphs, self.run.spec.encoder).graphs

    @cached_property
    def _draws(self) -> list[NestedCorruption]:
        return [self._nested(self.run.split.test, 0, draw) for draw in range(self.settings.draws)]

    @cached_property
    def _copies(self) -> list[tuple[Embedded, NestedCorruption]]:
        run, copies = self.run, []
        for stream, part in enumerate((run.split.train, run.split.validation), start=1):
            members = part[even_subset(run.labels[part], MOST_COPIED)]
            copies.append((run.embedded(members), self._nested(members, stream, 0)))
        return copies

    @cached_property
    def _steps(self) -> np.ndarray:
        return self._embedded([self._draws[0].at(rate).take(self.shown) for rate in RATES])

    def _nested(self, members: np.ndarray, stream: int, draw: int) -> NestedCorruption:
        rng = np.random.default_rng([self.run.spec.split.fold, stream, draw])
        settings = self.settings
        return NestedCorruption(self._encoded.take(members), settings.kind, settings.mode, rng)

    def _embedded(self, lists: list[Graphs]) -> np.ndarray:
        """(lists, graphs, width)."""
        return self._network.embed(Graphs.join(lists)).reshape(len(lists), len(lists[0]), -1)


class CorruptedTraining(Trial):
    """Each rate is a stored run of its own, which is trained if it is missing."""

    def spec(self, rate: float) -> RunSpec:
        spec = replace(self.run.spec, corruption=self.settings.at(rate))
        return spec if spec == self.run.spec else spec.unedited

    def untrained(self, rate: float) -> list[RunSpec]:
        spec = self.spec(rate)
        return [] if spec == self.run.spec or self.store.has(spec.id) else [spec]

    def before_and_after(self, graph: int, rate: float) -> tuple[Graphs, Graphs]:
        run, own = self.outcome(rate).run, np.array([graph])
        clean, corrupted = (prepared_for(run, self.graphs, self.spec(r)) for r in (0.0, rate))
        return clean.graphs.take(own), corrupted.graphs.take(own)

    def _outcome(self, rate: float) -> Corrupted:
        spec = self.spec(rate)
        run = self.run if spec == self.run.spec else execute(spec, self.store, self.progress)
        return Corrupted(run, run.embeddings[None, run.split.test], run.head, self._support(run))

    def _projection(self, rate: float) -> Projection:
        """Each network's own PCA, turned to lie on that of the run and stretched to its box."""
        own, goal = fit_pca(self.outcome(rate).run.embeddings), fit_pca(self.run.embeddings)
        assert own.basis is not None
        whiten, scale = (np.diag(1 / _sizes(pca.coordinates)) for pca in (own, goal))
        turn = whiten @ orthogonal_procrustes(own.coordinates @ whiten, goal.coordinates @ scale)[0]
        turned = own.coordinates @ turn
        reach = np.array([turned.min(axis=0), turned.max(axis=0)]) / goal.box(0.0)
        turn = turn / reach.max(axis=0).clip(min=1e-12)
        labels = "Aligned PC 1", "Aligned PC 2"
        return replace(
            own, coordinates=own.coordinates @ turn, basis=own.basis @ turn, axis_labels=labels
        )

    def _repair_data(self, rate: float) -> tuple[EmbeddedData, Corrupted]:
        outcome = self.outcome(rate)
        return outcome.run.embedded_data, outcome


def _sizes(coordinates: np.ndarray) -> np.ndarray:
    """The axes' standard deviations. One that holds only round-off is not blown up."""
    sizes = coordinates.std(axis=0)
    return np.asarray(np.maximum(sizes, 0.01 * sizes.max() or 1.0))
