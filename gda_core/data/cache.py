"""Data sets on disk, found again by their fingerprint or by the source that they came from.

sets/FINGERPRINT/   the graphs, the report of their latest load, and their line in the listing
reads/KEY.json      for one source and its options: the fingerprint and that load's report
downloads/          fetched files, as they came
"""

import dataclasses
import os
import re
import shutil
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from gda_core import files
from gda_core.data.graphset import NO_LABEL, GraphSet, Skipped, Tags
from gda_core.data.task import stored_task
from gda_core.data.topology import Topology
from gda_core.errors import StoreError

_ARRAYS, _CONTENT, _REPORT = "graphs.npz", "graphs.json", "report.json"
_LISTED = "listed.json"


@dataclass(frozen=True)
class StoredSet:
    """What a picker shows of a stored data set."""

    fingerprint: str
    name: str
    origin: Mapping[str, str]
    graphs: int
    nodes: int
    edges: int
    classes: Mapping[str, int]

    @classmethod
    def of(cls, graphs: GraphSet) -> "StoredSet":
        sizes = len(graphs), graphs.topology.n_nodes, len(graphs.topology.edges)
        classes = dict(zip(graphs.classes, graphs.class_counts.tolist(), strict=True))
        return cls(graphs.fingerprint, graphs.name, dict(graphs.origin), *sizes, classes)


@dataclass(frozen=True)
class DataCache:
    folder: Path

    @property
    def downloads(self) -> Path:
        return self.folder / "downloads"

    def folder_of(self, fingerprint: str) -> Path:
        if not re.fullmatch(r"[0-9a-f]{16}", fingerprint):
            raise StoreError(f"{fingerprint!r} is not the fingerprint of a data set.")
        return self.folder / "sets" / fingerprint

    def has(self, fingerprint: str) -> bool:
        try:
            folder = self.folder_of(fingerprint)
        except StoreError:
            return False
        return all((folder / name).is_file() for name in (_ARRAYS, _CONTENT, _REPORT))

    def put(self, graphs: GraphSet, listed: bool = True) -> str:
        """Store the graphs, mending a damaged copy. `get` then gives this name and report.

        `listed=False` keeps graphs that are only to be predicted out of the listing. A set
        that loads by name is listed only by `remember`.
        """
        folder = self.folder_of(graphs.fingerprint)
        try:
            self.get(graphs.fingerprint)
        except files.NewerFormat:
            raise
        except StoreError:
            arrays, content = _content(graphs)
            with files.atomic(folder / _ARRAYS) as scratch:
                files.write_arrays(scratch, arrays)
            _write(folder / _CONTENT, content)
        _write(folder / _REPORT, _report(graphs))
        source = graphs.origin.get("source")
        if listed and (source is None or os.path.isabs(source)):
            self._enlist(graphs)
        return graphs.fingerprint

    def get(self, fingerprint: str) -> GraphSet:
        if not self.has(fingerprint):
            raise self._absent(fingerprint)
        return self._open(fingerprint, files.read_record(self.folder_of(fingerprint) / _REPORT))

    def origin(self, fingerprint: str) -> dict[str, str]:
        """Where the graphs were last loaded from."""
        with files.reading(path := self.folder_of(fingerprint) / _REPORT):
            return dict(files.read_record(path)["origin"])

    def stamp(self, fingerprint: str) -> tuple[int, int]:
        """Changes whenever `get` would give another name or report."""
        try:
            status = (self.folder_of(fingerprint) / _REPORT).stat()
        except OSError as error:
            raise self._absent(fingerprint) from error
        return status.st_ino, status.st_mtime_ns

    def listing(self) -> list[StoredSet]:
        """The user's own labelled sets, the latest first. A damaged line is written again."""
        found = []
        for path in self.folder.glob(f"sets/*/{_LISTED}"):
            with suppress(StoreError), files.reading(path):
                if not self.is_listed(path.parent.name):
                    self._enlist(self.get(path.parent.name))
                found.append((path.stat().st_mtime, StoredSet(**files.read_record(path))))
        return [stored for _, stored in sorted(found, key=lambda pair: -pair[0])]

    def is_listed(self, fingerprint: str) -> bool:
        with suppress(StoreError), files.reading(path := self.folder_of(fingerprint) / _LISTED):
            return StoredSet(**files.read_record(path)).fingerprint == fingerprint
        return False

    def delete(self, fingerprint: str) -> int:
        """Remove a set, its line in the listing and every read that gave it. Return the bytes."""
        folder = self.folder_of(fingerprint)
        try:
            # A read holds the skipped rows' cells, so a damaged one that names the set goes too.
            reads = self.folder.glob("reads/*.json")
            doomed = [path for path in reads if fingerprint.encode() in path.read_bytes()]
            freed = sum(path.stat().st_size for path in (*doomed, *folder.glob("*")))
            for path in doomed:
                path.unlink()
            if folder.exists():
                shutil.rmtree(folder)
        except OSError as error:
            raise StoreError(f"Could not delete {error.filename}: {error.strerror}.") from error
        return freed

    def remember(self, key: str, graphs: GraphSet, listed: bool) -> None:
        """Store the graphs as the result of the read that `key` stands for."""
        self.put(graphs, listed=False)
        if listed:
            self._enlist(graphs)
        _write(self._read_path(key), _report(graphs))

    def remembers(self, key: str) -> bool:
        with suppress(StoreError):
            return self.has(str(files.read_record(self._read_path(key)).get("fingerprint")))
        return False

    def recall(self, key: str, origin: Mapping[str, str]) -> GraphSet | None:
        """What `remember` stored, or None if it is missing or damaged."""
        path = self._read_path(key)
        try:
            report = files.read_record(path)
            report["origin"] = dict(origin)
            with files.reading(path):
                graphs = self._open(report["fingerprint"], report)
        except StoreError:
            return None
        latest = self.folder_of(graphs.fingerprint) / _REPORT
        with suppress(StoreError):
            if files.read_record(latest) == report:
                return graphs
        with suppress(StoreError):  # A cache that cannot be written can still be read.
            _write(latest, report)
        return graphs

    def _enlist(self, graphs: GraphSet) -> None:
        is_learnable = graphs.task.is_regression or graphs.task.outputs > 1
        if is_learnable and NO_LABEL not in graphs.labels:
            record = dataclasses.asdict(StoredSet.of(graphs))
            _write(self.folder_of(graphs.fingerprint) / _LISTED, record)

    def _absent(self, fingerprint: str) -> StoreError:
        return StoreError(f"The data set {fingerprint} is not in {self.folder}. Load it again.")

    def _read_path(self, key: str) -> Path:
        return self.folder / "reads" / f"{key}.json"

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
        "skipped": [dataclasses.asdict(skip) for skip in graphs.skipped],
        "notices": graphs.notices,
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
        tuple(Skipped(**skip) for skip in report["skipped"]),
        tuple(report["notices"]),
        report["origin"],
        arrays.get("targets"),
        {n: arrays[f"edge_values_{at}"] for at, n in enumerate(content.get("edge_values", ()))},
        arrays.get("bounds"),
        content.get("group_column", ""),
    )
