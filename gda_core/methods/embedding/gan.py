"""A small generative adversarial network, conditioned on the class."""

import copy
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import softplus

from gda_core.methods.base import EmbeddedData
from gda_core.methods.embedding.base import Density, DensityMethod
from gda_core.methods.embedding.classwise import covariance_root
from gda_core.methods.embedding.gmm import GaussianMixtures
from gda_core.methods.embedding.mixture import common_scale
from gda_core.models.optimiser import Adam
from gda_core.progress import Step
from gda_core.settings import setting
from gda_core.training.context import Context

HIDDEN, BATCH = 64, 128
LEARNING_RATE = 1e-3
RECENCY = 6
BLUR = 0.5
"""Noise on all that the critic sees. Embeddings repeat, and it would learn them by heart."""


class Conditional(nn.Module):
    """A perceptron that is told the class."""

    def __init__(self, inputs: int, classes: int, outputs: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Linear(inputs + classes, HIDDEN),
            nn.LeakyReLU(0.2),
            nn.Linear(HIDDEN, HIDDEN),
            nn.LeakyReLU(0.2),
            nn.Linear(HIDDEN, outputs),
        )

    def forward(self, rows: Tensor, y: Tensor) -> Tensor:
        return self.layers(torch.cat([rows, y], dim=1))


class Generator(Conditional):
    """Bends standard noise and then gives it its class's covariance.

    So it starts from one Gaussian per class. From nothing, it collapses onto a few points.
    """

    roots: Tensor

    def __init__(self, roots: Tensor) -> None:
        classes, width, _ = roots.shape
        super().__init__(width, classes, width)
        self.register_buffer("roots", roots)

    def forward(self, rows: Tensor, y: Tensor) -> Tensor:
        return ((rows + super().forward(rows, y)) @ self.roots * y.T[:, :, None]).sum(dim=0)


@dataclass(frozen=True)
class Adversarial(DensityMethod):
    name = "gan"
    title = "GAN"
    summary = (
        "A small generator learns to turn noise and a class into an embedding. "
        "A critic learns to tell its output from real embeddings, and each improves the other. "
        "The head is fine-tuned on real and generated embeddings, as in GMM-GDA."
    )
    citation = f"{GaussianMixtures.citation} Appendix D."
    departures = (
        "The paper names a GAN for tabular data. This is a small conditional one on embeddings "
        "standardised by class, with the non-saturating loss and noise on the critic's input. Its "
        "generator starts from each class's Gaussian, and its weights are averaged over time."
    )
    slow = True

    steps: int = setting(
        800,
        low=1,
        high=20_000,
        cap=2000,
        search=(400, 800, 1600),
        help="Updates of generator and critic.",
    )

    def fit_density(self, data: EmbeddedData, run: Context) -> Density:
        labels, classes = data.train.labels, len(data.classes)
        points, width = data.train.points.copy(), data.train.points.shape[1]
        centres, scales = np.zeros((classes, width)), np.zeros(classes)
        roots = np.zeros((classes, width, width))
        for label in np.unique(labels):
            own = points[labels == label]
            centres[label], scales[label] = own.mean(axis=0), common_scale(own)
            points[labels == label] = own = (own - centres[label]) / scales[label]
            roots[label, : min(own.shape)] = covariance_root(own)
        y = torch.eye(classes, device=run.device)
        with run.seeded("gan"), torch.enable_grad():
            start = Generator(torch.from_numpy(roots)).to(y)
            generator = self._trained(
                start, torch.from_numpy(points).to(y), y[labels.tolist()], run
            )

        @torch.no_grad()
        def sample(
            label: int, count: int, rng: np.random.Generator
        ) -> tuple[np.ndarray, np.ndarray]:
            noise = torch.from_numpy(rng.standard_normal((count, width))).to(y)
            made = generator(noise, y[label].expand(count, -1)).cpu().numpy()
            return centres[label] + scales[label] * made, np.full(count, -1)

        return Density(sample)

    def _trained(self, generator: Generator, points: Tensor, y: Tensor, run: Context) -> Generator:
        critic = Conditional(points.shape[1], y.shape[1], 1).to(run.device)
        of_generator, of_critic = (
            Adam(network.parameters(), LEARNING_RATE, betas=(0.5, 0.99))
            for network in (generator, critic)
        )
        # The two players circle around the answer, and a mean of recent weights is closer.
        average = copy.deepcopy(generator).requires_grad_(False)
        for step in range(self.steps):
            if step % 50 == 0:
                run.progress(Step("Training the GAN", step, self.steps))
            rate = LEARNING_RATE * (1 - step / self.steps)
            chosen = torch.randint(len(points), (BATCH,), device=run.device)
            real, classes = points[chosen], y[chosen]
            fake = generator(torch.randn_like(real), classes)
            real, fake = (rows + BLUR * torch.randn_like(rows) for rows in (real, fake))
            verdicts = critic(torch.cat([real, fake.detach()]), classes.repeat(2, 1))
            _update(of_critic, softplus(-verdicts[:BATCH]) + softplus(verdicts[BATCH:]), rate)
            _update(of_generator, softplus(-critic(fake, classes)), rate)
            for mean, weight in zip(average.parameters(), generator.parameters(), strict=True):
                mean.lerp_(weight.detach(), RECENCY / (step + RECENCY))
        return average


def _update(optimiser: Adam, losses: Tensor, rate: float) -> None:
    optimiser.rate = rate
    optimiser.zero_grad()
    losses.mean().backward(inputs=[parameter for parameter, *_ in optimiser.state])
    optimiser.step()
