"""Data sets on disk, found again by an id or by the source that they came from.

sets/FINGERPRINT/       the graphs, and the report of their latest load
  entries/ID/           for one name of them: its record, its report, and the runs that it uses
  entries/ID.deleted    tells jobs under way that this name has gone
reads/KEY.json          for one source and its options: the fingerprint and that load's report
downloads/              fetched files, as they came

A `source` below is an entry's id, or a fingerprint, which stands for its main entry.
"""

import dataclasses
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from gda_core import files, notices
from gda_core.data.entries import (
    NamedData,
    StoredSet,
    entry_of,
    fingerprint_of,
    is_stored_id,
    loads_by_name,
    paths_of,
)
from gda_core.data.graphset import NO_LABEL, GraphSet, Skipped, Tags
from gda_core.data.roles import Reading
from gda_core.data.task import stored_task
from gda_core.data.topology import Topology
from gda_core.errors import StoreError

_ARRAYS, _CONTENT, _REPORT = "graphs.npz", "graphs.json", "report.json"
_ENTRIES, _ENTRY, _USES = "entries", "entry.json", "uses"
_LISTED = "listed.json"
"""Release 0.1 had no entries. It kept this one line of the listing for each fingerprint."""


@dataclass(frozen=True)
class DataCache:
    folder: Path

    @property
    def downloads(self) -> Path:
        return self.folder / "downloads"

    def folder_of(self, source: str) -> Path:
        """The folder of the graphs, which all of their names share."""
        if not is_stored_id(source):
            raise StoreError(f"{source!r} is not the fingerprint of a data set.")
        return self.folder / "sets" / fingerprint_of(source)

    def content_files(self, source: str) -> list[Path]:
        """What another store needs in order to open the graphs."""
        return [self.folder_of(source) / name for name in (_ARRAYS, _CONTENT, _REPORT)]

    def entry_folder(self, entry: str) -> Path:
        return self.folder_of(entry) / _ENTRIES / entry

    def has(self, source: str) -> bool:
        if not (is_stored_id(source) and all(map(Path.is_file, self.content_files(source)))):
            return False
        if source == fingerprint_of(source) or self.entry_folder(source).is_dir():
            return True
        return any(entry.id == source for entry in self.entries(source))

    def is_deleted(self, entry: str) -> bool:
        """Whether nothing may be stored for this entry any more."""
        return not self.has(fingerprint_of(entry)) or self._tombstone(entry).exists()

    def put(self, graphs: GraphSet, listed: bool = True) -> str:
        """Store the graphs under their name, mending a damaged copy. Return the fingerprint.

        `listed=False` keeps graphs that are only to be predicted out of the listing. A set
        that loads by name is listed only by `remember`.
        """
        self._store(graphs, listed and not loads_by_name(graphs.origin))
        return graphs.fingerprint

    def get(self, source: str) -> GraphSet:
        """The graphs with the entry's name and report, or with the main entry's if it has gone."""
        if not self.has(fingerprint := fingerprint_of(source)):
            raise StoreError(f"The data set {source} is not in {self.folder}. Load it again.")
        return self._open(fingerprint, files.read_record(self._report_file(source)))

    def stamp(self, source: str) -> object:
        """Changes whenever `get` would give another name or report."""
        with suppress(OSError):
            status = (path := self._report_file(source)).stat()
            return path, status.st_ino, status.st_mtime_ns
        return None

    def entry(self, source: str) -> StoredSet | None:
        """That entry, or else the main one: one that loads by name, or else the latest listed."""
        return max(
            self.entries(source),
            key=lambda entry: (entry.id == source, loads_by_name(entry.origin), entry.listed),
            default=None,
        )

    def entries(self, source: str | None = None) -> list[StoredSet]:
        """Every entry, or those of the same graphs as `source`, the latest first."""
        folders = self.folder.glob("sets/*") if source is None else [self.folder_of(source)]
        dated = [
            (entry, self._loaded_at(entry))
            for folder in folders
            if is_stored_id(folder.name)
            for entry in self._entries_of(folder.name)
        ]
        return [entry for entry, _ in sorted(dated, key=lambda pair: -pair[1])]

    def listing(self) -> list[StoredSet]:
        """The user's own labelled sets, the latest first."""
        return [entry for entry in self.entries() if entry.listed]

    def is_listed(self, source: str) -> bool:
        entries = self.entries(source)
        return any(entry.listed and source in (entry.id, entry.fingerprint) for entry in entries)

    def note_use(self, data: NamedData, results: Iterable[str]) -> None:
        """Record that the entry asked for these runs or searches, whichever name made them."""
        with suppress(OSError):  # A store that cannot be written can still be read.
            (folder := self.entry_folder(entry_of(data)) / _USES).mkdir(exist_ok=True)
            for result in results:
                (folder / result).touch()

    def uses(self, entry: str, result: str) -> bool:
        return (self.entry_folder(entry) / _USES / result).exists()

    def delete(self, entry: str) -> None:
        """Remove an entry and its reads. The graphs go with their last entry."""
        folder = self.folder_of(entry)
        others = [other.id for other in self.entries(entry) if other.id != entry]
        try:
            for path in self._reads_of(fingerprint_of(entry)):
                if _entry_in(path) not in others:  # A damaged read goes too: it holds cells.
                    path.unlink()
            if not others:
                files.remove(folder)
                return
            self._tombstone(entry).touch()
            (folder / _LISTED).unlink(missing_ok=True)
        except OSError as error:
            raise StoreError(f"Could not delete {error.filename}: {error.strerror}.") from error
        _write(folder / _REPORT, files.read_record(self._report_file(others[0])))
        files.remove(self.entry_folder(entry))

    def remember(self, key: str, graphs: GraphSet, listed: bool) -> None:
        """Store the graphs as the result of the read that `key` stands for."""
        self._store(graphs, listed)
        _write(self._read_path(key), _report(graphs) | {"origin": self._recorded(graphs.origin)})

    def remembers(self, key: str) -> bool:
        with suppress(StoreError):
            return self.has(str(files.read_record(self._read_path(key)).get("fingerprint")))
        return False

    def recall(self, key: str, origin: Mapping[str, str]) -> GraphSet | None:
        """What `remember` stored, or None if it is missing or damaged."""
        path = self._read_path(key)
        try:
            report = files.read_record(path)
            report["origin"] = self._recorded(origin)
            with files.reading(path):
                graphs = self._open(report["fingerprint"], report)
        except StoreError:
            return None
        with suppress(StoreError):  # A cache that cannot be written can still be read.
            self._enter(graphs, False, origin)
        return graphs

    def _recorded(self, origin: Mapping[str, str]) -> dict[str, str]:
        """The origin as it is stored."""
        return dict(origin)

    def _store(self, graphs: GraphSet, listed: bool) -> None:
        folder = self.folder_of(graphs.fingerprint)
        try:
            self._open(graphs.fingerprint, _report(graphs))
        except files.NewerFormat:
            raise
        except StoreError:
            arrays, content = _content(graphs)
            with files.atomic(folder / _ARRAYS) as scratch:
                files.write_arrays(scratch, arrays)
            _write(folder / _CONTENT, content)
        self._enter(graphs, listed, graphs.origin)

    def _enter(self, graphs: GraphSet, listed: bool, origin: Mapping[str, str]) -> None:
        """Write the entry of stored graphs. It stays listed if it was, and keeps earlier paths."""
        entry = replace(
            _entry(graphs, listed), origin=self._recorded(origin), files=paths_of(origin)
        )
        report = _report(graphs) | {"origin": entry.origin}
        for earlier in self._entries_of(graphs.fingerprint):
            if earlier.id == entry.id:
                entry = _merged(earlier, entry)
        _write_entry(self.entry_folder(entry.id), entry, report)
        _update(self.folder_of(entry.id) / _REPORT, report)
        with suppress(OSError):
            self._tombstone(entry.id).unlink()

    def _entries_of(self, fingerprint: str) -> list[StoredSet]:
        if not (shelf := self.folder_of(fingerprint) / _ENTRIES).is_dir():
            return self._migrated(fingerprint)
        entries = []
        for folder in shelf.glob(f"{fingerprint}-??????"):
            with suppress(StoreError):
                entries.append(self._read_entry(folder))
        return entries

    def _read_entry(self, folder: Path) -> StoredSet:
        """A damaged record is made again from the entry's report."""
        with suppress(StoreError), files.reading(folder):
            if (entry := StoredSet(**files.read_record(folder / _ENTRY))).id == folder.name:
                return entry
        graphs = self._open(fingerprint_of(folder.name), files.read_record(folder / _REPORT))
        return _entry(graphs, not loads_by_name(graphs.origin))

    def _migrated(self, fingerprint: str) -> list[StoredSet]:
        """Make the entries of a set that release 0.1 stored, from the reports of its loads."""
        folder = self.folder_of(fingerprint)
        if not (folder / _REPORT).is_file():
            return []
        line = StoredSet(fingerprint, "", {})
        with suppress(StoreError), files.reading(folder):
            line = StoredSet(**files.read_record(folder / _LISTED))
        entries: dict[str, StoredSet] = {}
        reports = {}
        for path in (*self._reads_of(fingerprint), folder / _REPORT):
            with suppress(StoreError), files.reading(path):
                report = files.read_record(path)
                origin = dict(report["origin"])
                entry = replace(line, name=report["name"], origin=origin, files=paths_of(origin))
                is_own = entry.id == line.id or not loads_by_name(origin)
                entry = replace(entry, listed=is_own and (folder / _LISTED).exists())
                entries[entry.id] = _merged(entries.get(entry.id, entry), entry)
                reports[entry.id] = report
        with suppress(StoreError), files.atomic(folder / _ENTRIES) as scratch:
            scratch.mkdir()
            for entry in entries.values():
                _write_entry(scratch / entry.id, entry, reports[entry.id])
        return list(entries.values())

    def _loaded_at(self, entry: StoredSet) -> int:
        with suppress(OSError):
            return (self.entry_folder(entry.id) / _ENTRY).stat().st_mtime_ns
        return 0

    def _report_file(self, source: str) -> Path:
        entry = self.entry(source)
        if entry and os.path.isfile(path := self.entry_folder(entry.id) / _REPORT):
            return path
        return self.folder_of(source) / _REPORT

    def _tombstone(self, entry: str) -> Path:
        return self.entry_folder(entry).with_suffix(".deleted")

    def _read_path(self, key: str) -> Path:
        return self.folder / "reads" / f"{key}.json"

    def _reads_of(self, fingerprint: str) -> list[Path]:
        reads = self.folder.glob("reads/[!.]*.json")
        return [path for path in reads if files.mentions(path, fingerprint)]

    def _open(self, fingerprint: str, report: dict[str, Any]) -> GraphSet:
        folder = self.folder_of(fingerprint)
        arrays, content = files.read_arrays(folder / _ARRAYS), files.read_record(folder / _CONTENT)
        with files.reading(folder):
            graphs = _restored(arrays, content, report)
            if graphs.fingerprint != fingerprint:
                raise ValueError("its content has changed")
        return graphs


