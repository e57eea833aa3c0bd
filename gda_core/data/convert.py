"""Graphs that are already in memory: PyTorch Geometric `Data` objects or NetworkX graphs."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from gda_core.data.graphset import GraphSet
from gda_core.data.readers import builder, records
from gda_core.data.readers.listing import Listing, Request, Shapes, Table
from gda_core.data.readers.options import DETECT, ReadOptions
from gda_core.data.readers.records import Record, flat
from gda_core.data.readers.text import as_cell
from gda_core.data.readers.tu import numbered, tags_of
from gda_core.data.topology import offsets
from gda_core.errors import BadData


def from_graphs(
    graphs: Iterable[Any],
    labels: Iterable[Any] | None = None,
    name: str = "Graphs",
    labelled: bool = True,
    options: ReadOptions = DETECT,
) -> GraphSet:
    """A data set from a PyG data set, or a list of `Data` or of NetworkX graphs.

    Without `labels`, they are each `Data`'s `y`, or a NetworkX graph's `graph["label"]`.
    """
    items = [graphs] if is_graph(graphs) else list(graphs)
    if labels is not None:
        options = options.updated({"label_column": "label"})
    request = Request(options, labelled)
    if all(map(_is_networkx, items)):
        found = [_record(graph) for graph in items]
        listing = records.listing(found, records.table_of(found, name), request)
    elif all(map(_is_data, items)):
        listing = _data_listing(items, name, with_y=labels is None)
    else:
        kinds = ", ".join(sorted({type(item).__name__ for item in items}))
        raise BadData(f"Give only PyG Data objects or only NetworkX graphs, not: {kinds}.")
    if labels is not None:
        given = [_label(label) for label in labels]
        if len(given) != len(items):
            raise BadData(
                f"There are {len(given):,} labels for {len(items):,} graphs. Give one each."
            )
        listing.table.columns["label"] = given
    elif labelled and items and listing.table.columns.keys() <= set(listing.ids):
        raise BadData("The graphs have no labels. Pass `labels`, one for each graph.")
    return builder.finish(listing, request, name)


def is_graph(item: Any) -> bool:
    """Whether this is one graph rather than a list of them. Both can be iterated."""
    return _is_networkx(item) or _is_data(item)


def _is_networkx(item: Any) -> bool:
    return hasattr(type(item), "is_multigraph")


def _is_data(item: Any) -> bool:
    return hasattr(type(item), "edge_index")


def _record(graph: Any) -> Record:
    return Record(
        properties=flat(graph.graph),
        nodes={node: flat(described) for node, described in graph.nodes(data=True)},
        edges=[(u, v, flat(described)) for u, v, described in graph.edges(data=True)],
        directed=graph.is_directed(),
    )


def _array(value: Any) -> np.ndarray:
    if hasattr(value, "detach"):
        value = value.detach().cpu().to_dense()
        return np.asarray((value.float() if value.is_floating_point() else value).numpy())
    return np.asarray(value)


def _label(value: Any) -> str:
    if (array := _array(value)).size != 1:
        raise BadData(
            f"A label has {array.size} entries. Pass `labels` with one class for each graph."
        )
    return as_cell(array.ravel()[0])


def _data_listing(items: list[Any], name: str, with_y: bool) -> Listing:
    rows = [{"graph": str(at + 1)} for at in range(len(items))]
    for row, data in zip(rows, items, strict=True):
        row |= {n: as_cell(v) for n, v in data.items() if isinstance(v, str)}
        if with_y and data.y is not None:
            row["label"] = _label(data.y)
    table = Table.of(rows, list(range(1, len(items) + 1)), name)
    return Listing(table, lambda: _data_shapes(items), ids=("graph",), hidden=("graph",))


def _data_shapes(items: list[Any]) -> Shapes:
    counts = np.array([data.num_nodes or 0 for data in items], np.int64)
    width = next((_x(data).shape[1] for data in items if data.x is not None), 0)
    arcs, weights, features, problems = [], [], [], {}
    for row, (data, size) in enumerate(zip(items, counts, strict=True)):
        ends = np.zeros((2, 0)) if data.edge_index is None else _array(data.edge_index)
        ends = ends.reshape(2, 0) if not ends.size else ends
        weight = np.ones(ends.size // 2) if data.edge_weight is None else _array(data.edge_weight)
        x = np.zeros((size, 0), np.int8) if data.x is None else _x(data)
        if ends.shape != (2, ends.size // 2) or not ((ends >= 0) & (ends < size)).all():
            problems[row] = f"edge_index must have 2 rows of node numbers from 0 to {size - 1}."
        elif weight.size != ends.shape[1] or not (np.isfinite(weight) & (weight >= 0)).all():
            problems[row] = "edge_weight must hold one number from 0 up for each edge."
        elif x.shape != (size, width) or not np.isfinite(x).all():
            problems[row] = f"x must have {size} rows of {width} finite numbers."
        if row in problems:
            ends, weight, x = np.zeros((2, 0)), np.ones(0), np.zeros((size, width), np.int8)
        arcs.append(ends.T.astype(np.int64))
        weights.append(weight.ravel())
        features.append(x)
    starts = np.repeat(offsets(counts)[:-1], [len(own) for own in arcs])
    shapes = Shapes(counts, np.concatenate(arcs) + starts[:, None], np.concatenate(weights))
    shapes.problems = problems
    matrix = np.concatenate(features)
    columns = dict(zip(numbered("x", width), matrix.T, strict=True))
    if matrix.dtype.kind in "iu":  # In PyG, whole-number features index an embedding.
        shapes.node_tags = {name: tags_of(values) for name, values in columns.items()}
    else:
        shapes.node_values = columns
    if any(data.edge_attr is not None for data in items):
        shapes.notices.append("edge_attr is not used.")
    return shapes


def _x(data: Any) -> np.ndarray:
    x = _array(data.x)
    return x[:, None] if x.ndim == 1 else x
