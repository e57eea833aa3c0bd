"""UMAP maps, fitted once per set of embeddings and kept in the store. No torch here."""

from pathlib import Path
from typing import Any

import numpy as np

from gda_core.errors import StoreError
from gda_core.files import atomic, digest, read_arrays, reading, write_arrays
from gda_core.jobs.pool import Job, Pool
from gda_core.progress import Progress, Step, silent
from gda_core.runs.store import Store, remove
from gda_core.studies.map.projection import MapSettings, Projection, fit_pca, fit_umap
from gda_core.studies.map.view import MapView

_INPUT = "embeddings.npz"


def stored_umap(store: Store, embeddings: np.ndarray, settings: MapSettings) -> Projection | None:
    """The map, or None if it has not been fitted or its file is damaged."""
    path = _path(store, embeddings, settings)
    try:
        with reading(path):
            return Projection.from_arrays(read_arrays(path))
    except StoreError:
        return None


def umap(
    store: Store, embeddings: np.ndarray, settings: MapSettings, progress: Progress = silent
) -> Projection:
    """The map, fitted in this process if need be. A server calls `submit_umap` instead."""
    if (projection := stored_umap(store, embeddings, settings)) is None:
        progress(Step("Fitting UMAP"))
        projection = fit_umap(embeddings, settings)
        with atomic(_path(store, embeddings, settings)) as scratch:
            write_arrays(scratch, projection.to_arrays())
    return projection


def projection_for(
    store: Store, embeddings: np.ndarray, view: MapView, progress: Progress = silent
) -> Projection:
    """The map that a view asks for."""
    if view.projection == "pca":
        return fit_pca(embeddings)
    return umap(store, embeddings, view.umap, progress)


def umap_key(embeddings: np.ndarray, settings: MapSettings) -> str:
    return f"map {digest(embeddings, settings.to_dict())}"


def submit_umap(
    pool: Pool, store: Store, embeddings: np.ndarray, settings: MapSettings, public: bool = False
) -> Job:
    """The map of `public` embeddings is fitted once for all the users of a store."""
    owner = store.public if public else store
    folder = owner.maps_folder(digest(embeddings))
    with atomic(folder / _INPUT) as scratch:
        write_arrays(scratch, {"embeddings": embeddings})
    arguments = {"embeddings": digest(embeddings), "settings": settings.to_dict()}
    key = umap_key(embeddings, settings)
    return pool.submit(
        umap_task, store, arguments, key=key, title="UMAP", owner=owner, settings=[settings]
    )


def umap_task(store: Store, progress: Progress, embeddings: str, settings: dict[str, Any]) -> None:
    folder = store.maps_folder(embeddings)
    points = read_arrays(folder / _INPUT)["embeddings"]
    umap(store, points, MapSettings.from_dict(settings), progress)
    if not (folder / _INPUT).is_file():  # Its data was deleted meanwhile.
        remove(folder)


def _path(store: Store, embeddings: np.ndarray, settings: MapSettings) -> Path:
    return store.maps_folder(digest(embeddings)) / f"umap-{digest(settings.to_dict())}.npz"
