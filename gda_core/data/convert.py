"""Graphs that are already in memory: PyTorch Geometric `Data`, NetworkX graphs or matrices."""

from collections.abc import Iterable
from typing import Any

from gda_core.data.graphset import GraphSet
from gda_core.data.readers import builder, keep, losses, matrix, pyg, records, vectors
from gda_core.data.readers.listing import Listing, Request
from gda_core.data.readers.options import DETECT, ReadOptions
from gda_core.errors import BadData, BadSetting

_OPTIONS = {"label_column", "threshold", "weight_column", "leave_out", "keep", "negative", "cut"}
_OPTIONS |= {"task", "scale", "id_column", "group_column", "roles", "max_skipped"}


def from_graphs(
    graphs: Iterable[Any],
    labels: Iterable[Any] | None = None,
    name: str = "Graphs",
    labelled: bool = True,
    options: ReadOptions = DETECT,
) -> GraphSet:
    """A data set from a PyG data set, or a list of `Data`, NetworkX graphs or matrices.

    Without `labels`, they are each `Data`'s `y`, or a NetworkX graph's `graph["label"]`.
    """
    if strays := sorted(options.changed().keys() - _OPTIONS):
        raise BadSetting(f"{', '.join(strays)} says how to read a file, and no file was given.")
    labels = labels if labels is None or hasattr(labels, "__len__") else list(labels)
    given = _label_columns(labels)
    if is_matrix(graphs) and any(len(cells) > 1 for cells in given.values()):
        return from_vectors(graphs, labels, options)
    items: list[Any] = [graphs] if is_graph(graphs) else list(graphs)
    items = [one for item in items for one in (item.to_data_list() if _is_batch(item) else [item])]
    request = _request(given, options, labelled)
    if all(map(_is_networkx, items)):
        found = list(map(records.of_networkx, items))
        listing = records.listing(found, records.table_of(found, name), request)
    elif all(map(_is_data, items)):
        listing = pyg.listing(items, name, request, with_y=not given)
    elif all(map(is_matrix, items)):
        listing = matrix.of_arrays(list(map(_matrix, items)), name)
    else:
        kinds = ", ".join(sorted({type(item).__name__ for item in items}))
        raise BadData(
            f"Give only PyG Data objects, only NetworkX graphs or only matrices, not: {kinds}."
        )
    return _finished(listing, given, request, name, "graphs")


def from_vectors(X: Any, y: Any, options: ReadOptions = DETECT) -> GraphSet:
    """Embeddings, one to a row. Without `y`, they are to be predicted."""
    columns, name = list(getattr(X, "columns", ())), "Embeddings"
    names = columns if columns and all(isinstance(one, str) for one in columns) else None
    array = X.toarray() if hasattr(X, "toarray") else pyg.as_array(X)
    given = _label_columns(y)
    request = _request(given, options, y is not None)
    return _finished(vectors.of_array(array, name, names), given, request, name, "vectors")


def _label_columns(labels: Any) -> dict[str, list[str]]:
    rows = labels.to_numpy() if hasattr(labels, "to_numpy") else labels
    return {} if labels is None else pyg.label_columns(list(rows))


def _request(given: dict[str, list[str]], options: ReadOptions, labelled: bool) -> Request:
    return Request(options.updated({"label_column": "label"} if "label" in given else {}), labelled)


def _finished(
    listing: Listing, given: dict[str, list[str]], request: Request, name: str, what: str
) -> GraphSet:
    count = len(listing.table)
    for cells in given.values():
        if len(cells) != count:
            raise BadData(f"There are {len(cells):,} labels for {count:,} {what}. Give one each.")
    listing.table.columns |= given
    if request.labelled and count and listing.table.columns.keys() <= set(listing.ids):
        raise BadData("The graphs have no labels. Pass `labels`, one for each graph.")
    graphs = builder.finish(keep.kept(listing, request), request, name)
    losses.check(graphs, request.options.max_skipped)
    return graphs


def is_graph(item: Any) -> bool:
    """Whether this is one graph rather than a list of them. Both can be iterated."""
    return _is_networkx(item) or _is_data(item) or is_matrix(item)


def _is_networkx(item: Any) -> bool:
    return hasattr(type(item), "is_multigraph")


def _is_data(item: Any) -> bool:
    return hasattr(type(item), "edge_index")


def _is_batch(item: Any) -> bool:
    return _is_data(item) and hasattr(type(item), "to_data_list")


def is_matrix(item: Any) -> bool:
    """An array, a tensor, a data frame or a sparse matrix."""
    return not _is_data(item) and getattr(item, "ndim", 0) == 2


def _matrix(item: Any) -> Any:
    return item.tocsr() if hasattr(item, "tocsr") else pyg.as_array(item)
