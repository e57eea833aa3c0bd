"""The two moments at which new graphs can be made: in every epoch, or once before training."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from gda_core.data.graphs import Graphs
from gda_core.methods.base import NetworkMethod
from gda_core.models.batch import Batch
from gda_core.models.network import Classifier
from gda_core.training.context import Run, TrainingData
from gda_core.training.loop import Epochs, rotating


@dataclass(frozen=True)
class Augmenter(NetworkMethod):
    """A method whose output can be drawn, embedded and scored as graphs."""

    @abstractmethod
    def augment(self, graphs: Graphs, rng: np.random.Generator) -> Graphs:
        """New graphs made from `graphs`, which stay untouched."""


@dataclass(frozen=True)
class EveryEpoch(Augmenter):
    """Trains on a fresh augmented copy of each graph in place of the graph."""

    layout = "packed"

    def epochs(self, network: Classifier, data: TrainingData, run: Run) -> Epochs:
        packer, size = network.packer(self.layout), run.settings.batch_size
        shuffling, augmenting = run.rng("batches"), run.rng("augment")

        def batches(epoch: int) -> Iterator[Batch]:
            with run.augmenting():
                graphs = self.augment(data.train, augmenting)
            yield from packer.batches(graphs, size, shuffling.permutation(len(graphs)))

        return batches


@dataclass(frozen=True)
class Once(Augmenter):
    """Adds its graphs to the training set. They are stored, and shared between backbones."""

    def epochs(self, network: Classifier, data: TrainingData, run: Run) -> Epochs:
        key = [self.name, self.revision, self.to_dict()]
        extra = run.cached(key, lambda: self.augment(data.train, run.rng("augment")))
        return rotating(Graphs.join([data.train, extra]), network.packer(self.layout), run)
