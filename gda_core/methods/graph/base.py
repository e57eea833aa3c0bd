"""The two moments at which new graphs can be made: in every epoch, or once before training."""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np

from gda_core.data import TASKS
from gda_core.data.graphs import Graph, Graphs
from gda_core.errors import BadSetting
from gda_core.methods.base import NetworkMethod
from gda_core.models.backbones.foreign import Foreign
from gda_core.models.batch import Batch
from gda_core.models.network import Classifier
from gda_core.models.resident import Gathered, ResidentGraphs, Uniform
from gda_core.progress import Progress, silent
from gda_core.training.batching import Epochs, rotating, rotating_changed
from gda_core.training.context import Context, TrainingData

PACKED_AHEAD = 8
"""Packing several batches in a row is quicker, since a step empties the caches."""


@dataclass(frozen=True, eq=False)
class Example:
    """One augmented graph, for display beside its sources."""

    graph: Graph
    sources: tuple[int, ...]
    """The one or two training graphs that it was made from."""
    from_first: np.ndarray | None = None
    """(nodes,): the node of the first source that each node is, or -1. None where the method
    makes nodes of its own."""
    from_second: np.ndarray | None = None


@dataclass(frozen=True)
class Augmenter(NetworkMethod):
    """A method whose output can be drawn, embedded and scored as graphs."""

    tasks = TASKS
    sources: ClassVar[int] = 1
    """How many graphs one new graph is made from: 1 or 2."""
    share_setting: ClassVar[str] = ""
    """The setting that draws the second graph's weight. An example with a `share` ignores it."""

    @abstractmethod
    def augment(self, graphs: Graphs, rng: np.random.Generator) -> Graphs:
        """New graphs made from `graphs`, which stay untouched."""

    def example(
        self,
        train: Graphs,
        first: int,
        second: int | None,
        rng: np.random.Generator,
        share: float | None = None,
    ) -> Example:
        """One new graph from the given training graphs.

        A method with two sources draws a `second` of another class if none is given, and draws
        `share`, the weight of the second, as it does in training. Other methods ignore both.
        """
        chosen = [first]
        if self.sources == 2:
            chosen.append(_partner(train, first, rng) if second is None else second)
            if share is not None and not 0 <= share <= 1:
                raise BadSetting(f"The share must be a number from 0 to 1, not {share!r}.")
        for graph in chosen:
            if not 0 <= graph < len(train):
                raise BadSetting(
                    f"There is no training graph {graph}. Choose from 0 to {len(train) - 1}."
                )
        return self._example(train, tuple(chosen), rng, share)

    def _example(
        self, train: Graphs, sources: tuple[int, ...], rng: np.random.Generator, share: float | None
    ) -> Example:
        """As written here, it suits a method that keeps every node."""
        graph = self.augment(train.take(np.array(sources)), rng)[0]
        return Example(graph, sources, np.arange(len(graph.x)))


def _partner(train: Graphs, first: int, rng: np.random.Generator) -> int:
    others = np.flatnonzero(train.labels != train.labels.take(first, mode="clip"))
    return int(rng.choice(others if len(others) else len(train)))


@dataclass(frozen=True)
class EveryEpoch(Augmenter):
    """A method that trains on a fresh augmented copy of each graph, in every epoch.

    Define `augment(self, graphs, rng)`. It gets all training graphs at once, which is many times
    faster than a PyG transform, and returns new ones. `graphs.keep_edges(mask)` and
    `graphs.keep_nodes(mask)` make them.
    """

    seconds_per_graph: ClassVar[float] = 0.0
    """About how long `augment` takes, if it is slow enough to matter to an estimate of time."""

    def copies(
        self, graphs: Graphs, rng: np.random.Generator, run: Context
    ) -> Callable[[], Graphs]:
        """What makes each epoch's graphs. Work that all epochs share is done here, once."""
        return lambda: self.augment(graphs, rng)

    def epochs(self, network: Classifier, data: TrainingData, run: Context) -> Epochs:
        size, shuffling = run.settings.batch_size, run.rng("batches")
        packer = network.packer(self.layout)
        with run.augmenting():
            copy = self.copies(data.train, run.rng("augment"), run)

        def batches(epoch: int) -> Iterator[Batch]:
            nonlocal packer
            with run.augmenting():
                graphs = copy()
            order = shuffling.permutation(len(graphs))
            if packer.on_device:
                resident = ResidentGraphs.of(graphs, packer.like)
                yield from map(packer.finish, map(resident.gather, resident.in_order(order, size)))
                return
            if epoch == 0:
                packer = packer.for_single_use(graphs.take(order[:size]))
            if len(graphs) <= size:
                yield packer.pack(graphs)
                return
            groups = [order[at : at + size] for at in range(0, len(order), size)]
            for at in range(0, len(groups), PACKED_AHEAD):
                chosen = [graphs.take(members) for members in groups[at : at + PACKED_AHEAD]]
                yield from [packer.pack(one) for one in chosen]

        return batches


@dataclass(frozen=True)
class DrawnOnDevice(EveryEpoch):
    """On a GPU it changes each batch there, so that no graph travels in a step."""

    @abstractmethod
    def changed_batch(self, batch: Gathered, uniform: Uniform) -> Gathered:
        """What `augment` does, from the same kind of draws."""

    def epochs(self, network: Classifier, data: TrainingData, run: Context) -> Epochs:
        packer = network.packer(self.layout)
        # A user's subclass has its own `augment`, and their model may ignore a weight of zero.
        is_ours = not self.is_plugin and not any(isinstance(m, Foreign) for m in network.modules())
        if not (packer.on_device and is_ours):
            return super().epochs(network, data, run)
        change = partial(self.changed_batch, uniform=run.uniform("augment"))
        return rotating_changed(data.train, packer, run, change)


@dataclass(frozen=True)
class KeepsSomeNodes(EveryEpoch):
    """Replaces each graph by the subgraph that some of its nodes induce."""

    @abstractmethod
    def kept(self, graphs: Graphs, rng: np.random.Generator) -> np.ndarray:
        """(nodes,) bool, true for at least one node of each graph."""

    def augment(self, graphs: Graphs, rng: np.random.Generator) -> Graphs:
        return graphs.keep_nodes(self.kept(graphs, rng))

    def _example(
        self, train: Graphs, sources: tuple[int, ...], rng: np.random.Generator, share: float | None
    ) -> Example:
        source = train.take(np.array(sources))
        keep = self.kept(source, rng)
        return Example(source.keep_nodes(keep)[0], sources, np.flatnonzero(keep))


@dataclass(frozen=True)
class Once(Augmenter):
    """A method that adds graphs to the training set, once, as a mixup does.

    Define `augment(self, graphs, rng, progress=None)`, which returns the new graphs alone. They are
    stored, and shared between backbones.
    """

    @abstractmethod
    def augment(
        self, graphs: Graphs, rng: np.random.Generator, progress: Progress = silent
    ) -> Graphs: ...

    def epochs(self, network: Classifier, data: TrainingData, run: Context) -> Epochs:
        key = [self.name, self.revision, self.to_dict()]
        extra = run.cached(key, lambda: self.augment(data.train, run.rng("augment"), run.progress))
        return rotating(Graphs.join([data.train, extra]), network.packer(self.layout), run)
