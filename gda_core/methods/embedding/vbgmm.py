"""A Gaussian mixture per class, fitted by variational Bayes."""

import warnings
from dataclasses import dataclass, replace

import numpy as np

from gda_core.methods.base import EmbeddedData
from gda_core.methods.embedding.base import Density
from gda_core.methods.embedding.gmm import GaussianMixtures, about_class
from gda_core.methods.embedding.mixture import Mixture, common_scale, distinct_points, one_thread
from gda_core.training.context import Context

LEAST_WEIGHT = 0.01


@dataclass(frozen=True)
class VariationalMixtures(GaussianMixtures):
    name = "vbgmm"
    title = "Variational mixture"
    summary = (
        "As in GMM-GDA, new embeddings are drawn from a Gaussian mixture for each class. "
        "The mixture is fitted by variational Bayes in place of EM. "
        "K is then only a ceiling, because components that are not needed lose their weight."
    )
    citation = f"{GaussianMixtures.citation} Appendix D."
    departures = (
        "The paper names no prior; this is scikit-learn's Dirichlet process. "
        f"{GaussianMixtures.departures}"
    )

    def fit_density(self, data: EmbeddedData, run: Context) -> Density:
        density = super().fit_density(data, run)
        kept = [
            f"{about_class(data, label)}{(mixture.weights >= LEAST_WEIGHT).sum()} of "
            f"{len(mixture)} components keep a weight of at least {LEAST_WEIGHT:.0%}."
            for label, mixture in density.mixtures.items()
        ]
        return replace(density, notices=(*density.notices, *kept))

    def fit_class(self, data: EmbeddedData, label: int, k: int, run: Context) -> Mixture:
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.mixture import BayesianGaussianMixture

        points = data.train.points[data.train.labels == label]
        centre, scale = points.mean(axis=0), common_scale(data.train.points)
        model = BayesianGaussianMixture(
            n_components=min(k, distinct_points(points, scale)),
            covariance_type=self.covariance,
            reg_covar=self.regularisation,
            random_state=int(run.rng(f"mixture {label}").integers(2**31)),
        )
        # scikit-learn wants two rows.
        rows = np.repeat((points - centre) / scale, 2 if len(points) == 1 else 1, axis=0)
        # The prior needs the floor too, or a component with no points has no valid covariance.
        prior = np.cov(rows.T) + self.regularisation * np.eye(rows.shape[1])
        forms = {"diag": np.diag(prior), "spherical": np.diag(prior).mean()}
        model.set_params(covariance_prior=forms.get(self.covariance, prior))
        with one_thread(), warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            return Mixture.of(model.fit(rows), centre, scale)
