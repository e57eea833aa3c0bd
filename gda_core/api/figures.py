"""A run's figures by name, and their export."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from gda_core.analysis.projection import Projection, fit_pca
from gda_core.api import shift_figures
from gda_core.api.influence import influence_figure
from gda_core.api.runs import controls, open_run, save
from gda_core.data.graphset import GraphSet
from gda_core.errors import BadSetting, StoreError
from gda_core.experiments.choose_k import scan_k
from gda_core.experiments.maps import umap
from gda_core.experiments.result import RunResult
from gda_core.experiments.runner import stored_graphs
from gda_core.experiments.store import Store
from gda_core.figures import export
from gda_core.figures.choose_k import choose_k_figure
from gda_core.figures.dataset import dataset_figure
from gda_core.figures.description import Figure
from gda_core.figures.map import Pane, map_figure
from gda_core.figures.map_view import MapView
from gda_core.figures.shift import sides_figure
from gda_core.figures.training import training_figure
from gda_core.files import atomic, read_record, reading, write_record
from gda_core.progress import Progress, silent
from gda_core.settings import Settings, unknown
from gda_core.training.scores import METRICS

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
    """One of a run's figures. `view` sets how it is drawn, as in `projection="pca"`."""
    if name not in FIGURES:
        raise unknown("figure", name, FIGURES)
    store = store or Store.default()
    return FIGURES[name](open_run(run, store), store, view, progress)


def save_figure(figure: Figure, path: str | Path, **options: Any) -> None:
    """Write PDF, SVG, PNG, HTML or CSV, by the suffix. Options: `title`, `size`, `font_size`."""
    export.save(figure, Path(path), export.ExportOptions.from_dict(options))


def graphs_of(run: RunResult, store: Store) -> GraphSet:
    return stored_graphs(store, run.spec.data.fingerprint)


def save_with_view(run: RunResult, view: MapView, store: Store) -> None:
    """Store a run with the way that its map was shown, for `figure` to draw it alike."""
    save(run, store)
    with atomic(store.view_file(run.id)) as scratch:
        write_record(scratch, view.to_dict())


def saved_view(run: str, store: Store) -> MapView:
    path = store.view_file(run)
    try:
        with reading(path):
            return MapView.from_dict(read_record(path))
    except StoreError:
        return MapView()


def choose_k(run: RunResult) -> Figure:
    scan = scan_k(run)
    control = controls(run)["head-refit"].validation
    return choose_k_figure(scan, run.spec.title, METRICS[run.metric], control)


def training(run: RunResult) -> Figure:
    if not run.history.curves:
        raise BadSetting(f"{run.spec.method_title} has no epochs, and so no learning curves.")
    spec, history = run.spec, run.history
    return training_figure(history.curves, spec.title, spec.training.epochs, history.best_epoch)


def _map(run: RunResult, store: Store, changes: Mapping[str, Any], progress: Progress) -> Figure:
    view = saved_view(run.id, store).updated(changes)
    pane = Pane(run, graphs_of(run, store), _projection(run, store, view, progress))
    return map_figure([pane], view)


def _sides(run: RunResult, store: Store, changes: Mapping[str, Any], progress: Progress) -> Figure:
    view = saved_view(run.id, store).updated(changes)
    return sides_figure(run, _projection(run, store, view, progress))


def _projection(run: RunResult, store: Store, view: MapView, progress: Progress) -> Projection:
    if view.projection == "pca":
        return fit_pca(run.embeddings)
    return umap(store, run.embeddings, view.umap, progress)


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
