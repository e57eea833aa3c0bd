"""A small map of the training graphs, reported while the network is still learning."""

import time
from dataclasses import dataclass, field

import numpy as np
import torch
from scipy.linalg import orthogonal_procrustes

from gda_core.data.graphs import Graphs
from gda_core.models.batch import Batch
from gda_core.models.network import Classifier
from gda_core.progress import Step
from gda_core.training.context import Context

MOST_GRAPHS = 300
MOST_NODES = 8_000
MOST_TIME = 0.04
"""The share of the training's time that the previews may take."""
PAUSE_SECONDS = 0.2


@dataclass(eq=False)
class LiveEmbeddings:
    """A `Context.watch`. It changes no weight and draws none of the training's random numbers."""

    train: Graphs
    run: Context
    _batch: Batch | None = None
    _places: np.ndarray | None = None
    _due: float = field(default_factory=time.perf_counter)

    def __call__(self, network: Classifier, epoch: int) -> None:
        if (start := time.perf_counter()) < self._due:
            return
        with torch.no_grad(), self.run.seeded("preview"):
            if self._batch is None:
                self._batch = network.packer().pack(self._shown())
            embeddings = network.embed(self._batch).cpu().double().numpy()
        if np.isfinite(embeddings).all():
            self._places = _flattened(embeddings, self._places)
            y = self._batch.y.cpu().numpy()
            labels = y[:, 0] if self.train.task.is_regression else y.argmax(axis=1)
            points = np.column_stack([self._places, labels]).round(3).tolist()
            self.run.progress(Step("Training", epoch, self.run.settings.epochs, points=points))
        self._due = start + max((time.perf_counter() - start) / MOST_TIME, PAUSE_SECONDS)

    def _shown(self) -> Graphs:
        order = self.run.rng("preview").permutation(len(self.train))[:MOST_GRAPHS]
        nodes = np.cumsum(self.train.topology.node_counts[order])
        return self.train.take(order[: max(3, np.searchsorted(nodes, MOST_NODES))])


def _flattened(embeddings: np.ndarray, before: np.ndarray | None) -> np.ndarray:
    """(graphs, 2): the first two principal components, at unit size and turned to face `before`."""
    centred = embeddings - embeddings.mean(axis=0)
    places = centred @ np.linalg.eigh(centred.T @ centred)[1][:, :-3:-1]
    places /= np.sqrt((places**2).sum(axis=1).mean()) or 1.0
    return places if before is None else places @ orthogonal_procrustes(places, before)[0]
