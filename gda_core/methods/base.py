"""The two stages at which a method can act. A method is a frozen dataclass of its settings."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import ClassVar, Self

import numpy as np

from gda_core.data.graphs import Graphs
from gda_core.data.task import Task, values_and_bounds, with_bounds
from gda_core.errors import BadSetting
from gda_core.methods.embedding.mixture import Mixture
from gda_core.models.backprop import is_written_out
from gda_core.models.batch import Layout
from gda_core.models.head import Head
from gda_core.models.network import Architecture, Classifier, Dimensions, Network
from gda_core.notices import Notice
from gda_core.settings import Settings
from gda_core.training.batching import Epochs, rotating
from gda_core.training.context import Context, TrainingData
from gda_core.training.fitted import FittedModel, FittedNetwork, snapshot_epochs, weights_of
from gda_core.training.loop import Learner, WrittenOut, train


@dataclass(frozen=True)
class Method(Settings):
    """The base of every method: a frozen dataclass whose fields are declared with `setting`.

    Subclass `EveryEpoch`, `Once`, `NetworkMethod`, `ClasswiseDensity` or `EmbeddingMethod`, and
    pass the class to `register`, `run` or `compare`. A `name`, a `title` and a `summary` are
    optional class attributes.
    """

    name: ClassVar[str]
    title: ClassVar[str]
    summary: ClassVar[str]
    """Three plain sentences."""
    citation: ClassVar[str] = ""
    departures: ClassVar[str] = ""
    """Where this implementation differs from the paper, and why."""
    control: ClassVar[bool] = False
    tasks: ClassVar[tuple[str, ...]] = ("classes",)
    """Those of `TASKS` that it can work on."""
    needs_classes: ClassVar[str] = "has a loss that is defined for classes only"
    """Why it cannot work on numbers, to follow its title."""
    draws_masks: ClassVar[bool] = False
    """Whether it builds a `Masking` network."""
    weighs_edges: ClassVar[bool] = False
    """Whether its new graphs mean nothing without their edge weights."""
    inside_layers: ClassVar[bool] = False
    """Whether it acts between a backbone's layers."""
    revision: ClassVar[int | str] = 1
    """Raise it when the results change, so that stored runs are not reused. A plug-in's is a hash
    of its code."""
    is_plugin: ClassVar[bool] = False

    def check_task(self, task: Task) -> None:
        if task.kind not in self.tasks:
            template = (
                "{method} {why}, and these labels are numbers. Choose another method, or cut the "
                "labels into two classes with {--threshold}."
            )
            raise BadSetting(
                Notice("needs-classes", template, method=self.title, why=self.needs_classes)
            )


@dataclass(frozen=True)
class GraphMethod(Method, ABC):
    """Fits a model to graphs."""

    def check(self, architecture: Architecture, data: TrainingData) -> None:
        """Raise `BadSetting`, quickly, if the method cannot work on this backbone or data."""

    @abstractmethod
    def fit(self, architecture: Architecture, data: TrainingData, run: Context) -> FittedModel: ...


@dataclass(frozen=True)
class NetworkMethod(GraphMethod):
    """A method that trains a network in the shared loop.

    Override `learner` for a loss or an update of your own, `epochs` for other batches, or `build`
    for another network.
    """

    layout: ClassVar[Layout] = "merged"
    cost: ClassVar[float] = 1.0
    """Roughly how many plain passes over its layout one step takes, for estimates of time."""

    def build(self, architecture: Architecture, sizes: Dimensions) -> Classifier:
        """The untrained network; saved weights are restored into it too."""
        return Network(architecture, sizes)

    def learner(self, network: Classifier, run: Context) -> Learner:
        return Learner(network, run)

    def epochs(self, network: Classifier, data: TrainingData, run: Context) -> Epochs:
        return rotating(data.train, network.packer(self.layout), run)

    def fit(self, architecture: Architecture, data: TrainingData, run: Context) -> FittedNetwork:
        with run.seeded("weights"):
            network = self.build(architecture, Dimensions.of(data.train)).to(run.device)
        network.fit_target_scaler(data.train.y)
        learner, epochs = self._quickest(network, run), self.epochs(network, data, run)
        wanted, snapshots = snapshot_epochs(network, run.settings.epochs), {}

        def remember(epoch: int) -> None:
            if epoch in wanted:
                snapshots[epoch] = weights_of(network)

        remember(0)
        with run.seeded("training"):
            history = train(learner, epochs, data.validation, run, remember)
        return FittedNetwork(network, history, snapshots)

    def _quickest(self, network: Classifier, run: Context) -> Learner:
        """Autograd, unless nothing but plain training can touch the network or the loss."""
        kind = type(self)
        is_plain = (
            (kind.build, kind.learner) == (NetworkMethod.build, NetworkMethod.learner)
            and kind.epochs.__module__.startswith("gda_core.")
            and self.layout != "general"
        )
        if is_plain and run.settings.gradients == "auto" and is_written_out(network):
            return WrittenOut(network, run)
        return self.learner(network, run)


