"""Which format some files have, and the call to its reader."""

import importlib
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from gda_core.data.readers import limits, loose_tables, ogb, vectors
from gda_core.data.readers.archive import TU_PART, File
from gda_core.data.readers.listing import Ambiguous, Listing, Request
from gda_core.data.readers.options import FORMATS, roles_in
from gda_core.data.readers.text import quoted, text_of
from gda_core.data.roles import FILE_ROLES
from gda_core.errors import BadData
from gda_core.notices import Notice

_BY_SUFFIX = {".smi": "smi", ".smiles": "smi", ".ism": "smi", ".sdf": "sdf", ".sd": "sdf"}
_BY_SUFFIX |= {".mol": "sdf", ".graphml": "graphml", ".xml": "graphml", ".gml": "gml"}
_BY_SUFFIX |= {".json": "json", ".jsonl": "jsonl", ".ndjson": "jsonl", ".cyjs": "json"}
_BY_SUFFIX[".gexf"] = "gexf"
_BY_SUFFIX |= dict.fromkeys((".edgelist", ".edges", ".el", ".ncol"), "edgelist") | {
    ".npy": "matrix"
}
_BY_SUFFIX |= dict.fromkeys((".csv", ".tsv", ".tab", ".xlsx", ".xlsm", ".dwar"), "table")
_BY_START = {
    "gexf": r"(?is)\s*(<[?!][^>]*>\s*)*+<gexf",
    "graphml": r"(?i)\s*<([?!]|(\w+:)?graph)",
    "json": r'\s*(\[\s*)?\{\s*"',
    "sdf": r"(.*\n){3}.*V[23]000",
    "gml": r"(?i)((#|creator|version).*\n|[ \t]*\n)*+\s*graph\s*\[",
    "dgcnn": r"\s*\d+[ \t]*\n\s*\d+[ \t]+\S+[ \t]*\n\s*\S+[ \t]+\d+",
}
_REFUSED = dict.fromkeys((".xls", ".ods", ".numbers", ".parquet"), "Save it as CSV or xlsx.")
_REFUSED |= dict.fromkeys((".tar", ".tgz", ".7z", ".rar", ".bz2", ".xz"), "Pack it as a zip.")
_REFUSED[".mat"] = "Save each matrix as CSV with writematrix, or as .npy."
_REFUSED |= dict.fromkeys(
    (".pt", ".pth", ".pkl", ".pickle", ".gpickle"),
    "Opening a pickle can run any code. Load it yourself and pass the graphs to the Python API, "
    "or save them as node-link JSON.",
)
_BARE = {"matrix", "edgelist"}
_TABLES = ("table", "smiles", "edges")
_PARSERS = {"graphml": "graphml", "gml": "gml", "json": "nodelink", "jsonl": "nodelink"}
_PARSERS |= {"dgcnn": "dgcnn", "gexf": "gexf"}
"""The modules of the formats that come graph by graph."""
_KIN = {"graphml": "gml", "gml": "graphml", "json": "jsonl", "jsonl": "json"}
"""Formats that may be mixed in one folder."""
_PAPERS = re.compile(r"(?i)readme|licen[cs]e|citation|changelog")


def read(files: list[File], request: Request) -> Listing:
    """List the graphs in `files`, with the labels of a second table joined on."""
    options, reading = request.options, request.reading

    def prepared(file: File) -> File:
        return replace(file, encoding=options.encoding, encodings=reading.encodings)

    files = list(map(prepared, files))
    reading.files = {file.name: "unused" for file in files}
    given = _given_roles(files, request)

    def further(role: str) -> File | None:
        if path := getattr(options, f"{role}_file"):
            return prepared(File.at(Path(path).expanduser()))
        return next((file for file in files if given.get(file) == role), None)

    request = replace(request, labels_file=further("labels"), nodes_file=further("nodes"))
    rest = [file for file in files if given.get(file, "graphs") == "graphs"]
    if not rest:
        raise BadData(
            Notice("no-file-left", "No file is left to hold the graphs. Check {--roles}.")
        )
    found, own, tables = _sort(rest, request)
    if chosen := [file for file in rest if file in given]:
        if found in _TABLES or not set(map(_format_of, chosen)) & set(map(_format_of, own[:5])):
            found, own, _ = _sort(chosen, request)
        taken = {*own, *chosen}
        own = [file for file in rest if file in taken]
        tables = [f for f in rest if f not in taken and _BY_SUFFIX.get(f.suffix) == "table"]
        tables = [file for file in tables if not loose_tables.hold_graphs([file], options)]
    reading.format = "" if found == "table" else found
    reading.files |= {file.name: "graphs" for file in own}
    listing = _list(found, own, request)
    limits.check_graphs(len(listing.table))
    if request.nodes_file and reading.format != "edges":
        template = "{--nodes-file} goes with an edge table, not with {file}."
        raise BadData(Notice("nodes-file", template, file=quoted([own[0].name])))
    if "graphs" not in request.tables:
        request.show("graphs", listing.table.without(listing.hidden))

    if labels := request.labels_file or _labels_file([*listing.spare_files, *tables], request):
        from gda_core.data.readers.join import join_labels

        reading.files[labels.name] = "labels"
        join_labels(listing, labels, request)
    unused = [f for f in files if reading.files[f.name] == "unused" and f not in given]
    if names := [file.name for file in unused if not _PAPERS.match(file.stem)]:
        listing.table.notices.append(f"These files were not read: {quoted(names)}.")
    if found == "ogb" and (mapping := [file.name for file in files if file.stem == "mol"]):
        listing.table.notices.append(f"To read them as molecules, with bonds, give {mapping[0]}.")
    return listing


