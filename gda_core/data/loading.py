"""Data sets from a name or a path, through the cache."""

import math
import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from gda_core.data import catalog, motif
from gda_core.data.cache import DataCache
from gda_core.data.entries import entry_of
from gda_core.data.graphset import POSTPONED, GraphSet
from gda_core.data.readers import archive, assignment, builder, detect, keep, labels, losses
from gda_core.data.readers.listing import Ambiguous, Listing, Request, TextColumns
from gda_core.data.readers.options import DETECT, FILE_OPTIONS, GENERATOR_OPTIONS, ReadOptions
from gda_core.data.readers.text import in_order
from gda_core.data.roles import STRUCTURE, Reading
from gda_core.data.task import Task
from gda_core.errors import BadData, BadSetting, StoreError
from gda_core.files import digest
from gda_core.notices import Notice
from gda_core.progress import Progress, Step, silent
from gda_core.settings import as_text

__all__ = [
    "Ambiguous",
    "Preview",
    "ReadOptions",
    "for_split",
    "from_smiles",
    "load",
    "preview",
]

GENERATED, FEWEST_GENERATED = 3000, 50
_PREVIEW_ROWS, _FEW_VALUES = 4, 12
_WITH_PROPERTIES = ("graphml", "gml", "gexf", "json", "jsonl", "dgcnn")


@dataclass(frozen=True)
class Preview:
    """How a file would be read."""

    options: ReadOptions
    """The given options, with the guesses filled in."""
    reading: Reading = field(default_factory=Reading)
    tables: Mapping[str, TextColumns] = field(default_factory=dict)
    """The first rows of the tables of `reading`."""
    question: str = ""
    """What the user must still settle before the file loads, if anything."""
    option: str = ""
    answers: tuple[str, ...] = ()
    """The values of `option` that would settle it, where there is a choice."""
    label_candidates: tuple[str, ...] = ()
    graph_columns: tuple[str, ...] = ()
    """All that may be named as the label, those of a labels file included."""
    values: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """The columns with a few different values, by which `keep` may choose rows."""
    can_cut: bool = False
    """Whether the label holds more than two numbers, so that a threshold has a use."""
    task: Task | None = None
    """How the label would be read."""

    @property
    def format(self) -> str:
        return self.options.format


def load(
    source: str | Path,
    options: ReadOptions = DETECT,
    *,
    cache: DataCache,
    labelled: bool = True,
    strict: bool = True,
    most_built: float = math.inf,
    progress: Progress = silent,
) -> GraphSet:
    """Read a built-in or TU data set by name, or a file or folder by path.

    With `labelled=False` no label is needed, and every column and every row is kept, the rows that
    gave no graph in `skipped`. With `strict=False` there is no limit to the rows that are skipped.
    """
    options = _with_full_paths(options)
    entry = _entry(source)
    request = Request(options, labelled, progress, most_built=math.inf if entry else most_built)
    path = Path() if entry else _full(source)
    origin = {"source": entry.name if entry else str(path)}
    origin |= {name: as_text(value) for name, value in options.changed().items()}

    # Further files count by their content too, wherever they lie.
    further = {name: Path(at) for name in FILE_OPTIONS if (at := getattr(options, name))}
    hashed = options.updated({name: archive.content_hash(at) for name, at in further.items()})
    hashed = replace(hashed, max_skipped=DETECT.max_skipped)  # It changes no result.
    if entry:
        key = entry.key(hashed, labelled)
    else:
        content = archive.content_hash(path)
        key = digest(catalog.REVISION, path.name, content, hashed.changed(), labelled)
    listed = labelled and origin["source"] not in catalog.BUILT_IN
    most_skipped = options.max_skipped if strict else 1.0
    if (graphs := cache.recall(key, origin)) is None:
        graphs = _read_entry(entry, request, cache) if entry else _read(path, request)
        losses.check(graphs := replace(graphs, origin=origin), most_skipped)
        if POSTPONED not in graphs.node_tags:
            cache.remember(key, graphs, listed)
        return graphs
    losses.check(graphs, most_skipped)
    if listed and not cache.is_listed(entry_of(graphs)):
        with suppress(StoreError):  # A cache that cannot be written can still be read.
            cache.remember(key, graphs, listed)
    return graphs


