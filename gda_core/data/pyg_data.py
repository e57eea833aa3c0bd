"""Encoded graphs as PyTorch Geometric `Data`, and back."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch_geometric.data import Data

from gda_core.data.feature_layout import ATTRIBUTE, layout_text
from gda_core.data.graphs import Features, Graphs, label_type
from gda_core.data.graphset import NO_LABEL, GraphSet
from gda_core.data.readers.pyg import as_array
from gda_core.data.recipe import FeatureRecipe
from gda_core.data.task import EXACT, Task
from gda_core.data.topology import Topology, offsets


def to_pyg(graphs: GraphSet, soft: bool = False) -> list[Data]:
    """A data set as a list of PyTorch Geometric `Data`.

    Parameters
    ----------
    graphs
        What `load` returns.
    soft
        Make each `y` a one-hot row and give every edge a weight, as a mixup's graphs have them.

    Returns
    -------
    list of Data
        `x` has a one-hot block for each category and then the numbers as they were read, or else
        one-hot degrees. `edge_index` has both directions. `y` is the class's position in
        `graphs.classes`, or the number. `edge_attr`, `edge_weight` and `smiles` are there if the
        data has them. `feature_layout` names the columns, for `predict` and `to_torch`.
    """
    recipe = FeatureRecipe.fit(graphs, np.arange(len(graphs)))
    nodes, edges = (dict.fromkeys(own, (0, 1)) for own in (recipe.node_values, recipe.edge_values))
    layout = replace(recipe, node_values=nodes, edge_values=edges)
    encoded, text = layout.encode(graphs), layout_text(layout)
    if soft:
        shape = encoded.topology
        encoded = replace(encoded, topology=replace(shape, weights=shape.edge_weights))
    found = as_data(encoded, soft)
    for at, data in enumerate(found):
        data.y = None if graphs.labels[at] == NO_LABEL else data.y
        data.smiles, data[ATTRIBUTE] = graphs.smiles and graphs.smiles[at], text
    return found


def as_data(graphs: Graphs, soft: bool = False) -> list[Data]:
    """`y` is (1,): a class or a number. With `soft`, it is (1, classes). No memory is shared."""
    shape, arcs = graphs.topology, graphs.topology.arcs()
    order = np.lexsort((arcs.target, arcs.source))
    edge, owner = arcs.edge[order], shape.graph_of_edge[arcs.edge[order]]
    ends = np.stack([arcs.source[order], arcs.target[order]]) - shape.node_starts[owner]
    counts = np.bincount(owner, minlength=len(graphs)).tolist()
    y = graphs.y if soft else graphs.labels
    if graphs.task.is_regression:
        y = graphs.y[:, 0].astype(np.float32)
    parts = {
        "x": torch.tensor(graphs.nodes.dense()).split(shape.node_counts.tolist()),
        "edge_index": [one.contiguous() for one in torch.tensor(ends).split(counts, dim=1)],
        "y": torch.tensor(y).split(1),
    }
    if graphs.bonds is not None:
        parts["edge_attr"] = torch.tensor(graphs.bonds.take(edge).dense()).split(counts)
    if shape.weights is not None:
        parts["edge_weight"] = torch.tensor(shape.weights[edge]).split(counts)
    return [Data(**{name: own[at] for name, own in parts.items()}) for at in range(len(graphs))]


def from_data(items: Sequence[Any], task: Task) -> Graphs:
    """Without `x`, all nodes are alike. A number has no bound.

    Graphs are undirected here, so an edge that stands in one direction only weighs half.
    """
    counts = np.array([data.num_nodes for data in items], np.int64)
    ends = [as_array(data.edge_index).reshape(2, -1).astype(np.int64) for data in items]
    for own, count in zip(ends, counts, strict=True):
        if own.size and not 0 <= own.min() <= own.max() < count:
            raise ValueError(f"edge_index names node {own.max()}, in a graph of {count} nodes.")
    sizes = [own.shape[1] for own in ends]
    source, target = np.hstack(ends) + np.repeat(offsets(counts)[:-1], sizes)
    pairs = np.minimum(source, target) * counts.sum() + np.maximum(source, target)
    pairs, first, edge = np.unique(pairs, return_index=True, return_inverse=True)
    given = _stacked(items, "edge_weight", sizes)
    shares = np.where(source == target, 1, 0.5) * (1 if given is None else given[:, 0])
    weights = np.bincount(edge, shares, len(pairs)).astype(np.float32)
    x, bonds = _stacked(items, "x", counts), _stacked(items, "edge_attr", sizes)
    edges = np.column_stack(np.divmod(pairs, counts.sum()))
    return Graphs(
        Topology(counts, edges, None if (weights == 1).all() else weights),
        Features.of(np.ones((counts.sum(), 1)) if x is None else x),
        np.array([_label(data.y, task) for data in items], label_type(task)),
        task,
        None if bonds is None else Features.of(bonds[first]),
    )


def _stacked(items: Sequence[Any], name: str, counts: Any) -> np.ndarray | None:
    """An attribute of all nodes or all arcs. A graph without it has ones."""
    found = [as_array(data[name]) if name in data else None for data in items]
    widths = {int(np.prod(one.shape[1:])) for one in found if one is not None}
    if not widths:
        return None
    rows = []
    for one, count in zip(found, counts, strict=True):
        if one is not None and (len(one) != count or len(widths) > 1):
            raise ValueError(f"{name} needs {count} rows of one width, not the shape {one.shape}.")
        rows.append(np.ones((count, *widths)) if one is None else one.reshape(count, *widths))
    if not np.isfinite(stacked := np.vstack(rows)).all():
        raise ValueError(f"{name} holds a NaN or an infinity.")
    return stacked


def _label(y: Any, task: Task) -> np.ndarray:
    if y is None:
        raise ValueError("A graph has no label y.")
    values, outputs = as_array(y).ravel(), task.outputs
    if len(values) == outputs:
        return np.append(values, EXACT) if task.censored else values
    if task.is_regression:
        raise ValueError(f"y must be one number, not {values}.")
    if len(values) != 1 or values[0] not in range(outputs):
        raise ValueError(f"y must be one of {outputs} classes, or a share for each, not {values}.")
    return np.asarray(np.arange(outputs) == values[0])
