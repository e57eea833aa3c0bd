"""The data and the runs on which the lessons are taught."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, Literal

from gda_core.data import catalog, loading
from gda_core.data.graphset import GraphSet
from gda_core.runs.baseline import DEMO
from gda_core.runs.prepared import stored_graphs
from gda_core.runs.result import RunResult
from gda_core.runs.run_files import open_run
from gda_core.runs.spec import DataRef, RunSpec
from gda_core.runs.store import Store
from gda_core.settings import unknown
from gda_core.studies.compare.plan import Plan, Protocol
from gda_core.studies.map.plane import Plane
from gda_core.studies.map.projection import fit_pca

Over = Literal["folds", "seeds"]


@dataclass(frozen=True)
class Effort:
    epochs: int
    repeats: int
    """The folds, and also the seeds, of the comparison."""
    shift: Mapping[str, Any]
    """Changes to the Shift page's quick preset, and to its estimate of the shift."""
    gammas: tuple[float, ...]
    """The prices of transport in AIA's game."""
    search_steps: int


_SMALL_SET = 300
"""Up to so many graphs train in a second."""
_TINY = {"epochs": 2, "repeats": 1, "most_graphs": 60, "draws": 500}
SIZES = {
    "full": Effort(300, 10, {}, (0.0, 2.0, 3.0, 5.0, 10.0, 25.0), 80),
    "small": Effort(20, 3, _TINY, (0.0, 25.0), 4),
}
"""The small course is for trying the pages out; its networks have hardly begun to learn."""


@dataclass(frozen=True)
class Course:
    """Equal courses have equal results, whichever store holds them, so they share every cache."""

    data: DataRef
    size_name: str
    store: Store = field(compare=False)

    @classmethod
    def open(cls, store: Store, size: str = "full") -> "Course":
        """On the data that the app opens on, which needs no download."""
        if size not in SIZES:
            raise unknown("size", size, SIZES)
        return cls(built_in(store, catalog.demo_name(store.data)), size, store)

    @property
    def on_motif(self) -> "Course":
        """The same course on Motif graphs, whose classes an untrained network cannot tell apart."""
        return replace(self, data=built_in(self.store, "Motif"))

    @property
    def size(self) -> Effort:
        return SIZES[self.size_name]

    @property
    def spec(self) -> RunSpec:
        """On MUTAG and at full size, this is the run that the Start page opens."""
        settings = DEMO | {"epochs": self.size.epochs}
        if self.data.name == "Motif":  # Two rounds cannot tell a house from a crane.
            settings = {"backbone": "gin-bn", "depth": 4, "epochs": self.size.epochs // 5}
            settings |= {"dropout": 0, "batch_size": 128, "schedule": "cosine"}
        elif self._is_large:
            settings["epochs"] = self.size.epochs // 3
        return RunSpec(self.data).updated(settings)

    @property
    def repeated(self) -> RunSpec:
        """A shorter run, of which ten folds take a few seconds."""
        plain = RunSpec(self.data).updated({"backbone": "gin"})
        if self._is_large:
            return plain.updated({"epochs": min(self.size.epochs, 40), "label_share": 0.2})
        return plain.updated({"epochs": min(self.size.epochs, 100)})

    @property
    def _is_large(self) -> bool:
        return len(self.graphs) > _SMALL_SET

    @property
    def graphs(self) -> GraphSet:
        return stored_graphs(self.store, self.data.fingerprint)

    @property
    def run(self) -> RunResult:
        return _trained(self)

    @property
    def plane(self) -> Plane:
        return plane_of(self.run)

    def plan(self, over: Over, count: int) -> Plan:
        """GMM-GDA and its two controls, on the first folds or on the first fold with more seeds."""
        protocol = Protocol(folds=1, seeds=1).updated({over: count})
        return Plan.of([self.repeated.using("gmm")], protocol)


@lru_cache(maxsize=256)
def built_in(store: Store, name: str) -> DataRef:
    return DataRef.of(loading.load(name, cache=store.data))


@lru_cache(maxsize=4)
def plane_of(run: RunResult) -> Plane:
    return Plane(fit_pca(run.embeddings))


@lru_cache(maxsize=4)
def _trained(course: Course) -> RunResult:
    return open_run(course.spec.id, course.store)
