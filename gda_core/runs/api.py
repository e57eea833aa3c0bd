"""Training a run, tuning it, and finding it again."""

import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from gda_core.data.convert import from_vectors
from gda_core.data.entries import entry_of
from gda_core.data.graphset import GraphSet
from gda_core.data.loading import for_split
from gda_core.data.motif import is_motif
from gda_core.data.readers.options import ReadOptions
from gda_core.data.splits import DEFAULT_SPLIT, SplitSettings
from gda_core.methods.plugins.registering import load_plugins, names_of
from gda_core.models.backbones import VECTORS
from gda_core.models.network import Architecture
from gda_core.progress import Progress, silent
from gda_core.runs.auto_device import device_for
from gda_core.runs.datasets import Data, load, read
from gda_core.runs.presets import PAPER_GRAPHS, accepted, preset_settings
from gda_core.runs.result import RunResult
from gda_core.runs.runner import execute
from gda_core.runs.spec import DataRef, RunSpec
from gda_core.runs.store import Store
from gda_core.training.device import checked_device


def draft(method: str, settings: Mapping[str, Any], device: str = "auto") -> RunSpec:
    """A specification without its data, so that mistakes show before any slow loading."""
    load_plugins()
    spec = RunSpec(DataRef("", "", {}), device=checked_device(device))
    return spec.using(method).updated(settings)


def on_data(spec: RunSpec, graphs: GraphSet, store: Store) -> RunSpec:
    """`spec` on these graphs, which are put in the store, where workers look for them."""
    graphs = for_split(graphs, spec.split.split, store.data)
    if not store.data.has(entry_of(graphs)):
        store.data.put(graphs)
    if graphs.is_vectors:
        if spec.architecture.backbone not in (Architecture().backbone, VECTORS):
            graphs.need_graphs("A backbone")
        spec = replace(spec, architecture=Architecture(VECTORS))
    return replace(spec, data=DataRef.of(graphs), device=device_for(spec.device, graphs, [spec]))


def specify(
    graphs: GraphSet,
    method: str,
    settings: Mapping[str, Any],
    preset: str | None,
    device: str,
    store: Store,
) -> RunSpec:
    graphs, settings = with_preset(preset, graphs, [method], settings, store)
    return on_data(draft(method, settings, device), graphs, store)


def run(
    data: Data,
    method: Any = "gmm",
    *,
    preset: str | None = None,
    device: str = "auto",
    threads: int = 1,
    store: Store | None = None,
    progress: Progress = silent,
    **settings: Any,
) -> RunResult:
    """Train a method on one fold and store the run. The same request is read back.

    Parameters
    ----------
    data
        What `load` takes: a name, a path, or a list of graphs.
    method
        A name such as `gmm` or `dropedge+gmm`, a PyG transform, any function from `Data` to `Data`,
        or a `Method`. A pair such as `(MyTransform(), "gmm")` combines two.
    preset
        `strong`, for the network of `fit`; or `quick` or `paper`, for AIA's.
    device
        `auto`, `cpu`, `cuda` or one card, as in `cuda:1`.
    threads
        CPU threads for each run.
    store
        Where results are kept. By default it is the user's store.
    progress
        Is called with each step of the work.
    **settings
        Those of the backbone, the training, the split, the corruption and the method, as in
        `backbone="gin", fold=3, k=10`. They go on top of the preset. `backbone` may be a function
        of `inputs` and `width` that returns a PyG model, or a pretrained module, which
        `freeze=True` keeps as it is.

    Returns
    -------
    RunResult
        With `validation`, `test`, `embeddings`, `samples`, `mixtures` and `notices`.
    """
    store, (name,) = store or Store.default(), names_of([method])
    loader = partial(load, data, store=store, progress=progress)
    return load_and_run(loader, name, settings, preset, device, threads, store, progress)


def from_embeddings(
    X: Any,
    y: Any,
    method: Any = "gmm",
    *,
    name: str = "Embeddings",
    task: str = "",
    store: Store | None = None,
    progress: Progress = silent,
    **settings: Any,
) -> RunResult:
    """Make a run of embeddings from anywhere, for the map, `tune` and `influence`.

    Parameters
    ----------
    X
        One vector for each item: an array, a tensor or a data frame.
    y
        Their labels.
    method
        A method that acts on embeddings, such as `gmm`, `kde` or `head-refit`.
    name
        What the app calls the data set.
    task
        `classes` or `number`. By default, measurements are a number.
    store, progress, **settings
        As for `run`.

    Returns
    -------
    RunResult
        Its model is a linear head. `compare(load(X, y))` judges the method over folds.
    """
    vectors = replace(from_vectors(X, y, options=ReadOptions(task=task)), name=name)
    return run(vectors, method, device="cpu", store=store, progress=progress, **settings)


def load_and_run(
    loader: Callable[[], GraphSet],
    method: str,
    settings: Mapping[str, Any],
    preset: str | None,
    device: str,
    threads: int,
    store: Store,
    progress: Progress,
) -> RunResult:
    """`run`, for settings whose names a user has typed."""
    draft(method, settings, device)
    start, graphs = time.perf_counter(), loader()
    spec = specify(graphs, method, settings, preset, device, store)
    return execute(spec, store, progress, threads, loading=time.perf_counter() - start)


def with_preset(
    preset: str | None,
    graphs: GraphSet,
    methods: Iterable[str],
    settings: Mapping[str, Any],
    store: Store,
) -> tuple[GraphSet, dict[str, Any]]:
    """The graphs that the chosen split divides, and `settings` on top of the preset's."""
    given = {key.strip().lower().replace("-", "_"): value for key, value in settings.items()}
    split = SplitSettings(given.get("split", DEFAULT_SPLIT)).split
    graphs = for_split(graphs, split, store.data)
    if preset == "paper" and is_motif(graphs):
        options = {"graphs": str(PAPER_GRAPHS), **graphs.origin}
        graphs = read(options.pop("source"), options, store=store)
    if not preset:
        return graphs, dict(settings)
    data = DataRef.of(graphs)
    offered = preset_settings(preset, data, split, molecules=graphs.smiles is not None)
    own = accepted((RunSpec(data).using(name) for name in methods), offered)
    free = {k: v for k, v in own.items() if not {k, k.rpartition(".")[2]} & given.keys()}
    return graphs, free | dict(settings)
