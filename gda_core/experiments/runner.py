"""From a specification to a result: split, encode, corrupt, train, embed, refit."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from importlib import import_module
from importlib.metadata import version

import numpy as np

from gda_core import __version__
from gda_core.data.graphs import Graphs
from gda_core.data.graphset import GraphSet
from gda_core.data.recipe import FeatureRecipe
from gda_core.data.splits import Split, environments, make_split
from gda_core.errors import BadSetting, StoreError
from gda_core.experiments.result import Encoder, RunResult, now
from gda_core.experiments.run_files import read_run, save_run, write_run
from gda_core.experiments.spec import RunSpec
from gda_core.experiments.store import Store, remove
from gda_core.files import atomic, digest, read_arrays, write_arrays
from gda_core.methods.base import EmbeddingMethod, NetworkMethod
from gda_core.methods.embedding.base import Density, DensityMethod
from gda_core.progress import Progress, Step, silent
from gda_core.training.context import Made, Run, TrainingData
from gda_core.training.device import choose_device, computing, describe_device, device_names
from gda_core.training.fitted import FittedNetwork


@dataclass(frozen=True)
class Prepared:
    """A data set as one run sees it: split, encoded and, if asked, corrupted."""

    split: Split
    recipe: FeatureRecipe
    graphs: Graphs

    @property
    def training_data(self) -> TrainingData:
        parts = (self.split.train, self.split.validation)
        return TrainingData(*map(self.graphs.take, parts))


def prepare(graphs: GraphSet, spec: RunSpec) -> Prepared:
    split = make_split(graphs, spec.split)
    recipe = FeatureRecipe.fit(graphs, split.train, spec.training.features == "degree")
    encoded = spec.corruption.apply(recipe.encode(graphs), split, corruption_seed(spec))
    return Prepared(split, recipe, replace(encoded, environments=environments(graphs, spec.split)))


def corruption_seed(spec: RunSpec) -> int:
    return int(context(spec).rng("corruption").integers(2**63))


def check(graphs: GraphSet, spec: RunSpec) -> None:
    """Raise now, before any training, if this run cannot work."""
    if spec.encoder.corruption != spec.corruption and not isinstance(spec.method, NetworkMethod):
        raise BadSetting(
            f"{spec.method.title} keeps no model, so it cannot be scored on corrupted test graphs. "
            "Leave it out, or corrupt the training labels."
        )
    spec.method.check(spec.architecture, prepare(graphs, spec).training_data)
    if spec.refit is not None:
        spec.refit.check(graphs.classes)


def context(spec: RunSpec, progress: Progress = silent) -> Run:
    """The seeds and the device of a run. A run from a GPU that is not here works on the CPU."""
    device = choose_device(spec.device if spec.device in device_names() else "cpu")
    return Run(spec.training, spec.split.fold, device, progress)


@lru_cache(maxsize=3)
def stored_graphs(store: Store, fingerprint: str) -> GraphSet:
    """Kept in memory, so that a sweep reads, hashes and splits a data set once."""
    return store.data.get(fingerprint)


def execute(
    spec: RunSpec, store: Store, progress: Progress = silent, threads: int = 1, loading: float = 0
) -> RunResult:
    """The run's result: from the store if it is there, and otherwise computed and stored.

    `loading` is the seconds that the caller spent on reading the data.
    """
    if store.has(spec.id):
        try:
            return read_run(store.run_folder(spec.id))
        except StoreError as error:
            raise StoreError(f"{error} Delete run {spec.id} to compute it again.") from error
    graphs = stored_graphs(store, spec.data.fingerprint)
    check(graphs, spec)
    with computing(threads):
        result = _encoder(graphs, spec, store, progress)
        if result.spec.corruption != spec.corruption:
            result = with_corrupted_test(result, graphs, spec)
        result = with_refit(result, spec.refit, progress)
    seconds = {**result.seconds, "load": result.seconds["load"] + loading}
    result = replace(result, spec=spec, id=spec.id, seconds=seconds)
    save_run(store, result)
    return result


def with_refit(
    run: RunResult, method: EmbeddingMethod | None, progress: Progress = silent, live: bool = False
) -> RunResult:
    """The run that shares this one's encoder and has another second stage, or none. In memory.

    With `live`, recent densities are kept, so that other samples need no new fit.
    """
    given, spec = run, replace(run.spec, refit=method)
    run = replace(run, spec=spec, id=_derived_id(run, spec), created=now(), cached=False)
    if method is None and run.refit is None:
        return run
    work, refit = context(spec, progress), None
    import_module("sklearn.cluster")  # Or the first mixture's time would include that second.
    start = work.clock()
    if method is not None:
        method.check(run.classes)
        progress(Step(f"Fitting {method.title}"))
        if live and isinstance(method, DensityMethod):
            density, fitting = _kept_density(given, method.for_fitting())
            start = work.clock() - fitting
            refit = method.refit_from(density, run.trained.head, run.embedded_data, work)
        else:
            refit = method.refit(run.trained.head, run.embedded_data, work)
    run = replace(run, refit=refit)
    seconds = dict(run.seconds)
    seconds["augment"] -= seconds.pop("refit", 0.0)
    if method is not None:
        seconds["refit"] = work.clock() - start
        seconds["augment"] += seconds["refit"]
    return replace(run, probabilities=run.head.probabilities(run.embeddings), seconds=seconds)


@lru_cache(maxsize=64)
def _kept_density(run: RunResult, method: DensityMethod) -> tuple[Density, float]:
    """The density, and the seconds that it took."""
    work = context(replace(run.spec, refit=method))
    start = work.clock()
    return method.fit_density(run.embedded_data, work), work.clock() - start


def with_corrupted_test(run: RunResult, graphs: GraphSet, spec: RunSpec) -> RunResult:
    """`run`, unchanged in its weights, meeting test graphs damaged as `spec` says. In memory."""
    spec = replace(run.spec, corruption=spec.corruption)
    test, embeddings = run.split.test, run.embeddings.copy()
    damaged = prepare(graphs, spec).graphs.take(test)
    embeddings[test] = run.network(context(spec).device).embed(damaged)
    return replace(
        run,
        spec=spec,
        id=_derived_id(run, spec),
        encoder=replace(run.trained, embeddings=embeddings),
        probabilities=run.head.probabilities(embeddings),
    )


def _derived_id(run: RunResult, spec: RunSpec) -> str:
    """A run from an earlier revision must not lend its encoder to today's id."""
    return spec.id if run.id == run.spec.id else digest(run.id, spec.id)[:12]


