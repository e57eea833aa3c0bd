"""The current run: the stored run that the pages explore."""

from functools import lru_cache

import streamlit as st

from gda_core.data.graphset import GraphSet
from gda_core.runs.command_line import command
from gda_core.runs.prepared import stored_graphs
from gda_core.runs.result import RunResult
from gda_core.runs.run_files import read_run
from gda_ui import hosting, services, state

_open_once = lru_cache(maxsize=16 * hosting.hosting().cache_factor)(read_run)


def stored_run() -> RunResult | None:
    """The current run, if it is finished."""
    return opened(state.get("run"))


def opened(run: str) -> RunResult | None:
    """The stored run with this id, if there is one. It is read from disk once."""
    store = services.store()
    return _open_once(store.run_folder(run)) if store.has(run) else None


def graphs_of(run: RunResult) -> GraphSet:
    return stored_graphs(services.store(), run.spec.data.fingerprint)


def show_command(run: RunResult) -> None:
    st.code(hosting.without_paths(command(run.spec)), language="bash", wrap_lines=True)
