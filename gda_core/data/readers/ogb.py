"""The raw folder of an Open Graph Benchmark data set (Hu et al., 2020)."""

import numpy as np

from gda_core.data.readers import limits
from gda_core.data.readers.archive import File
from gda_core.data.readers.listing import Listing, Request, Shapes, TextColumns
from gda_core.data.readers.properties import numbered
from gda_core.data.readers.text import quoted
from gda_core.data.readers.tu import fault, graph_columns, number_rows, tags_of
from gda_core.data.topology import offsets
from gda_core.errors import BadData

NEEDED = ("edge", "num-node-list", "num-edge-list")
PARTS = (*NEEDED, "graph-label", "node-feat")


def read(files: list[File], request: Request) -> Listing:
    parts = {file.stem: file for file in files}
    if len(parts) < len(files) or not parts.keys() >= set(NEEDED):
        raise BadData(
            "An OGB data set needs one each of edge.csv, num-node-list.csv and num-edge-list.csv, "
            f"and there is {quoted(file.name for file in files)}. Give the folder of one data set."
        )
    nodes, edges = (_counts(parts[name]) for name in NEEDED[1:])
    limits.check_graphs(count := len(nodes))
    limits.check_cells(int(nodes.sum(dtype=float)), parts["num-node-list"].name)
    _check_length(parts["num-edge-list"], len(edges), count, "graphs")
    columns = {"graph": [str(graph + 1) for graph in range(count)]}
    if "graph-label" in parts:
        columns |= graph_columns(parts["graph-label"], "label", count)
    table = TextColumns(columns, list(range(1, count + 1)))
    return Listing(table, lambda: _shapes(parts, nodes, edges), ids=("graph",), hidden=("graph",))


def _counts(file: File) -> np.ndarray:
    counts = number_rows(file, np.int64, width=1)[:, 0]
    if (wrong := np.flatnonzero(counts < 0)).size:
        raise fault(file, wrong[0], "A count is 0 or more.")
    return counts


def _check_length(file: File, lines: int, needed: int, what: str) -> None:
    if lines != needed:
        raise BadData(f"{file.name} has {lines:,} lines for {needed:,} {what}. Give one for each.")


def _shapes(parts: dict[str, File], nodes: np.ndarray, edges: np.ndarray) -> Shapes:
    arcs = number_rows(parts["edge"], np.int64, width=2)
    _check_length(parts["edge"], len(arcs), int(edges.sum(dtype=float)), "edges")
    owners = np.repeat(np.arange(len(nodes)), edges)
    if (wrong := np.flatnonzero(((arcs < 0) | (arcs >= nodes[owners, None])).any(axis=1))).size:
        reason = f"The nodes of this graph are numbered from 0 to {nodes[owners[wrong[0]]] - 1}."
        raise fault(parts["edge"], wrong[0], reason)
    shapes = Shapes(nodes, arcs + offsets(nodes)[owners, None])
    if file := parts.get("node-feat"):
        values = number_rows(file, np.float64)
        _check_length(file, len(values), int(nodes.sum()), "nodes")
        columns = dict(zip(numbered("x", values.shape[1]), values.T, strict=True))
        if (values % 1).any():
            shapes.node_values = columns
        else:  # Whole numbers index an embedding, as in PyG.
            shapes.node_tags = {name: tags_of(column) for name, column in columns.items()}
    return shapes
