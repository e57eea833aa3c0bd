"""What is learnt: classes or a number. A data set states its task, and everything else asks it.

`y` is what a model is fitted to. For classes it is (graphs,) positions. For a number it is the
values, with a second column of bounds if any value is censored.
"""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

import numpy as np

from gda_core.text import percent, value_text

AT_MOST, EXACT, AT_LEAST = -1, 0, 1
"""The bound of a value: `<0.5`, `7` and `>10000`."""
UNBALANCED = 2.0
"""Classes are unbalanced when the largest is more than this many times the smallest."""
STRATA = 5
_LOG = "log₁₀ "


@dataclass(frozen=True)
class Classification:
    """One output for each class. The loss is the cross-entropy."""

    classes: tuple[str, ...]
    """The labels as the user spelled them."""

    kind: ClassVar[str] = "classes"
    is_regression: ClassVar[bool] = False
    censored: ClassVar[bool] = False
    mean: ClassVar[float] = 0.0
    std: ClassVar[float] = 1.0
    metrics: ClassVar[Mapping[str, str]] = {
        "accuracy": "Accuracy",
        "balanced_accuracy": "Balanced accuracy",
        "roc_auc": "ROC-AUC",
    }

    @classmethod
    def numbered(cls, count: int) -> Self:
        return cls(tuple(map(str, range(count))))

    @property
    def outputs(self) -> int:
        return len(self.classes)

    def default_metric(self, y: np.ndarray, molecules: bool, made_rare: bool = False) -> str:
        """Accuracy only for balanced classes. Chemists report the ROC-AUC.

        A class that was made rare on purpose is whole in the test part. The question is then
        whether it is still predicted, which a ranking does not show.
        """
        counts = np.unique(y, return_counts=True)[1]
        unbalanced = counts.max() > UNBALANCED * counts.min()
        if self.outputs == 2 and (molecules or unbalanced) and not made_rare:
            return "roc_auc"
        return "balanced_accuracy" if unbalanced or made_rare else "accuracy"

    def strata(self, y: np.ndarray) -> np.ndarray:
        return y

    def fit_target_scaler(self, y: np.ndarray) -> Self:
        return self

    def encode_targets(self, y: np.ndarray) -> np.ndarray:
        """(graphs, classes), one-hot."""
        return np.eye(self.outputs)[y]

    def link(self, outputs: np.ndarray) -> np.ndarray:
        """The classes' probabilities."""
        return np.asarray(_special().softmax(outputs, axis=1))

    def losses(self, outputs: np.ndarray, targets: np.ndarray) -> np.ndarray:
        return np.asarray(-(targets * _special().log_softmax(outputs, axis=1)).sum(axis=1))

    def gradients(self, outputs: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """Each loss's gradient in the outputs."""
        return np.asarray(self.link(outputs) - targets)

    def curvatures(self, outputs: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Rows d and u, such that diag(d) − uuᵀ is each loss's Hessian in the outputs."""
        probabilities = self.link(outputs)
        return probabilities, probabilities

    def metric_title(self, metric: str) -> str:
        return self.metrics[metric]

    def score_text(self, score: float | None, metric: str) -> str:
        return percent(score)

    def to_dict(self) -> dict[str, Any]:
        return {"kind": self.kind, "classes": self.classes}


@dataclass(frozen=True)
class Regression:
    """One output. The loss is half the squared error of standard scores.

    A prediction beyond a value's bound is no error. Targets are on the task's scale: the user's
    values or, with `log`, their decimal logarithms.
    """

    name: str
    """That of the user's column."""
    log: bool = False
    low: float | None = None
    high: float | None = None
    """The range of the quantity, in the user's unit. No prediction leaves it."""
    censored: bool = False
    """Whether any value is only a bound."""
    mean: float = field(default=0.0, compare=False)
    std: float = field(default=1.0, compare=False)
    """Of the training targets, once `fit_target_scaler` has seen them."""

    kind: ClassVar[str] = "number"
    is_regression: ClassVar[bool] = True
    outputs: ClassVar[int] = 1
    metrics: ClassVar[Mapping[str, str]] = {"rmse": "RMSE", "mae": "MAE", "r2": "R²"}

    @property
    def title(self) -> str:
        """The name of the targets, for an axis."""
        return _LOG + self.name if self.log else self.name

    @property
    def classes(self) -> tuple[str, ...]:
        """Where graphs are grouped by class, as for the mixtures, all form one group."""
        return (self.title,)

    @property
    def limits(self) -> tuple[float, float]:
        """The range, on the task's scale."""
        low = -math.inf if self.low is None or self.log else self.low
        high = math.inf if self.high is None else math.log10(self.high) if self.log else self.high
        return low, high

    @property
    def unit(self) -> str:
        """That of an error. A column states its unit in brackets, or else lends its name."""
        if self.log:
            return "log₁₀ units"
        stated = re.search(r"[(\[]([^()\[\] ]{1,12})[)\]]\s*$", self.name)
        return stated[1] if stated else f"units of {self.name}"

    def default_metric(self, y: np.ndarray, molecules: bool, made_rare: bool = False) -> str:
        return "rmse"

    def strata(self, y: np.ndarray) -> np.ndarray:
        """Fifths of the values' order."""
        ranks = np.argsort(np.argsort(values_and_bounds(y)[0], kind="stable"))
        return np.asarray(ranks * STRATA // len(y))

    def fit_target_scaler(self, y: np.ndarray) -> Self:
        values = values_and_bounds(y)[0]
        return replace(self, mean=float(values.mean()), std=float(values.std()) or 1.0)

    def encode_targets(self, y: np.ndarray) -> np.ndarray:
        """(graphs, 2): standard scores and bounds."""
        values, bounds = values_and_bounds(y)
        return np.column_stack([(values - self.mean) / self.std, bounds])

    def link(self, outputs: np.ndarray) -> np.ndarray:
        """Predictions on the task's scale, kept within the range."""
        return np.asarray(outputs.clip(*self.limits))

    def losses(self, outputs: np.ndarray, targets: np.ndarray) -> np.ndarray:
        return np.asarray(np.square(self.gradients(outputs, targets))[:, 0] / 2)

    def gradients(self, outputs: np.ndarray, targets: np.ndarray) -> np.ndarray:
        return np.asarray(censored_errors(outputs - targets[:, :1], targets[:, 1:]))

    def curvatures(self, outputs: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        counts = (outputs - targets[:, :1]) * targets[:, 1:] <= 0
        return counts.astype(np.float64), np.zeros_like(outputs)

    def to_user_scale(self, values: np.ndarray) -> np.ndarray:
        return 10 ** values.clip(-300, 300) if self.log else values

    def metric_title(self, metric: str) -> str:
        return self.metrics[metric] + ("" if metric == "r2" else f" in {self.unit}")

    def score_text(self, score: float | None, metric: str) -> str:
        """With its unit. An error of logarithms is also given as a factor."""
        if score is None or metric == "r2":
            return "undefined" if score is None else value_text(score)
        factor = f", or {value_text(10 ** min(score, 300), 2)}-fold" if self.log else ""
        return f"{value_text(score)} {self.unit}{factor}"

    def to_dict(self) -> dict[str, Any]:
        stated = ("name", "log", "low", "high", "censored")
        return {"kind": self.kind} | {name: getattr(self, name) for name in stated}


Task = Classification | Regression


def _special() -> Any:
    """SciPy is imported late, so that opening a stored data set does not wait for it."""
    import scipy.special

    return scipy.special


def stored_task(record: Mapping[str, Any], is_number: bool) -> Task:
    """The task in a stored record.

    Release 0.1 wrote none, but `classes`, which for a number held its title. `is_number` says which
    such a record means.
    """
    if (stated := record.get("task")) is None:
        if not is_number:
            return Classification(tuple(map(str, record["classes"])))
        (title,) = map(str, record["classes"])
        return Regression(title.removeprefix(_LOG), log=title.startswith(_LOG))
    if stated["kind"] == Classification.kind:
        return Classification(tuple(map(str, stated["classes"])))
    low, high = (None if stated[end] is None else float(stated[end]) for end in ("low", "high"))
    return Regression(str(stated["name"]), bool(stated["log"]), low, high, bool(stated["censored"]))


def with_bounds(targets: np.ndarray, bounds: np.ndarray | None) -> np.ndarray:
    """A number's `y`."""
    return targets if bounds is None else np.column_stack([targets, bounds])


def values_and_bounds(y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The two parts of a number's `y`."""
    columns = np.asarray(y, np.float64).T.reshape(-1 if len(y) else 1, len(y))
    return columns[0], columns[1:].sum(axis=0)


def censored_errors(errors: Any, bounds: Any) -> Any:
    """Predictions minus targets, set to zero beyond a bound. It takes arrays or tensors.

    A mixup blends the bounds too. The graph with the larger share then decides.
    """
    return errors * (errors * bounds.round() <= 0)


def imputed(y: np.ndarray) -> np.ndarray:
    """The values, with each bound replaced by the expected value beyond it.

    This is for learners that cannot take our loss, such as trees. The expectation is that of a
    normal distribution fitted to the censored values (Schmee and Hahn, 1979).
    """
    values, bounds = values_and_bounds(y)
    if not bounds.any() or bounds.all():
        return values
    from scipy.stats import CensoredData, norm

    centre, scale = values.mean(), values.std() or 1.0
    scores = (values - centre) / scale
    exact, left, right = (scores[bounds == side] for side in (EXACT, AT_MOST, AT_LEAST))
    mean, std = norm.fit(CensoredData(exact, left=left, right=right))
    depth = bounds * (scores - mean) / std
    mills = np.exp(norm.logpdf(depth) - norm.logsf(depth))
    return np.where(bounds == EXACT, values, centre + scale * (mean + bounds * std * mills))
