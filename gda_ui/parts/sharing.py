"""A run's report and its bundle as downloads, and the uploader that opens a colleague's bundle."""

from collections.abc import Callable

import streamlit as st

from gda_core.experiments.result import RunResult


def downloads(run: RunResult, key: str = "share", save: Callable[[], object] | None = None) -> None:
    """Download report and Download bundle. Neither file is built before its click."""
    st.caption(run.id)


def menu(run: RunResult, key: str = "share", save: Callable[[], object] | None = None) -> None:
    """`downloads` behind one small button."""
    with st.popover("Share", icon=":material/ios_share:", key=f"{key}-menu"):
        downloads(run, key, save)


def importer() -> None:
    """A button that opens an uploader, and adds the bundle's run to the visitor's store."""