def for_split(graphs: GraphSet, split: str, cache: DataCache) -> GraphSet:
    """The graphs that `split` divides. On Motif, a shift's name selects the recipe."""
    if not (motif.is_motif(graphs) and split in motif.SHIFTS):
        return graphs
    options = ReadOptions.from_dict({n: v for n, v in graphs.origin.items() if n != "source"})
    return load(f"Motif-{split}", options, cache=cache)


def preview(path: str | Path, options: ReadOptions = DETECT, labelled: bool = True) -> Preview:
    """How a file would be read, judged by its start. What stops the reading is the question."""
    request = Request(_with_full_paths(options), labelled, quick=True)
    found: dict[str, Any] = {}
    try:
        with archive.opened(_full(path)) as files:
            _look(detect.read(files, request), request, found)
    except BadData as error:
        found["question"] = str(error)
        if isinstance(error, Ambiguous):
            found |= {"option": error.option, "answers": error.candidates}
    reading, main = request.reading, request.tables.get("graphs")
    guesses = {"format": reading.format or options.format}
    guesses |= {"sheet": main.sheet} if main and main.sheet else {}
    for column, role in reading.tables.get("graphs", {}).items():
        guesses |= {f"{role}_column": column} if role in STRUCTURE else {}
    if label := reading.columns("label"):
        guesses["label_column"] = label[0]
    tables = {n: t.take(range(min(len(t), _PREVIEW_ROWS))) for n, t in request.tables.items()}
    return Preview(options.updated(guesses), reading, tables, **found)


def _look(listing: Listing, request: Request, found: dict[str, Any]) -> None:
    """Add the fields of a `Preview` to `found`, one by one, as far as the file can be read."""
    options, reading = request.options, request.reading
    assignment.assign_ids(listing, request)
    if reading.format in _WITH_PROPERTIES or "nodes" in request.tables:
        with suppress(BadData):  # It may be wrong only for the first graphs.
            listing.build()
    values = _few_values(listing.table) | _few_values(request.tables["graphs"])
    taken = {*reading.columns(*STRUCTURE, "feature"), *listing.hidden}
    found["values"] = {name: own for name, own in values.items() if name not in taken}
    if not request.labelled:
        return
    found["graph_columns"] = tuple(listing.table.without(listing.hidden).columns)
    found["label_candidates"] = tuple(labels.candidates(listing, options))
    listing = keep.kept(listing, request)
    column = labels.choose(listing, options)
    reading.assign(column, "label", "labels", "graphs")
    found["can_cut"] = labels.can_cut(listing.table.columns[column])
    assignment.group_column(listing, column, request)
    texts, settled = labels.cells(listing.table, column, request)
    found["task"] = labels.read(texts, column, settled).task


def from_smiles(strings: Iterable[str], name: str = "Typed molecules") -> GraphSet:
    """Molecules to predict. A string that is no molecule becomes a skipped row."""
    from gda_core.data.readers import smiles

    texts = [text.strip() for text in ([strings] if isinstance(strings, str) else strings)]
    request = Request(labelled=False)
    table = TextColumns({"smiles": texts}, list(range(1, len(texts) + 1)))
    return builder.finish(smiles.listing(table, "smiles", request), request, name)


def _entry(source: str | Path) -> catalog.Entry | None:
    """The named data set that `source` stands for, or None if it is a path."""
    if not isinstance(source, str):
        return None
    if not source.strip():
        raise BadData(f"No data was named. Give a path, or one of {', '.join(catalog.BUILT_IN)}.")
    if entry := catalog.built_in(source):
        return entry
    is_name = re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,99}", source)
    return catalog.Entry(source) if is_name and not os.path.exists(source) else None


