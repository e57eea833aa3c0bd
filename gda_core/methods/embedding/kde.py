"""A kernel density estimate per class."""

from dataclasses import dataclass

import numpy as np

from gda_core.methods.embedding.classwise import ClasswiseDensity, Sampler, covariance_root
from gda_core.methods.embedding.gmm import GaussianMixtures
from gda_core.settings import setting


@dataclass(frozen=True)
class KernelDensity(ClasswiseDensity):
    name = "kde"
    title = "Kernel density"
    summary = (
        "Each class's density is a small Gaussian around every one of its embeddings. "
        "A sample is therefore a real embedding plus noise. "
        "The head is fine-tuned on real and drawn embeddings, as in GMM-GDA."
    )
    citation = f"{GaussianMixtures.citation} Appendix D."
    departures = (
        "The kernel has the shape of the class's covariance, and its width follows Scott's rule "
        "in the number of dimensions that the embeddings really use. A fixed width would swamp "
        "mean-pooled embeddings."
    )

    bandwidth: float = setting(
        1.0,
        low=0.01,
        high=10.0,
        log=True,
        search=(0.25, 0.5, 1.0, 2.0),
        help="The kernel's width, as a multiple of Scott's rule.",
    )

    def sampler(self, points: np.ndarray) -> Sampler:
        root = covariance_root(points)
        variances = np.square(root).sum(axis=1)
        # The participation ratio: d for a round cloud in d dimensions, and 1 for a line.
        dimensions = variances.sum() ** 2 / max(np.square(variances).sum(), 1e-300)
        kernel = self.bandwidth * len(points) ** (-1 / (dimensions + 4)) * root

        def sample(count: int, rng: np.random.Generator) -> np.ndarray:
            return rng.choice(points, count) + rng.standard_normal((count, len(kernel))) @ kernel

        return sample
