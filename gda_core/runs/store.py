"""The folder that holds data, runs and what runs share. Listing it needs no torch."""

import os
import re
import shutil
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, ClassVar, TypeVar

from gda_core.data.cache import DataCache
from gda_core.data.entries import NamedData, StoredSet, entry_of, loads_by_name
from gda_core.errors import StoreError
from gda_core.files import DOOMED, SCRATCH, atomic, read_record, reading, write_record
from gda_core.files import remove as remove
from gda_core.runs.caps import Caps
from gda_core.runs.searches import (
    MADE_FROM,
    MODEL_FILE,
    SEARCH_RECORD,
    SearchSummary,
    read_search,
    write_search,
)
from gda_core.text import settings_text

RUN_RECORD = "run.json"
ABANDONED_SECONDS = 3600
"""A scratch file that has not changed for this long has lost its writer."""


@dataclass(frozen=True)
class RunSummary:
    """What a list of runs shows. Scores are in `metric`, and None where that is undefined."""

    id: str
    created: str
    data: str
    backbone: str
    method: str
    settings: Mapping[str, Any]
    """Those that differed from the defaults."""
    metric: str
    validation: float | None
    test: float | None
    encoder: str
    embeddings: str | None
    """Names the run's maps; None for a method without embeddings."""
    shared: bool = False
    """Whether it belongs to everyone, and not to the user who lists it. This is not stored."""
    entry: str = ""
    """The id of its data set, which follows from its specification."""

    @property
    def title(self) -> str:
        from gda_core.models.backbones import backbone_title  # Listing runs needs no torch.

        method = f"{self.method} {settings_text(self.settings)}".strip()
        return f"{backbone_title(self.backbone)}, {method}"


Summary = TypeVar("Summary", RunSummary, SearchSummary)


