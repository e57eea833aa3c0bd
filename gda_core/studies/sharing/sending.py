"""Writing a bundle, which says nothing of the sender's machine."""

import os
import tempfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import IO

from gda_core.data.cache import DataCache
from gda_core.data.class_names import shareable_origin
from gda_core.data.entries import entry_of
from gda_core.data.graphset import GraphSet
from gda_core.data.readers.options import FILE_OPTIONS
from gda_core.errors import StoreError
from gda_core.files import read_arrays, read_record, reading, write_record
from gda_core.runs.result import RunResult
from gda_core.runs.run_files import write_run
from gda_core.runs.store import RUN_RECORD, Store
from gda_core.studies.sharing.archive import can_hold, pack

VIEW = "view.json"
MAPS = "umap-*.npz"


def write_bundle(run: RunResult, store: Store, target: IO[bytes]) -> None:
    """A stored run's folder goes as it is, whatever else has been put in it."""
    with tempfile.TemporaryDirectory() as name:
        scratch, folder = Path(name), store.run_folder(run.id)
        if store.has(run.id):
            store.summary(run.id)  # Reports damage here, rather than to the colleague.
        else:
            write_run(folder := scratch / "run", run)
        files = files_under(folder, "run")
        record = read_record(folder / RUN_RECORD)
        with reading(folder):
            record["spec"]["data"]["origin"] = {}
        files[f"run/{RUN_RECORD}"] = scratch / RUN_RECORD
        write_record(scratch / RUN_RECORD, record)
        if store.view_file(run.id).is_file():
            files[f"run/{VIEW}"] = store.view_file(run.id)

        cache, graphs = DataCache(scratch), store.data.get(entry_of(run.spec.data))
        cache.put(_without_paths(replace(graphs, name=run.spec.data.name)), listed=False)
        files |= {f"data/{path.name}": path for path in cache.content_files(graphs.fingerprint)}
        if run.encoder is not None:
            for path in store.maps_folder(run.encoder.key).glob(MAPS):
                with suppress(StoreError):  # A damaged map can be fitted again.
                    read_arrays(path)
                    files[f"maps/{path.name}"] = path
        pack(target, files)


def files_under(folder: Path, part: str) -> dict[str, Path]:
    """By their names in a bundle. Scratch files, and what a file manager leaves, are left out."""
    named = {f"{part}/{path.relative_to(folder).as_posix()}": path for path in folder.rglob("*")}
    return {name: path for name, path in named.items() if can_hold(name) and path.is_file()}


def _without_paths(graphs: GraphSet) -> GraphSet:
    paths = [graphs.origin.get(name, "") for name in ("source", *FILE_OPTIONS)]
    folders = {os.path.dirname(path) + os.sep for path in paths if os.path.isabs(path)}

    def clean(text: str) -> str:
        for folder in sorted(folders, key=len, reverse=True):
            text = text.replace(folder, "")
        return text

    skipped = tuple(replace(row, reason=clean(row.reason)) for row in graphs.skipped)
    return replace(
        graphs,
        origin=shareable_origin(graphs.origin),
        notices=tuple(map(clean, graphs.notices)),
        skipped=skipped,
    )
