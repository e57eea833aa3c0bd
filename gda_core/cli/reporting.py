"""Every command says what data it read: in a few lines, or under `--json` in a few keys."""

import logging
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gda_core.data.graphset import GraphSet

_logger = logging.getLogger("gda_core.reading")
_read: dict[tuple[str, str], tuple["GraphSet", bool]] = {}
"""What the command has read so far, and whether with labels."""


class _Reporter(logging.Handler):
    def __init__(self, as_json: bool) -> None:
        super().__init__()
        self.as_json = as_json

    def emit(self, record: logging.LogRecord) -> None:
        from gda_core.runs.reading_report import summary

        graphs, labelled = vars(record)["graphs"], vars(record)["labelled"]
        if (name := (graphs.name, graphs.fingerprint)) in _read:
            return
        _read[name] = graphs, labelled
        if not self.as_json:
            # Predictions come with their notices, and may take standard output for their table.
            # In a terminal, only standard error can be written while a progress bar is drawn.
            lines = [*summary(graphs, labelled), *(graphs.notices if labelled else ())]
            stream = sys.stdout if labelled and not sys.stdout.isatty() else sys.stderr
            print(*lines, sep="\n", file=stream, flush=True)


@contextmanager
def reporting_data(as_json: bool) -> Iterator[None]:
    reporter, level = _Reporter(as_json), _logger.level
    _logger.addHandler(reporter)
    _logger.setLevel(logging.INFO)
    try:
        yield
    finally:
        _logger.removeHandler(reporter)
        _logger.setLevel(level)
        _read.clear()


def with_reading(record: Mapping[str, Any]) -> Mapping[str, Any]:
    """A command's JSON, with `read`, `skipped` and the `notices` of reading."""
    if not _read:
        return record
    from gda_core.runs.reading_report import skipped_rows, summary

    lines, skipped, notices = [], [], []
    for graphs, labelled in _read.values():
        source = {"data": graphs.name} if len(_read) > 1 else {}
        lines += summary(graphs, labelled)
        skipped += [source | row for row in skipped_rows(graphs)]
        notices += [f"{graphs.name}: {notice}" if source else notice for notice in graphs.notices]
    notices = list(dict.fromkeys([*record.get("notices", ()), *notices]))
    return {**record, "read": lines, "skipped": skipped, "notices": notices}
