"""GMM-GDA: a Gaussian mixture per class, fitted by EM."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from gda_core.data.task import Task
from gda_core.errors import BadSetting
from gda_core.methods.base import EmbeddedData
from gda_core.methods.embedding.base import Density, DensityMethod
from gda_core.methods.embedding.editing import ClassFit
from gda_core.methods.embedding.edits import MAX_K as MAX_K
from gda_core.methods.embedding.edits import edits_text, read_edits
from gda_core.methods.embedding.em import fit_mixture
from gda_core.methods.embedding.mixture import COVARIANCES, Mixture, common_scale
from gda_core.settings import Setting, as_text, setting
from gda_core.training.context import Context

CANDIDATE_KS = (1, 2, 3, 5, 7, 10, 15, 20)
BY_HAND = "The mixture was tuned by hand, so its validation scores are optimistic."

K = int | tuple[int, ...] | str


def about_class(data: EmbeddedData, label: int) -> str:
    """How a notice about one class's mixture starts."""
    return "Mixture: " if data.task.is_regression else f"Class {data.classes[label]!r}: "


def parse_k(value: Any) -> K:
    """One number, one number per class, or 'auto'."""
    text = as_text(value).strip().lower()
    if text == "auto":
        return text
    whole = Setting(5, "", name="k, unless it is 'auto',", low=1, high=MAX_K)
    ks: tuple[int, ...] = tuple(whole.check(part) for part in text.split(","))
    return ks[0] if len(set(ks)) == 1 else ks


@dataclass(frozen=True)
class GaussianMixtures(DensityMethod):
    name = "gmm"
    title = "GMM-GDA"
    summary = (
        "After ordinary training, each class's graph embeddings are fitted with a Gaussian "
        "mixture. New embeddings are drawn from the mixtures and given their class's label. "
        "The head is then fine-tuned on real and drawn embeddings while the encoder stays frozen."
    )
    citation = (
        "Abbahaddou, Malliaros, Lutzeyer, Aboussalah and Vazirgiannis: Gaussian Mixture Models "
        "Based Augmentation Enhances GNN Generalization."
    )
    departures = (
        "Real embeddings repeat and have low rank, so K is lowered to a class's number of "
        "distinct embeddings, and the covariance floor is relative to their variance."
    )

    k: K = setting(
        5,
        parse=parse_k,
        low=1,
        high=MAX_K,
        cap=50,
        search=(1, 2, 5, 10, 20, 50),
        label="Components K",
        help="Gaussians per class: one number, one per class (3,5), or auto, which takes the K "
        "with the highest likelihood of the class's validation embeddings.",
    )
    covariance: str = setting(
        "full",
        choices=COVARIANCES,
        search=("full", "diag"),
        help="Any ellipsoid, one along the axes, one shape shared by all components, or a ball.",
    )
    regularisation: float = setting(
        1e-3,
        low=1e-8,
        high=1.0,
        log=True,
        search=(1e-4, 1e-3, 1e-2, 1e-1),
        help="Added to every variance, as a share of the embeddings' mean variance.",
    )
    edits: str = setting(
        "",
        parse=edits_text,
        by_hand=True,
        help="Changes to the fitted mixtures, made on the Mixture page or listed for gda.tune.",
    )

    def updated(self, values: Mapping[str, Any]) -> Self:
        """Another fit has other components, so it starts without edits unless it is given some."""
        changed = super().updated(values)
        if self.edits and "edits" not in values and changed.for_fitting() != self.for_fitting():
            return replace(changed, edits="")
        return changed

    def for_fitting(self) -> Self:
        return replace(super().for_fitting(), edits="")

    def edited(self, density: Density) -> Density:
        if not (edits := read_edits(self.edits)):
            return density
        if strangers := {edit.label for edit in edits} - density.fits.keys():
            raise BadSetting(
                f"An edit names class {min(strangers)}, which has no mixture. Choose from the "
                f"positions {', '.join(map(str, density.fits))}."
            )
        mixtures = {
            label: fit.history([edit for edit in edits if edit.label == label])[-1]
            for label, fit in density.fits.items()
        }
        edited = Density.of(mixtures, (BY_HAND, *density.notices))
        return replace(edited, target=density.target, fits=density.fits)

    def check(self, task: Task) -> None:
        super().check(task)
        classes = task.classes
        if isinstance(self.k, tuple) and len(self.k) != len(classes):
            raise BadSetting(
                f"k lists {len(self.k)} values for {len(classes)} classes. Give one value, or "
                f"one for each of {', '.join(classes)}."
            )

    def fit_density(self, data: EmbeddedData, run: Context) -> Density:
        ks = self.k if isinstance(self.k, tuple) else (self.k,) * len(data.classes)
        mixtures, notices = {}, []
        for label in map(int, np.unique(data.train.labels)):
            k, name = ks[label], about_class(data, label)
            if isinstance(k, str):
                mixtures[label] = self._likeliest(data, label, run)
                notices.append(f"{name}auto chose K = {len(mixtures[label])}.")
                continue
            mixtures[label] = self.fit_class(data, label, k, run)
            if (used := len(mixtures[label])) < k:
                notices.append(
                    f"{name}K was lowered from {k} to {used}, its number of distinct "
                    "training embeddings."
                )
        floor = self.regularisation * common_scale(data.train.points) ** 2
        if collapsed := sum(mixture.collapsed(floor) for mixture in mixtures.values()):
            notices.append(
                f"Added regularisation (a variance of {floor:.2g}) is nearly all the spread of "
                f"{collapsed} of the {sum(map(len, mixtures.values()))} components."
            )
        points, is_joint = data.train.points, data.task.is_regression
        fits = {
            label: ClassFit(
                "the mixture" if is_joint else f"class {data.classes[label]!r}",
                mixture,
                points[data.train.labels == label],
                points.shape[1] - is_joint,
                self.covariance,
                floor,
            )
            for label, mixture in mixtures.items()
        }
        return replace(Density.of(mixtures, tuple(notices)), fits=fits)

    def fit_class(self, data: EmbeddedData, label: int, k: int, run: Context) -> Mixture:
        points = data.train.points[data.train.labels == label]
        scale = common_scale(data.train.points)
        seed = int(run.rng(f"mixture {label}").integers(2**31))
        return fit_mixture(points, k, self.covariance, self.regularisation, scale, seed)

    def _likeliest(self, data: EmbeddedData, label: int, run: Context) -> Mixture:
        held_out = data.validation.points[data.validation.labels == label]
        ks = CANDIDATE_KS if len(held_out) else CANDIDATE_KS[:1]
        fits = [self.fit_class(data, label, k, run) for k in ks]
        return max(fits, key=lambda mixture: mixture.log_density(held_out).sum())
