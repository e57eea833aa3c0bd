"""A run's ellipses as a table, for drawing them elsewhere."""

from dataclasses import asdict
from typing import Any

import pandas as pd

from gda_core.progress import Progress, silent
from gda_core.runs.prepared import graphs_of
from gda_core.runs.result import RunResult
from gda_core.runs.run_files import open_run
from gda_core.runs.store import Store
from gda_core.studies.map.figure import Pane
from gda_core.studies.map.saved_views import saved_view
from gda_core.studies.map.stored_maps import projection_for

_COLUMNS = ["label", "component", "x", "y", "width", "height", "angle", "weight", "class_index"]


def ellipses(
    run: RunResult | str, *, store: Store | None = None, progress: Progress = silent, **view: Any
) -> pd.DataFrame:
    """Give the ellipses that the map draws for a run's mixtures.

    Parameters
    ----------
    run
        A run, or its id.
    store
        Where results are kept. By default it is the user's store.
    progress
        Is called with each step of the work.
    **view
        The map, as for `figure`: `projection="pca"`, or UMAP's `neighbours` and `min_distance`.

    Returns
    -------
    DataFrame
        One row per component: `label`, `component`, the `x`, `y`, `width`, `height` and `angle` of
        a Matplotlib `Ellipse`, its `weight`, and `class_index`, the class's position.
    """
    store = store or Store.default()
    run = open_run(run, store)
    chosen = saved_view(run.id, store).updated(view)
    pane = Pane(run, graphs_of(run, store), projection_for(store, run.embeddings, chosen, progress))
    rows = [
        {"label": run.classes[label], "class_index": label, **asdict(ellipse)}
        for label, of_class in pane.ellipses.items()
        for ellipse in of_class
    ]
    return pd.DataFrame(rows, columns=_COLUMNS)