def _write(path: Path, record: Mapping[str, Any]) -> None:
    with files.atomic(path) as scratch:
        files.write_record(scratch, record)


def _update(path: Path, record: Mapping[str, Any]) -> None:
    """Write the record only if it differs, so that loading again leaves the disk alone."""
    with suppress(StoreError):
        if files.digest(files.read_record(path)) == files.digest(record):
            return
    _write(path, record)


def _entry(graphs: GraphSet, listed: bool) -> StoredSet:
    is_learnable = graphs.task.is_regression or graphs.task.outputs > 1
    return StoredSet(
        graphs.fingerprint,
        graphs.name,
        dict(graphs.origin),
        listed=listed and is_learnable and NO_LABEL not in graphs.labels,
        files=paths_of(graphs.origin),
        graphs=len(graphs),
        nodes=graphs.topology.n_nodes,
        edges=len(graphs.topology.edges),
        classes=dict(zip(graphs.classes, graphs.class_counts.tolist(), strict=True)),
    )


def _merged(earlier: StoredSet, later: StoredSet) -> StoredSet:
    paths = list(dict.fromkeys([*earlier.files, *later.files]))
    return replace(later, listed=earlier.listed or later.listed, files=paths)


def _write_entry(folder: Path, entry: StoredSet, report: Mapping[str, Any]) -> None:
    _update(folder / _REPORT, report)
    _update(folder / _ENTRY, dataclasses.asdict(entry))


