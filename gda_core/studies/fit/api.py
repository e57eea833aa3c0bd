"""From labelled graphs to the best model that the time allows."""

import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from gda_core.data import subsets
from gda_core.data.entries import entry_of
from gda_core.data.graphset import GraphSet
from gda_core.data.recipe import FeatureRecipe
from gda_core.data.splits import (
    DEFAULT_SPLIT,
    SPLITS,
    Split,
    SplitSettings,
    cross_validation,
    leaks,
    make_split,
)
from gda_core.errors import BadData, BadSetting, StoreError
from gda_core.files import digest
from gda_core.jobs.study import Study
from gda_core.progress import Progress, Step, silent
from gda_core.runs.api import draft, on_data
from gda_core.runs.baseline import STRONG_BASELINE
from gda_core.runs.datasets import Data, load
from gda_core.runs.prepared import stored_graphs
from gda_core.runs.spec import DataRef, RunSpec
from gda_core.runs.store import Store
from gda_core.studies.compare.planning import compare_command
from gda_core.studies.fit.budget import Budget, FitSettings
from gda_core.studies.fit.held_out import HeldOut
from gda_core.studies.fit.report import record_of
from gda_core.studies.fit.search import Search
from gda_core.studies.predict.calibration import calibrate
from gda_core.studies.predict.describer import Describer
from gda_core.studies.predict.model import Model, data_facts, label_facts
from gda_core.studies.predict.model_file import model_bytes, read_model
from gda_core.studies.predict.reference import TrainingIndex
from gda_core.training.device import computing
from gda_core.training.scores import signed

REVISION = 2
FEWEST = 20
SPLIT_SETTINGS = ("split", "split_column", "split_rule", "split_seed", "date_order")
NO_BETTER_THAN_GUESSING = (
    "This model may be no better than guessing. More labelled graphs would help most."
)
_FOR_THE_MODELS = 0.94
"""The share of the time by which all training must have ended."""
_MOST_PAIRS, _FEWEST_COMPARED = 30_000_000, 500


def fit(
    data: Data,
    *,
    device: str = "auto",
    store: Store | None = None,
    progress: Progress = silent,
    **settings: Any,
) -> Model:
    """Find the best model for labelled graphs, and whether augmentation helps on them.

    A search that was done before is read back, unless it ran out of time.

    Parameters
    ----------
    data
        What `load` takes: a name, a path, or a list of graphs.
    device
        `auto`, `cpu`, `cuda` or one card, as in `cuda:1`.
    store
        Where results are kept. By default it is the user's store.
    progress
        Is called with each step of the work.
    **settings
        `minutes` (3), `folds` (5), `seed`, and the split. A `split` with folds says how they are
        dealt: by scaffold for molecules, unless you choose. A fixed one, such as `split="column",
        split_column="part"`, names a test part that is never trained on.

    Returns
    -------
    Model
        The winner, which `predict` and `export_model` take. Its `search` has the `estimate`, its
        `interval`, the `candidates`, and `sentences` that say it all in words.
    """
    store = store or Store.default()
    graphs = load(data, store=store, progress=progress)
    return asked_for(graphs, settings, device, store).result(store, progress)


def asked_for(
    graphs: GraphSet, settings: Mapping[str, Any], device: str, store: Store
) -> "BestModel":
    graphs.need_graphs("The search for the best model")
    split = {"split": _usual_split(graphs)}
    split |= {name: value for name, value in settings.items() if name in SPLIT_SETTINGS}
    own = FitSettings.from_dict({n: v for n, v in settings.items() if n not in SPLIT_SETTINGS})
    spec = on_data(draft("none", split | STRONG_BASELINE, device), graphs, store)
    Budget.of(graphs, own)  # It refuses too few minutes.
    return BestModel(spec.data, spec.split, own, spec.device)


