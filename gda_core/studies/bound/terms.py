"""The terms of the generalisation bound (GMM-GDA, Theorem 3.1), for a head on frozen embeddings.

    excess risk ≤ 2·R(ℓ_aug) + 5·√(2·ln(4/δ)/N) + 2·L·E‖G′ − G‖
    R(ℓ_aug) ≤ R(ℓ) + L·maxₙ E‖G′ₙ − Gₙ‖

The loss is ℓ = 1 − p_y, and a graph's ℓ_aug is the expected loss of its copies.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from gda_core.methods.base import Embedded
from gda_core.methods.embedding.mixture import common_scale
from gda_core.models.head import Head
from gda_core.studies.bound.distances import Matching

_STEPS = 40
_FIRST_STEP, _LAST_STEP = 0.3, 0.01  # As shares of the radius.
_MOMENTUM = 0.7
_BLOCK = 2**18  # Logits at a time, so that they stay in the processor's cache.


@dataclass(frozen=True)
class BoundInputs:
    """What the two inequalities need, apart from δ."""

    graphs: int
    lipschitz: float
    complexity: float
    """R(ℓ), on the real graphs."""
    augmented_complexity: float
    error: float
    """The standard error of `augmented_complexity` over the draws of signs."""
    mean_distance: float
    largest_distance: float

    def terms(self, delta: float) -> dict[str, float]:
        return {
            "complexity": 2 * self.augmented_complexity,
            "confidence": confidence_term(self.graphs, delta),
            "distance": 2 * self.lipschitz * self.mean_distance,
        }

    def total(self, delta: float) -> float:
        return sum(self.terms(delta).values())

    def vacuous(self, delta: float) -> bool:
        """The loss lies in [0, 1], so an excess risk of 1 at most needs no theorem."""
        return self.total(delta) >= 1

    @property
    def ceiling(self) -> float:
        """What the second inequality allows R(ℓ_aug) to be."""
        return self.complexity + self.lipschitz * self.largest_distance

    @property
    def slack(self) -> float:
        return self.ceiling - self.augmented_complexity


def confidence_term(graphs: int, delta: float) -> float:
    return 5 * math.sqrt(2 * math.log(4 / delta) / graphs)


def graphs_needed(delta: float) -> int:
    """The fewest graphs at which the confidence term is below 1."""
    return math.floor(confidence_term(1, delta) ** 2) + 1


def lipschitz(weight: np.ndarray) -> np.ndarray:
    """¼·max‖wᵢ − wⱼ‖ over the class weight vectors of heads (..., classes, width)."""
    products = weight @ weight.mT
    squares = np.diagonal(products, axis1=-2, axis2=-1)
    gaps = squares[..., :, None] + squares[..., None, :] - 2 * products
    return np.asarray(np.sqrt(gaps.max(axis=(-2, -1))) / 4)


@dataclass(frozen=True, eq=False)
class Heads:
    """All heads with at most the norm and the Lipschitz constant of a fitted one.

    Like the converged head, they act on embeddings that are centred and divided by one scale.
    """

    fitted: np.ndarray
    """(classes, width + 1); the last column is the bias. Each column sums to zero."""
    centre: np.ndarray
    scale: float

    @classmethod
    def within(cls, head: Head, points: np.ndarray) -> "Heads":
        centre, scale = points.mean(axis=0), common_scale(points)
        theta = np.column_stack([head.weight * scale, head.bias + head.weight @ centre])
        return cls(theta - theta.mean(axis=0), centre, scale)

    @property
    def lipschitz(self) -> float:
        return float(lipschitz(self.fitted[:, :-1])) / self.scale

    def projected(self, thetas: np.ndarray) -> np.ndarray:
        """Onto the ball of the fitted norm, with the weights then shrunk to the fitted constant."""
        thetas = thetas * _shrinking(_norms(thetas), float(np.linalg.norm(self.fitted)))
        steepness = lipschitz(thetas[:, :, :-1])[:, None, None]
        thetas[:, :, :-1] *= _shrinking(steepness, self.lipschitz * self.scale)
        return thetas

    def sums(self, thetas: np.ndarray, on: Embedded, factors: np.ndarray) -> np.ndarray:
        """(heads,): the losses of `on` under each head, summed with that head's row of factors."""
        logits = thetas @ self._inputs(on).T
        return (factors * (1 - softmax(logits, axis=1)[:, on.labels, np.arange(len(on))])).sum(1)

    def maximisers(self, on: Embedded, factors: np.ndarray, starts: np.ndarray) -> np.ndarray:
        """For each row of factors, a head that makes `sums` large: projected gradient ascent."""
        inputs, factors = self._inputs(on).astype(np.float32), factors.astype(np.float32)
        targets = np.eye(len(self.fitted), dtype=np.float32)[:, on.labels]
        thetas, velocity = starts.astype(np.float32), np.zeros(starts.shape, np.float32)
        best, highest = thetas.copy(), np.full(len(thetas), -np.inf)
        radius = float(np.linalg.norm(self.fitted))
        for step in np.geomspace(_FIRST_STEP, _LAST_STEP, _STEPS).tolist():
            p = (thetas.reshape(-1, inputs.shape[1]) @ inputs.T).reshape(-1, *targets.shape)
            p -= p.max(axis=1, keepdims=True)
            np.exp(p.clip(-25, out=p), out=p)  # Smaller ones would give slow subnormal products.
            p /= p.sum(axis=1, keepdims=True)
            own = factors * np.einsum("hcn,cn->hn", p, targets)
            better = (values := -own.sum(axis=1)) > highest
            best[better], highest[better] = thetas[better], values[better]
            p -= targets
            p *= own[:, None]
            gradient = (p.reshape(-1, len(inputs)) @ inputs).reshape(thetas.shape)
            # Saturated heads have tiny gradients, so only the direction is used.
            velocity = _MOMENTUM * velocity + gradient / _norms(gradient).clip(1e-18)
            thetas = thetas + step * radius * velocity / _norms(velocity).clip(1e-18)
            thetas = self.projected(thetas)
        return self.projected(best.astype(np.float64))

    def _inputs(self, on: Embedded) -> np.ndarray:
        return np.column_stack([(on.points - self.centre) / self.scale, np.ones(len(on))])


