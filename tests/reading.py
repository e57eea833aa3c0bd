"""Helpers for the tests of the readers."""

import io
import zipfile
from pathlib import Path

from gda_core.data.cache import DataCache
from gda_core.data.loading import ReadOptions, load

CASES = Path(__file__).parent / "data" / "cases"


def save(folder, name, content):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def read(folder, name, content=None, labelled=True, **options):
    """Load a file of `folder`, written first if its content is given."""
    path = folder / name if content is None else save(folder, name, content)
    cache = DataCache(folder / ".cache")
    return load(path, ReadOptions(**options), cache=cache, labelled=labelled)


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return data.getvalue()


def edges(graphs):
    return [graphs.topology.local_edges(at).tolist() for at in range(len(graphs))]


def labels(graphs):
    return [graphs.classes[code] if code >= 0 else None for code in graphs.labels]


def tags(graphs, name):
    found = graphs.node_tags[name]
    return [found.values[code] for code in found.codes]


def said(graphs):
    return " ".join(graphs.notices)