@dataclass(frozen=True)
class BestModel(Study[Model]):
    data: DataRef
    split: SplitSettings
    settings: FitSettings = field(default_factory=FitSettings)
    device: str = "cpu"

    @property
    def key(self) -> str:
        asked = [self.split.changed(), self.settings.to_dict(), self.device.partition(":")[0]]
        return digest("fit", REVISION, self.data.fingerprint, asked)[:12]

    @property
    def title(self) -> str:
        return f"The best model for {self.data.name}"

    def stored(self, store: Store) -> Model | None:
        """The whole search or, failing that, the one that got furthest."""
        store.note_use(self.data, self.ids)
        for search in self.ids:
            with suppress(BadData):
                return read_model(store.model_file(search))
        return None

    @property
    def ids(self) -> list[str]:
        """The whole search's, and then those of searches that gave up one step or two."""
        return [self.key, *(digest(self.key, "out of time", left)[:12] for left in (1, 2))]

    def compute(self, store: Store, progress: Progress = silent) -> Model:
        if (model := self._whole(store)) is None:
            self._put(model := self._computed(store, progress), store)
        return model

    def result(self, store: Store, progress: Progress = silent) -> Model:
        """`compute`, for a caller that can use the model even if the store has no room for it."""
        if (model := self._whole(store)) is not None:
            return model
        model = self._computed(store, progress)
        try:
            self._put(model, store)
        except StoreError as error:
            notices = [*model.search["notices"], f"The search was not stored. {error}"]
            return replace(model, search=model.search | {"notices": notices})
        return model

    def _whole(self, store: Store) -> Model | None:
        model = self.stored(store)
        return model if model is not None and model.run == self.key else None

    def _computed(self, store: Store, progress: Progress) -> Model:
        deadline = time.monotonic() + _FOR_THE_MODELS * 60 * self.settings.minutes
        with computing(1):
            return self.searched(stored_graphs(store, entry_of(self.data)), progress, deadline)[0]

    def _put(self, model: Model, store: Store) -> None:
        store.put_search(
            model.run,
            model_bytes(model, with_training_data=True),
            self.data,
            **{name: model.search[name] for name in ("winner", "metric", "estimate")},
            settings=self.split.changed() | self.settings.changed(),
            complete=model.run == self.key,
        )

    def searched(
        self, graphs: GraphSet, progress: Progress, deadline: float, budget: Budget | None = None
    ) -> tuple[Model, Search]:
        """`deadline` is on `time.monotonic`."""
        train, test = self._parts(graphs)
        task, y, budget = graphs.task, graphs.y[train], budget or Budget.of(graphs, self.settings)
        split, splits = self._folds(graphs, train)
        folds = HeldOut(graphs, splits, task.default_metric(y, graphs.smiles is not None))
        guessing = folds.measure(np.zeros((len(graphs), task.outputs)))
        if len(guessing.known) < 2:
            raise BadData("The rare class has too few graphs to score a model. Label some more.")
        recipe = FeatureRecipe.fit(graphs, train)
        describer = Describer.for_molecules(budget.descriptors) if graphs.smiles else Describer()
        described = describer.describe(recipe.encode(graphs), progress)
        network = RunSpec(self.data, split, device=self.device).updated(budget.network)
        search = Search(folds, described, budget, network, deadline, progress)
        similarity = _similarity(search)
        search.run()
        nests = budget.nested and not len(test) and not search.out_of_time
        inner = search.nested() if nests else None

        progress(Step("Training the winner on all labels"))
        winner = folds.best(search.outputs)
        model = Model(
            title=f"{graphs.name}, {winner}",
            run=self.ids[search.out_of_time],
            recipe=recipe,
            members=search.members(winner),
            calibration=calibrate(task, search.outputs[winner][train], y, similarity[train]),
            reference=TrainingIndex.of(graphs, train, describer, described.take(train)),
            **label_facts(task, y),
            **data_facts(graphs),
        )
        if model.has_rare_class:
            model = model.calling_at(float(f"{min(model.shares):.2g}"))

        chosen = folds.estimate(_chosen_elsewhere(search, inner, similarity))
        ends = [
            signed(end - guessing.trivial, folds.metric) for end in chosen.interval or [chosen.mean]
        ]
        cautions = () if min(ends) > 0 else (NO_BETTER_THAN_GUESSING,)
        search.notices += cautions
        expected: dict[str, Any] = {"estimate": chosen.mean, "interval": chosen.interval}
        expected["estimated_on"] = f"{split.fold_count} {SPLITS[split.split].lower()}"
        expected["nested"] = inner is not None
        scored = splits[0]
        if len(test):
            outputs = model.answer(subsets.take(graphs, test), progress).outputs
            if tested := folds.on_test_part(outputs, test):
                expected |= {"estimate": tested[0], "interval": tested[1]}
                expected["estimated_on"] = f"the {len(test):,} test graphs"
                scored = Split(train, train[:0], test)
        search.notices += leaks(graphs, scored)
        return replace(model, search=record_of(search, winner, expected), cautions=cautions), search

    def _parts(self, graphs: GraphSet) -> tuple[np.ndarray, np.ndarray]:
        """The graphs to learn from, and any test part."""
        if len(graphs) < FEWEST:
            raise BadData(f"A search needs {FEWEST} graphs or more, and there are {len(graphs)}.")
        everything = np.arange(len(graphs))
        if self.split.has_folds:
            make_split(graphs, SplitSettings("random"))  # It refuses what has no labels to learn.
            return everything, everything[:0]
        test = make_split(graphs, self.split).test
        return np.setdiff1d(everything, test), test

    def _folds(self, graphs: GraphSet, train: np.ndarray) -> tuple[SplitSettings, list[Split]]:
        count = self.settings.folds
        usual = SplitSettings(_usual_split(graphs), split_seed=self.split.split_seed)
        tried = [replace(self.split if self.split.has_folds else usual, fold_count=count)]
        if tried[0].split == "scaffold-folds":
            # One large scaffold, as in a series of analogues, would leave some folds nearly empty.
            tried.append(replace(tried[0], split=DEFAULT_SPLIT))
        for settings in tried:
            with suppress(BadData):
                splits = cross_validation(graphs, settings, train)
                if min(len(split.test) for split in splits) >= len(train) / count / 4:
                    return settings, splits
        raise BadSetting(
            f"These graphs form too few groups for {count} folds of like size. Choose the split "
            "'random', or fewer folds."
        )


