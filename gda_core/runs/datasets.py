"""Loading and describing data. Nothing here imports torch."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from gda_core.data import catalog, loading
from gda_core.data.duplicates import find_duplicates
from gda_core.data.graphset import GraphSet
from gda_core.data.readers import losses
from gda_core.data.readers.options import ReadOptions
from gda_core.data.task import values_and_bounds
from gda_core.errors import BadSetting, GdaError
from gda_core.notices import as_keyword, worded
from gda_core.outputs import protect
from gda_core.progress import Progress, silent
from gda_core.runs.reading_report import announce, skipped_rows, summary
from gda_core.runs.store import Store

Data = str | Path | GraphSet | Iterable[Any]
"""A name, a path, a loaded set, or PyG graphs, NetworkX graphs or adjacency matrices."""


def load(
    data: Data,
    labels: Sequence[Any] | None = None,
    *,
    labelled: bool = True,
    store: Store | None = None,
    progress: Progress = silent,
    **options: Any,
) -> GraphSet:
    """Load a data set, and log what was taken and what was left out.

    Parameters
    ----------
    data
        A name, a path, a fingerprint, a list of graphs or adjacency matrices, or one array of
        embeddings.
    labels
        One for each item of a list that carries none.
    labelled
        Whether every graph needs a label.
    store
        Where results are kept. By default it is the user's store.
    progress
        Is called with each step of the work.
    **options
        How to read a file, as in `label_column="activity"`.

    Returns
    -------
    GraphSet
        Every function that takes data takes it.
    """
    if isinstance(data, str | Path):
        if labels is not None:
            raise BadSetting("`labels` goes with a list of graphs. For a file, use `label_column`.")
        return read(data, options, labelled=labelled, store=store, progress=progress)
    if isinstance(data, GraphSet):
        if options:
            raise BadSetting(
                f"{', '.join(options)} says how to read a file, and no file was given."
            )
        return data
    from gda_core.data.convert import from_graphs

    with _worded_for_python():
        graphs = from_graphs(
            data, labels, labelled=labelled, options=ReadOptions.from_dict(options)
        )
    announce(graphs, labelled)
    return graphs


def read(
    source: str | Path,
    options: Mapping[str, Any],
    *,
    labelled: bool = True,
    strict: bool = True,
    most_built: float = math.inf,
    store: Store | None = None,
    progress: Progress = silent,
) -> GraphSet:
    """`load` for a name, a path or a fingerprint. Unless `strict`, any rows may be skipped."""
    with _worded_for_python():
        cache, reading = (store or Store.default()).data, ReadOptions.from_dict(options)
        if isinstance(source, str) and cache.has(source) and not reading.changed():
            graphs = cache.get(source)
        else:
            graphs = loading.load(
                source,
                reading,
                cache=cache,
                labelled=labelled,
                strict=strict,
                most_built=most_built,
                progress=progress,
            )
    protect(graphs.origin.values())
    announce(graphs, labelled)
    return graphs


@contextmanager
def _worded_for_python() -> Iterator[None]:
    """The commands and the app word an error again, for their own users."""
    try:
        yield
    except GdaError as error:
        error.args = (worded(error, as_keyword),)
        raise


def inspect(graphs: GraphSet | str | Path, **options: Any) -> dict[str, Any]:
    """Describe a data set, as `gda inspect --json` does.

    Parameters
    ----------
    graphs
        What `load` returns, a name or a path. A file is described however many rows it loses.
    **options
        How to read a file.

    Returns
    -------
    dict
        Counts, roles, skipped rows and notices.
    """
    if isinstance(graphs, GraphSet):
        graphs = load(graphs, **options)
    else:
        graphs = read(graphs, options, strict=False)
    most = float(graphs.origin.get("max_skipped", ReadOptions.max_skipped))
    duplicates = find_duplicates(graphs)
    return {
        "name": graphs.name,
        "fingerprint": graphs.fingerprint,
        "graphs": len(graphs),
        "nodes": graphs.topology.n_nodes,
        "edges": len(graphs.topology.edges),
        "task": graphs.task.kind,
        **_labels(graphs),
        "node_properties": [*graphs.node_tags, *graphs.node_values],
        "columns": list(graphs.columns),
        "read": summary(graphs),
        "encodings": graphs.reading.encodings,
        "roles": {"files": graphs.reading.files, **graphs.reading.tables},
        "skipped": skipped_rows(graphs),
        "duplicates": duplicates.repeats,
        "notices": [
            *graphs.notices,
            *duplicates.conflicts(),
            *filter(None, [losses.excess(graphs, most)]),
        ],
    }


def _labels(graphs: GraphSet) -> dict[str, Any]:
    if not graphs.task.is_regression:
        return {"classes": dict(zip(graphs.classes, graphs.class_counts.tolist(), strict=True))}
    low, median, high = np.nanquantile(values_and_bounds(graphs.y)[0], [0, 0.5, 1]).tolist()
    number = {"name": graphs.classes[0], "low": low, "median": median, "high": high}
    return {"classes": {}, "number": number}


def list_datasets(store: Store | None = None) -> list[dict[str, Any]]:
    """List the built-in data sets, and then the user's own.

    Parameters
    ----------
    store
        Where results are kept. By default it is the user's store.

    Returns
    -------
    list of dict
        `load` takes each one's `source`.
    """
    cache = (store or Store.default()).data
    built_in = [
        {
            "name": entry.name,
            "source": entry.name,
            "description": entry.description,
            "credit": entry.credit,
            "offline": entry.offline(cache),
        }
        for entry in catalog.BUILT_IN.values()
    ]
    own = [
        {
            "name": stored.name,
            "source": stored.id,
            "description": f"{stored.graphs:,} graphs "
            + (f"in {count} classes" if (count := len(stored.classes)) > 1 else "with a number"),
            "credit": "",
            "offline": True,
        }
        for stored in cache.listing()
    ]
    return built_in + own
