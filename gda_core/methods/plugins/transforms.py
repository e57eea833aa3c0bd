"""A function from `Data` to `Data`, or from a list to a list, applied to encoded graphs."""

import inspect
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from gda_core.data.graphs import Graphs
from gda_core.errors import BadSetting

AS_LIST = "If it takes a list of graphs, call its first parameter `graphs`."
_READ = ("x", "edge_index", "edge_weight", "edge_attr", "y", "num_nodes")
_ON_ALL = "gda.load([transform(data) for data in gda.to_pyg(graphs)])"


def takes_list(thing: Any) -> bool:
    """By its first parameter's annotation or, without one, by a name in the plural."""
    function = thing if inspect.isroutine(thing) or hasattr(thing, "func") else thing.__call__
    with suppress(ValueError, StopIteration):
        parameters = inspect.signature(function).parameters.values()
        first = next(one for one in parameters if one.name != "self")
        if first.annotation is not first.empty:
            return re.search(r"(?i)list|sequence|iterable", str(first.annotation)) is not None
        return first.kind != first.VAR_POSITIONAL and first.name.endswith(("s", "list"))
    return False


def mixed(graphs: Graphs, function: Callable[[Any], Any], title: str) -> Graphs:
    """The new graphs that the function makes of all of these, with soft labels and weights."""
    from gda_core.data.pyg_data import as_data, from_data

    weighted = replace(graphs.topology, weights=graphs.topology.edge_weights)
    given = as_data(replace(graphs, topology=weighted), soft=True)
    like, made = given[0].clone(), function(given)
    made = list(made) if isinstance(made, Iterator | list | tuple) else made
    if not isinstance(made, list) or not all(hasattr(type(new), "edge_index") for new in made):
        raise TypeError(f"It takes a list of graphs, so it must return one too, not {made!r:.80}.")
    if not (made := [new for new in made if new.num_nodes]):
        return graphs.take(np.empty(0, np.int64))
    for new in made:
        _check_widths(new, like, title)
    return replace(from_data(made, graphs.task), degree_coded=graphs.degree_coded)


def transformed(graphs: Graphs, function: Callable[[Any], Any], title: str) -> Graphs:
    """A graph that would lose all of its nodes stays as it is."""
    from gda_core.data.pyg_data import as_data, from_data

    made, added, changes_input = [], dict[str, Any](), False
    for given, kept in zip(as_data(graphs), as_data(graphs), strict=True):
        new = function(given)
        if getattr(new, "edge_index", None) is None:
            raise TypeError(f"It must return a Data with an edge_index, not {new!r:.80}. {AS_LIST}")
        added |= {name: value for name, value in new if name not in _READ}
        changes_input = changes_input or (bool(added) and _differs(new, kept))
        made.append(_in_step(new, kept, title) if new.num_nodes else kept)
    # Beside a real change, whole numbers are only bookkeeping, such as `VirtualNode`'s edge types.
    if unused := [name for name, value in added.items() if not changes_input or _is_float(value)]:
        raise BadSetting(
            f"{title} adds {', '.join(unused)}, which no network here would read. A feature must "
            f"be on all graphs, since test graphs are never augmented: {_ON_ALL}."
        )
    found = from_data(made, graphs.task)
    # A label that the transform left alone keeps its bound and all of its digits.
    unchanged = found.y[:, : graphs.task.outputs] == graphs.y[:, : graphs.task.outputs].astype("f4")
    y = np.where(unchanged.all(axis=1, keepdims=True), graphs.y, found.y)
    return replace(found, y=y, degree_coded=graphs.degree_coded, environments=graphs.environments)


def _differs(new: Any, old: Any) -> bool:
    names = (name for name in _READ if name != "num_nodes" and name in new)
    return any(name not in old or not np.array_equal(new[name], old[name]) for name in names)


def _is_float(value: Any) -> bool:
    return isinstance(value, torch.Tensor) and value.is_floating_point()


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
    _check_widths(new, old, title)
    return new


def _check_widths(new: Any, old: Any, title: str) -> None:
    for name in ("x", "edge_attr"):
        before, after = (
            data[name][:1].shape[1:].numel() if name in data else 0 for data in (old, new)
        )
        if before != after:
            raise BadSetting(
                f"{title} changes the width of {name} from {before} to {after}. Test graphs are "
                f"never augmented, so they would not fit the network. Apply it to all graphs "
                f"first: {_ON_ALL}."
            )


def _looked_up(new: Any, old: Any, values: torch.Tensor, usual: float) -> torch.Tensor:
    """Each new arc's value among the old arcs, which are sorted, or `usual` for a new edge."""
    wanted, known = (data.edge_index[0] * old.num_nodes + data.edge_index[1] for data in (new, old))
    places = torch.searchsorted(known, wanted)
    is_old = torch.cat([known, known.new_full((1,), -1)])[places] == wanted
    padded = torch.cat([values, values.new_full((1, *values.shape[1:]), usual)])
    return padded[places.where(is_old, len(values))]
