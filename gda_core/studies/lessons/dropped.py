"""One sample, put anywhere in the PCA plane: its predicted effect and its real one."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from gda_core.models.influence import ConvergedHead
from gda_core.runs.result import RunResult
from gda_core.studies.influence.head import HeadInfluence
from gda_core.studies.lessons.course import plane_of

COPIES = (0.0, 0.1, 0.25, 0.5, 1.0, 1.5, 2.0)
"""The weights that the sample is tried with, in training graphs."""
_TRIED_PLACES = 12
_WELL = 0.15  # The share by which a good prediction may miss.


@dataclass(frozen=True, eq=False)
class Dropped:
    """Changes are those of the mean validation loss, so a negative one is a help."""

    run: RunResult
    label: int
    place: np.ndarray

    @property
    def before(self) -> ConvergedHead:
        return _converged(self.run)

    def predicted(self, places: np.ndarray) -> np.ndarray:
        """The change from a sample that weighs as much as one graph, at each of these places."""
        run, points = self.run, plane_of(self.run).lift(places)
        on, labels = run.embedded("validation"), np.full(len(places), self.label)
        return -self.before.influence(points, labels, on.points, on.labels) / len(run.split.train)

    @cached_property
    def after(self) -> list[ConvergedHead]:
        """The head fitted again, for each of `COPIES`."""
        point, graphs = plane_of(self.run).lift(self.place[None]), len(self.run.split.train)
        return [self.before.with_added(point, np.array([self.label]), n / graphs) for n in COPIES]

    @property
    def real(self) -> np.ndarray:
        on = self.run.embedded("validation")
        losses = np.array([head.losses(on.points, on.labels).mean() for head in self.after])
        return losses - self.before.losses(on.points, on.labels).mean()


@lru_cache(maxsize=8)
def telling_place(run: RunResult, label: int) -> np.ndarray:
    """Of some graphs of this class, the place with the largest effect that is well predicted."""
    train = run.split.train
    places = plane_of(run).coordinates[train[run.labels[train] == label]]
    places = places[places[:, 0].argsort()][:: max(len(places) // _TRIED_PLACES, 1)]
    predicted = Dropped(run, label, places[0]).predicted(places)
    real = np.array([Dropped(run, label, place).real[COPIES.index(1.0)] for place in places])
    misses = np.abs(real - predicted) / np.maximum(np.abs(real), 1e-12)
    return np.asarray(places[(np.abs(predicted) * (misses <= max(misses.min(), _WELL))).argmax()])


@lru_cache(maxsize=4)
def _converged(run: RunResult) -> ConvergedHead:
    return HeadInfluence(run).head
