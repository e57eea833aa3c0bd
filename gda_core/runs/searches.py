"""A finished search for the best model, on disk: `model.safetensors` and `search.json`."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from gda_core.errors import StoreError
from gda_core.files import atomic, read_record, reading, remove, write_record

MODEL_FILE, SEARCH_RECORD = "model.safetensors", "search.json"
MADE_FROM = "from-"
"""With a fingerprint, it names an empty file that says which data a folder was made from."""


@dataclass(frozen=True)
class SearchSummary:
    """What a list of searches shows."""

    id: str
    created: str
    data: str
    entry: str
    """The id of its data set. Release 0.1 recorded only the fingerprint."""
    winner: str
    metric: str
    estimate: float | None
    settings: Mapping[str, Any]
    """Those that differed from the defaults."""
    complete: bool
    """Whether every candidate was tried before the time ran out."""
    shared: bool = False
    """Whether it belongs to everyone, and not to the user who lists it. This is not stored."""

    @property
    def title(self) -> str:
        return self.winner if self.complete else f"{self.winner} (ran out of time)"


def write_search(folder: Path, summary: SearchSummary, model: bytes) -> None:
    record = asdict(summary)
    del record["shared"]
    with atomic(folder) as scratch:
        scratch.mkdir()
        (scratch / MODEL_FILE).write_bytes(model)
        write_record(scratch / SEARCH_RECORD, record)
        remove(folder)  # Only now, so that a full disk does not cost the earlier search too.


def read_search(folder: Path) -> SearchSummary:
    with reading(folder / MODEL_FILE):
        modified = (folder / MODEL_FILE).stat().st_mtime
        if (folder / SEARCH_RECORD).exists():
            return SearchSummary(**read_record(folder / SEARCH_RECORD))
        return _from_header(folder, datetime.fromtimestamp(modified, UTC))


def _from_header(folder: Path, created: datetime) -> SearchSummary:
    """Release 0.1 kept no summary, and not the settings."""
    import safetensors  # The GPU benchmark imports the store, and does without this.

    try:
        with safetensors.safe_open(folder / MODEL_FILE, "numpy") as file:
            record = json.loads(file.metadata()["gda_model"])
    except safetensors.SafetensorError as error:
        raise StoreError(f"{folder / MODEL_FILE} is damaged ({error}).") from error
    search = record["search"]
    marks = [mark.name.removeprefix(MADE_FROM) for mark in folder.glob(f"{MADE_FROM}*")]
    return SearchSummary(
        id=folder.name,
        created=created.isoformat(timespec="seconds"),
        data=record["title"].removesuffix(f", {search['winner']}"),
        entry=marks[0] if marks else "",
        winner=search["winner"],
        metric=search["metric"],
        estimate=search["estimate"],
        settings={},
        complete=not any("not finish in time" in notice for notice in search["notices"]),
    )