def suprema(heads: Heads, matching: Matching, signs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each row of signs, lower estimates of sup |mean of εₙ·ℓₙ|: real, and augmented.

    Each side also tries the other's best heads, so the estimates obey the second inequality as
    the true suprema do.
    """
    found, random = np.empty((2, len(signs))), np.random.default_rng(0)
    size = max(1, _BLOCK // (4 * len(heads.fitted) * len(matching.copies)))
    for at in range(0, len(signs), size):
        some = signs[at : at + size] / signs.shape[1]
        # Each draw climbs four times: up and down, from a flat head and from a random one.
        factors = np.vstack([some, -some, some, -some])
        starts = random.standard_normal((len(factors), *heads.fitted.shape))
        starts -= starts.mean(axis=1, keepdims=True)
        starts *= np.linalg.norm(heads.fitted) / _norms(starts) / 4
        starts[: 2 * len(some)] = 0
        sides = [(matching.real, factors), (matching.copies, factors @ matching.shares)]
        tried = [heads.maximisers(*side, heads.projected(starts)) for side in sides]
        for row, side in zip(found, sides, strict=True):
            sums = np.abs([heads.sums(thetas, *side) for thetas in tried])
            row[at : at + size] = sums.reshape(-1, len(some)).max(axis=0)
    return found[0], found[1]


def estimate(
    head: Head, matching: Matching, graphs: int, strength: float, draws: int
) -> BoundInputs:
    """On the first `graphs` of a fixed shuffle, so that larger sets contain the smaller ones."""
    random, heads = np.random.default_rng(0), Heads.within(head, matching.real.points)
    chosen = random.permutation(len(matching.real))[:graphs]
    signs = random.choice([-1.0, 1.0], (len(chosen), draws)).T
    pairs = matching.pairs(chosen, strength)
    real, augmented = suprema(heads, pairs, signs)
    distances = pairs.distances
    return BoundInputs(
        len(chosen),
        heads.lipschitz,
        float(real.mean()),
        float(augmented.mean()),
        float(augmented.std(ddof=1) / np.sqrt(draws)),
        float(distances.mean()),
        float(distances.max()),
    )


def _norms(thetas: np.ndarray) -> np.ndarray:
    return np.asarray(np.linalg.norm(thetas, axis=(1, 2), keepdims=True))


def _shrinking(sizes: np.ndarray, most: float) -> np.ndarray:
    return np.divide(most, sizes, out=np.ones_like(sizes), where=sizes > most)