@dataclass(frozen=True)
class Store:
    """The folder that holds data sets, runs and models: `Store(Path(...))` or `Store.default()`.

    Each entry appears by one rename when it is complete. This store has one user, who owns all of
    it. A subclass may lay it over one that many share.
    """

    root: Path
    caps: ClassVar[Caps] = Caps()

    @classmethod
    def default(cls) -> "Store":
        """The store in `GDA_HOME`, or else in the user's data folder."""
        if home := os.environ.get("GDA_HOME"):
            return cls(Path(home).expanduser().resolve())
        import platformdirs

        return cls(platformdirs.user_data_path("gda-explorer", appauthor=False))

    @property
    def data(self) -> DataCache:
        return DataCache(self.root / "data")

    @property
    def uploads(self) -> Path:
        return self.root / "uploads"

    @property
    def public(self) -> "Store":
        """The part that all users can read. Put nothing there that came from one of them."""
        return self

    @property
    def private(self) -> "Store":
        """The part that no other user can read."""
        return self

    def owner_of_data(self, data: NamedData) -> "Store":
        """The store that keeps a data set, and so all that jobs make from it."""
        return self

    def owner_of_run(self, run: str) -> "Store":
        """The store that keeps a run or a search. Only that store may delete it."""
        return self

    def check_upload(self, contents: Sequence[bytes]) -> None:
        """Raise if files of these contents are more than the user may upload."""

    def check_room(self, more: int = 0) -> None:
        """Raise if the user may not store that many more bytes."""

    def without_paths(self, text: str) -> str:
        """A message as the user may read it."""
        return text

    def run_folder(self, run: str) -> Path:
        return self._entry("runs", run)

    def view_file(self, run: str) -> Path:
        """How the run's map was last shown."""
        return self.run_folder(run) / "view.json"

    def encoder_folder(self, encoder: str) -> Path:
        """A trained network that several runs start from. Every run keeps its own copy too."""
        return self._entry("encoders", encoder)

    def maps_folder(self, embeddings: str) -> Path:
        return self._entry("maps", embeddings)

    def shared_folder(self, key: str) -> Path:
        """Anything else that is slow to compute and safe to lose, such as an augmented set."""
        return self._entry("shared", key)

    def model_file(self, model: str) -> Path:
        """The winner of a search for the best model."""
        return self._entry("models", model) / MODEL_FILE

    def find_model(self, prefix: str) -> Path | None:
        """By its id, or by a start of it that no other model and no run has."""
        models = [model for model in self._ids("models") if prefix and model.startswith(prefix)]
        alone = len(models) == 1 and not any(run.startswith(prefix) for run in self._ids())
        return self.model_file(models[0]) if alone else None

    def put_search(
        self,
        search: str,
        model: bytes,
        data: NamedData,
        *,
        winner: str,
        metric: str,
        estimate: float | None,
        settings: Mapping[str, Any],
        complete: bool,
    ) -> None:
        """Keep a finished search's model file and summary, in place of any with the same id."""
        created = datetime.now(UTC).isoformat(timespec="seconds")
        summary = SearchSummary(
            search, created, data.name, entry_of(data), winner, metric, estimate, settings, complete
        )
        write_search(folder := self.model_file(search).parent, summary, model)
        if self.data.is_deleted(summary.entry):
            remove(folder)
            raise StoreError(f"{data.name} was deleted during the search, so no model was kept.")

    def search(self, search: str) -> SearchSummary:
        return read_search(self.model_file(search).parent)

    def searches(self) -> tuple[list[SearchSummary], dict[str, str]]:
        """The finished searches, newest first, and the unreadable ones' ids with the reason."""
        return _newest_first(self.search, self._ids("models"))

    def note_use(self, data: NamedData, results: Iterable[str]) -> None:
        """Record that stored runs or searches answered a request on `data`.

        They then outlive any other name of the same graphs. Those asked for on data that loads by
        name take that name, so that a classroom can show them.
        """
        entries = self.data.entries(data.fingerprint) if self.data.has(data.fingerprint) else []
        if len(entries) < 2:
            return
        results = list(results)
        self.data.note_use(data, results)
        others = {entry.id: entry for entry in entries if entry.id != entry_of(data)}
        for result in results if loads_by_name(data.origin) else ():
            with suppress(StoreError):
                is_run = self.has(result)
                folder = self._entry("runs" if is_run else "models", result)
                maker = data_of(folder).id if is_run else read_search(folder).entry
                if maker in others:
                    self.data.note_use(others[maker], [result])
                    relabel(folder, data)

    def mark(self, key: str, fingerprints: Iterable[str]) -> None:
        """Note which data sets a `shared_folder` was made from, so that it goes with them."""
        for fingerprint in fingerprints:
            with suppress(OSError):
                (self.shared_folder(key) / f"{MADE_FROM}{fingerprint}").touch()

    def has(self, run: str) -> bool:
        return is_id(run) and self.run_folder(run).is_dir()

    def find(self, prefix: str) -> str:
        """The id of the one run that starts with `prefix`."""
        found = [run for run in self._ids() if prefix and run.startswith(prefix)]
        if len(found) != 1:
            problem = "Several runs start with" if found else "There is no run"
            raise StoreError(
                f"{problem} {prefix!r} in {self.root}. The Runs page and `gda runs` list them."
            )
        return found[0]

    def summary(self, run: str) -> RunSummary:
        path = self.run_folder(run) / RUN_RECORD
        record = read_record(path)
        with reading(path):
            for name, size in record["files"].items():
                if (path.parent / name).stat().st_size != size:
                    raise ValueError(f"{name} beside it is not {size} bytes long")
            entry = StoredSet(**record["spec"]["data"]).id
            return RunSummary(**record["summary"] | {"entry": entry})

    def runs(self) -> tuple[list[RunSummary], dict[str, str]]:
        """The runs, newest first, and the ids of those that cannot be read, with the reason."""
        return _newest_first(self.summary, self._ids())

    def delete(self, *runs: str) -> None:
        """Remove runs or searches, and the encoders and maps that only they used."""
        summaries = self.runs()[0]
        for run in runs:
            for shelf in ("runs", "views", "models"):
                remove(self._entry(shelf, run))
        gone = [summary for summary in summaries if summary.id in runs]
        kept = [summary for summary in summaries if summary.id not in runs]
        for encoder in {run.encoder for run in gone} - {run.encoder for run in kept}:
            remove(self.encoder_folder(encoder))
        for embeddings in {run.embeddings for run in gone} - {run.embeddings for run in kept}:
            if embeddings is not None:
                remove(self.maps_folder(embeddings))

    def tidy(self) -> None:
        """Remove what processes left behind that were killed while they wrote or deleted."""
        oldest = time.time() - ABANDONED_SECONDS
        for folder, folders, files in os.walk(self.root):
            for name in (*folders, *files):
                if name.startswith((SCRATCH, DOOMED)):
                    with suppress(OSError):
                        if (path := Path(folder, name)).stat().st_mtime < oldest:
                            (shutil.rmtree if name in folders else os.unlink)(path)

    def _ids(self, shelf: str = "runs") -> list[str]:
        return sorted(path.name for path in self.root.glob(f"{shelf}/*") if is_id(path.name))

    def _entry(self, shelf: str, key: str) -> Path:
        if not is_id(key):
            raise StoreError(f"{key!r} is not an id of this store. `gda runs` lists the runs.")
        return self.root / shelf / key


def _newest_first(
    read: Callable[[str], Summary], ids: Iterable[str]
) -> tuple[list[Summary], dict[str, str]]:
    readable, damaged = [], {}
    for key in ids:
        try:
            readable.append(read(key))
        except StoreError as error:
            damaged[key] = str(error)
    return sorted(readable, key=lambda summary: summary.created, reverse=True), damaged


def data_of(folder: Path) -> StoredSet:
    """The fingerprint, name and origin that a stored run or encoder was made under."""
    with reading(folder):
        return StoredSet(**read_record(folder / RUN_RECORD)["spec"]["data"])


def relabel(folder: Path, data: NamedData) -> None:
    """File a run or a search under another name of the same graphs."""
    is_run = (folder / RUN_RECORD).exists()
    record = read_record(path := folder / (RUN_RECORD if is_run else SEARCH_RECORD))
    with reading(path):
        if is_run:
            record["summary"]["data"] = data.name
            record["spec"]["data"] |= {"name": data.name, "origin": dict(data.origin)}
        else:
            record |= {"data": data.name, "entry": entry_of(data)}
    with atomic(path) as scratch:
        write_record(scratch, record)


def is_id(text: str) -> bool:
    return re.fullmatch(r"[0-9a-f]{12,16}", text) is not None