def _entry_in(read: Path) -> str:
    """The id of the entry that a read gave, or nothing if its record is damaged."""
    with suppress(StoreError), files.reading(read):
        report = files.read_record(read)
        return StoredSet(report["fingerprint"], report["name"], report["origin"]).id
    return ""


def _content(graphs: GraphSet) -> tuple[dict[str, np.ndarray | None], dict[str, Any]]:
    shape = graphs.topology
    arrays = {"node_counts": shape.node_counts, "edges": shape.edges, "weights": shape.weights}
    arrays |= {"labels": graphs.labels, "environments": graphs.environments}
    arrays |= {f"edge_values_{at}": v for at, v in enumerate(graphs.edge_values.values())}
    arrays |= {"targets": graphs.targets, "bounds": graphs.bounds}
    arrays |= {f"node_values_{at}": v for at, v in enumerate(graphs.node_values.values())}
    content: dict[str, Any] = {"task": graphs.task.to_dict(), "smiles": graphs.smiles}
    content |= {"columns": dict(graphs.columns), "node_values": list(graphs.node_values)}
    content |= {"edge_values": list(graphs.edge_values), "group_column": graphs.group_column}
    for part, group in (("node_tags", graphs.node_tags), ("edge_tags", graphs.edge_tags)):
        content[part] = {name: tags.values for name, tags in group.items()}
        arrays |= {f"{part}_{at}": tags.codes for at, tags in enumerate(group.values())}
    return arrays, content


