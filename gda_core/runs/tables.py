"""A run's numbers, in forms that other tools read."""

from typing import Any

import numpy as np
import pandas as pd

from gda_core.methods.base import Embedded
from gda_core.runs.result import RunResult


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
        By class name: the components' `weights`, `means` and full `covariances`, as lists.
    """
    return {
        run.classes[label]: {
            "weights": mixture.weights.tolist(),
            "means": mixture.means.tolist(),
            "covariances": mixture.covariances.tolist(),
        }
        for label, mixture in run.mixtures.items()
    }


def _table(run: RunResult, about: dict[str, np.ndarray], of: Embedded) -> pd.DataFrame:
    coordinates = {f"h{axis}": column for axis, column in enumerate(of.points.T)}
    return pd.DataFrame(about | {"label": run.label_cells(of)} | coordinates)
