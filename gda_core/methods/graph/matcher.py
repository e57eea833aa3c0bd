"""The graph matching network of S-Mixup, which embeds the nodes of two graphs together."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from gda_core.data.graphs import Graphs
from gda_core.methods.graph.subgraph import cropped
from gda_core.models.optimiser import Adam
from gda_core.models.upload import uploaded
from gda_core.progress import Progress, Step

TRIPLES = 32
MAX_TRAINING_NODES = 64
"""Attention costs the product of two graphs' sizes, so larger ones give a piece."""


@dataclass(frozen=True)
class Pairs:
    """Graphs on the device. The first half is paired, in order, with the second."""

    x: Tensor
    source: Tensor
    target: Tensor
    degrees: Tensor
    slots: Tensor
    """(graphs, most nodes): each graph's nodes, padded."""
    real: Tensor
    """Which slots are not padding."""
    slot_of_node: Tensor
    """(nodes,): counted through all graphs."""

    @classmethod
    def of(cls, graphs: Graphs, device: torch.device) -> "Pairs":
        shape, arcs = graphs.topology, graphs.topology.arcs()
        places = np.arange(shape.node_counts.max())
        real = places < shape.node_counts[:, None]
        slots = (shape.node_starts[:-1, None] + places) * real
        degrees = np.bincount(arcs.target, minlength=shape.n_nodes)[:, None]
        x, slot_of_node = graphs.nodes.dense(), np.flatnonzero(real)
        arrays = (x, arcs.source, arcs.target, degrees, slots, real, slot_of_node)
        return cls(*(uploaded(array, device) for array in arrays))

    def padded(self, rows: Tensor) -> Tensor:
        return rows.index_select(0, self.slots.ravel()).unflatten(0, self.slots.shape)


class MatchingLayer(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.sender = nn.Linear(width, 2 * width, bias=False)
        self.receiver = nn.Linear(width, 2 * width)
        self.message = nn.Linear(2 * width, 2 * width)
        self.update = nn.Sequential(
            nn.Linear(4 * width, 2 * width), nn.ReLU(), nn.Linear(2 * width, width)
        )

    def forward(self, states: Tensor, pairs: Pairs) -> Tensor:
        # The two linear maps of the message MLP act on nodes, before and after the sum over arcs.
        sent, received = self.sender(states), self.receiver(states)
        hidden = sent.index_select(0, pairs.source) + received.index_select(0, pairs.target)
        summed = torch.zeros_like(sent).index_add(0, pairs.target, hidden.relu_())
        messages = self.message(summed) + (pairs.degrees - 1) * self.message.bias

        own, half = pairs.padded(states), len(pairs.slots) // 2
        other, absent = own.roll(half, 0), ~pairs.real.roll(half, 0)[:, None]
        attention = (own @ other.mT).masked_fill(absent, -torch.inf).softmax(dim=2)
        differences = states - (attention @ other).flatten(0, 1).index_select(0, pairs.slot_of_node)
        return states + self.update(torch.cat([messages, differences, states], dim=1))


class Matcher(nn.Module):
    def __init__(self, inputs: int, width: int, layers: int, rng: np.random.Generator) -> None:
        super().__init__()
        self.first = nn.Linear(inputs, width)
        self.layers = nn.ModuleList(MatchingLayer(width) for _ in range(layers))
        self.gate, self.value, self.last = (nn.Linear(width, width) for _ in range(3))
        # Torch's usual start, but drawn from `rng`, which is all that an augmenter is given.
        for linear in (module for module in self.modules() if isinstance(module, nn.Linear)):
            for weights in linear.parameters():
                start = rng.uniform(-1, 1, weights.shape) / np.sqrt(linear.in_features)
                weights.data.copy_(torch.from_numpy(start))

    def forward(self, pairs: Pairs) -> Tensor:
        states = self.first(pairs.x)
        for layer in self.layers:
            states = layer(states, pairs)
        return states

    def distances(self, graphs: Graphs) -> Tensor:
        """The squared distance between the embeddings of each pair."""
        pairs = Pairs.of(graphs, self.first.weight.device)
        states = self(pairs)
        gated = pairs.padded(self.gate(states).sigmoid() * self.value(states))
        first, second = self.last((gated * pairs.real[:, :, None]).sum(dim=1)).chunk(2)
        return (first - second).square().sum(dim=1)

    @torch.no_grad()
    def matching(self, pair: Graphs) -> np.ndarray:
        """(first graph's nodes, second graph's nodes); each column sums to 1."""
        states = normalize(self(Pairs.of(pair, self.first.weight.device)))
        first, second = states.split(pair.topology.node_counts.tolist())
        return (first @ second.T).softmax(dim=0).cpu().double().numpy()

    @torch.enable_grad()
    def learn(
        self,
        graphs: Graphs,
        members: list[np.ndarray],
        steps: int,
        rng: np.random.Generator,
        progress: Progress,
    ) -> None:
        """Put a graph nearer to one of its own class than to one of another, by a margin of 1."""
        optimiser = Adam(self.parameters(), 1e-3, weight_decay=1e-4)
        labels, count = graphs.labels, min(TRIPLES, len(graphs))
        alike = {labels[own[0]]: own for own in members}
        unlike = {label: np.flatnonzero(labels != label) for label in alike}
        for step in range(steps):
            progress(Step("Training the matcher", step, steps))
            anchors = rng.choice(len(graphs), count, replace=False)
            partners = [rng.choice(pool[c]) for pool in (alike, unlike) for c in labels[anchors]]
            batch = graphs.take(np.concatenate([anchors, anchors, partners]))
            near, far = self.distances(cropped(batch, MAX_TRAINING_NODES, rng)).chunk(2)
            optimiser.zero_grad()
            (1 + near - far).relu().mean().backward()
            optimiser.step()
