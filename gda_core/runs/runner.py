"""From a specification to a result: split, encode, corrupt, train, embed, refit."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from importlib.metadata import version

import numpy as np
import torch

from gda_core import __version__
from gda_core.data.graphs import Graphs
from gda_core.data.graphset import GraphSet
from gda_core.data.splits import default_metric
from gda_core.data.task import Task
from gda_core.errors import StoreError
from gda_core.files import atomic, digest, read_arrays, remove, write_arrays
from gda_core.models.influence import ConvergedHead
from gda_core.models.network import Dimensions, Network
from gda_core.progress import Progress, silent
from gda_core.runs.derived import with_corrupted_test, with_refit
from gda_core.runs.prepared import Prepared, context, prepare, stored_graphs
from gda_core.runs.preview import LiveEmbeddings
from gda_core.runs.removal import unless_deleted
from gda_core.runs.result import Encoder, RunResult
from gda_core.runs.run_files import read_run, save_run, write_run
from gda_core.runs.spec import RunSpec
from gda_core.runs.store import Store
from gda_core.runs.suitability import check
from gda_core.training.context import Context, TimedGraphs, TrainingData
from gda_core.training.device import choose_device, computing, describe_device
from gda_core.training.fitted import FittedModel, FittedNetwork, weights_of


def execute(
    spec: RunSpec,
    store: Store,
    progress: Progress = silent,
    threads: int = 1,
    loading: float = 0,
    preview: bool = False,
) -> RunResult:
    """The run's result: from the store if it is there, and otherwise computed and stored.

    `loading` is the seconds that the caller spent on reading the data. With `preview`, some steps
    of the training carry a small map.
    """
    if store.has(spec.id):
        store.note_use(spec.data, [spec.id])
        try:
            return read_run(store.run_folder(spec.id))
        except StoreError as error:
            raise StoreError(f"{error} Delete run {spec.id} to compute it again.") from error
    graphs = stored_graphs(store, spec.data.fingerprint)
    with unless_deleted(store, [spec.data]), computing(threads):
        clock = context(spec).clock
        start = clock()
        check(graphs, spec)
        loading += clock() - start
        result = _encoder(graphs, spec, store, progress, preview)
        if result.spec.corruption != spec.corruption:
            result = with_corrupted_test(result, graphs, spec)
        result = with_refit(result, spec.refit, progress)
        seconds = {**result.seconds, "load": result.seconds["load"] + loading}
        result = replace(result, spec=spec, id=spec.id, seconds=seconds)
        save_run(store, result)
    return result


def _encoder(
    graphs: GraphSet, spec: RunSpec, store: Store, progress: Progress, preview: bool
) -> RunResult:
    folder = store.encoder_folder(spec.encoder.id)
    if folder.is_dir():
        with suppress(StoreError):
            return read_run(folder)
        remove(folder)
    result = _train(graphs, spec.encoder, store, progress, preview)
    write_run(folder, result)
    return result


def _train(
    graphs: GraphSet, spec: RunSpec, store: Store, progress: Progress, preview: bool
) -> RunResult:
    choose_device(spec.device)  # It refuses a GPU that is not here.
    run = replace(
        context(spec, progress),
        share=partial(_share, store, spec, graphs.task),
        metric=default_metric(graphs, spec.split),
    )
    start, prepared = run.clock(), prepare(graphs, spec)
    if preview:
        run = replace(run, watch=LiveEmbeddings(prepared.training_data.train, run))
    return train_encoder(graphs, spec, prepared, run, loading=run.clock() - start)


def train_encoder(
    graphs: GraphSet, spec: RunSpec, prepared: Prepared, run: Context, loading: float = 0
) -> RunResult:
    """Train the first stage on one split, in memory. Runs, comparisons and searches all do."""
    data, start = prepared.training_data, run.clock()
    if graphs.is_vectors:
        model: FittedModel = _head_alone(spec, data)
    else:
        model = spec.method.fit(spec.architecture, data, run)
    seconds = {
        "load": loading,
        "train": run.clock() - start - run.seconds["timed"],
        "augment": run.seconds["augment"],
    }
    encoder, y = None, prepared.graphs.y
    if isinstance(model, FittedNetwork):
        encoder = Encoder(model.weights, model.embed(prepared.graphs), graphs.task, model.snapshots)
        probabilities = model.head.probabilities(encoder.embeddings)
    else:
        probabilities = model.predict(prepared.graphs)
    return RunResult(
        id=spec.id,
        spec=spec,
        task=graphs.task,
        recipe=prepared.recipe,
        split=prepared.split,
        labels=prepared.graphs.labels,
        probabilities=probabilities,
        history=model.history,
        metric=run.metric,
        seconds=seconds,
        hardware=describe_device(run.device),
        encoder=encoder,
        versions={"gda-explorer": __version__}
        | {name: version(name) for name in ("torch", "numpy", "scikit-learn")},
        targets=y[:, 0] if graphs.task.is_regression else None,
        bounds=y[:, 1] if graphs.task.censored else None,
    )


def _head_alone(spec: RunSpec, data: TrainingData) -> FittedNetwork:
    train = data.train
    converged = ConvergedHead.fit(train.nodes.dense(), train.hard_y, train.task)
    head = converged.head.standardised(converged.task)
    with torch.random.fork_rng([]):
        network = Network(spec.architecture, Dimensions.of(train))
    network.fit_target_scaler(train.y)
    weights = weights_of(network) | {"head.weight": head.weight, "head.bias": head.bias}
    return FittedNetwork.restore(network, weights)


def _share(
    store: Store, spec: RunSpec, task: Task, key: object, build: Callable[[], TimedGraphs]
) -> TimedGraphs:
    if spec.architecture.is_pretrained:  # Its features are not those of other backbones.
        key = [key, "pretrained"]
    path = store.shared_folder(digest(spec.data_key, key)) / "graphs.npz"
    with suppress(StoreError):
        arrays = read_arrays(path)
        return Graphs.from_arrays(arrays, task), float(arrays["seconds"])
    graphs, seconds = build()
    with atomic(path) as scratch:
        write_arrays(scratch, graphs.to_arrays() | {"seconds": np.array(seconds)})
    return graphs, seconds
