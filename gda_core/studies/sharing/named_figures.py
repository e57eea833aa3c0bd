"""A run's figures by name, and their export."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from gda_core.methods.base import Refit, Samples
from gda_core.methods.graph.base import Augmenter
from gda_core.plotting.description import Figure
from gda_core.progress import Progress, silent
from gda_core.runs.prepared import graphs_of
from gda_core.runs.result import RunResult
from gda_core.runs.run_files import open_run
from gda_core.runs.store import Store
from gda_core.settings import Settings, unknown
from gda_core.studies.augmenters.augmented import AugmentedSet
from gda_core.studies.influence.api import influence_figure
from gda_core.studies.map.figure import Pane
from gda_core.studies.map.frames import tunable_figure
from gda_core.studies.map.saved_views import saved_view
from gda_core.studies.map.scan_figure import choose_k
from gda_core.studies.map.stored_maps import projection_for
from gda_core.studies.overview.dataset import dataset_figure
from gda_core.studies.overview.learning_curves import training
from gda_core.studies.shift import run_figures as shift_figures
from gda_core.studies.shift.figures import sides_figure

Builder = Callable[[RunResult, Store, Mapping[str, Any], Progress], Figure]
"""Makes a figure from a run, its store and the figure's own settings."""


def figure(
    run: RunResult | str,
    name: str = "map",
    *,
    store: Store | None = None,
    progress: Progress = silent,
    **view: Any,
) -> Figure:
    """Draw one of a run's figures.

    Parameters
    ----------
    run
        A run, or its id.
    name
        `map`, `training`, `choose-k`, `influence`, `data`, `shift`, `masks` or `mask-auc`.
    store
        Where results are kept. By default it is the user's store.
    progress
        Is called with each step of the work.
    **view
        How it is drawn, as in `projection="pca"`.

    Returns
    -------
    Figure
        It shows itself in Jupyter, and `save_figure` writes it.
    """
    if name not in FIGURES:
        raise unknown("figure", name, FIGURES)
    store = store or Store.default()
    return FIGURES[name](open_run(run, store), store, view, progress)


def _map(run: RunResult, store: Store, changes: Mapping[str, Any], progress: Progress) -> Figure:
    view = saved_view(run.id, store).updated(changes)
    method = run.spec.method
    if method.is_plugin and isinstance(method, Augmenter) and not len(run.samples):
        made = AugmentedSet(run, method).compute(store, progress)  # Drawn as the samples.
        samples = Samples(**vars(made), components=np.full(len(made), -1))
        run = replace(run, refit=Refit(run.head, samples))
    pane = Pane(run, graphs_of(run, store), projection_for(store, run.embeddings, view, progress))
    return tunable_figure([pane], view)


def _sides(run: RunResult, store: Store, changes: Mapping[str, Any], progress: Progress) -> Figure:
    view = saved_view(run.id, store).updated(changes)
    return sides_figure(run, projection_for(store, run.embeddings, view, progress))


def _without_settings(build: Callable[[RunResult, Store], Figure]) -> Builder:
    def builder(run: RunResult, store: Store, view: Mapping[str, Any], _: Progress) -> Figure:
        Settings.from_dict(view)  # Refuses any.
        return build(run, store)

    return builder


FIGURES: dict[str, Builder] = {
    "map": _map,
    "influence": influence_figure,
    "training": _without_settings(lambda run, _: training(run)),
    "choose-k": _without_settings(lambda run, _: choose_k(run)),
    "data": _without_settings(lambda run, store: dataset_figure(graphs_of(run, store), run.split)),
    "shift": _sides,
    "masks": shift_figures.masks,
    "mask-auc": _without_settings(shift_figures.mask_auc),
}
