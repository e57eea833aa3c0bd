"""A run on disk: `run.json`, `arrays.npz` and, for a network, `weights.safetensors`."""

from dataclasses import asdict
from pathlib import Path

import numpy as np
import safetensors.numpy

from gda_core.data.recipe import FeatureRecipe
from gda_core.data.splits import PARTS, Split
from gda_core.data.task import stored_task
from gda_core.files import atomic, read_arrays, read_record, reading, write_arrays, write_record
from gda_core.methods.base import Refit, Samples
from gda_core.methods.embedding.mixture import Mixture
from gda_core.models.head import Head
from gda_core.outputs import protect
from gda_core.runs.result import Encoder, RunResult
from gda_core.runs.spec import RunSpec
from gda_core.runs.store import RUN_RECORD, RunSummary, Store
from gda_core.training.loop import History

ARRAYS, WEIGHTS = "arrays.npz", "weights.safetensors"


def save_run(store: Store, run: RunResult) -> None:
    if not store.has(run.id):
        write_run(store.run_folder(run.id), run)


def write_run(target: Path, run: RunResult) -> None:
    arrays: dict[str, np.ndarray | None] = {
        "labels": run.labels,
        "probabilities": run.probabilities,
    }
    arrays |= {"targets": run.targets, "bounds": run.bounds}
    arrays |= _prefixed("part", run.split.parts)
    if run.encoder is not None:
        arrays["embeddings"] = run.encoder.embeddings
        for epoch, weights in run.encoder.snapshots.items():
            arrays[f"snapshot.{epoch}"] = np.frombuffer(safetensors.numpy.save(dict(weights)), "B")
    if run.refit is not None:
        arrays |= _prefixed("head", run.refit.head.to_arrays())
        arrays |= _prefixed("samples", asdict(run.refit.samples))
        for label, mixture in run.refit.mixtures.items():
            arrays |= _prefixed(f"mixture{label}", mixture.to_arrays())
    with atomic(target) as folder:
        folder.mkdir()
        write_arrays(folder / ARRAYS, arrays)
        if run.encoder is not None:
            (folder / WEIGHTS).write_bytes(safetensors.numpy.save(dict(run.encoder.weights)))
        record = {
            "summary": {n: v for n, v in asdict(_summary(run)).items() if n != "shared"},
            "files": {file.name: file.stat().st_size for file in folder.iterdir()},
            "spec": run.spec.to_dict(),
            "task": run.task.to_dict(),
            "recipe": asdict(run.recipe),
            "history": asdict(run.history),
            "seconds": dict(run.seconds),
            "hardware": run.hardware,
            "versions": dict(run.versions),
            "notices": {"split": run.split.notices, "refit": run.refit and run.refit.notices},
        }
        write_record(folder / RUN_RECORD, record)


def read_run(folder: Path) -> RunResult:
    record, arrays = read_record(folder / RUN_RECORD), read_arrays(folder / ARRAYS)
    with reading(folder):
        summary, notices = record["summary"], record["notices"]
        task = stored_task(record, is_number="targets" in arrays)
        protect(record["spec"]["data"]["origin"].values())
        parts = _under("part", arrays)
        train, validation, test = (parts.pop(name) for name in PARTS)
        encoder = refit = None
        if "embeddings" in arrays:
            snapshots = {
                int(at): _weights(a.tobytes()) for at, a in _under("snapshot", arrays).items()
            }
            encoder = Encoder(read_weights(folder / WEIGHTS), arrays["embeddings"], task, snapshots)
        if head := _under("head", arrays):
            fitted = {label: _under(f"mixture{label}", arrays) for label in range(task.outputs)}
            mixtures = {
                label: Mixture.from_arrays(found) for label, found in fitted.items() if found
            }
            samples = Samples(**_under("samples", arrays))
            refit = Refit(Head(**head, task=task), samples, mixtures, tuple(notices["refit"]))
        return RunResult(
            id=summary["id"],
            spec=RunSpec.from_dict(record["spec"]),
            task=task,
            recipe=FeatureRecipe(**record["recipe"]),
            split=Split(train, validation, test, parts, tuple(notices["split"])),
            labels=arrays["labels"],
            probabilities=arrays["probabilities"],
            history=History(**record["history"]),
            metric=summary["metric"],
            seconds=record["seconds"],
            hardware=record["hardware"],
            encoder=encoder,
            refit=refit,
            created=summary["created"],
            versions=record["versions"],
            cached=True,
            targets=arrays.get("targets"),
            bounds=arrays.get("bounds"),
        )


def read_weights(path: Path) -> dict[str, np.ndarray]:
    with reading(path):
        return _weights(path.read_bytes())


def _weights(content: bytes) -> dict[str, np.ndarray]:
    try:
        return safetensors.numpy.load(content)
    except safetensors.SafetensorError as error:
        raise ValueError(error) from error


def _summary(run: RunResult) -> RunSummary:
    return RunSummary(
        id=run.id,
        created=run.created,
        data=run.spec.data.name,
        backbone=run.spec.architecture.backbone,
        method=run.spec.method_name,
        settings=run.spec.changed(),
        metric=run.metric,
        validation=run.validation,
        test=run.test,
        encoder=run.spec.encoder.id,
        embeddings=None if run.encoder is None else run.encoder.key,
    )


def _prefixed(prefix: str, arrays: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    return {f"{prefix}.{name}": array for name, array in arrays.items()}


def _under(prefix: str, arrays: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    start = f"{prefix}."
    return {name.removeprefix(start): a for name, a in arrays.items() if name.startswith(start)}


def save(run: RunResult, store: Store | None = None) -> str:
    """Store a tuned run.

    Parameters
    ----------
    run
        What `tune` returned.
    store
        Where results are kept. By default it is the user's store.

    Returns
    -------
    str
        Its id.
    """
    save_run(store or Store.default(), run)
    return run.id


def open_run(run: str | RunResult, store: Store | None = None) -> RunResult:
    """Read a stored run.

    Parameters
    ----------
    run
        Its id, or the start of it.
    store
        Where results are kept. By default it is the user's store.

    Returns
    -------
    RunResult
        As `run` returned it.
    """
    if isinstance(run, RunResult):
        return run
    store = store or Store.default()
    return read_run(store.run_folder(store.find(run)))
