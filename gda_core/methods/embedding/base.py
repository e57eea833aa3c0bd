"""Steps 3 and 4 of GMM-GDA, for any density: fit it, draw from it, refit the head."""

from abc import abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from gda_core.data.task import Task, imputed
from gda_core.errors import BadSetting
from gda_core.methods.base import Embedded, EmbeddedData, Refit, Samples
from gda_core.methods.controls.head_refit import RefitsHead
from gda_core.methods.embedding.editing import ClassFit
from gda_core.methods.embedding.mixture import Mixture, common_scale
from gda_core.models.head import Head
from gda_core.models.influence import ConvergedHead
from gda_core.settings import setting
from gda_core.training.context import Context

OPTIMISTIC = "The samples were chosen on the validation graphs, so that score is optimistic."
JOINT = (
    "For a number, one density covers the embedding and the target together, and each sample "
    "carries a drawn target. The GMM-GDA paper does not do this."
)


@dataclass(frozen=True, eq=False)
class Density:
    """A fitted density for each class that has training graphs."""

    sample: Callable[[int, int, np.random.Generator], tuple[np.ndarray, np.ndarray]]
    """From a class, a count and a generator: the points, and their components or -1."""
    mixtures: Mapping[int, Mixture] = field(default_factory=dict)
    notices: tuple[str, ...] = ()
    target: Callable[[np.ndarray], np.ndarray] | None = None
    """For a number: its values, from the samples' last coordinate."""
    fits: Mapping[int, ClassFit] = field(default_factory=dict)
    """By class, where the mixtures can be edited."""

    @classmethod
    def of(cls, mixtures: Mapping[int, Mixture], notices: tuple[str, ...]) -> "Density":
        return cls(lambda label, count, rng: mixtures[label].sample(count, rng), mixtures, notices)

    @property
    def marginals(self) -> Mapping[int, Mixture]:
        """The mixtures of the embedding alone."""
        if self.target is None:
            return self.mixtures
        return {label: one.marginal(one.means.shape[1] - 1) for label, one in self.mixtures.items()}


@dataclass(frozen=True)
class DensityMethod(RefitsHead):
    samples: float = setting(
        1.0,
        low=0.0,
        high=10.0,
        cap=5,
        search=(0.5, 1.0, 2.0, 5.0),
        label="Samples per graph",
        help="How many embeddings are drawn for each training graph.",
    )
    balance: bool = setting(
        False, label="Balance the classes", help="Draw more for the small classes, until all match."
    )
    keep: float = setting(
        1.0,
        low=0.05,
        high=1.0,
        advanced=True,
        label="Share kept",
        help="Keep only this share of each class's samples: those that most help the validation "
        "graphs. The validation score is then optimistic.",
    )
    draw: int = setting(
        0, low=0, high=2**31 - 1, advanced=True, help="Another number draws other samples."
    )

    @abstractmethod
    def fit_density(self, data: EmbeddedData, run: Context) -> Density:
        """Fit to the training embeddings."""

    def check(self, task: Task) -> None:
        if self.balance and task.is_regression:
            raise BadSetting("These labels are numbers, so there are no classes to balance.")

    def density(self, data: EmbeddedData, run: Context) -> Density:
        """For a number, one density over the embedding and the target together.

        The target joins as a last coordinate, with the spread of the embeddings' first principal
        component.
        """
        if not data.task.is_regression:
            return self.fit_density(data, run)
        points, targets = data.train.points, imputed(data.train.y)
        widest = np.sqrt(np.linalg.eigvalsh(np.atleast_2d(np.cov(points.T, bias=True)))[-1])
        mean, factor = targets.mean(), max(widest, common_scale(points)) / (targets.std() or 1.0)
        train, validation = (
            Embedded(np.column_stack([part.points, factor * (values - mean)]), part.labels)
            for part, values in (
                (data.train, targets),
                (data.validation, imputed(data.validation.y)),
            )
        )
        joint = self.fit_density(replace(data, train=train, validation=validation), run)
        notices = (*joint.notices, JOINT)
        return replace(joint, notices=notices, target=lambda last: mean + last / factor)

    def edited(self, density: Density) -> Density:
        """The fitted density after any edits by hand."""
        return density

    def for_fitting(self) -> Self:
        """With defaults for the settings that act only once the density is fitted."""
        return replace(
            self, **{name: one.default for name, one in DensityMethod.declared().items()}
        )

    def refit(self, head: Head, data: EmbeddedData, run: Context) -> Refit:
        return self.refit_from(self.density(data, run), head, data, run)

    def refit_from(self, density: Density, head: Head, data: EmbeddedData, run: Context) -> Refit:
        density = self.edited(density)
        samples, notices = self.drawn(density, data.train, run), density.notices
        if self.keep < 1 and len(samples):
            samples, notices = self._most_helpful(samples, data), (*notices, OPTIMISTIC)
        head = self.fit_head(head, data.train.joined(samples), data)
        return Refit(head, samples, density.marginals, notices)

    def drawn(self, density: Density, train: Embedded, run: Context) -> Samples:
        labels, sizes = np.unique(train.labels, return_counts=True)
        counts = np.round(self.samples * sizes).astype(np.int64)
        if self.balance:
            counts = (sizes + counts).max() - sizes
        # A stream per class, so that tuning one class leaves the others' samples where they are.
        drawn = [
            density.sample(int(label), int(count), run.rng(f"samples {label} {self.draw}"))
            for label, count in zip(labels, counts, strict=True)
        ]
        points, components = map(np.concatenate, zip(*drawn, strict=True))
        labels = np.repeat(labels, counts)
        if density.target is None:
            return Samples(points, labels, components)
        return Samples(points[:, :-1], labels, components, targets=density.target(points[:, -1]))

    def _most_helpful(self, samples: Samples, data: EmbeddedData) -> Samples:
        """Class by class, so that the choice does not shift the classes' shares."""
        head = ConvergedHead.fit(data.train.points, data.train.y, data.task)
        on = data.validation
        ranked = np.argsort(-head.influence(samples.points, samples.y, on.points, on.y))
        classes = [ranked[samples.labels[ranked] == label] for label in np.unique(samples.labels)]
        kept = [own[: max(1, round(self.keep * len(own)))] for own in classes]
        return samples.take(np.sort(np.concatenate(kept)))
