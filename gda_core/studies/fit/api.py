"""From labelled graphs to the best model that the time allows."""

import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from gda_core.data.graphset import GraphSet
from gda_core.data.recipe import FeatureRecipe
from gda_core.data.splits import (
    SPLITS,
    SplitSettings,
    fold_groups,
    make_split,
    stratified_group_folds,
)
from gda_core.errors import BadData, BadSetting
from gda_core.files import atomic, digest
from gda_core.jobs.study import Study
from gda_core.progress import Progress, Step, silent
from gda_core.runs.api import draft, on_data
from gda_core.runs.datasets import Data, load
from gda_core.runs.prepared import stored_graphs
from gda_core.runs.spec import DataRef
from gda_core.runs.store import MADE_FROM, Store
from gda_core.studies.fit.judging import Folds, resampled, score
from gda_core.studies.fit.recipe import FitSettings, Recipe
from gda_core.studies.fit.report import record_of
from gda_core.studies.fit.search import Search
from gda_core.studies.predict.descriptors import describe
from gda_core.studies.predict.ensemble import Calibration, Ensemble, Known
from gda_core.studies.predict.members import Seen
from gda_core.studies.predict.model import RARE, facts_of
from gda_core.studies.predict.model_file import model_bytes, read_model
from gda_core.training.device import computing, device_or_cpu
from gda_core.training.scores import signed

REVISION = 1
FEWEST = 20
SPLIT_SETTINGS = ("split", "split_column", "split_rule", "split_seed")
_FOR_THE_CANDIDATES = 0.88
"""The share of the time after which no network goes on training."""


def fit(
    data: Data,
    *,
    device: str = "auto",
    store: Store | None = None,
    progress: Progress = silent,
    **settings: Any,
) -> Ensemble:
    """Find the best model for labelled graphs, and whether augmentation helps on them.

    A search that was done before is read back.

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
    Ensemble
        The winner, which `predict` and `export_model` take. Its `search` has the `estimate`, its
        `interval`, the `candidates`, and `sentences` that say it all in words.
    """
    store = store or Store.default()
    graphs = load(data, store=store, progress=progress)
    return asked_for(graphs, settings, device, store).compute(store, progress)


def asked_for(
    graphs: GraphSet, settings: Mapping[str, Any], device: str, store: Store
) -> "BestModel":
    graphs.need_graphs("The search for the best model")
    split = {"split": "distinct" if graphs.smiles is None else "scaffold-folds"}
    split |= {name: value for name, value in settings.items() if name in SPLIT_SETTINGS}
    own = FitSettings.from_dict({n: v for n, v in settings.items() if n not in SPLIT_SETTINGS})
    spec = on_data(draft("none", split, device), graphs, store)
    return BestModel(spec.data, spec.split, own, spec.device)


