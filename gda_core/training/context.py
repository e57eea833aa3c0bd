"""What a method is given: the data that it may see, and the run that it works in."""

import math
import time
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import numpy as np
import torch

from gda_core.data.graphs import Graphs
from gda_core.models.network import Classifier
from gda_core.models.resident import Uniform
from gda_core.progress import Progress, silent
from gda_core.settings import Settings, setting

TimedGraphs = tuple[Graphs, float]
"""Graphs, and the seconds that making them took."""


@dataclass(frozen=True)
class TrainingSettings(Settings):
    epochs: int = setting(
        300, low=1, high=10_000, cap=500, help="The best one on validation is kept."
    )
    learning_rate: float = setting(0.01, low=1e-5, high=1.0, log=True, help="Adam's first rate.")
    batch_size: int = setting(256, low=1, high=65_536, cap=512, help="Graphs per training step.")
    seed: int = setting(0, low=0, high=2**31 - 1, help="Sets weights, batches and every draw.")
    weight_decay: float = setting(5e-4, low=0.0, high=1.0, advanced=True, help="Adam's L2 penalty.")
    halving: int = setting(
        100, low=1, high=10_000, advanced=True, help="Epochs between halvings of the rate."
    )
    schedule: str = setting(
        "halving",
        choices=("halving", "cosine", "constant"),
        advanced=True,
        help="How the rate falls: by halvings, along a cosine to zero, or not at all.",
    )
    select: str = setting(
        "loss",
        choices=("loss", "score"),
        advanced=True,
        label="Best epoch by",
        help="Keep the epoch with the lowest validation loss, or the highest validation score.",
    )
    waiting: float = setting(
        0.0, low=0.0, high=0.95, advanced=True, help="The first share of epochs, never kept."
    )
    features: str = setting(
        "own",
        choices=("own", "degree"),
        advanced=True,
        help="The data's own node features, or one-hot degrees. Data without any gets degrees.",
    )

    gradients: str = setting(
        "auto",
        choices=("auto", "autograd"),
        advanced=True,
        help="On the CPU, 'auto' trains a plain GCN or GIN with written-out gradients. They equal "
        "autograd's, and are about 2.5 times as fast.",
    )

    def pace(self, epoch: int) -> float:
        """The factor of the learning rate in an epoch, counted from 0."""
        if self.schedule == "cosine":
            return (1 + math.cos(math.pi * epoch / self.epochs)) / 2
        return 0.5 ** (epoch // self.halving) if self.schedule == "halving" else 1.0


@dataclass(frozen=True)
class TrainingData:
    """There is no test part here, so no method can be steered by it."""

    train: Graphs
    validation: Graphs


@dataclass(frozen=True)
class Context:
    settings: TrainingSettings = field(default_factory=TrainingSettings)
    fold: int = 0
    device: torch.device = field(default_factory=lambda: torch.device("cpu"))
    progress: Progress = silent
    share: Callable[[object, Callable[[], TimedGraphs]], TimedGraphs] = lambda key, build: build()
    """Looks a key up among the graphs made for this data, split and seed, or builds them."""
    seconds: defaultdict[str, float] = field(default_factory=lambda: defaultdict(float))
    """`augment` is the time that augmenting takes; `timed` is how much of it was spent here."""
    watch: Callable[[Classifier, int], None] = lambda network, epoch: None
    """Is shown the network, in evaluation mode, after each epoch."""
    metric: str = "accuracy"
    """The run's metric, by which `select="score"` chooses the epoch."""

    def clock(self) -> float:
        """Processor time for a run on one CPU thread, and wall time for any other.

        The two agree on an idle machine, but only the first stays comparable between methods
        when a sweep, or anything else, competes for the cores.
        """
        alone = self.device.type == "cpu" and torch.get_num_threads() == 1
        return time.thread_time() if alone else time.perf_counter()

    def rng(self, stream: str) -> np.random.Generator:
        """A new generator at the start of the named stream.

        Streams are independent, so a method that draws more numbers still gets the weights and
        the batches that its rivals get.
        """
        return np.random.default_rng([self.settings.seed, self.fold, zlib.crc32(stream.encode())])

    def torch_seed(self, stream: str) -> int:
        return int(self.rng(stream).integers(2**63))

    @contextmanager
    def seeded(self, stream: str) -> Iterator[None]:
        """Put torch's global generators on the named stream, and restore them afterwards.

        Only those of the CPU and of the run's own GPU are touched.
        """
        gpus = [self.device.index or 0] if self.device.type == "cuda" else []
        with torch.random.fork_rng(gpus):
            torch.default_generator.manual_seed(seed := self.torch_seed(stream))
            for gpu in gpus:
                torch.cuda.default_generators[gpu].manual_seed(seed)
            yield

    def uniform(self, stream: str) -> Uniform:
        """Draws of the named stream that are made on the run's device."""
        generator = torch.Generator(self.device).manual_seed(self.torch_seed(stream))
        return lambda count: torch.rand(count, generator=generator, device=self.device)

    @contextmanager
    def augmenting(self) -> Iterator[None]:
        """Count the enclosed time as augmenting rather than training."""
        start = self.clock()
        yield
        for name in ("augment", "timed"):
            self.seconds[name] += self.clock() - start

    def cached(self, key: object, build: Callable[[], Graphs]) -> Graphs:
        """Augmented graphs, made once for a JSON `key` and then shared between backbones."""

        def timed_build() -> TimedGraphs:
            start = self.clock()
            return build(), self.clock() - start

        start = self.clock()
        graphs, seconds = self.share(key, timed_build)
        self.seconds["augment"] += seconds
        self.seconds["timed"] += self.clock() - start
        return graphs
