"""Training a run, tuning it, and finding it again."""

import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from gda_core.data.graphset import GraphSet
from gda_core.data.loading import for_split
from gda_core.data.motif import is_motif
from gda_core.data.splits import SplitSettings
from gda_core.progress import Progress, silent
from gda_core.runs.datasets import Data, load, read
from gda_core.runs.presets import PAPER_GRAPHS, accepted, preset_settings
from gda_core.runs.result import RunResult
from gda_core.runs.runner import execute
from gda_core.runs.spec import DataRef, RunSpec
from gda_core.runs.store import Store
from gda_core.training.device import choose_device


def draft(method: str, settings: Mapping[str, Any], device: str = "auto") -> RunSpec:
    """A specification without its data, so that mistakes show before any slow loading."""
    spec = RunSpec(DataRef("", "", {}), device=str(choose_device(device)))
    return spec.using(method).updated(settings)


def on_data(spec: RunSpec, graphs: GraphSet, store: Store) -> RunSpec:
    """`spec` on these graphs, which are put in the store, where workers look for them."""
    graphs = for_split(graphs, spec.split.split, store.data)
    if not store.data.has(graphs.fingerprint):
        store.data.put(graphs)
    return replace(spec, data=DataRef.of(graphs))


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
    method: str = "gmm",
    *,
    preset: str | None = None,
    device: str = "auto",
    threads: int = 1,
    store: Store | None = None,
    progress: Progress = silent,
    **settings: Any,
) -> RunResult:
    """Train `method` on `data` and store the run, or read it back if it was done before.

    `settings` are those of the backbone, the training, the split, the corruption and the method:
    `run("MUTAG", "gmm", backbone="gin", fold=3, k=10)`. They go on top of the `preset`, which is
    `quick` or `paper` for AIA's network and training.
    """
    store = store or Store.default()
    loader = partial(load, data, store=store, progress=progress)
    return load_and_run(loader, method, settings, preset, device, threads, store, progress)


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
    split = SplitSettings(given.get("split", "random")).split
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
