"""Graph covariate shift (GCS): the share of two distributions that lies where the other has none.

It is estimated as OoD-Bench (Ye et al., 2022) estimates its diversity shift: a network learns to
tell the two sets apart, and kernel densities are compared in its last hidden layer.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean, pstdev

import numpy as np
import torch
from scipy.spatial.distance import cdist
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from gda_core.data.graphs import Graphs
from gda_core.data.task import Classification
from gda_core.models.batch import Batch
from gda_core.models.network import Architecture, Dimensions, Network
from gda_core.models.optimiser import Adam
from gda_core.progress import Step
from gda_core.settings import Settings, setting
from gda_core.training.context import Context, TrainingSettings

FEWEST_HELD_OUT, WANTED_HELD_OUT, MANY_HELD_OUT = 30, 60, 500
"""On each side: for any value, for a steady one, and for eight features in place of two."""
LARGEST_THRESHOLD = 1e-6
CALIBRATED = (0.005, 0.01)
"""What a shift-free pair should read."""
PER_SIDE, EPOCHS, FEWEST_STEPS, RATE = 32, 10, 150, 0.01

_DOMAIN_NETWORK = Architecture("gin-bn", depth=3, width=32, dropout=0)


@dataclass(frozen=True)
class ShiftSettings(Settings):
    repeats: int = setting(5, low=1, high=50, help="Domain classifiers to average over.")
    most_graphs: int = setting(
        3000, low=2 * FEWEST_HELD_OUT, high=100_000, help="The most graphs used from each side."
    )
    draws: int = setting(10_000, low=100, high=1_000_000, help="Points for the integral.")


@dataclass(frozen=True)
class Shift:
    """Means and standard deviations over the repeats; None where there are too few graphs."""

    gcs: float | None = None
    gcs_deviation: float | None = None
    gcs_without_shift: float | None = None
    """The same estimate for the two sets pooled and dealt at random. It did not set ε."""
    domain_accuracy: float | None = None
    """How often a held-out graph's side was told; a half is chance."""
    threshold: float | None = None
    held_out: int = 0
    """On each side."""
    notice: str = ""