@dataclass(frozen=True, eq=False)
class Embedded:
    points: np.ndarray
    """(graphs, width) float64."""
    labels: np.ndarray
    """All 0 for a number."""
    targets: np.ndarray | None = field(default=None, kw_only=True)
    """(graphs,): the values of a number."""
    bounds: np.ndarray | None = field(default=None, kw_only=True)
    """(graphs,): their bounds, if any is censored."""

    @classmethod
    def of(cls, points: np.ndarray, graphs: Graphs) -> "Embedded":
        """Embeddings with the labels of the graphs behind them."""
        targets = graphs.y[:, 0] if graphs.task.is_regression else None
        bounds = graphs.y[:, 1].round() if graphs.task.censored else None
        return cls(points.astype(np.float64), graphs.labels, targets=targets, bounds=bounds)

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def y(self) -> np.ndarray:
        """What a head is fitted to."""
        return self.labels if self.targets is None else with_bounds(self.targets, self.bounds)

    def take(self, chosen: np.ndarray) -> Self:
        given = {name: array for name, array in vars(self).items() if array is not None}
        return replace(self, **{name: array[chosen] for name, array in given.items()})

    def joined(self, other: "Embedded") -> "Embedded":
        points, labels = np.vstack([self.points, other.points]), np.r_[self.labels, other.labels]
        if self.targets is None:
            return Embedded(points, labels)
        targets, bounds = np.hstack([values_and_bounds(self.y), values_and_bounds(other.y)])
        return Embedded(points, labels, targets=targets, bounds=bounds if bounds.any() else None)


@dataclass(frozen=True, eq=False)
class Samples(Embedded):
    components: np.ndarray
    """The mixture component that drew each point, or -1 for a density without components."""

    @classmethod
    def none(cls, width: int) -> "Samples":
        return cls(np.empty((0, width)), np.empty(0, np.int64), np.empty(0, np.int64))


@dataclass(frozen=True, eq=False)
class EmbeddedData:
    """What a frozen encoder made of the data. Here too there is no test part."""

    train: Embedded
    validation: Embedded
    task: Task
    given: bool = False
    """Whether they are the user's own vectors. Their head is always the converged one, since
    Adam's steps would suit only one scale."""

    @property
    def classes(self) -> tuple[str, ...]:
        return self.task.classes


@dataclass(frozen=True, eq=False)
class Refit:
    head: Head
    samples: Samples
    mixtures: Mapping[int, Mixture] = field(default_factory=dict)
    """By class, where the density is a Gaussian mixture."""
    notices: tuple[str, ...] = ()


@dataclass(frozen=True)
class EmbeddingMethod(Method, ABC):
    """A method that refits the head of a trained network on its frozen embeddings.

    Define `refit(self, head, data, run)`. It is judged against the head refit. For a method that
    only draws new points, `ClasswiseDensity` is less work.
    """

    slow: ClassVar[bool] = False
    """Whether a page should send `refit` to a worker rather than wait for it."""

    def check(self, task: Task) -> None:
        """Raise `BadSetting` if the settings do not fit this task."""

    @abstractmethod
    def refit(self, head: Head, data: EmbeddedData, run: Context) -> Refit: ...
