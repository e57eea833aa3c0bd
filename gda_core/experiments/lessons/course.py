"""The data and the runs on which the lessons are taught."""

from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Literal

from gda_core.analysis.plane import Plane
from gda_core.analysis.projection import fit_pca
from gda_core.data import catalog, loading
from gda_core.data.graphset import GraphSet
from gda_core.experiments.comparisons.plan import Plan, Protocol
from gda_core.experiments.result import RunResult
from gda_core.experiments.run_files import open_run
from gda_core.experiments.runner import stored_graphs
from gda_core.experiments.spec import DataRef, RunSpec
from gda_core.experiments.store import Store
from gda_core.settings import unknown
from gda_core.training.device import choose_device

Over = Literal["folds", "seeds"]


@dataclass(frozen=True)
class Size:
    epochs: int
    repeats: int
    """The folds, and also the seeds, of the comparison."""


SIZES = {"full": Size(300, 10), "small": Size(20, 3)}
"""The small course is for trying the pages out; its networks have hardly begun to learn."""


@dataclass(frozen=True)
class Course:
    """Equal courses have equal results, whichever store holds them, so they share every cache."""

    data: DataRef
    size_name: str
    device: str
    store: Store = field(compare=False)

    @classmethod
    def open(cls, store: Store, size: str = "full") -> "Course":
        """On MUTAG if that needs no download, and otherwise on generated Motif graphs."""
        if size not in SIZES:
            raise unknown("size", size, SIZES)
        return cls(
            _built_in(store, catalog.demo_name(store.data)), size, str(choose_device()), store
        )

    @property
    def on_motif(self) -> "Course":
        """The same course on Motif graphs, whose classes an untrained network cannot tell apart."""
        return replace(self, data=_built_in(self.store, "Motif"))

    @property
    def size(self) -> Size:
        return SIZES[self.size_name]

    @property
    def spec(self) -> RunSpec:
        """At full size, this is the run that the Start page opens."""
        settings = {"backbone": "gin", "epochs": self.size.epochs}
        return RunSpec(self.data, device=self.device).updated(settings)

    @property
    def graphs(self) -> GraphSet:
        return stored_graphs(self.store, self.data.fingerprint)

    @property
    def run(self) -> RunResult:
        return _trained(self)[0]

    @property
    def plane(self) -> Plane:
        return _trained(self)[1]

    def plan(self, over: Over, count: int) -> Plan:
        """GMM-GDA and its two controls, on the first folds or on the first fold with more seeds."""
        return Plan.of([self.spec.using("gmm")], Protocol(folds=1, seeds=1).updated({over: count}))


@lru_cache(maxsize=256)
def _built_in(store: Store, name: str) -> DataRef:
    return DataRef.of(loading.load(name, cache=store.data))


@lru_cache(maxsize=4)
def _trained(course: Course) -> tuple[RunResult, Plane]:
    run = open_run(course.store, course.spec.id)
    return run, Plane(fit_pca(run.embeddings))
