"""Our augmenters in other people's PyTorch Geometric code. Nothing here uses the store."""

import copy
from collections.abc import Iterable
from typing import Any

import numpy as np
import torch
from torch_geometric.data import Batch, Data
from torch_geometric.transforms import BaseTransform
from torch_geometric.utils import select

from gda_core.data.feature_layout import ATTRIBUTE
from gda_core.data.graphs import Features, Graphs
from gda_core.data.graphset import GraphSet
from gda_core.data.pyg_data import as_data, from_data, to_pyg
from gda_core.data.task import Classification, Regression, Task
from gda_core.data.topology import Topology
from gda_core.errors import BadData, BadSetting
from gda_core.methods.graph.base import Augmenter
from gda_core.methods.registry import AUGMENTERS
from gda_core.settings import unknown
from gda_core.text import settings_text


def transform(name: str, **settings: Any) -> BaseTransform:
    """One of our augmenters as a PyG transform, for `Compose`, a data set or a `DataLoader`.

    Parameters
    ----------
    name
        `dropedge`, `dropnode`, `subgraph` or `configuration`.
    **settings
        The method's own, such as `rate=0.2`.

    Returns
    -------
    BaseTransform
        It draws from torch's generator, so `torch.manual_seed` repeats it. Both directions of an
        edge go together, and every node or edge attribute stays in step. `y` is the graph's
        label, and stays whole. Each graph of a `Batch` is changed on its own.
    """
    method = _augmenter(name, settings)
    if method.sources > 1 or method.is_plugin:
        single = [n for n, kind in AUGMENTERS.items() if kind.sources == 1 and not kind.is_plugin]
        raise BadSetting(
            f"{method.title} works on a list of graphs: gda.augment(graphs, {name!r}). "
            f"The transforms are {', '.join(single)}."
        )
    return Augment(method)


def augment(
    graphs: Iterable[Data] | GraphSet, name: str, seed: int = 0, **settings: Any
) -> list[Data]:
    """New graphs from one of our augmenters, such as a mixup.

    Parameters
    ----------
    graphs
        Your training graphs, as `Data` with a `y` each, or a loaded data set. Leave out the
        validation and test graphs.
    name
        Such as `g-mixup`, `submix`, `s-mixup`, `geomix` or `fgw-mixup`.
    seed
        Sets every draw.
    **settings
        The method's own.

    Returns
    -------
    list of Data
        The new graphs alone, which can share a `DataLoader` with the given ones. Their `y` has the
        given form. One-hot rows, as from `to_pyg(data, soft=True)`, become a mixup's soft labels.
        A class's position is drawn by those shares, which gives the same loss on average.
    """
    method = _augmenter(name, settings)
    items = to_pyg(graphs) if isinstance(graphs, GraphSet) else list(graphs)
    if not items or not all(isinstance(one, Data) and one.y is not None for one in items):
        raise BadData("Give a list of PyG Data objects, each with its label as y.")
    task = graphs.task if isinstance(graphs, GraphSet) else _read_task(items)
    method.check_task(task)
    try:
        encoded = from_data(items, task)
    except (ValueError, TypeError) as error:
        raise BadData(f"These graphs cannot be read. {error}") from error
    made = method.augment(encoded, rng := np.random.default_rng(seed))
    return [_like(items[0], data, task, rng) for data in as_data(made, soft=True)] if made else []


def _like(given: Data, new: Data, task: Task, rng: np.random.Generator) -> Data:
    """`new`, with the attributes and the form of label that `given` has."""
    label = torch.as_tensor(given.y)
    if label.numel() == 1 and not task.is_regression:
        shares = new.y[0].double().numpy()
        new.y = torch.tensor(rng.choice(len(shares), p=shares / shares.sum()))
    new.y = new.y.reshape(label.shape).to(label.dtype if label.numel() == 1 else new.y.dtype)
    new.y = new.y if isinstance(given.y, torch.Tensor) else new.y.tolist()
    if given.x is None:
        new.num_nodes, new.x = new.num_nodes, None
    if "edge_weight" in given and "edge_weight" not in new:
        new.edge_weight = torch.ones(new.num_edges)
    for name, value in given:
        if isinstance(value, str):  # A new graph has no SMILES or name of its own.
            new[name] = value if name == ATTRIBUTE else ""
    return new


def _read_task(items: list[Data]) -> Task:
    """PyG's graphs state no task. Their labels are classes, unless one cannot be a position."""
    labels = torch.cat([torch.as_tensor(one.y).reshape(1, -1) for one in items])
    if (shares := labels.shape[1]) > 1:
        return Classification.numbered(shares)
    if (labels % 1 != 0).any() or (labels < 0).any():
        return Regression("y")
    return Classification.numbered(max(int(labels.max()) + 1, 2))


def _augmenter(name: str, settings: dict[str, Any]) -> Augmenter:
    if (kind := AUGMENTERS.get(name.strip().lower())) is None:
        raise unknown("augmenter", name, AUGMENTERS)
    return kind.from_dict(settings)


class Augment(BaseTransform):
    def __init__(self, method: Augmenter) -> None:
        self.method = method

    def __repr__(self) -> str:
        return f"{self.method.title}({settings_text(self.method.to_dict())})"

    def forward(self, data: Data) -> Data:
        """Each node and edge has its own number as its feature, which tells what was kept."""
        if isinstance(data, Batch):
            return Batch.from_data_list([self.forward(graph) for graph in data.to_data_list()])
        if not (count := data.num_nodes):
            return data
        ends = data.edge_index.cpu().numpy()
        edges, edge_of_arc = np.unique(np.sort(ends.T, axis=1), axis=0, return_inverse=True)
        nodes, bonds = (Features(np.zeros((n, 1)), np.arange(n)) for n in (count, len(edges)))
        graph = Graphs(
            Topology(np.array([count]), edges), nodes, np.ones((1, 1)), Regression("y"), bonds
        )
        made = self.method.augment(graph, np.random.default_rng(int(torch.randint(2**62, ()))))
        assert made.bonds is not None
        place = np.full(len(edges), -1)
        place[made.bonds.kinds] = np.arange(len(made.bonds.kinds))
        arcs = np.flatnonzero(place[edge_of_arc] >= 0)
        new = made.topology.edges[place[edge_of_arc[arcs]]].T
        new = np.where(ends[0, arcs] <= ends[1, arcs], new, new[::-1])
        return _selected(data, made.nodes.kinds, arcs, new)


def _selected(data: Data, nodes: np.ndarray, arcs: np.ndarray, ends: np.ndarray) -> Data:
    found = copy.copy(data)
    for key, value in data:
        kept = nodes if data.is_node_attr(key) else arcs if data.is_edge_attr(key) else None
        if key not in ("edge_index", "y") and kept is not None:
            found[key] = select(value, torch.as_tensor(kept), data.__cat_dim__(key, value))
    found.edge_index = data.edge_index.new_tensor(ends)
    if "num_nodes" in data or data.x is None:
        found.num_nodes = len(nodes)
    return found
