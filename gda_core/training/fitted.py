"""What training leaves behind."""

import copy
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
import torch

from gda_core.data.graphs import Graphs
from gda_core.data.task import Task
from gda_core.models.head import Head
from gda_core.models.network import Classifier
from gda_core.training.loop import History

NODES_PER_BATCH = 50_000
MOST_SNAPSHOTS = 10
SNAPSHOT_BYTES = 24 * 1024**2

Snapshots = Mapping[int, Mapping[str, np.ndarray]]
"""A network's weights after so many epochs."""


class FittedModel(Protocol):
    @property
    def history(self) -> History: ...

    def predict(self, graphs: Graphs) -> np.ndarray:
        """(graphs, classes) probabilities, or (graphs, 1) numbers."""


@dataclass(frozen=True)
class FittedNetwork:
    """A fitted model that has embeddings, and weights that can be saved."""

    network: Classifier
    history: History = field(default_factory=History)
    snapshots: Snapshots = field(default_factory=dict)

    @classmethod
    def restore(cls, network: Classifier, weights: Mapping[str, np.ndarray]) -> "FittedNetwork":
        network.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})
        return cls(network.eval())

    @property
    def weights(self) -> dict[str, np.ndarray]:
        return weights_of(self.network)

    @property
    def head(self) -> Head:
        return head_of(self.weights, self.network.task)

    @torch.no_grad()
    def embed(self, graphs: Graphs) -> np.ndarray:
        """(graphs, width) float32.

        Computed in float64 and then rounded, so that the order of a sum, and with it the other
        graphs in the batch and the machine, leaves no trace in the result. That is done on the
        CPU, since most cards are very slow in float64.
        """
        network = copy.deepcopy(self.network).cpu().double().eval()
        packer = network.packer()
        batch_of_graph = graphs.topology.node_starts[:-1] // NODES_PER_BATCH
        embeddings = np.empty((len(graphs), network.head.in_features), dtype=np.float32)
        for batch in np.unique(batch_of_graph):
            members = np.flatnonzero(batch_of_graph == batch)
            embeddings[members] = network.embed(packer.pack(graphs.take(members))).float()
        return embeddings

    def predict(self, graphs: Graphs) -> np.ndarray:
        return self.head.probabilities(self.embed(graphs))


def head_of(weights: Mapping[str, np.ndarray], task: Task) -> Head:
    """The head among a network's saved weights. That of a number predicts on its own scale."""
    weight, bias = (weights[name].astype(np.float64) for name in ("head.weight", "head.bias"))
    head = Head(weight, bias, task)
    return head.rescaled(*weights["unit"].tolist()) if task.is_regression else head


def weights_of(network: Classifier) -> dict[str, np.ndarray]:
    return {name: tensor.cpu().numpy().copy() for name, tensor in network.state_dict().items()}


def snapshot_epochs(network: Classifier, epochs: int) -> set[int]:
    """Closer together at the start, where most changes, and fewer for a large network."""
    if not network.keeps_snapshots:
        return set()
    size = sum(tensor.nbytes for tensor in network.state_dict().values())
    count = min(max(SNAPSHOT_BYTES // size, 2), MOST_SNAPSHOTS)
    return {round(epochs * share**2) for share in np.linspace(0, 1, count)}
