"""EM on one class in the PCA plane, where every ellipse can be seen whole."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import islice

import numpy as np

from gda_core.methods.embedding.em import MAX_ITERATIONS, TOLERANCE, em_steps
from gda_core.methods.embedding.gmm import GaussianMixtures
from gda_core.methods.embedding.mixture import Mixture, common_scale, distinct_points, one_thread
from gda_core.studies.lessons.course import Course


@dataclass(frozen=True, eq=False)
class FlatFit:
    label: int
    train: np.ndarray
    """(points, 2)."""
    validation: np.ndarray
    """Without those that equal a training point, which would reward learning by heart."""
    mixtures: list[Mixture]
    """The start, and the mixture after each further iteration."""
    floor: float

    @cached_property
    def likelihoods(self) -> np.ndarray:
        return np.array([mixture.log_density(self.train).mean() for mixture in self.mixtures])

    @property
    def held_out(self) -> float:
        return float(self.mixtures[-1].log_density(self.validation).mean())

    def shares(self, iteration: int) -> np.ndarray:
        """(points, components): how much of each training point each component owns."""
        mixture = self.mixtures[iteration]
        return np.exp(mixture.log_joint(self.train) - mixture.log_density(self.train)[:, None])


@lru_cache(maxsize=256)
def flat_fit(course: Course, k: int, start: int) -> FlatFit:
    """The steps of `fit_mixture` on the largest class, from the k-means start with this seed."""
    run, places = course.run, course.plane.coordinates
    label = int(np.bincount(run.labels[run.split.train]).argmax())
    seen, held = (
        part[run.labels[part] == label] for part in (run.split.train, run.split.validation)
    )
    originals = course.plane.projection.originals
    unseen = held[~np.isin(originals[held], originals[seen])]
    train, validation = places[seen], places[unseen if len(unseen) else held]
    centre, scale, floor = train.mean(axis=0), common_scale(train), GaussianMixtures.regularisation
    k, mixtures, previous = min(k, distinct_points(train, scale)), [], -np.inf
    with one_thread():
        steps = em_steps((train - centre) / scale, k, "full", floor, start)
        for likelihood, mixture in islice(steps, MAX_ITERATIONS):
            mixtures.append(mixture.rescaled(centre, scale))
            if abs(likelihood - previous) < TOLERANCE:
                break
            previous = likelihood
    return FlatFit(label, train, validation, mixtures, floor * scale**2)
