"""How a run's map was last shown."""

from gda_core.errors import StoreError
from gda_core.files import atomic, read_record, reading, write_record
from gda_core.runs.result import RunResult
from gda_core.runs.run_files import save
from gda_core.runs.store import Store
from gda_core.studies.map.view import MapView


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
