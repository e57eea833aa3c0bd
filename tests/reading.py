"""Helpers for the tests of the readers."""

import io
import zipfile
from pathlib import Path

from gda_core.data.cache import DataCache
from gda_core.data.loading import ReadOptions, load

CASES = Path(__file__).parent / "data" / "cases"
_SUBJECTS = {"graphs": 24, "nodes": 144, "edges": 132, "classes": {"control": 12, "patient": 12}}
_ANIMALS = {"bird": 20, "cat": 20, "dog": 20}
_SIGNED = "signed-weights/correlations.csv"
RIGHT_VALUES = [
    (
        "relation-column/activities.csv",
        {"label_column": "Standard Value", "threshold": "1000"},
        {"classes": {"below 1000": 15, "1000 or more": 12}, "skipped": 3},
        "bounds in 'Standard Relation' were applied",
    ),
    (
        "bounds/bindingdb.tsv",
        {"label_column": "IC50 (nM)", "threshold": "1000"},
        {"classes": {"below 1000": 15, "1000 or more": 15}, "skipped": 0},
        "",
    ),
    ("editor-ids/nets", {}, {"duplicates": 23, "node_properties": []}, "'SUID', 'selected'"),
    ("zero-weights/long.csv", {}, _SUBJECTS, "228 listed edges of weight 0"),
    ("zero-weights/sparse.csv", {}, _SUBJECTS, ""),
    (_SIGNED, {"negative": "drop"}, _SUBJECTS, "228 listed edges of negative weight"),
    (_SIGNED, {"negative": "absolute"}, _SUBJECTS | {"edges": 360}, "sign off 228"),
    (_SIGNED, {"cut": "0.1"}, _SUBJECTS, ""),
    ("edge-lists/data", {}, _SUBJECTS, ""),
    ("edge-lists/by-class", {}, _SUBJECTS, ""),
    ("matrices/data", {}, _SUBJECTS, ""),
    (
        "vector-cells/data",
        {},
        {"node_properties": ["feat_1", "feat_2", "feat_3"], "duplicates": 0},
        "",
    ),
    ("ogb-folder/ogbg_toy", {}, {"graphs": 30, "nodes": 252, "edges": 252}, "mapping/mol.csv"),
    ("row-counter", {"id_column": "participant"}, {"classes": {"control": 40, "patient": 40}}, ""),
    (
        "label-copy/noise.csv",
        {},
        {"graphs": 200, "node_properties": [f"e{at}" for at in range(8)]},
        "",
    ),
    (
        "numbered-header/vectors.csv",
        {},
        {"classes": {"B cell": 80, "NK": 80, "T cell": 80}, "skipped": 0},
        "",
    ),
    (
        "plus-minus/train.csv",
        {},
        {"graphs": 80, "task": "number"},
        "'3.51 ± 0.35' was read as 3.51",
    ),
    (
        "two-molecules/train.csv",
        {"smiles_column": "solute_smiles"},
        {"graphs": 100, "duplicates": 75},
        "differ in 'solvent_smiles'",
    ),
    (
        "condition/train.csv",
        {"label_column": "logS"},
        {"graphs": 90},
        "differ in 'temperature_K'. A model sees only the molecule, and learns their average. To "
        'learn one condition, use --keep "temperature_K=278"',
    ),
    (
        "shared-qualifier/train.csv",
        {"label_column": "IC50 (lab B)"},
        {"graphs": 24},
        "'Qualifier' were not applied",
    ),
    ("projector", {}, {"classes": _ANIMALS, "nodes": 60}, "in the graphs' order"),
    (
        "vector-cell/list.csv",
        {},
        {"classes": _ANIMALS, "node_properties": [f"embedding_{at}" for at in range(1, 7)]},
        "",
    ),
    ("named-corner/data", {}, {"graphs": 12, "nodes": 72, "edges": 160}, ""),
    ("remarks/emb.csv", {}, {"graphs": 12, "node_properties": ["e0", "e1", "e2", "e3"]}, ""),
]
"""A path under `CASES`, its options, what `gda inspect` must report, and a part of a notice."""


def save(folder, name, content):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def read(folder, name, content=None, labelled=True, **options):
    """Load a file of `folder`, written first if its content is given. Any rows may be skipped."""
    path = folder / name if content is None else save(folder, name, content)
    cache = DataCache(folder / ".cache")
    return load(path, ReadOptions(**options), cache=cache, labelled=labelled, strict=False)


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return data.getvalue()


def files_of(folder):
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder.parent).as_posix(): path.read_bytes() for path in paths}


def edges(graphs):
    return [graphs.topology.local_edges(at).tolist() for at in range(len(graphs))]


def labels(graphs):
    return [graphs.classes[code] if code >= 0 else None for code in graphs.labels]


def tags(graphs, name):
    found = graphs.node_tags[name]
    return [found.values[code] for code in found.codes]


def said(graphs):
    return " ".join(graphs.notices)
