"""A run's numbers, in forms that other tools read."""

from typing import Any

import numpy as np
import pandas as pd

from gda_core.methods.base import Embedded
from gda_core.runs.result import RunResult

MOST_CELLS = 20_000_000


def embeddings_table(run: RunResult) -> pd.DataFrame:
    """Give the embeddings of a run's graphs.

    Parameters
    ----------
    run
        A run.

    Returns
    -------
    DataFrame
        One row per graph: `graph`, `part`, `label`, and the embedding as `h0`, `h1`, ...
    """
    count = len(run.labels)
    about = {"graph": np.arange(count), "part": run.split.part_names(count)}
    return _table(run, about, run.real)


def samples_table(run: RunResult) -> pd.DataFrame:
    """Give the embeddings that a run's density drew.

    Parameters
    ----------
    run
        A run.

    Returns
    -------
    DataFrame
        One row per sample: `sample`, `component`, `label`, and the embedding as `h0`, `h1`, ...
    """
    samples = run.samples
    about = {"sample": np.arange(len(samples)), "component": samples.components}
    return _table(run, about, samples)


def mixture_parameters(run: RunResult) -> dict[str, dict[str, Any]]:
    """Give a run's Gaussian mixtures.

    Parameters
    ----------
    run
        A run.

    Returns
    -------
    dict
        By class name: the components' `weights`, `means` and full `covariances`, as lists. Where
        those would take over 20 million numbers, wide mixtures give their low-rank form instead: a
        covariance is its row of `diagonals` plus FᵀF, with its `ranks` rows of `factors` as F.
    """
    cells = sum(one.means.size * one.means.shape[1] for one in run.mixtures.values())
    mixtures = {n: one.dense() if cells <= MOST_CELLS else one for n, one in run.mixtures.items()}
    return {
        run.classes[label]: {name: array.tolist() for name, array in mixture.to_arrays().items()}
        for label, mixture in mixtures.items()
    }


def _table(run: RunResult, about: dict[str, np.ndarray], of: Embedded) -> pd.DataFrame:
    coordinates = {f"h{axis}": column for axis, column in enumerate(of.points.T)}
    return pd.DataFrame(about | {"label": run.label_cells(of)} | coordinates)
