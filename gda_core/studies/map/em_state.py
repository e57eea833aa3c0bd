"""Where EM stands on a mixture that was edited by hand."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from gda_core.methods.embedding.editing import ClassFit
from gda_core.methods.embedding.edits import read_edits
from gda_core.methods.embedding.em import MAX_ITERATIONS, TOLERANCE
from gda_core.methods.embedding.gmm import GaussianMixtures
from gda_core.methods.embedding.mixture import Mixture
from gda_core.runs.derived import kept_density
from gda_core.runs.result import RunResult


@dataclass(frozen=True)
class EmProgress:
    """One class's steps of EM since its last edit by hand."""

    label: int
    fit: ClassFit
    mixtures: Sequence[Mixture]
    """Before the first step, and after each."""

    @property
    def likelihoods(self) -> list[float]:
        """The mean log-likelihood of its training graphs under each of `mixtures`."""
        return [_likelihood(self.fit, mixture) for mixture in self.mixtures]

    @property
    def fitted(self) -> float:
        """That under the mixture before any edit."""
        return _likelihood(self.fit, self.fit.mixture)

    @property
    def steps(self) -> int:
        return len(self.mixtures) - 1

    @property
    def converged(self) -> bool:
        if not self.steps:
            return False
        before, after = self.likelihoods[-2:]
        return abs(after - before) < TOLERANCE or self.steps >= MAX_ITERATIONS


def em_progress(run: RunResult, method: GaussianMixtures) -> list[EmProgress]:
    """For each class that `method` edits, the last one to be edited first."""
    edits, found = read_edits(method.edits), []
    for label in dict.fromkeys(edit.label for edit in reversed(edits)):
        fit = kept_density(run, method.for_fitting())[0].fits[label]
        own = [step for edit in edits if edit.label == label for step in edit.steps]
        since = max((at + 1 for at, step in enumerate(own) if step.kind != "em"), default=0)
        found.append(EmProgress(label, fit, fit.history(own)[since:]))
    return found


def em_class(run: RunResult) -> int | None:
    """The class on which EM is running, if the run's last edit was a step or a restart."""
    method = run.spec.refit
    edits = read_edits(method.edits) if isinstance(method, GaussianMixtures) else ()
    return edits[-1].label if edits and edits[-1].kind in ("em", "restart") else None


@lru_cache(maxsize=256)
def _likelihood(fit: ClassFit, mixture: Mixture) -> float:
    """The mean log-likelihood of the class's training graphs."""
    return float(mixture.log_density(fit.points).mean())
