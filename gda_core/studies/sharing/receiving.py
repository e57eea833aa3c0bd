"""Reading a bundle. All of it is checked in a scratch folder before the store is touched.

The id of a trained run says "this is what these settings give", which nobody can check without
training. An imported run therefore gets a longer id, a hash of its content, and no request for a
run is ever answered with it.
"""

import errno
import os
import shutil
import tempfile
import tokenize
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import IO

from gda_core.data import catalog, loading
from gda_core.data.cache import DataCache
from gda_core.data.class_names import shareable_origin
from gda_core.data.graphset import GraphSet
from gda_core.data.readers.limits import MAX_BYTES
from gda_core.errors import BadData, BadSetting, GdaError, StoreError
from gda_core.files import (
    NewerFormat,
    atomic,
    digest,
    read_arrays,
    read_record,
    remove,
    renamed,
    write_record,
)
from gda_core.runs.result import RunResult
from gda_core.runs.run_files import _summary, read_run
from gda_core.runs.spec import DataRef
from gda_core.runs.store import RUN_RECORD, Store, is_id
from gda_core.studies.map.projection import Projection
from gda_core.studies.sharing.archive import NotABundle, checksum, unpack
from gda_core.studies.sharing.checks import check_graphs, check_map, check_run
from gda_core.studies.sharing.sending import MAPS, VIEW, files_under

_UPGRADE = "Upgrade GDA Explorer to open it."
_FAULTS = (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RuntimeError)
_DAMAGE = (StoreError, EOFError, OSError, zipfile.BadZipFile, zlib.error, tokenize.TokenError)


@dataclass(frozen=True, eq=False)
class _Contents:
    folder: Path
    run: RunResult
    graphs: GraphSet
    id: str
    """The id that the run will have here."""


def add_bundle(source: IO[bytes], name: str, store: Store) -> tuple[str, bool]:
    """The run's id in the store, and whether it is new there."""
    most = int(min(MAX_BYTES, store.caps.unpacked_bytes))
    with tempfile.TemporaryDirectory() as scratch:
        with _explained(name, Path(scratch)):
            unpack(source, name, Path(scratch), most)
            contents = _checked(Path(scratch))
        store.caps.check(contents.run.spec.groups)
        store.caps.check_data(contents.graphs)
        with ExitStack() as undo:
            known = [run for run in (contents.run.id, contents.id) if _holds(store, run, contents)]
            if not known:
                store.check_room(sum(path.stat().st_size for path in Path(scratch).rglob("*")))
            graphs = _add_graphs(contents.graphs, store, undo)
            if not known:
                _add_maps(contents, store, undo)
                _add_run(contents, graphs, store, undo)
            undo.pop_all()
    return (known or [contents.id])[0], not known


@contextmanager
def _explained(name: str, scratch: Path) -> Iterator[None]:
    try:
        yield
    except BadData:
        raise
    except NotABundle:
        raise BadData(
            f"{name} is not a bundle. `gda bundle` and Download bundle in the app write them."
        ) from None
    except NewerFormat as error:
        raise BadData(f"{name} comes from a later release. {_UPGRADE}") from error
    except (*_FAULTS, *_DAMAGE) as error:
        if isinstance(error, OSError) and error.errno == errno.ENOSPC:
            raise StoreError(f"There is no room to unpack {name}. Free some disk space.") from error
        if isinstance(cause := error.__cause__, BadSetting):
            raise BadData(
                f"{name} needs something that this release lacks. {_short(cause)} {_UPGRADE}"
            ) from error
        cause = cause if isinstance(error, StoreError) and cause else error
        reason = f"it lacks {cause}" if isinstance(cause, KeyError) else str(cause)
        reason = _short(reason.replace(f"{scratch}{os.sep}", "") or "it is cut short")
        raise BadData(
            f"{name} is damaged ({reason}), so nothing was imported. Ask for it again."
        ) from error


def _short(reason: object) -> str:
    return " ".join(str(reason).split())[:200].encode(errors="replace").decode()