def _encoder(graphs: GraphSet, spec: RunSpec, store: Store, progress: Progress) -> RunResult:
    folder = store.encoder_folder(spec.encoder.id)
    if folder.is_dir():
        with suppress(StoreError):
            return read_run(folder)
        remove(folder)
    result = _train(graphs, spec.encoder, store, progress)
    write_run(folder, result)
    return result


def _train(graphs: GraphSet, spec: RunSpec, store: Store, progress: Progress) -> RunResult:
    device = choose_device(spec.device)
    run = Run(spec.training, spec.split.fold, device, progress, partial(_share, store, spec))
    start, prepared = run.clock(), prepare(graphs, spec)
    data, loaded = prepared.training_data, run.clock()
    model = spec.method.fit(spec.architecture, data, run)
    seconds = {
        "load": loaded - start,
        "train": run.clock() - loaded - run.seconds["timed"],
        "augment": run.seconds["augment"],
    }
    encoder = None
    if isinstance(model, FittedNetwork):
        encoder = Encoder(model.weights, model.embed(prepared.graphs), model.snapshots)
        probabilities = model.head.probabilities(encoder.embeddings)
    else:
        probabilities = model.predict(prepared.graphs)
    two_kinds_of_molecule = graphs.smiles is not None and len(graphs.classes) == 2
    return RunResult(
        id=spec.id,
        spec=spec,
        classes=graphs.classes,
        recipe=prepared.recipe,
        split=prepared.split,
        labels=prepared.graphs.labels,
        probabilities=probabilities,
        history=model.history,
        metric="roc_auc" if two_kinds_of_molecule else "accuracy",
        seconds=seconds,
        hardware=describe_device(device),
        encoder=encoder,
        versions={"gda-explorer": __version__}
        | {name: version(name) for name in ("torch", "numpy", "scikit-learn")},
    )


def _share(store: Store, spec: RunSpec, key: object, build: Callable[[], Made]) -> Made:
    path = store.shared_folder(digest(spec.data_key, key)) / "graphs.npz"
    with suppress(StoreError):
        arrays = read_arrays(path)
        return Graphs.from_arrays(arrays), float(arrays["seconds"])
    graphs, seconds = build()
    with atomic(path) as scratch:
        write_arrays(scratch, graphs.to_arrays() | {"seconds": np.array(seconds)})
    return graphs, seconds
