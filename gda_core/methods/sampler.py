"""GMM-GDA as a scikit-learn estimator, for other people's pipelines."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import validate_data

from gda_core.data.task import Classification, Regression, Task
from gda_core.errors import BadSetting
from gda_core.methods.base import Embedded, EmbeddedData
from gda_core.methods.registry import DENSITIES
from gda_core.settings import unknown
from gda_core.training.context import Context, TrainingSettings


class MixtureSampler(BaseEstimator):
    """Add samples from a density that is fitted to each class, as GMM-GDA does.

    It works as a step of an imbalanced-learn `Pipeline`, which resamples in training only.

    Parameters
    ----------
    k : int or tuple of int
        Gaussians per class, for `gmm` and `vbgmm`.
    samples : float
        How many rows are drawn for each given row.
    density : str
        `gmm`, `vbgmm`, `kde`, `copula` or `gan`.
    balance : bool
        Draw more for the small classes, until all match.
    settings : dict, optional
        The density's other settings, such as `{"covariance": "diag"}`.
    random_state : int, RandomState or None
        Sets the fit and the draws.

    Attributes
    ----------
    classes_ : ndarray
        The labels, unless `y` is continuous. One density then covers `X` and `y` together.
    mixtures_ : dict
        Each label's mixture, with `weights`, `means` and `covariances`, where there is one.
    notices_ : tuple of str
        What the fit had to change, such as a K above a class's number of distinct rows.
    """

    def __init__(
        self,
        k: Any = 5,
        samples: float = 1.0,
        density: str = "gmm",
        balance: bool = False,
        settings: Mapping[str, Any] | None = None,
        random_state: Any = None,
    ) -> None:
        self.k, self.samples, self.density = k, samples, density
        self.balance, self.settings, self.random_state = balance, settings, random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags

    def fit(self, X: Any, y: Any) -> Self:
        """Fit the densities to the rows `X` with the labels `y`."""
        self._drawn(X, y)
        return self

    def fit_resample(self, X: Any, y: Any) -> tuple[Any, Any]:
        """The given rows followed by the samples, as arrays or as the data frames that came in."""
        given, labels, points, drawn = self._drawn(X, y)
        rows, labels = np.vstack([given, points], dtype=given.dtype), np.r_[labels, drawn]
        if isinstance(y, pd.Series | pd.DataFrame):
            same = pd.DataFrame(y).squeeze(axis=1)
            labels = pd.Series(labels, name=same.name, dtype=same.dtype)
            labels = labels.to_frame() if isinstance(y, pd.DataFrame) else labels
        table = pd.DataFrame(rows, columns=X.columns) if isinstance(X, pd.DataFrame) else rows
        return table, labels

    def _drawn(self, X: Any, y: Any) -> tuple[np.ndarray, ...]:
        if (kind := DENSITIES.get(self.density)) is None:
            raise unknown("density", str(self.density), DENSITIES)
        own = {"samples": self.samples, "balance": self.balance, **(self.settings or {})}
        method = kind.from_dict(own | ({"k": self.k} if "k" in kind.declared() else {}))
        if getattr(method, "k", None) == "auto" or method.keep < 1:
            raise BadSetting("That needs validation rows. Choose k with GridSearchCV instead.")
        X, y = validate_data(self, X, y, dtype=[np.float64, np.float32])
        if type_of_target(y) == "continuous":
            task: Task = Regression("y")
            names, train = ["y"], Embedded(X.astype(float), np.zeros(len(y), int), targets=y)
        else:
            self.classes_, codes = np.unique(y, return_inverse=True)
            names, train = self.classes_.tolist(), Embedded(X.astype(float), codes)
            task = Classification(tuple(map(str, names)))
        data = EmbeddedData(train, train, task)
        method.check(task)
        run = Context(
            TrainingSettings(seed=check_random_state(self.random_state).randint(2**31 - 1))
        )
        density = method.density(data, run)
        self.mixtures_ = {names[label]: one for label, one in density.marginals.items()}
        self.notices_ = density.notices
        drawn = method.drawn(density, train, run)
        return X, y, drawn.points, drawn.y if task.is_regression else self.classes_[drawn.labels]