def _given_roles(files: list[File], request: Request) -> dict[File, str]:
    """The user names a file by its path inside the folder or zip, or by the end of that."""
    given: dict[File, str] = {}
    for name, role in roles_in(request.options.roles).items():
        if role in FILE_ROLES:
            given |= {file: role for file in files if f"/{file.name}".endswith(f"/{name}")}
    request.reading.files |= {file.name: role for file, role in given.items()}
    return given


def _labels_file(tables: list[File], request: Request) -> File | None:
    """Of the tables that lie with the graphs, the one whose name says the most."""
    ranks = {f: ("label" in f.stem.lower(), loose_tables.is_about_graphs(f)) for f in tables}
    best = [file for file in tables if ranks[file] == max(ranks.values())]
    if len(best) > 1 and request.labelled:
        raise Ambiguous.file("labels", best)
    return best[0] if len(best) == 1 else None


def _list(found: str, files: list[File], request: Request) -> Listing:
    def module(name: str) -> Any:
        return importlib.import_module(f"{__package__}.{name}")

    def parse(file: File) -> Any:
        is_kin = len(files) > 1 and _format_of(file) == _KIN.get(found)
        return module(_PARSERS[_KIN[found] if is_kin else found]).parse(file)

    listing: Listing
    if found in _PARSERS:
        listing = module("records").read(files, request, parse)
    else:
        listing = module("tables" if found in _TABLES else found).read(files, request)
    return listing


def _sort(files: list[File], request: Request) -> tuple[str, list[File], list[File]]:
    """The format, the files that have it, and any tables that lie beside them."""
    options = request.options
    chosen, raw = options.format, [file for file in files if file.stem in ogb.PARTS]
    arrays = [file for file in files if file.suffix == ".npy"]
    beside = [file for file in files if _BY_SUFFIX.get(file.suffix) == "table"]
    if arrays and len(files) - len(arrays) == len(beside) <= 1 and chosen in ("", "vectors"):
        has_labels = bool(beside or request.labels_file) or not request.labelled
        is_data = not (beside and loose_tables.hold_graphs(beside, options))
        if chosen or (is_data and vectors.are_in(arrays, has_labels)):
            return "vectors", arrays, beside
    if chosen == "ogb" or (not chosen and any(file.stem == "num-node-list" for file in raw)):
        return "ogb", raw or files, []
    parts = [file for file in files if TU_PART.fullmatch(file.name)]
    # Any table may be called `something_a.txt`; the TU file has a capital.
    has_tu = any(re.search(r"_A\.txt$|(?i:_graph_indicator\.txt$)", file.name) for file in parts)
    if chosen == "tu" or (has_tu and not chosen):
        return "tu", parts or files, []
    if len(files) == 1:
        if not files[0].read(1):
            raise BadData(f"{files[0].name} is empty. Check that it is the right file.")
        if advice := _REFUSED.get(files[0].suffix):
            raise BadData(f"{files[0].name} is of a kind that is not read. {advice}")
        found = "table" if chosen == "vectors" else chosen or _format_of(files[0])
        return loose_tables.single(files[0], options) if found == "table" else found, files, []

    groups: dict[str, list[File]] = {}
    for file in files:
        if file.suffix in (*_BY_SUFFIX, ".txt") and not _PAPERS.match(file.stem):
            groups.setdefault(_format_of(file), []).append(file)
    tables = groups.pop("table", [])
    # Arrays and lists often lie beside the data without being its graphs.
    if not chosen and (
        groups.keys() - _BARE or (groups and loose_tables.hold_graphs(tables, options))
    ):
        groups = {name: own for name, own in groups.items() if name not in _BARE}
    if tables and chosen not in groups and (chosen in _BARE or not groups):
        found, own = loose_tables.sort(tables, options)
        if found:
            return found, own, sorted(set(tables).difference(own), key=tables.index)
    if tables and (chosen in ("smiles", "edges") or not (groups or chosen)):
        return chosen or "table", tables, []
    if chosen in groups or (groups and not chosen):
        found = chosen or max(groups, key=lambda name: len(groups[name]))
        kin = {*groups[found], *groups.get(_KIN.get(found, ""), ())}
        return found, [file for file in files if file in kin], tables
    advice = next((_REFUSED[file.suffix] for file in files if file.suffix in _REFUSED), None)
    raise BadData(
        f"No graphs{f' in the format {chosen}' if chosen else ''} were found among "
        f"{quoted(file.name for file in files)}. "
        + (advice or f"The formats are: {', '.join(FORMATS)}.")
    )


def _format_of(file: File) -> str:
    if found := _BY_SUFFIX.get(file.suffix):
        return found
    if file.read(4) == b"PK\x03\x04":
        return "table"
    start = ""
    with suppress(BadData):  # Its reader says why it is no text.
        start = text_of(replace(file, encodings=[]), 4096)
    return next((name for name, shape in _BY_START.items() if re.match(shape, start)), "table")
