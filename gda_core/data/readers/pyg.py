"""PyTorch Geometric `Data` objects. Whatever one carries is used, or named in a notice."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gda_core.data.readers import columns, properties
from gda_core.data.readers.listing import Listing, Request, Shapes, TextColumns
from gda_core.data.readers.properties import numbered
from gda_core.data.readers.records import flat
from gda_core.data.readers.text import as_cell, key, quoted
from gda_core.data.readers.tu import tags_of
from gda_core.data.topology import offsets
from gda_core.errors import BadData

_STRUCTURE = ("edge_index", "adj_t", "adj", "face", "mask", "num_nodes", "x", "y")
_BOOKKEEPING = ("batch", "ptr", "n_id", "e_id", "input_id")


def as_array(value: Any) -> np.ndarray:
    if hasattr(value, "detach"):
        value = value.detach().cpu().to_dense()
        return np.asarray((value.float() if value.is_floating_point() else value).numpy())
    try:
        return np.asarray(value)
    except ValueError:  # Its rows differ in length.
        return np.array(None)


def label_columns(labels: Sequence[Any]) -> dict[str, list[str]]:
    """One column of labels, with one-hot rows as their class, or a column for each target."""
    rows = [np.zeros(0) if label is None else as_array(label).ravel() for label in labels]
    widths = {len(row) for row in rows} - {0}
    if len(widths) > 1:
        raise BadData(
            f"The labels have from {min(widths)} to {max(widths)} entries, so they may be those of "
            "nodes. Pass `labels` with one class for each graph."
        )
    width = max(widths, default=1)
    filled = [row for row in rows if len(row)]
    if width > 1 and all(np.isin(row, (0, 1)).all() and row.sum() == 1 for row in filled):
        return {"label": [str(row.argmax()) if len(row) else "" for row in rows]}
    names = numbered("label", width)
    return {n: [as_cell(r[at]) if len(r) else "" for r in rows] for at, n in enumerate(names)}


def listing(items: list[Any], name: str, request: Request, with_y: bool) -> Listing:
    counts = np.array([_node_count(data) for data in items], np.int64)
    edges = [_edges(data) for data in items]
    names = dict.fromkeys(n for data in items for n, _ in data.items() if n not in _STRUCTURE)
    found = {n: [as_array(data[n]) if n in data else None for data in items] for n in names}
    owners = {n: _owner(n, found[n], counts, [ends.size // 2 for ends, _ in edges]) for n in names}

    rows = [{"graph": str(at + 1)} for at in range(len(items))]
    for at, row in enumerate(rows):
        row |= flat({n: found[n][at] for n in names if owners[n] == "graph"})
    table = TextColumns.of(rows, list(range(1, len(items) + 1)), name)
    if with_y and any(data.y is not None for data in items):
        table.columns |= label_columns([data.y for data in items])

    def build() -> Shapes:
        weight = _weight_name([n for n in names if owners[n] == "edge"], request)
        given = found[weight] if weight else [values for _, values in edges]
        if request.options.weight_column.lower() == "none":
            given = [None] * len(items)
        shapes = _shapes(items, counts, [ends for ends, _ in edges], given)
        on_nodes = {n: found[n] for n in names if owners[n] == "node"}
        _add_node_attributes(shapes, on_nodes, request)
        used = [weight]
        if owners.get("edge_attr") == "edge" and weight != "edge_attr":
            sizes = [0 if at in shapes.problems else e.size // 2 for at, (e, _) in enumerate(edges)]
            used += ["edge_attr"] * _add_edge_attributes(shapes, found["edge_attr"], sizes)
        if unused := [n for n in names if owners[n] in ("edge", "") and n not in used]:
            shapes.notices.append(f"These attributes are not used: {quoted(unused, 30)}.")
        return shapes

    return Listing(table, build, ids=("graph",), hidden=("graph",))


def _owner(name: str, values: list[Any], nodes: np.ndarray, edges: list[int]) -> str:
    """Whether an attribute describes each "node", each "edge" or the "graph", or none of them."""

    def fits(counts: Any) -> bool:
        pairs = zip(values, counts, strict=True)
        return all(v is None or v.shape[:1] == (count,) for v, count in pairs)

    given = [value for value in values if value is not None]
    is_odd = any(value.dtype.kind not in "biufU" for value in given)
    if is_odd or name in _BOOKKEEPING or name.endswith(("_mask", "_index")):
        return ""
    if name in ("edge_weight", "weight") or ("edge" in name and fits(edges)):
        return "edge"
    if fits(nodes) and len({value.shape[1:] for value in given}) == 1 and given[0].size:
        return "node" if len(given) == len(values) else ""
    if all(value.size == 1 for value in given) and not fits(edges):
        return "graph"
    return "edge" if fits(edges) else ""


def _weight_name(names: list[str], request: Request) -> str | None:
    table = TextColumns({name: [] for name in names}, [], "The list of edge attributes")
    if (asked := request.options.weight_column).lower() in ("", "none"):
        return table.find(["edge_weight", *columns.WEIGHT_NAMES])
    return table.require(asked, "weight_column")


def _node_count(data: Any) -> int:
    if "adj" in data and "mask" in data:  # `ToDense` pads the graph.
        return int(as_array(data.mask).sum())
    return int(data.num_nodes or 0)


def _edges(data: Any) -> tuple[np.ndarray, np.ndarray | None]:
    """`edge_index`, or what a transform has put in its place, with any weights that holds."""
    if data.edge_index is not None:
        ends = as_array(data.edge_index)
        return ends if ends.size else ends.reshape(2, 0), None
    if "adj_t" in data or "adj" in data:
        matrix = data.adj_t if "adj_t" in data else data.adj
        if hasattr(matrix, "to_torch_sparse_coo_tensor"):
            matrix = matrix.to_torch_sparse_coo_tensor()
        if not hasattr(matrix, "detach"):
            raise BadData("adj and adj_t must be tensors. Or give the matrices themselves.")
        matrix = matrix.detach().cpu()
        is_dense = str(matrix.layout) == "torch.strided"
        sparse = (matrix.to_sparse(2) if is_dense else matrix.to_sparse_coo()).coalesce()
        ends, values = as_array(sparse.indices()), as_array(sparse.values())
        return ends[::-1] if "adj_t" in data else ends, values if values.ndim == 1 else None
    if "face" in data:
        corners = as_array(data.face)
        return np.stack([corners.ravel(), np.roll(corners, 1, axis=0).ravel()]), None
    return np.zeros((2, 0)), None


def _shapes(
    items: list[Any], counts: np.ndarray, edges: list[np.ndarray], given: list[Any]
) -> Shapes:
    width = next((_x(data).shape[1] for data in items if data.x is not None), 0)
    arcs, weights, features, problems = [], [], [], {}
    for row, (data, size, ends) in enumerate(zip(items, counts, edges, strict=True)):
        weight = np.ones(ends.size // 2) if given[row] is None else given[row]
        x = np.zeros((size, 0), np.int8) if data.x is None else _x(data)
        x = x[:size] if "adj" in data else x
        if ends.shape != (2, ends.size // 2) or not ((ends >= 0) & (ends < size)).all():
            problems[row] = f"edge_index must have 2 rows of node numbers from 0 to {size - 1}."
        elif weight.dtype.kind == "U" or weight.size != ends.shape[1] or np.isnan(weight).any():
            problems[row] = "The weights must be one number for each edge."
        elif x.shape != (size, width) or not _is_finite(x).all():
            problems[row] = f"x must have {size} rows of {width} finite numbers."
        if row in problems:
            ends, weight, x = np.zeros((2, 0)), np.ones(0), np.zeros((size, width), np.int8)
        arcs.append(ends.T.astype(np.int64))
        weights.append(weight.ravel())
        features.append(x)
    starts = np.repeat(offsets(counts)[:-1], [len(own) for own in arcs])
    shapes = Shapes(counts, np.concatenate(arcs) + starts[:, None], problems=problems)
    if any(weight is not None for weight in given):
        shapes.weights = np.concatenate(weights)
    matrix = np.concatenate(features)
    named = dict(zip(numbered("x", width), matrix.T, strict=True))
    if matrix.dtype.kind in "iu":  # In PyG, whole-number features index an embedding.
        shapes.node_tags = {name: tags_of(values) for name, values in named.items()}
    else:
        shapes.node_values = named
    return shapes


def _add_node_attributes(shapes: Shapes, found: dict[str, list[Any]], request: Request) -> None:
    """They are read as a NetworkX graph's properties are. `z` holds atomic numbers."""
    texts = {}
    for name, parts in found.items():
        matrix = np.concatenate(parts).reshape(shapes.node_counts.sum(), -1)
        for title, values in zip(numbered(name, matrix.shape[1]), matrix.T, strict=True):
            if title in shapes.node_tags or title in shapes.node_values:
                title = f"node_{title}"
            if key(name) == "z" and values.dtype.kind in "iu":
                shapes.node_tags[title] = tags_of(values)
            elif matrix.shape[1] > 1 and values.dtype.kind == "f" and _is_finite(values).all():
                shapes.node_values[title.lower()] = values
            else:
                texts[title] = list(map(as_cell, values))
    properties.add_node_properties(shapes, texts, request)


def _add_edge_attributes(shapes: Shapes, parts: list[Any], sizes: list[int]) -> bool:
    """Whether every edge has them. As in `x`, whole numbers are categories."""
    rows = [np.atleast_1d(part) for part, size in zip(parts, sizes, strict=True) if size]
    if len({row.shape[1:] for row in rows}) != 1 or sum(map(len, rows)) != sum(sizes):
        return False
    matrix = np.concatenate(rows).reshape(sum(sizes), -1)
    if matrix.dtype.kind not in "biuf" or not _is_finite(matrix).all():
        return False
    named = dict(zip(numbered("edge_attr", matrix.shape[1]), matrix.T, strict=True))
    if matrix.dtype.kind in "iu":
        shapes.edge_tags = {name: tags_of(values) for name, values in named.items()}
    else:
        shapes.edge_values = named
    return True


def _is_finite(values: np.ndarray) -> np.ndarray:
    return np.asarray(abs(values) <= np.finfo(np.float32).max)


def _x(data: Any) -> np.ndarray:
    x = as_array(data.x)
    return x[:, None] if x.ndim == 1 else x