class GaussianKde:
    """A Gaussian kernel density with Scott's bandwidth, which survives a singular covariance."""

    def __init__(self, points: np.ndarray) -> None:
        count, width = points.shape
        covariance = np.atleast_2d(np.cov(points.T)) * count ** (-2 / (width + 4))
        variances, self.axes = np.linalg.eigh(covariance)
        self.points, self.scales = points, np.where(variances < 1e-9, 0.01, variances) ** 0.5

    def __call__(self, places: np.ndarray) -> np.ndarray:
        centres, places = (x @ self.axes / self.scales for x in (self.points, places))
        blocks = np.array_split(places, 1 + len(places) * len(centres) // 1_000_000)
        means = [np.exp(-cdist(b, centres, "sqeuclidean") / 2).mean(axis=1) for b in blocks]
        return np.concatenate(means) / np.prod(self.scales * np.sqrt(2 * np.pi))

    def sample(self, count: int, rng: np.random.Generator) -> np.ndarray:
        noise = rng.standard_normal((count, len(self.scales))) * self.scales
        return self.points[rng.integers(len(self.points), size=count)] + noise @ self.axes.T


@dataclass(frozen=True, eq=False)
class Overlap:
    """The densities of two sets of features, and of their union, at points drawn from the union."""

    p: np.ndarray
    q: np.ndarray
    both: np.ndarray

    @classmethod
    def of(cls, p: np.ndarray, q: np.ndarray, draws: int, rng: np.random.Generator) -> "Overlap":
        both = np.vstack([p, q])
        spread = both.std(axis=0)
        both = (both - both.mean(axis=0)) / np.where(spread > 0, spread, 1)
        union = GaussianKde(both)
        places = union.sample(draws, rng)
        return cls(
            GaussianKde(both[: len(p)])(places),
            GaussianKde(both[len(p) :])(places),
            union(places),
        )

    def shift(self, threshold: float) -> float:
        apart = (self.p < threshold) | (self.q < threshold)
        return float(np.mean(apart * np.abs(self.p - self.q) / self.both) / 2)


def calibrated(shift_free: Sequence[Overlap]) -> float:
    """The density that counts as none: about the largest at which these pairs read under 0.01."""
    low, high = 0.0, LARGEST_THRESHOLD
    for _ in range(20):
        middle = (low + high) / 2
        reading = fmean(pair.shift(middle) for pair in shift_free)
        if CALIBRATED[0] <= reading <= CALIBRATED[1]:
            break
        low, high = (middle, high) if reading < CALIBRATED[0] else (low, middle)
    return middle


def covariate_shift(first: Graphs, second: Graphs, settings: ShiftSettings, run: Context) -> Shift:
    """The GCS between two sets, with its shift-free reference."""
    rng, graphs = run.rng("shift"), Graphs.join([first, second])
    sides, labels = np.repeat([0, 1], [len(first), len(second)]), graphs.labels
    count = matched(sides, labels, settings.most_graphs, rng).shape[1]
    held_out = max(count // 5, min(WANTED_HELD_OUT, count // 2))
    if held_out < FEWEST_HELD_OUT:
        return Shift(
            held_out=held_out,
            notice=f"With equal classes, each side has {count} graphs. The shift cannot be "
            f"estimated from fewer than {2 * FEWEST_HELD_OUT}.",
        )
    found: list[tuple[Overlap, float]] = []
    with run.seeded("shift"):
        for turn in range(3 * settings.repeats):
            run.progress(Step("Measuring the shift", turn, 3 * settings.repeats))
            pair = matched(sides, labels, settings.most_graphs, rng)
            if turn % 3:
                pair = rng.permuted(pair, axis=0)
            p, q, accuracy = _features(graphs, pair, held_out, run.device, rng)
            found.append((Overlap.of(p, q, settings.draws, rng), accuracy))
    threshold = calibrated([overlap for overlap, _ in found[1::3]])
    real, free = ([min(o.shift(threshold), 1.0) for o, _ in found[at::3]] for at in (0, 2))
    accuracy = fmean(accuracy for _, accuracy in found[::3])
    return Shift(fmean(real), pstdev(real), fmean(free), accuracy, threshold, held_out)


def matched(
    sides: np.ndarray, labels: np.ndarray, most: int, rng: np.random.Generator
) -> np.ndarray:
    """(2, pairs): a graph of each side with the same label, so that no label shift remains.

    The classes are evenly interleaved, so that any stretch of the pairs is stratified.
    """
    pairs, places = [], []
    for label in np.unique(labels):
        own = [rng.permutation(np.flatnonzero((labels == label) & (sides == s))) for s in (0, 1)]
        count = min(map(len, own))
        pairs.append(np.array([members[:count] for members in own]))
        places.append((np.arange(count) + rng.random()) / max(count, 1))
    return np.hstack(pairs)[:, np.argsort(np.concatenate(places))[:most]]


class _DomainClassifier(nn.Module):
    def __init__(self, sizes: Dimensions, features: int) -> None:
        super().__init__()
        self.features = Network(
            _DOMAIN_NETWORK,
            Dimensions(sizes.inputs, sizes.bond_inputs, Classification.numbered(features)),
        )
        self.of_label, self.head = nn.Linear(sizes.outputs, features), nn.Linear(features, 2)

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor, Tensor]:
        """The features, the logits, and the true sides of a batch that is half of each."""
        z = self.features(batch)
        sides = torch.arange(2, device=z.device).repeat_interleave(len(batch) // 2)
        return z, self.head(z * self.of_label(batch.y)), sides


def _features(
    graphs: Graphs, pair: np.ndarray, held_out: int, device: torch.device, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, float]:
    """The held-out graphs of each side as a newly trained classifier sees them; its accuracy."""
    width = 8 if held_out >= MANY_HELD_OUT else 2
    network = _DomainClassifier(Dimensions.of(graphs), width).to(device)
    packer, adam = network.features.packer(), Adam(network.parameters(), RATE)

    def packed(pairs: np.ndarray) -> list[Batch]:
        blocks = np.array_split(pairs, -(-pairs.shape[1] // PER_SIDE), axis=1)
        return [packer.pack(_hard(graphs.take(block.ravel()))) for block in blocks]

    batches = packed(pair[:, held_out:])
    training = TrainingSettings(max(EPOCHS, FEWEST_STEPS // len(batches)), schedule="cosine")
    for epoch in range(training.epochs):
        adam.rate = RATE * training.pace(epoch)
        for at in rng.permutation(len(batches)):
            adam.zero_grad()
            cross_entropy(*network(batches[at])[1:]).backward()
            adam.step()
    with torch.no_grad():
        parts = zip(*map(network.eval(), packed(pair[:, :held_out])), strict=True)
        z, logits, sides = (torch.cat(part).cpu().numpy() for part in parts)
    # Rounded, so that copies of one graph are one point whatever their batches were.
    z = z.astype(np.float64).round(4)
    return z[sides == 0], z[sides == 1], float((logits.argmax(axis=1) == sides).mean())


def _hard(graphs: Graphs) -> Graphs:
    """A mixed label would give a mixup away without a look at the graph."""
    return replace(graphs, y=np.eye(graphs.y.shape[1], dtype=np.float32)[graphs.labels])
