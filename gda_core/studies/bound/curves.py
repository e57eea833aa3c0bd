"""A run's bound at one choice of settings, and along one of them. Estimates are stored."""

from collections import ChainMap
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import lru_cache
from typing import Any

from gda_core.errors import BadSetting
from gda_core.files import digest
from gda_core.jobs.study import CachedStudy, Study
from gda_core.methods.base import Embedded
from gda_core.methods.embedding.base import DensityMethod
from gda_core.methods.graph.base import Augmenter
from gda_core.methods.registry import AUGMENTERS, DENSITIES
from gda_core.progress import Progress, Step, silent
from gda_core.runs.derived import with_refit
from gda_core.runs.result import RunResult
from gda_core.runs.store import Store
from gda_core.settings import Settings, setting, unknown
from gda_core.studies.augmenters.augmented import AugmentedSet
from gda_core.studies.bound.distances import Matching, match
from gda_core.studies.bound.terms import BoundInputs, estimate

REVISION = 1
"""Raise it when estimates or distances change, so that stored ones are not reused."""

Augmentation = DensityMethod | Augmenter
AUGMENTATIONS: Mapping[str, type[Augmentation]] = ChainMap[str, Any](AUGMENTERS, DENSITIES)

DELTAS = (0.001, 0.01, 0.05, 0.1, 0.25, 0.5)
STRENGTHS = (0.0, 0.5, 1.0, 1.5, 2.0)
FEWEST_GRAPHS = 4


@dataclass(frozen=True)
class BoundSettings(Settings):
    graphs: int = setting(
        0,
        low=0,
        high=10**6,
        label="Graphs N",
        help="How many of the training graphs are used; 0 takes them all.",
    )
    delta: float = setting(
        0.05, low=1e-9, high=0.999, label="δ", help="The chance that the bound does not hold."
    )
    strength: float = setting(
        1.0,
        low=0.0,
        high=3.0,
        help="Each copy lies this many times as far from its graph as the method put it. "
        "0 is no augmentation.",
    )
    signs: int = setting(
        32,
        low=2,
        high=512,
        advanced=True,
        label="Draws of signs",
        help="The complexity is the mean over this many draws of random signs.",
    )


def main_setting(method: Augmentation) -> str:
    """K for a mixture; for any other method, the first of its own settings that can be tuned."""
    tuned = [name for name, declared in method.declared().items() if declared.search]
    own = [name for name in tuned if name not in DensityMethod.declared()]
    return (own or tuned or [""])[0]


def augmented(
    run: RunResult, method: Augmentation, store: Store, progress: Progress = silent
) -> tuple[RunResult, Embedded]:
    """The run whose head goes with `method`, and the embeddings that `method` makes."""
    if isinstance(method, Augmenter):
        return run, AugmentedSet(run, method).compute(store, progress)
    tuned = run if run.spec.refit == method else with_refit(run, method)
    return tuned, tuned.samples


def key_of(kind: str, run: RunResult, method: Augmentation, *more: Any) -> str:
    made = [method.name, method.revision, method.to_dict()]
    return digest(kind, REVISION, run.id, run.trained.key, made, *more)


@dataclass(frozen=True, eq=False)
class Bound(CachedStudy[BoundInputs]):
    """The bound for one augmentation of a run's training graphs."""

    file = "bound.json"

    run: RunResult
    method: Augmentation
    settings: BoundSettings = field(default_factory=BoundSettings)

    def __post_init__(self) -> None:
        if self.settings.graphs > (most := len(self.run.split.train)):
            raise BadSetting(
                f"graphs is {self.settings.graphs:,}, and the run has {most:,} training graphs. "
                "Choose at most that many, or 0 for all."
            )
        if isinstance(self.method, DensityMethod):
            self.method.check(self.run.task)

    @property
    def graphs(self) -> int:
        return self.settings.graphs or len(self.run.split.train)

    @property
    def key(self) -> str:
        """δ is not part of it, since no estimate depends on δ."""
        chosen = [self.graphs, self.settings.strength, self.settings.signs]
        return key_of("bound", self.run, self.method, chosen)

    @property
    def variables(self) -> dict[str, str]:
        """What the bound can be drawn against, with the names for an axis."""
        found = {"graphs": "Graphs N", "delta": "δ"}
        if own := main_setting(self.method):
            found[own] = self.method.declared()[own].label
        return found | {"strength": "Strength"}

    def value(self, variable: str) -> Any:
        if variable == "graphs":
            return self.graphs
        own = variable in self.settings.declared()
        return getattr(self.settings if own else self.method, variable)

    def along(self, variable: str) -> list["Bound"]:
        """The bound at several values of one variable, this one's among them."""
        if variable not in self.variables:
            raise unknown("variable", variable, self.variables)
        halves = (-(-len(self.run.split.train) // 2**power) for power in range(6))
        usual: dict[str, tuple[Any, ...]] = {"delta": DELTAS, "strength": STRENGTHS}
        usual["graphs"] = tuple(count for count in halves if count >= FEWEST_GRAPHS)
        own = variable in usual
        values = usual[variable] if own else self.method.declared()[variable].search
        values = tuple(dict.fromkeys([*values, self.value(variable)]))
        # K may be "auto" or one for each class, which go last.
        ordered = sorted(values, key=lambda v: v if isinstance(v, int | float) else float("inf"))
        if own:
            return [replace(self, settings=self.settings.updated({variable: v})) for v in ordered]
        return [replace(self, method=self.method.updated({variable: v})) for v in ordered]

    @property
    def title(self) -> str:
        return f"Bound for {self.method.title}"

    def measure(self, store: Store, progress: Progress) -> Mapping[str, Any]:
        (run, matching), chosen = _matched(self.run, self.method, store), self.settings
        return asdict(estimate(run.head, matching, self.graphs, chosen.strength, chosen.signs))

    def result(self, content: Mapping[str, Any]) -> BoundInputs:
        return BoundInputs(**content)


@dataclass(frozen=True, eq=False)
class Curve(Study["Curve"]):
    """A bound along one of its variables. Its result is the same curve with its `points`."""

    bound: Bound
    variable: str
    points: Sequence[tuple[Bound, BoundInputs]] = ()

    @property
    def key(self) -> str:
        return digest(sorted({one.key for one in self.bound.along(self.variable)}))

    @property
    def title(self) -> str:
        return self.bound.title

    def stored(self, store: Store) -> "Curve | None":
        bounds = self.bound.along(self.variable)
        points = [(one, found) for one in bounds if (found := one.stored(store)) is not None]
        return replace(self, points=points) if len(points) == len(bounds) else None

    def compute(self, store: Store, progress: Progress = silent) -> "Curve":
        bounds, points = self.bound.along(self.variable), list[tuple[Bound, BoundInputs]]()
        for one in bounds:
            progress(Step("Estimating the terms", len(points), len(bounds)))
            points.append((one, one.compute(store)))
        return replace(self, points=points)

    @property
    def current(self) -> int:
        """The place of `bound` among the points."""
        values = [one.value(self.variable) for one, _ in self.points]
        return values.index(self.bound.value(self.variable))

    @property
    def estimate(self) -> BoundInputs:
        return self.points[self.current][1]


@lru_cache(maxsize=1)
def _matched(run: RunResult, method: Augmentation, store: Store) -> tuple[RunResult, Matching]:
    tuned, made = augmented(run, method, store)
    return tuned, match(run.embedded("train"), made)