def follow_up(asked: BestModel, model: Model) -> str:
    """The comparison that tests augmenters on the search's network, as a command line."""
    base = RunSpec(asked.data, device=asked.device)
    settings = dict(model.search["network"])
    if not asked.split.has_folds:  # The search's own folds lay within the training part.
        kept = {name: v for name, v in settings.items() if name not in SplitSettings.declared()}
        settings = kept | asked.split.changed()
    return compare_command(base, ["gmm", "dropedge", "m-mixup"], settings)


def _usual_split(graphs: GraphSet) -> str:
    return DEFAULT_SPLIT if graphs.smiles is None else "scaffold-folds"


def _similarity(search: Search) -> np.ndarray:
    """Each graph's to the nearest one in the other folds. In large data, NaN for all but some."""
    folds, count = search.folds, len(search.described)
    similarity = np.full(count, np.nan)
    compared = np.random.default_rng(0).permutation(count) < max(
        _MOST_PAIRS / count, _FEWEST_COMPARED
    )
    for fold, split in enumerate(folds.splits):
        members = split.test[compared[split.test]]
        rest, held_out = map(search.described.take, (folds.others(fold), members))
        similarity[members] = rest.nearest(held_out, 1)[1][:, 0]
    return similarity


def _chosen_elsewhere(
    search: Search, inner: list[dict[str, np.ndarray]] | None, similarity: np.ndarray
) -> np.ndarray:
    """For each fold, the outputs of the candidate that the other folds chose and calibrated.

    Without `inner`, the models that predicted those folds had learnt from this one.
    """
    folds, graphs = search.folds, search.folds.graphs
    chosen = np.zeros((len(graphs), graphs.task.outputs))
    for fold, split in enumerate(folds.splits):
        elsewhere, rest = inner[fold] if inner else search.outputs, folds.others(fold)
        name = folds.best(elsewhere, without=fold)
        calibration = calibrate(
            graphs.task, elsewhere[name][rest], graphs.y[rest], similarity[rest]
        )
        outputs = search.outputs[name]
        chosen[split.test] = calibration.probabilities(outputs[split.test])
    return chosen
