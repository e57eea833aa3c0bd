"""Training a run, tuning it, and finding it again."""

import shlex
import time
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from gda_core.api.data import Data, load
from gda_core.api.presets import with_preset
from gda_core.data.graphset import GraphSet
from gda_core.data.loading import for_split
from gda_core.errors import BadSetting
from gda_core.experiments import run_files
from gda_core.experiments.result import RunResult
from gda_core.experiments.runner import execute, with_refit
from gda_core.experiments.spec import GROUPS, DataRef, RunSpec
from gda_core.experiments.store import Store
from gda_core.methods.base import EmbeddingMethod
from gda_core.methods.controls.head_refit import HeadRefit
from gda_core.methods.registry import METHODS, method_named
from gda_core.progress import Progress, silent
from gda_core.settings import as_text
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
    draft(method, settings, device)
    start, graphs = time.perf_counter(), load(data, store=store, progress=progress)
    spec = specify(graphs, method, settings, preset, device, store)
    return execute(spec, store, progress, threads, loading=time.perf_counter() - start)


def tune(run: RunResult, method: str | None = None, **settings: Any) -> RunResult:
    """Fit another mixture to a run's embeddings, in memory and without training again.

    `method` is an embedding method. Without it the run's own is changed, or else `gmm` is used.
    """
    stage = run.spec.refit if method is None and run.spec.refit else method_named(method or "gmm")()
    if not isinstance(stage, EmbeddingMethod):
        raise BadSetting(f"{stage.name} trains a network of its own, so it needs `run`.")
    return with_refit(run, stage.updated(settings))


def controls(run: RunResult) -> dict[str, RunResult]:
    """What a refitted run must be read beside: the `trained` model and its `head-refit`."""
    method = run.spec.refit
    if not isinstance(method, HeadRefit):
        return {}
    found = {"trained": with_refit(run, None)}
    if method != method.as_control():
        found["head-refit"] = with_refit(run, method.as_control())
    return found


def save(run: RunResult, store: Store | None = None) -> str:
    """Store a tuned run, and return its id."""
    run_files.save_run(store or Store.default(), run)
    return run.id


def open_run(run: str | RunResult, store: Store | None = None) -> RunResult:
    """A stored run, by its id or the start of it."""
    return run if isinstance(run, RunResult) else run_files.open_run(store or Store.default(), run)


def list_methods() -> list[dict[str, Any]]:
    """Every method with its explanation and its settings."""
    return [
        {
            "name": method.name,
            "title": method.title,
            "stage": "embeddings" if issubclass(method, EmbeddingMethod) else "training",
            "control": method.control,
            "summary": method.summary,
            "citation": method.citation,
            "departures": method.departures,
            "settings": method().to_dict(),
        }
        for method in METHODS.values()
    ]


def command(spec: RunSpec) -> str:
    """The command line that repeats a run."""
    words = ["gda", "run", *data_arguments(spec.data), "--method", spec.method_name]
    words += ["--backbone", spec.architecture.backbone]
    settings = {name: value for name, value in spec.changed().items() if name != "backbone"}
    return shlex.join([*words, *setting_arguments(settings), "--device", spec.device])


def data_arguments(data: DataRef) -> list[str]:
    """The words of a command line that load this data again."""
    options = dict(data.origin)
    words = [options.pop("source", data.fingerprint)]
    return words + [word for name, value in options.items() for word in (flag(name), value)]


def setting_arguments(settings: Mapping[str, Any]) -> list[str]:
    """Settings as words of a command line: a flag each, or `--set` for those of a method."""
    flags = {name for group in GROUPS.values() for name in group.declared()}
    words = []
    for name, value in settings.items():
        text = as_text(value)
        words += [flag(name), text] if name in flags else ["--set", f"{name}={text}"]
    return words


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")
