"""The current run: the stored run that the pages explore."""

from functools import lru_cache
from pathlib import Path

import streamlit as st

from gda_core.data.entries import entry_of
from gda_core.data.graphset import GraphSet
from gda_core.files import reading
from gda_core.runs.command_line import command
from gda_core.runs.prepared import stored_graphs
from gda_core.runs.result import RunResult
from gda_core.runs.run_files import read_run
from gda_core.runs.store import RUN_RECORD
from gda_ui import hosting, services, state


def stored_run() -> RunResult | None:
    """The current run, if it is finished."""
    return opened(state.get("run"))


def opened(run: str) -> RunResult | None:
    """The stored run with this id, if there is one. It is read from disk once."""
    store = services.store()
    if not store.has(run):
        return None
    with reading(record := store.run_folder(run) / RUN_RECORD):
        stamp = record.stat().st_mtime_ns
    return _open_once(record.parent, stamp)


def graphs_of(run: RunResult) -> GraphSet:
    return stored_graphs(services.store(), entry_of(run.spec.data))


def show_command(run: RunResult) -> None:
    st.code(hosting.without_paths(command(run.spec)), language="bash", wrap_lines=True)


@lru_cache(maxsize=16 * hosting.hosting().cache_factor)
def _open_once(folder: Path, stamp: int) -> RunResult:
    """The stamp changes when the run passes to another name of its data."""
    return read_run(folder)