def _read_entry(entry: catalog.Entry, request: Request, cache: DataCache) -> GraphSet:
    given = request.options.changed()
    if entry.generated or entry.name == "CMNIST":
        return _generate(entry, request, cache)
    path = _located(entry, request, cache)
    usual = {n: path.with_name(v) if n in FILE_OPTIONS else v for n, v in entry.options.items()}
    unused = str(usual.pop("leave_out", ""))  # Not every copy has the property.
    try:
        graphs = _read(path, replace(request, options=ReadOptions.from_dict(usual | given)))
    except Ambiguous:
        raise
    except BadData as error:
        template = "{error} ({name} was read from {path}.)"
        notice = Notice("in-built-in", template, error=str(error), name=entry.name, path=path)
        raise BadData(notice) from error
    if unused in graphs.node_values:
        values = {name: v for name, v in graphs.node_values.items() if name != unused}
        graphs.reading.assign(unused, "unused", "nodes")
        graphs = replace(graphs, node_values=values, notices=(*graphs.notices, entry.notice))
    return replace(graphs, name=entry.name)


def _located(entry: catalog.Entry, request: Request, cache: DataCache) -> Path:
    if (path := entry.find(cache)) is None:
        from gda_core.data.download import fetch

        path = fetch(entry, cache.downloads, request.progress)
    return path


def _generate(entry: catalog.Entry, request: Request, cache: DataCache) -> GraphSet:
    options, (family, _, variant) = request.options, entry.name.partition("-")
    allowed = (
        {"graphs", "strength"} if variant == "correlation" or entry.name == "Motif" else {"graphs"}
    )
    if strays := sorted(options.changed().keys() - allowed - {"max_skipped"}):
        raise BadSetting(f"{entry.name} is generated, so {', '.join(strays)} does not apply.")
    if 0 < options.graphs < FEWEST_GENERATED:
        raise BadSetting(f"graphs must be {FEWEST_GENERATED} or more, not {options.graphs}.")
    request.progress(Step(f"Making {entry.name}"))
    count = options.graphs or GENERATED
    if entry.name == "Motif":
        graphs = motif.training_set(options.graphs or 1200)
        idle = ("The strength counts only under the split 'correlation'.",)
        return replace(graphs, notices=graphs.notices + idle * ("strength" in options.changed()))
    if family == "Motif":
        return motif.shifted_set(variant, count, options.strength)
    from gda_core.data import cmnist

    if entry.generated:
        return cmnist.stand_in(count, request.progress)
    return cmnist.real(_located(entry, request, cache), options.graphs)


def _read(path: Path, request: Request) -> GraphSet:
    if strays := [name for name in GENERATOR_OPTIONS if name in request.options.changed()]:
        raise BadSetting(f"{', '.join(strays)} is for generated data, and {path.name} is a file.")
    name = Path(re.sub(r"(?i)\.gz$", "", archive.File.at(path).name)).stem or "Graphs"
    request.progress(Step(f"Reading {name}"))
    with archive.opened(path) as files:
        listing = detect.read(files, request)
        if request.reading.format == "tu":
            edges = next(file for file in files if file.name.lower().endswith("_a.txt"))
            name = edges.stem[:-2] or name
        return builder.finish(keep.kept(listing, request), request, name)


def _full(path: str | Path) -> Path:
    return Path(os.path.abspath(os.path.expanduser(path)))


def _with_full_paths(options: ReadOptions) -> ReadOptions:
    return options.updated({n: _full(at) for n in FILE_OPTIONS if (at := getattr(options, n))})


def _few_values(table: TextColumns) -> dict[str, tuple[str, ...]]:
    found = {name: set(cells) - {""} for name, cells in table.columns.items()}
    few = range(2, min(_FEW_VALUES, len(table) // 2) + 1)
    return {name: tuple(in_order(own)) for name, own in found.items() if len(own) in few}