@dataclass(frozen=True)
class BestModel(Study[Ensemble]):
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

    def stored(self, store: Store) -> Ensemble | None:
        with suppress(BadData):
            model = read_model(store.model_file(self.key))
            return model if isinstance(model, Ensemble) else None
        return None

    def compute(self, store: Store, progress: Progress = silent) -> Ensemble:
        if (found := self.stored(store)) is not None:
            return found
        with computing(1):
            model = self.searched(stored_graphs(store, self.data.fingerprint), progress)[0]
        with atomic(path := store.model_file(self.key)) as scratch:
            scratch.write_bytes(model_bytes(model))
        path.with_name(MADE_FROM + self.data.fingerprint).touch()
        return model

    def searched(self, graphs: GraphSet, progress: Progress) -> tuple[Ensemble, Search]:
        deadline = time.monotonic() + _FOR_THE_CANDIDATES * 60 * self.settings.minutes
        train, test = self._parts(graphs)
        features = FeatureRecipe.fit(graphs, train)
        everything = features.encode(graphs)
        encoded, facts = everything.take(train), facts_of(graphs, train)
        rare = len(graphs.classes) == 2 and min(facts["shares"]) < RARE
        ranked = len(graphs.classes) == 2 and (rare or graphs.smiles is not None)
        metric = "rmse" if graphs.targets is not None else "roc_auc" if ranked else "accuracy"
        of_graph, dealt = self._dealt(graphs, train)
        folds, recipe = Folds(of_graph, encoded.y, metric), Recipe.of(encoded, self.settings)
        if len(folds.scores(encoded.y)) < 2:
            raise BadData("The rare class has too few graphs to score a model. Label some more.")
        seen = Seen(encoded, describe(encoded, recipe.descriptors, progress))
        search = Search(seen, folds, recipe, device_or_cpu(self.device), deadline, progress)
        search.run()
        progress(Step("Training the winner on all labels"))
        winner, similarity = folds.best(search.held_out), _similarity(seen, folds)
        model = Ensemble(
            title=f"{graphs.name}, {winner}",
            run=self.key,
            recipe=features,
            members=search.members(winner),
            known=Known.of(graphs, train, seen.described, recipe.descriptors),
            calibration=Calibration.of(search.held_out[winner], encoded.y, similarity),
            call_at=float(f"{min(facts['shares']):.2g}") if rare else 0.5,
            **facts,
        )
        chosen = folds.estimate(_chosen_elsewhere(search, similarity))
        estimate, interval, on = chosen.mean, chosen.interval, dealt
        if len(test):
            outputs, y = model.answer(everything.take(test), progress).outputs, everything.y[test]
            if (tested := score(outputs, y, metric)) is not None:
                estimate, interval = tested, resampled(outputs, y, metric)
                on = f"the {len(test):,} test graphs"
        trivial = folds.estimate(np.tile(encoded.y.mean(axis=0), (len(train), 1))).mean
        ends = [signed(end - trivial, metric) for end in chosen.interval or [chosen.mean]]
        cautions = _cautions(graphs, train, beats_guessing=min(ends) > 0)
        search.notices += cautions
        expected = {"estimate": estimate, "interval": interval, "estimated_on": on}
        return replace(model, search=record_of(search, winner, expected), cautions=cautions), search

    def _parts(self, graphs: GraphSet) -> tuple[np.ndarray, np.ndarray]:
        """The graphs to learn from, and any test part."""
        if len(graphs) < FEWEST:
            raise BadData(f"A search needs {FEWEST} graphs or more, and there are {len(graphs)}.")
        everything = np.arange(len(graphs))
        if self.split.has_folds:
            make_split(graphs, SplitSettings())  # It refuses what has no labels to learn.
            return everything, everything[:0]
        test = make_split(graphs, self.split).test
        return np.setdiff1d(everything, test), test

    def _dealt(self, graphs: GraphSet, train: np.ndarray) -> tuple[np.ndarray, str]:
        """Each training graph's fold, and how they were dealt, in words."""
        count, usual = self.settings.folds, "scaffold-folds" if graphs.smiles else "distinct"
        asked = self.split if self.split.has_folds else SplitSettings(usual)
        # One large scaffold, as in a series of analogues, would leave some folds nearly empty.
        for split in (asked, *[SplitSettings("distinct")] * (asked.split == "scaffold-folds")):
            groups = np.unique(fold_groups(graphs, split)[train], return_inverse=True)[1]
            rng = np.random.default_rng(self.split.split_seed)
            folds = stratified_group_folds(groups, graphs.strata_among(train)[train], rng, count)
            if np.bincount(folds, minlength=count).min() >= max(len(train) / count / 4, 1):
                return folds, f"{count} {SPLITS[split.split].lower()}"
        raise BadSetting(
            f"These graphs form too few groups for {count} folds of like size. Choose the split "
            "'random', or fewer folds."
        )


def _cautions(graphs: GraphSet, train: np.ndarray, beats_guessing: bool) -> tuple[str, ...]:
    doubt = "" if beats_guessing else "This model may be no better than guessing. "
    return (f"{doubt}More labelled graphs would help most.",) if doubt else ()


def _similarity(seen: Seen, folds: Folds) -> np.ndarray:
    """Each graph's to the nearest one in the other folds."""
    found = np.empty(len(seen))
    for fold in range(folds.count):
        held = folds.of_graph == fold
        rest, own = (seen.described.take(np.flatnonzero(part)) for part in (~held, held))
        found[held] = rest.nearest(own, 1)[1][:, 0]
    return found


def _chosen_elsewhere(search: Search, similarity: np.ndarray) -> np.ndarray:
    """For each fold, the outputs of the candidate that the other folds chose and calibrated."""
    folds, found = search.folds, np.empty(search.folds.y.shape)
    for fold in range(folds.count):
        outputs = search.held_out[folds.best(search.held_out, without=fold)]
        rest = folds.of_graph != fold
        calibration = Calibration.of(outputs[rest], folds.y[rest], similarity[rest])
        found[~rest] = calibration.applied(outputs[~rest])
    return found