def _report(graphs: GraphSet) -> dict[str, Any]:
    """All that the fingerprint leaves out."""
    return {
        "fingerprint": graphs.fingerprint,
        "name": graphs.name,
        "origin": dict(graphs.origin),
        "column_order": list(graphs.columns),
        "rows": None if graphs.rows is None else graphs.rows.tolist(),
        "skipped": [skip.to_dict() for skip in graphs.skipped],
        "notices": list(map(notices.to_record, graphs.notices)),
        "reading": dataclasses.asdict(graphs.reading),
    }


def _restored(
    arrays: dict[str, np.ndarray], content: dict[str, Any], report: dict[str, Any]
) -> GraphSet:
    def tags(part: str) -> dict[str, Tags]:
        listed = enumerate(content[part].items())
        return {name: Tags(tuple(values), arrays[f"{part}_{at}"]) for at, (name, values) in listed}

    return GraphSet(
        report["name"],
        Topology(arrays["node_counts"], arrays["edges"], arrays.get("weights")),
        arrays["labels"],
        stored_task(content, is_number="targets" in arrays),
        tags("node_tags"),
        {name: arrays[f"node_values_{at}"] for at, name in enumerate(content["node_values"])},
        tags("edge_tags"),
        {name: tuple(content["columns"][name]) for name in report["column_order"]},
        None if content["smiles"] is None else tuple(content["smiles"]),
        arrays.get("environments"),
        None if report["rows"] is None else np.array(report["rows"], np.int64),
        tuple(map(Skipped.from_dict, report["skipped"])),
        tuple(map(notices.from_record, report["notices"])),
        report["origin"],
        arrays.get("targets"),
        {n: arrays[f"edge_values_{at}"] for at, n in enumerate(content.get("edge_values", ()))},
        arrays.get("bounds"),
        content.get("group_column", ""),
        Reading.from_dict(report.get("reading", {})),
    )