def _checked(folder: Path) -> _Contents:
    run, cache = read_run(folder / "run"), DataCache(folder)
    home = cache.folder_of(run.spec.data.fingerprint)
    home.parent.mkdir()
    with suppress(FileNotFoundError):
        renamed(folder / "data", home)
    if not cache.has(run.spec.data.fingerprint):
        raise ValueError("its data is missing")
    graphs = cache.get(run.spec.data.fingerprint)  # This checks the hash.
    check_graphs(graphs)
    check_run(run, graphs)
    if not is_id(run.id):
        raise ValueError("its run has no id")
    _check_listed_files(folder / "run")
    for path in folder.glob(f"maps/{MAPS}"):
        check_map(Projection.from_arrays(read_arrays(path)), run)
    return _Contents(folder, run, graphs, _content_id(folder / "run"))


def _check_listed_files(folder: Path) -> None:
    """A list of runs looks at the files that each record names."""
    present = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*")}
    for name, size in read_record(folder / RUN_RECORD)["files"].items():
        path = None if name in (RUN_RECORD, VIEW) else present.get(name)
        if path is None or (path.is_file() and path.stat().st_size != size):
            raise ValueError(f"the run's file {name!r} is missing or has another size")


def _content_id(folder: Path) -> str:
    """A hash of all but what importing rewrites, so that a run sent on keeps its new id."""
    record = read_record(folder / RUN_RECORD)
    record["summary"] = [record["summary"][name] for name in ("created", "metric")]
    record["spec"]["data"] = record["spec"]["data"]["fingerprint"]
    del record["files"]
    files = files_under(folder, "run")
    others = files.keys() - {f"run/{RUN_RECORD}", f"run/{VIEW}"}
    return digest("imported", record, {name: checksum(files[name]) for name in others})


def _holds(store: Store, run: str, contents: _Contents) -> bool:
    with suppress(StoreError, OSError, *_FAULTS):
        store.summary(run)
        return _content_id(store.run_folder(run)) == contents.id
    return False


def _add_graphs(graphs: GraphSet, store: Store, undo: ExitStack) -> GraphSet:
    """Equal graphs that are here already keep their name. Others never take a name in use."""
    name = "".join(c if c.isprintable() else " " for c in graphs.name).strip() or "Graphs"
    cache, entry = store.data, catalog.built_in(name)
    if entry is not None and not cache.has(graphs.fingerprint) and entry.offline(cache):
        with suppress(GdaError):
            loading.load(entry.name, cache=cache)
    try:
        return cache.get(graphs.fingerprint)
    except NewerFormat:
        raise
    except StoreError:
        if not (folder := cache.folder_of(graphs.fingerprint)).exists():
            undo.callback(remove, folder)
    taken = {stored.name.casefold() for stored in cache.listing()}
    if entry is not None or name.casefold() in taken:
        name += f" (imported {graphs.fingerprint[:6]})"
    cache.put(graphs := replace(graphs, name=name, origin=shareable_origin(graphs.origin)))
    return graphs


def _add_maps(contents: _Contents, store: Store, undo: ExitStack) -> None:
    """Maps go by their embeddings, so they are not given to a run that is here already."""
    encoder = contents.run.encoder
    if encoder is None or any(run.embeddings == encoder.key for run in store.runs()[0]):
        return
    maps = list(contents.folder.glob(f"maps/{MAPS}"))
    if maps and not (target := store.private.maps_folder(encoder.key)).exists():
        undo.callback(remove, target)
        with atomic(target) as scratch:
            scratch.mkdir()
            for path in maps:
                shutil.copyfile(path, scratch / path.name)


def _add_run(contents: _Contents, graphs: GraphSet, store: Store, undo: ExitStack) -> None:
    spec = replace(contents.run.spec, data=DataRef.of(graphs))
    run, source = replace(contents.run, id=contents.id, spec=spec), contents.folder / "run"
    record, target = read_record(source / RUN_RECORD), store.private.run_folder(run.id)
    record["summary"], record["spec"]["data"] = asdict(_summary(run)), asdict(spec.data)
    remove(target)  # Only a damaged copy of this very run can be there.
    undo.callback(remove, target)
    with atomic(target) as scratch:
        shutil.copytree(source, scratch)
        record["files"] = {name: (scratch / name).stat().st_size for name in record["files"]}
        write_record(scratch / RUN_RECORD, record)
    if (source / VIEW).is_file():
        with atomic(store.view_file(run.id)) as scratch:
            shutil.copyfile(source / VIEW, scratch)
