"""The tour's three comparisons. Each is small enough to run while the visitor waits."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

from gda_core.data import catalog
from gda_core.files import digest
from gda_core.jobs.study import Study
from gda_core.progress import Progress, silent
from gda_core.runs.datasets import read
from gda_core.runs.runner import execute
from gda_core.runs.spec import DataRef, RunSpec
from gda_core.runs.store import Store
from gda_core.studies.compare import Plan, plan_comparison

PICKED = "We picked these three cases because each shows its point. Your data may behave otherwise."


@dataclass(frozen=True, eq=False)
class TourCase:
    title: str
    lead: str
    data: DataRef
    method: str
    settings: Mapping[str, Any]

    @cached_property
    def plan(self) -> Plan:
        """On the CPU, where such small runs are quickest to start."""
        settings = {"backbone": "gin", **self.settings}
        return plan_comparison(RunSpec(self.data), [self.method], settings)

    def folds(self) -> list["Fold"]:
        return [Fold(self, fold) for fold in range(self.plan.protocol.folds)]


@dataclass(frozen=True)
class Fold(Study[bool]):
    """All runs of one fold go to one worker, since they share their trained networks."""

    case: TourCase
    fold: int

    @property
    def specs(self) -> list[RunSpec]:
        return [spec for spec in self.case.plan.specs() if spec.split.fold == self.fold]

    @property
    def key(self) -> str:
        return digest("tour", [spec.id for spec in self.specs])

    @property
    def title(self) -> str:
        return f"Fold {self.fold + 1} of {self.case.plan.protocol.folds}"

    def stored(self, store: Store) -> bool | None:
        return all(store.has(spec.id) for spec in self.specs) or None

    def compute(self, store: Store, progress: Progress = silent) -> bool:
        for spec in self.specs:
            execute(spec, store, progress)
        return True


@lru_cache(maxsize=64)
def cases(store: Store) -> tuple[TourCase, TourCase, TourCase]:
    """On data that needs no download."""
    demo, series = (
        DataRef.of(read(name, {}, store=store))
        for name in (catalog.demo_name(store.data), "ChEMBL")
    )
    removal = {"corrupt_mode": "remove", "corrupt_target": "test", "metric": "accuracy"}
    damaged = TourCase(
        "Test graphs arrive damaged",
        "A network learns from whole molecules, and then meets some that have lost a tenth of "
        "their bonds. DropEdge has shown it such gaps during training.",
        demo,
        "dropedge",
        {"folds": 5, "epochs": 200, "corrupt": 0.1, **removal},
    )
    if demo.name != "MUTAG":  # Richer atom features make up for the loss of a few bonds.
        heavier = {"epochs": 25, "corrupt": 0.5, "dropedge.rate": 0.5}
        lead = damaged.lead.replace("a tenth", "half")
        damaged = replace(damaged, lead=lead, settings={**damaged.settings, **heavier})
    rare = TourCase(
        "One class is rare",
        "Molecules are classed by their activity, and training sees one class a tenth as often. "
        "GMM-GDA draws new embeddings until the classes match.",
        series,
        "gmm",
        {"epochs": 30, "rare": 0.1, "gmm.balance": True},
    )
    clean = TourCase(
        "Clean, balanced data",
        "The same molecules, with nothing missing and nothing rare. GMM-GDA draws one new "
        "embedding for each real one.",
        series,
        "gmm",
        {"folds": 5, "epochs": 60},
    )
    return damaged, rare, clean
