"""Three views of how many components the classes support. None of them sees a test graph."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from gda_core.errors import BadSetting
from gda_core.methods.base import Embedded
from gda_core.methods.embedding.gmm import CANDIDATE_KS, GaussianMixtures
from gda_core.methods.embedding.mixture import Mixture
from gda_core.runs.derived import with_refit
from gda_core.runs.result import RunResult


def scan_k(run: RunResult, ks: Sequence[int] = CANDIDATE_KS) -> pd.DataFrame:
    """For each K: `bic` summed over the classes, `held_out` log-likelihood per validation graph,
    and the `validation` score with that K's samples."""
    if not isinstance(method := run.spec.refit, GaussianMixtures):
        raise BadSetting(f"K belongs to the method gmm, and this run uses {run.spec.method_name}.")
    data, rows = run.embedded_data, []
    for k in ks:
        tuned = with_refit(run, replace(method, k=k, edits=""))
        bic, held_out = 0.0, []
        for label, mixture in tuned.mixtures.items():
            own = _log_densities(mixture, data.train, label)
            bic += mixture.parameters(method.covariance) * np.log(len(own)) - 2 * own.sum()
            held_out += list(_log_densities(mixture, data.validation, label))
        likelihood = np.mean(held_out) if held_out else np.nan
        rows.append({"k": k, "bic": bic, "held_out": likelihood, "validation": tuned.validation})
    return pd.DataFrame(rows).astype({"validation": float})


def _log_densities(mixture: Mixture, part: Embedded, label: int) -> np.ndarray:
    return mixture.log_density(part.points[part.labels == label])
