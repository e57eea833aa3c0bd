"""A Gaussian copula per class."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from gda_core.methods.embedding.classwise import ClasswiseDensity, Sampler, covariance_root
from gda_core.methods.embedding.gmm import GaussianMixtures


@dataclass(frozen=True)
class Copula(ClasswiseDensity):
    name = "copula"
    title = "Copula"
    summary = (
        "Each coordinate of a class's embeddings keeps its own distribution of values. "
        "A Gaussian fitted to their ranks says how the coordinates move together. "
        "The head is fine-tuned on real and drawn embeddings, as in GMM-GDA."
    )
    citation = f"{GaussianMixtures.citation} Appendix D."
    departures = (
        "The copula is Gaussian and the marginals are empirical, so no coordinate leaves the "
        "range that its class has shown, and a constant one stays constant."
    )

    def sampler(self, points: np.ndarray) -> Sampler:
        levels = (np.arange(len(points)) + 0.5) / len(points)
        scores = ndtri((pd.DataFrame(points).rank().to_numpy() - 0.5) / len(points))
        root = covariance_root(scores / scores.std(axis=0).clip(1e-12))
        quantiles = np.sort(points, axis=0).T

        def sample(count: int, rng: np.random.Generator) -> np.ndarray:
            drawn = ndtr(rng.standard_normal((count, len(root))) @ root).T
            columns = [np.interp(u, levels, q) for u, q in zip(drawn, quantiles, strict=True)]
            return np.column_stack(columns)

        return sample
