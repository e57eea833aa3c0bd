"""What a run works on: its data, split, encoded and corrupted, and its seeds and device."""

from dataclasses import dataclass, replace
from functools import lru_cache

from gda_core.data.corruption import Corruption
from gda_core.data.graphs import Graphs
from gda_core.data.graphset import GraphSet
from gda_core.data.pretrained_inputs import pretrained_recipe
from gda_core.data.recipe import FeatureRecipe
from gda_core.data.splits import Split, SplitSettings, environments, make_split
from gda_core.errors import BadSetting
from gda_core.methods.graph.base import Augmenter, Once
from gda_core.progress import Progress, Step, silent
from gda_core.runs.result import RunResult
from gda_core.runs.spec import RunSpec
from gda_core.runs.store import Store
from gda_core.training.context import Context, TrainingData
from gda_core.training.device import device_or_cpu


@dataclass(frozen=True, eq=False)
class Prepared:
    """A data set as one run sees it: split, encoded and, if asked, corrupted."""

    split: Split
    recipe: FeatureRecipe
    graphs: Graphs

    @classmethod
    def of(cls, graphs: GraphSet, split: Split, degrees: bool = False) -> "Prepared":
        recipe = FeatureRecipe.fit(graphs, split.train, degrees)
        return cls(split, recipe, recipe.encode(graphs))

    @property
    def training_data(self) -> TrainingData:
        parts = (self.split.train, self.split.validation)
        return TrainingData(*map(self.graphs.take, parts))


def prepare(graphs: GraphSet, spec: RunSpec) -> Prepared:
    """The latest is kept, so a run's checks, its training and its damaged test share the work."""
    degrees = spec.training.features == "degree"
    return _damaged(_encoded(graphs, spec.split, degrees, spec.architecture.is_pretrained), spec)


@lru_cache(maxsize=1)
def _encoded(
    graphs: GraphSet, settings: SplitSettings, degrees: bool, pretrained: bool
) -> Prepared:
    split = make_split(graphs, settings)
    if pretrained and not degrees:
        recipe = pretrained_recipe(graphs)
        clean = Prepared(split, recipe, recipe.encode(graphs))
    else:
        clean = Prepared.of(graphs, split, degrees)
    return replace(clean, graphs=replace(clean.graphs, environments=environments(graphs, settings)))


@lru_cache(maxsize=1)
def _corrupted(clean: Prepared, corruption: Corruption, seed: int) -> Prepared:
    damaged = corruption.apply(clean.graphs, clean.split, seed)
    return replace(clean, graphs=replace(damaged, environments=clean.graphs.environments))


def prepared_for(run: RunResult, graphs: GraphSet, spec: RunSpec | None = None) -> Prepared:
    """The data as a finished run saw it, or with the corruption of another `spec`.

    The split is the stored one, since an earlier release may have dealt other folds.
    """
    return _damaged(_as_stored(graphs, run), spec or run.spec)


def _damaged(clean: Prepared, spec: RunSpec) -> Prepared:
    if not spec.corruption.corrupt:
        return clean
    return _corrupted(clean, spec.corruption, corruption_seed(spec))


@lru_cache(maxsize=1)
def _as_stored(graphs: GraphSet, run: RunResult) -> Prepared:
    return Prepared(run.split, run.recipe, run.recipe.encode(graphs))


def corruption_seed(spec: RunSpec) -> int:
    return int(context(spec).rng("corruption").integers(2**63))


def context(spec: RunSpec, progress: Progress = silent) -> Context:
    """The seeds and the device of a run. A run from a GPU that is not here works on the CPU."""
    device = device_or_cpu(spec.device)
    return Context(spec.training, spec.split.fold, device, progress)


@lru_cache(maxsize=3)
def stored_graphs(store: Store, fingerprint: str) -> GraphSet:
    """Kept in memory, so that a sweep reads, hashes and splits a data set once."""
    return store.data.get(fingerprint)


def graphs_of(run: RunResult, store: Store) -> GraphSet:
    return stored_graphs(store, run.spec.data.fingerprint)


def one_round(method: Augmenter, spec: RunSpec, data: TrainingData, progress: Progress) -> Graphs:
    """What training with `method` would see first: an epoch's copies, or the graphs it adds."""
    method.check_task(data.train.task)
    method.check(spec.architecture, data)
    progress(Step("Augmenting the training graphs"))
    rng = context(spec).rng("augment")
    if isinstance(method, Once):
        made = method.augment(data.train, rng, progress)
    else:
        made = method.augment(data.train, rng)
    if not len(made):
        raise BadSetting(f"{method.title} makes no graph with these settings. Ask for more.")
    return made
