"""A function from `Data` to `Data`, applied to encoded graphs."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from gda_core.data.graphs import Graphs
from gda_core.errors import BadSetting


def transformed(graphs: Graphs, function: Callable[[Any], Any], title: str) -> Graphs:
    """A graph that would lose all of its nodes stays as it is."""
    from gda_core.data.pyg_data import as_data, from_data

    made = []
    for given, kept in zip(as_data(graphs), as_data(graphs), strict=True):
        new = function(given)
        if getattr(new, "edge_index", None) is None:
            raise TypeError(f"It must return a Data with an edge_index, not {new!r:.80}.")
        made.append(_in_step(new, kept, title) if new.num_nodes else kept)
    found = from_data(made, graphs.task)
    # A label that the transform left alone keeps its bound and all of its digits.
    unchanged = found.y[:, : graphs.task.outputs] == graphs.y[:, : graphs.task.outputs].astype("f4")
    y = np.where(unchanged.all(axis=1, keepdims=True), graphs.y, found.y)
    return replace(found, y=y, degree_coded=graphs.degree_coded, environments=graphs.environments)


def _in_step(new: Any, old: Any, title: str) -> Any:
    """With what the transform left out or left behind."""
    same_nodes = new.num_nodes == old.num_nodes
    new.y = old.y if new.y is None else new.y
    new.x = old.x if new.x is None and same_nodes else new.x
    if old.edge_attr is None and new.edge_attr is not None and new.edge_attr.ndim == 1:
        new.edge_weight, new.edge_attr = new.edge_attr, None  # As from PyG's diffusion.
    for name, usual in (("edge_attr", 0.0), ("edge_weight", 1.0)):
        if name in old and (name not in new or len(new[name]) != new.num_edges):
            if not same_nodes:
                raise ValueError(f"It changed the nodes, so it must keep {name} in step too.")
            new[name] = _looked_up(new, old, old[name], usual)
    for name in ("x", "edge_attr"):
        before, after = (
            data[name][:1].shape[1:].numel() if name in data else 0 for data in (old, new)
        )
        if before != after:
            raise BadSetting(
                f"{title} changes the width of {name} from {before} to {after}. Test graphs are "
                "never augmented, so they would not fit the network. Apply it to all graphs "
                "first: gda.load([transform(data) for data in gda.to_pyg(graphs)])."
            )
    return new


def _looked_up(new: Any, old: Any, values: torch.Tensor, usual: float) -> torch.Tensor:
    """Each new arc's value among the old arcs, which are sorted, or `usual` for a new edge."""
    wanted, known = (data.edge_index[0] * old.num_nodes + data.edge_index[1] for data in (new, old))
    places = torch.searchsorted(known, wanted)
    is_old = torch.cat([known, known.new_full((1,), -1)])[places] == wanted
    padded = torch.cat([values, values.new_full((1, *values.shape[1:]), usual)])
    return padded[places.where(is_old, len(values))]
